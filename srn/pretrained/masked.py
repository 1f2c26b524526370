"""A masked model, such as BERT, filling in one word of a sentence, or giving each its pseudo-log-likelihood.

A gap has as many masks as its word has tokens, and they are filled from left to right. So the model is told that
number, and only words of that many tokens can fill the gap.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NoReturn

import numpy as np

from scfgkit import ScfgError
from scfgkit.corpora.sentences import Words, in_line
from srn.pretrained.loading import load_model, run_network, tokens_in_a_pass
from srn.pretrained.prose import END_OF_TEXT, Rendering, WordPlace
from srn.pretrained.subwords import Subwords, Tokens

# A text with masks in it, and the place of the one to fill.
_Cloze = tuple[Tokens, int]

_SENTENCES_AT_ONCE = 50


class MaskedModel:
    """A masked model from the Hugging Face hub or from a folder, for `evaluate_pairs` and `evaluate_suite`.

    A word's surprisal is its pseudo-log-likelihood, negated: each of its tokens is masked in turn, with the later
    tokens of that word, while the rest of the sentence shows. `name`, `vocabulary`, `prose` and `device` are as for
    `Pretrained`.

    >>> bert = srn.MaskedModel("distilbert/distilbert-base-uncased")  # doctest: +SKIP
    >>> srn.evaluate_pairs(bert, ["Cats run.", "Cats runs."], first="good")["accuracy"]  # doctest: +SKIP
    """

    sees_ahead = True

    def __init__(
        self, name: str, vocabulary: Sequence[str] = (), prose: bool | None = None, device: str = "cpu"
    ) -> None:
        if isinstance(vocabulary, str):
            raise ScfgError("a model takes a sequence of words, such as grammar.vocabulary")
        self.vocabulary, self._prose = tuple(vocabulary), prose
        self.advance: Callable[[int], None] = lambda sentences: None
        self._model = load_model(str(name).removeprefix("hf:"), device, masked=True)
        self.name, tokenizer = self._model.name, self._model.tokenizer
        self._mask = tokenizer.mask_token_id
        if self._mask is None:
            raise ScfgError(f"the tokenizer of {self.name} has no mask token")
        framed = tokenizer(tokenizer.mask_token)["input_ids"]
        at = framed.index(self._mask)
        self._opening, self._closing = tuple(framed[:at]), tuple(framed[at + 1 :])
        self._subwords = subwords = Subwords(self._model)
        self._rendering = Rendering(not subwords.is_word_level if prose is None else prose, vocabulary)
        self._words = vocabulary[:-1]
        self._spellings: dict[WordPlace, list[Tokens]] = {}
        self._spell = cache(subwords.spell)
        either = zip(self._words, self._spelt(WordPlace()), self._spelt(WordPlace(is_first=True)), strict=True)
        self.long_words = [word for word, *both in either if max(map(len, both)) > 1]

    def __repr__(self) -> str:
        return f"<MaskedModel {self.name}>"

    def predict(self, prefix: str = "", top: int = 40) -> NoReturn:
        """Refuses any `prefix` and `top`, since a masked model does not predict the next word."""
        raise ScfgError(f"{self.name} is a masked model, which does not predict the next word")

    def predict_corpus(self, sentences: Iterable[Words]) -> NoReturn:
        """Refuses any `sentences`, as `predict` does."""
        self.predict()

    def read(
        self, sentences: Sequence[Words], from_grammar: bool, quietly: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each word of the `sentences`: its pseudo-surprisal, and the entropy at its first mask, in bits.

        Those `from_grammar` are shown as prose. If read `quietly`, they do not count as progress.
        """
        prose = from_grammar and not self._subwords.is_word_level if self._prose is None else self._prose
        rendering, parts = Rendering(prose, self.vocabulary if from_grammar else ()), [np.zeros((2, 0))]
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            parts.append(self._read(some := sentences[first : first + _SENTENCES_AT_ONCE], rendering))
            self.advance(0 if quietly else len(some))
        bits, entropies = np.hstack(parts) / math.log(2)
        return bits, entropies

    def _read(self, sentences: Sequence[Words], rendering: Rendering) -> np.ndarray:
        asked: dict[_Cloze, list[tuple[int, int, bool]]] = defaultdict(list)
        done = 0
        for words in sentences:
            line, first = in_line(words)
            if "" in (pieces := rendering.pieces(line)):
                raise ScfgError(f"{self.name} is shown where a text ends, so `{END_OF_TEXT}` has no pseudo-surprisal")
            [spelt] = self._subwords.encode([pieces])
            text, start = self._framed(spelt), len(self._opening)
            # To BERT, `runs.` is two words, and the stop stays in view.
            own = [None] * start + self._subwords.own_words(pieces, list(chain.from_iterable(spelt)))
            start += sum(map(len, spelt[:first]))
            for tokens in spelt[first : first + len(words)]:
                stop = start + len(tokens)
                for at in range(start, stop):
                    hidden = own[at:stop].count(own[at])
                    cloze = text[:at] + (self._mask,) * hidden + text[at + hidden :], at
                    asked[cloze].append((done, text[at], at == start))
                done, start = done + 1, stop
        figures = np.zeros((2, done))
        for cloze, row in self._rows(asked):
            for word, token, is_first in asked[cloze]:
                figures[:, word] -= row[token], is_first and np.exp(row) @ row
        return figures

    def _framed(self, spelt: Sequence[Tokens]) -> Tokens:
        text = (*self._opening, *chain.from_iterable(spelt), *self._closing)
        if len(text) > self._model.window:
            raise ScfgError(
                f"a line of {len(spelt):,} words has {len(text):,} tokens, and {self.name} reads only "
                f"{self._model.window:,}; keep the shorter ones with --length"
            )
        return text

    def _spelt(self, place: WordPlace) -> list[Tokens]:
        if place not in self._spellings:
            self._spellings[place] = self._subwords.spell_all(self._words, self._rendering, place)
        return self._spellings[place]

    def fill(self, sentences: Sequence[Words], advance: Callable[[int], None]) -> tuple[np.ndarray, np.ndarray]:
        """For each word of the closed `sentences` but the end marker: each word's probability there, and if it fits.

        `advance` is told of sentences as they are done.
        """
        parts = []
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            parts.append(self._fill(some := sentences[first : first + _SENTENCES_AT_ONCE]))
            advance(len(some))
        outputs, fits = map(np.concatenate, zip(*parts, strict=True))
        return outputs, fits

    def _fill(self, sentences: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
        fits = np.zeros((sum(len(words) - 1 for words in sentences), len(self._words)), bool)
        asked: dict[_Cloze, list[tuple[int, int, int]]] = defaultdict(list)
        gap = 0
        for words in sentences:
            line, first = in_line(words)
            pieces = self._rendering.pieces(line)
            # The closing tokens are the end of the text already.
            pieces = pieces if pieces[-1] else pieces[:-1]
            spelt = [self._spell(piece, not position) for position, piece in enumerate(pieces)]
            text = self._framed(spelt)
            start = len(self._opening) + sum(map(len, spelt[:first]))
            for position in range(first, first + len(words) - 1):
                stop = start + len(spelt[position])
                for word, tokens in enumerate(self._spelt(self._rendering.place(line, position))):
                    fits[gap, word] = len(tokens) == stop - start
                    for given, token in enumerate(tokens if fits[gap, word] else ()):
                        filling = tokens[:given] + (self._mask,) * (len(tokens) - given)
                        asked[text[:start] + filling + text[stop:], start + given].append((gap, word, token))
                gap, start = gap + 1, stop
        logs = np.zeros(fits.shape)
        for cloze, row in self._rows(asked):
            gaps, numbers, wanted = np.transpose(asked[cloze])
            logs[gaps, numbers] += row[wanted]
        return np.exp(logs) * fits, fits

    def _rows(self, asked: Iterable[_Cloze]) -> Iterator[tuple[_Cloze, np.ndarray]]:
        """The log probability of each token at the mask."""
        by_length = defaultdict(list)
        for cloze in asked:
            by_length[len(cloze[0])].append(cloze)
        for length, clozes in by_length.items():
            step = max(1, tokens_in_a_pass(self._model) // length)
            for first in range(0, len(clozes), step):
                batch = clozes[first : first + step]
                texts, places = zip(*batch, strict=True)
                logits = run_network(self._model, np.array(texts)).logits[list(range(len(batch))), list(places)]
                yield from zip(batch, logits.log_softmax(dim=1).cpu().numpy(), strict=True)
