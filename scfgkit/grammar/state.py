"""Prediction a word at a time."""

from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora.sentences import Sentence, split
from scfgkit.corpora.vocabulary import UNKNOWN
from scfgkit.inference.capabilities import Reads, Step
from scfgkit.inference.failure import failure
from scfgkit.plumbing.errors import SentenceError
from scfgkit.plumbing.notebook import data_frame, html_table

if TYPE_CHECKING:
    import pandas

# The last word of a sentence so far, after those before it.
_Read = tuple["_Read", str] | None


class Distribution(dict[str, float]):
    """A dict of the possible words, likeliest first, with their probabilities. Looking up any other gives 0."""

    def __missing__(self, word: str) -> float:
        return 0.0

    def to_frame(self) -> "pandas.DataFrame":
        """A pandas frame, with the columns `word` and `probability`."""
        return data_frame(list(self.items()), columns=["word", "probability"])

    def _repr_html_(self) -> str:
        return html_table(("word", "probability"), self.items(), bars=1)


def distribution(vocabulary: tuple[str, ...], row: np.ndarray) -> Distribution:
    possible = np.flatnonzero(row)
    # Rounded, so that equally likely words keep the vocabulary's order.
    order = possible[np.argsort(-np.log(row[possible]).round(10), kind="stable")]
    return Distribution(zip([vocabulary[word] for word in order], np.minimum(row[order], 1).tolist(), strict=True))


class State:
    """The words read so far. It never changes, so a caller can branch from it. `Grammar.begin` gives the first.

    >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
    >>> start = g.begin()
    >>> start.feed("b").predict(), start.feed("a").predict()
    ({'</s>': 1.0}, {'b': 0.75, 'a': 0.25})
    """

    __slots__ = ("_engine", "_log_probability", "_read", "_root", "_step")

    def __init__(self, engine: Reads, root: Step, step: Step, read: _Read = None, log_probability: float = 0.0) -> None:
        self._engine, self._root, self._step, self._read = engine, root, step, read
        self._log_probability = log_probability

    @property
    def log_probability(self) -> float:
        """The natural log of the probability of all the words fed."""
        return self._log_probability

    def feed(self, words: Sentence) -> "State":
        """The state after one or more `words`. After the end marker a new sentence starts."""
        engine, step, read, total = self._engine, self._step, self._read, self._log_probability
        given = split(words)
        numbers = np.array([engine.vocabulary.number(word) for word in given], np.int32)
        # What follows an end marker is another sentence, and is passed off as unknown.
        ahead = np.where(numbers == len(engine.vocabulary) - 1, UNKNOWN, numbers)
        for position, word in enumerate(given):
            longer, log_probability = step.extended(int(numbers[position]), ahead[position + 1 :])
            if longer is None:
                raise self._failure(read, given[position:])
            step, read = (self._root, None) if word == engine.end else (longer, (read, word))
            total += log_probability
        return State(engine, self._root, step, read, total)

    def predict(self) -> Distribution:
        """The possible next words, likeliest first. Looking up any other word gives 0."""
        return distribution(self._engine.vocabulary.words, self._step.row())

    def _failure(self, read: _Read, rest: tuple[str, ...]) -> SentenceError:
        before = []
        while read:
            read, word = read
            before.append(word)
        return failure(self._engine, (*reversed(before), *rest), len(before))
