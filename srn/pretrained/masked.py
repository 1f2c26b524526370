"""A masked model, such as BERT, filling in one word of a sentence.

A gap has as many masks as its word has tokens, and they are filled from left to right. So the model is told that
number, and only words of that many tokens can fill the gap.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from scfgkit.corpora.sentences import Words, in_line
from scfgkit.plumbing.errors import ScfgError
from srn.pretrained.loading import load_model, run_network, tokens_in_a_pass
from srn.pretrained.prose import Place, Rendering
from srn.pretrained.subwords import Subwords, Tokens

# A text with masks in it, and the place of the one to fill.
_Cloze = tuple[Tokens, int]

_SENTENCES_AT_ONCE = 50


class MaskedModel:
    def __init__(self, name: str, vocabulary: Sequence[str], prose: bool | None = None, device: str = "cpu") -> None:
        self._model = load_model(name.removeprefix("hf:"), device, masked=True)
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
        self._spellings: dict[Place, list[Tokens]] = {}
        self._spell = cache(subwords.spell)
        either = zip(self._words, self._spelt(Place()), self._spelt(Place(is_first=True)), strict=True)
        self.long_words = [word for word, *both in either if max(map(len, both)) > 1]

    def _spelt(self, place: Place) -> list[Tokens]:
        if place not in self._spellings:
            self._spellings[place] = self._subwords.spell_all(self._words, self._rendering, place)
        return self._spellings[place]

    def fill(self, sentences: Sequence[Words], advance: Callable[[int], None]) -> tuple[np.ndarray, np.ndarray]:
        """Each word but a sentence's end marker is a gap. For each gap: each word's probability, and if it fits."""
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
            text = (*self._opening, *chain.from_iterable(spelt), *self._closing)
            if len(text) > self._model.window:
                raise ScfgError(
                    f"a line of {len(line) - 1:,} words has {len(text):,} tokens, and {self.name} reads only "
                    f"{self._model.window:,}; keep the shorter ones with --length"
                )
            start = len(self._opening) + sum(map(len, spelt[:first]))
            for position in range(first, first + len(words) - 1):
                stop = start + len(spelt[position])
                for word, tokens in enumerate(self._spelt(self._rendering.place(line, position))):
                    fits[gap, word] = len(tokens) == stop - start
                    for given, token in enumerate(tokens if fits[gap, word] else ()):
                        filling = tokens[:given] + (self._mask,) * (len(tokens) - given)
                        asked[text[:start] + filling + text[stop:], start + given].append((gap, word, token))
                gap, start = gap + 1, stop
        return np.exp(self._answer(asked, fits.shape)) * fits, fits

    def _answer(self, asked: dict[_Cloze, list[tuple[int, int, int]]], shape: tuple[int, ...]) -> np.ndarray:
        logs = np.zeros(shape)
        by_length = defaultdict(list)
        for cloze in asked:
            by_length[len(cloze[0])].append(cloze)
        for length, clozes in by_length.items():
            step = max(1, tokens_in_a_pass(self._model) // length)
            for first in range(0, len(clozes), step):
                batch = clozes[first : first + step]
                texts, places = zip(*batch, strict=True)
                logits = run_network(self._model, np.array(texts)).logits[list(range(len(batch))), list(places)]
                for cloze, row in zip(batch, logits.log_softmax(dim=1).cpu().numpy(), strict=True):
                    gaps, words, tokens = np.transpose(asked[cloze])
                    logs[gaps, words] += row[tokens]
        return logs
