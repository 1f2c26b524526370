"""A plain SCFG with the machinery that works on it, each part built, and imported, when it is first needed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.core.scfg import Array, Scfg
from scfgkit.core.trees import TreeBuilder
from scfgkit.errors import SentenceError, did_you_mean, listing
from scfgkit.formats.corpus import Words, respelling

if TYPE_CHECKING:
    from scfgkit.core.branching import Branching
    from scfgkit.core.sampler import Sampler
    from scfgkit.earley.best_parse import BestParser
    from scfgkit.earley.predictor import Predictor, Reading

_CELLS_IN_A_BATCH = 1 << 22
_TOKENS_IN_A_BATCH = 1 << 17
_FIRST_BATCH = 1 << 10
_WORDS_OF_CONTEXT = 8


class Engine:
    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        self.end = scfg.vocabulary[-1]
        self.word_ids = {word: position for position, word in enumerate(scfg.vocabulary)}

    def __reduce__(self) -> tuple[type, tuple[Scfg]]:
        return Engine, (self.scfg,)

    @cached_property
    def predictor(self) -> "Predictor":
        from scfgkit.earley.predictor import Predictor

        return Predictor(self.scfg)

    @cached_property
    def sampler(self) -> "Sampler":
        from scfgkit.core.sampler import Sampler

        return Sampler(self.scfg)

    @cached_property
    def uniform(self) -> "Engine":
        from scfgkit.core.conditioning import uniform

        return Engine(uniform(self.scfg))

    @cached_property
    def branching(self) -> "Branching":
        from scfgkit.core.branching import Branching

        return Branching(self.scfg)

    @cached_property
    def trees(self) -> TreeBuilder:
        return TreeBuilder(self.scfg)

    @cached_property
    def parser(self) -> "BestParser":
        from scfgkit.earley.best_parse import BestParser

        return BestParser(self.scfg)

    def printed(self, words: Words) -> Words:
        """A sentence without its end marker, as `sample` gives it."""
        return (*words, self.end) if self.scfg.prints_end else words

    def encode(self, sentences: Sequence[Words]) -> tuple[Array, Array]:
        """The tokens of closed sentences, with -1 for an unknown word, and their offsets."""
        offsets = np.cumsum([0, *map(len, sentences)])
        return np.fromiter(map(self.word_ids.get, chain.from_iterable(sentences), repeat(-1)), np.int32), offsets

    def encode_if_known(self, sentences: object) -> tuple[Array, Array] | None:
        """The same for a list of sequences of known words, closed or not. Splitting them takes as long as parsing."""
        if not isinstance(sentences, list) or not set(map(type, sentences)) <= {tuple, list}:
            return None
        stops, end = np.cumsum([0, *map(len, sentences)]), len(self.word_ids) - 1
        try:
            tokens = np.fromiter(map(self.word_ids.__getitem__, chain.from_iterable(sentences)), np.int32, stops[-1])
        except (KeyError, TypeError):
            return None
        is_open = (np.diff(stops) == 0) | (np.append(-1, tokens)[stops[1:]] != end)
        tokens = np.insert(tokens, stops[1:][is_open], end)
        return tokens, np.append(0, np.flatnonzero(tokens == end) + 1)

    def read(self, sentences: Sequence[Words], rows: bool = False) -> tuple["Reading", Array]:
        tokens, offsets = self.encode(sentences)
        return self.predictor.read(tokens, offsets, rows=rows), offsets

    def log_probabilities(self, sentences: Sequence[Words]) -> Array:
        reading, offsets = self.read(sentences)
        return np.add.reduceat(np.nan_to_num(reading.log_probabilities, neginf=-np.inf), offsets[:-1])

    def batches(self, sentences: Iterable[Words], rows: bool) -> Iterator[list[Words]]:
        """Pieces of bounded memory. They start small, so that the first results come at once."""
        largest = min(_TOKENS_IN_A_BATCH, _CELLS_IN_A_BATCH // len(self.word_ids)) if rows else _TOKENS_IN_A_BATCH
        room, tokens = min(_FIRST_BATCH, largest), 0
        batch: list[Words] = []
        for sentence in sentences:
            batch.append(sentence)
            tokens += len(sentence)
            if tokens >= room:
                yield batch
                batch, tokens, room = [], 0, min(4 * room, largest)
        if batch:
            yield batch

    def failure(self, words: Words, position: int, where: str = "") -> SentenceError:
        """The error for the first impossible word of a sentence, at this index."""
        word, vocabulary = words[position], self.scfg.vocabulary
        row = self.row_after(words[:position])
        legal = [vocabulary[each] for each in np.argsort(-row, kind="stable")[: np.count_nonzero(row)]]
        context = " ".join(["…"] * (position > _WORDS_OF_CONTEXT) + list(words[:position][-_WORDS_OF_CONTEXT:]))
        hint = ""
        if word not in self.word_ids:
            problem = "is not in the vocabulary"
            hint = respelling(words, vocabulary) or did_you_mean(word, vocabulary)
        elif word == self.end:
            problem = f"ends the sentence too soon, after `{context}`" if context else "ends a sentence with no words"
        else:
            problem = f"cannot follow `{context}`" if context else "cannot start a sentence"
        message = f"{where}word {position + 1}, `{word}`, {problem}; what could stand there: {listing(legal, 16)}"
        return SentenceError(f"{message}; {hint}" if hint else message)

    def row_after(self, words: Words) -> Array:
        from scfgkit.earley.predictor import Cursor

        cursor = Cursor(self.predictor)
        for word in words:
            cursor.feed(self.word_ids[word])
        return cursor.row()
