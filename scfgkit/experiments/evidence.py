"""The corpus that a grammar is fitted to."""

import math
from collections.abc import Iterable

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.inference.capabilities import Reads
from scfgkit.inference.failure import failure
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError


class Evidence:
    """The distinct closed sentences that are in the engine's language, and how often each occurs.

    `outside` has the others, by their numbers from 1, as `sample` would print them.
    """

    def __init__(self, engine: Reads, sentences: Iterable[Sentence], jobs: int | None) -> None:
        numbers: dict[Words, int] = {}
        closed = engine.vocabulary.finished(sentences)
        which = np.fromiter((numbers.setdefault(words, len(numbers)) for words in closed), np.int64)
        self.sentences, self._jobs = list(numbers), jobs
        if not self.sentences:
            raise ScfgError("the corpus has no sentence to fit the grammar to")
        is_inside = np.isfinite(self.log_probabilities(engine))
        if not is_inside.any():
            raise ScfgError(
                f"no sentence of the corpus is in the language; in the first, {why_outside(engine, self.sentences[0])}"
            )
        self.outside = {
            number + 1: engine.printed(self.sentences[which[number]][:-1])
            for number in np.flatnonzero(~is_inside[which]).tolist()
        }
        self.sentences = [words for words, is_kept in zip(self.sentences, is_inside.tolist(), strict=True) if is_kept]
        self.repeats = np.bincount(which)[is_inside]
        self.count = int(self.repeats.sum())

    def log_probabilities(self, engine: Reads) -> Array:
        corpus = engine.vocabulary.encode_verbatim(self.sentences)
        by_token = engine.read_corpus(corpus, jobs=self._jobs).log_probabilities
        return np.add.reduceat(np.nan_to_num(by_token, neginf=-np.inf), corpus.offsets[:-1])

    def total(self, log_probabilities: Array) -> float:
        return math.fsum((self.repeats * log_probabilities).tolist())


def why_outside(engine: Reads, sentence: Sentence) -> str:
    (words,) = engine.vocabulary.finished([sentence])
    return str(failure(engine, words, int(np.isinf(engine.read([words])[0].log_probabilities).argmax())))
