"""The engine whose rows are the mean rows of a reader who forgets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus
from scfgkit.inference.capabilities import Reads
from scfgkit.inference.engine import Engine
from scfgkit.memory.averaging import Averager, Means, over_words
from scfgkit.memory.noise import Noise
from scfgkit.parsing.storage import Reading
from scfgkit.plain.scfg import Array


class Forgetful(Reads):
    """Its sentences are still the grammar's. It may read on past an impossible word."""

    def __init__(self, engine: Engine, noise: Noise, draws: int | None, seed: int) -> None:
        self._engine, self.vocabulary, self.prints_end = engine, engine.vocabulary, engine.prints_end
        self.averager = Averager(engine, noise, draws, seed)

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        return self._engine.draw(count, seed, cut)

    def start(self) -> "_Context":
        return _Context(self, ())

    def after(self, words: tuple[int, ...] | Array) -> Means:
        """For the one token after these words, whichever it is."""
        corpus = Corpus(np.array([*words, UNKNOWN]), np.array([0, len(words) + 1]))
        return self.averager.means(corpus, rows=True, tokens=np.array([len(words)]))

    def over_words(self, rows: Array) -> Array:
        return over_words(rows, self.averager.terminals)

    def read_corpus(
        self, corpus: Corpus, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> Reading:
        means = self.averager.means(corpus, rows)
        by_word = self.over_words(means.rows) if rows else np.zeros((0, len(self.vocabulary)))
        return Reading(_log_probabilities(means), means.entropy * math.log(2), by_word)

    def read_compactly(self, corpus: Corpus, jobs: int | None) -> tuple[Reading, Array, Array]:
        means, terminals = self.averager.means(corpus, rows=True), self.averager.terminals
        reading = Reading(_log_probabilities(means), np.empty(0), means.rows)
        return reading, terminals.of_word, terminals.share


def _log_probabilities(means: Means) -> Array:
    """A token with no row counts as impossible, so that no such row is scored."""
    return np.where(np.isnan(means.pooled_surprisal), -np.inf, -means.pooled_surprisal * math.log(2))


@dataclass(frozen=True)
class _Context:
    engine: Forgetful
    words: tuple[int, ...]

    @cached_property
    def _row(self) -> Array:
        return self.engine.over_words(self.engine.after(self.words).rows)[0]

    def row(self) -> Array:
        return self._row

    def extended(self, word: int, ahead: Array | None = None) -> tuple["_Context | None", float]:
        if word == UNKNOWN or not self._row[word]:
            return None, -math.inf
        return _Context(self.engine, (*self.words, word)), math.log(self._row[word])
