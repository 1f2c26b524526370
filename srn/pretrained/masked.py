"""A masked model, such as BERT, filling in one word of a sentence.

A gap has as many masks as its word has tokens, and they are filled from left to right. So the model is told that
number, and only words of that many tokens can fill the gap.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from scfgkit.plumbing.errors import ScfgError
from srn.pretrained.loading import load_model, run_network, tokens_in_a_pass
from srn.pretrained.prose import Rendering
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
        subwords = Subwords(self._model)
        rendering = Rendering(not subwords.is_word_level if prose is None else prose, vocabulary)
        *words, end = vocabulary
        self._spellings = [subwords.spell_all(words, rendering, is_first) for is_first in (False, True)]
        if piece := rendering.piece(end, False):
            self._closing = subwords.spell(piece, False) + self._closing
        self.long_words = [word for word, *both in zip(words, *self._spellings, strict=True) if max(map(len, both)) > 1]

    def fill(self, sentences: Sequence[Sequence[int]], advance: Callable[[int], None]) -> tuple[np.ndarray, np.ndarray]:
        """Sentences are numbers of words, with no end marker. For each gap: each word's probability, and if it fits."""
        parts = []
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            parts.append(self._fill(some := sentences[first : first + _SENTENCES_AT_ONCE]))
            advance(len(some))
        outputs, fits = map(np.concatenate, zip(*parts, strict=True))
        return outputs, fits

    def _fill(self, sentences: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.array([[len(tokens) for tokens in spellings] for spellings in self._spellings])
        kinds = [int(not position) for words in sentences for position in range(len(words))]
        fits = lengths[kinds] == lengths[kinds, list(chain.from_iterable(sentences))][:, None]
        asked: dict[_Cloze, list[tuple[int, int, int]]] = defaultdict(list)
        gap = 0
        for words in sentences:
            spelt = [self._spellings[not position][word] for position, word in enumerate(words)]
            text, start = (*self._opening, *chain.from_iterable(spelt), *self._closing), len(self._opening)
            if len(text) > self._model.window:
                raise ScfgError(
                    f"a sentence of {len(words):,} words has {len(text):,} tokens, and {self.name} reads only "
                    f"{self._model.window:,}; keep the shorter ones with --length"
                )
            for own in spelt:
                for word in np.flatnonzero(fits[gap]).tolist():
                    tokens = self._spellings[kinds[gap]][word]
                    for given, token in enumerate(tokens):
                        filling = tokens[:given] + (self._mask,) * (len(tokens) - given)
                        asked[text[:start] + filling + text[start + len(own) :], start + given].append(
                            (gap, word, token)
                        )
                gap, start = gap + 1, start + len(own)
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
