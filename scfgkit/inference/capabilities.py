"""What an engine may be able to do, and the one check that refuses a job for which it lacks something.

An engine stands behind each `Grammar`, and inherits just the capabilities that it has. Every engine `Samples`. That of
a plain SCFG has them all.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol, Self, TypeVar, cast

import numpy as np

from scfgkit.corpora.sentences import Unfinished, Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus, Vocabulary
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing.errors import ScfgError

if TYPE_CHECKING:
    from scfgkit.parsing.storage import Reading
    from scfgkit.plain.trees import Tree, TreeBuilder
    from scfgkit.sampling.by_length import LengthSampler
    from scfgkit.sampling.sampler import Sampler

Capable = TypeVar("Capable", bound="Samples")

# Scoring reads on several threads, and steps written in Python need not be ready for that.
_STEPPING = threading.RLock()


class Samples(ABC):
    offers = "samples"  # the capability, as a refusal names it
    limitation = ""  # why this engine has no others

    vocabulary: Vocabulary
    prints_end: bool  # whether a sentence is shown with its end marker, which then counts in its length
    cut: int | None = None  # a sentence of so many words is stopped there

    @abstractmethod
    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        """So many sentences, or no end of them, without their end markers. A larger count only adds to them.

        No word past the first `cut` of a sentence will be looked at, so they may be left out.
        """

    def sentences(self, count: int | None, seed: int) -> Iterator[Words]:
        """As `sample` gives them."""
        return map(self.printed, self.draw(count, seed))

    @property
    def end(self) -> str:
        return self.vocabulary.end

    def printed(self, words: Words) -> Words:
        """A sentence without its end marker, as `sample` gives it."""
        return (*words, self.end) if self.prints_end and type(words) is not Unfinished else words

    def bare(self, printed: Words) -> Words:
        """The reverse."""
        return printed[:-1] if self.prints_end and type(printed) is not Unfinished else printed

    def refusal(self, job: str, lacking: str) -> ScfgError:
        return ScfgError(f"{job} needs {lacking}, but {self.limitation}")


def need(engine: Samples, capability: Callable[..., Capable], job: str = "this") -> Capable:
    """The same engine, if it has the capability."""
    kind = cast(type[Capable], capability)
    if not isinstance(engine, kind):
        raise engine.refusal(job, kind.offers)
    return engine


class Weighs(Samples):
    offers = "the probabilities of sentences"

    @abstractmethod
    def log_probabilities(self, sentences: Sequence[Words]) -> Array:
        """Of closed sentences; -inf outside the language."""


class Step(Protocol):
    """The words of one sentence that have been read. It never changes."""

    def row(self) -> Array:
        """The probability of each word of the vocabulary. The caller leaves the array as it is."""

    def extended(self, word: int, ahead: Array | None = None) -> tuple[Self | None, float]:
        """The step after this word, or None if it is impossible or UNKNOWN, and the word's log probability.

        `ahead` has the words that will follow, as a hint. Nothing is asked of the step after the end marker.
        """


class Reads(Weighs):
    offers = "exact next-word probabilities"

    @abstractmethod
    def start(self) -> Step: ...

    def read_corpus(
        self, corpus: Corpus, rows: bool = False, entropies: bool = False, jobs: int | None = None
    ) -> "Reading":
        """Sentences, or their beginnings. This takes one step after another; an engine may know a faster way."""
        from scfgkit.parsing.storage import Reading

        tokens = corpus.tokens.tolist()
        size, width = len(tokens), len(self.vocabulary)
        out = Reading(np.full(size, np.nan), np.full(size * entropies, np.nan), np.zeros((size * rows, width)))
        with _STEPPING:
            for first, stop in pairwise(corpus.offsets.tolist()):
                step: Step | None = self.start()
                for at in range(first, stop):
                    if step is None:
                        break
                    if rows:
                        out.rows[at] = step.row()
                    if entropies:
                        possible = (row := step.row())[row > 0]
                        out.entropies[at] = abs(possible @ np.log(possible))
                    step, out.log_probabilities[at] = (
                        (None, -np.inf) if tokens[at] == UNKNOWN else step.extended(tokens[at])
                    )
        return out

    def read_compactly(self, corpus: Corpus, jobs: int | None) -> tuple["Reading", Array, Array]:
        """With rows in which words may share a column; then each word's column, and its share of that."""
        return self.read_corpus(corpus, rows=True, jobs=jobs), *self._own_columns

    @cached_property
    def _own_columns(self) -> tuple[Array, Array]:
        return np.arange(len(self.vocabulary)), np.ones(len(self.vocabulary))

    def read(self, sentences: Sequence[Words], rows: bool = False) -> tuple["Reading", Array]:
        corpus = self.vocabulary.encode_verbatim(sentences)
        return self.read_corpus(corpus, rows), corpus.offsets

    def log_probabilities(self, sentences: Sequence[Words]) -> Array:
        reading, offsets = self.read(sentences)
        return np.add.reduceat(np.nan_to_num(reading.log_probabilities, neginf=-np.inf), offsets[:-1])


class Evens(Samples):
    offers = "a way to count derivations"

    @property
    @abstractmethod
    def uniform(self) -> Samples:
        """The same language with every derivation equally likely."""


class Lists(Samples):
    """For a language with no plain SCFG to list its sentences from."""

    offers = "a list of the sentences"

    @property
    @abstractmethod
    def is_finite(self) -> bool:
        """Whether the list is known to end."""

    @abstractmethod
    def listed(self) -> Iterator[tuple[Words, float]]:
        """Shortest first, without their end markers, and with their log probabilities."""


class Traces(Samples):
    """It draws trees with no plain SCFG."""

    offers = "derivations"

    @abstractmethod
    def traced(self, seed: int, arguments: bool = False, most_words: int | None = None) -> Iterator["Tree | None"]:
        """Those of the sentences of `draw`, with their outputs; None for one that has more than `most_words`."""


class Unrolls(Samples):
    """With a bound on length it may become a plain SCFG, and then everything works."""

    @abstractmethod
    def unrolled(self, low: int, high: int, max_rules: int) -> Scfg | None:
        """Given that a sentence has `low` to `high` words; None if there is none. LimitError if it does not fit."""


class Derives(Weighs, Evens):
    """It draws derivations in the rules of a plain SCFG."""

    offers = "a plain SCFG"

    @property
    @abstractmethod
    def sampler(self) -> "Sampler | LengthSampler": ...

    @property
    @abstractmethod
    def trees(self) -> "TreeBuilder": ...

    @property
    @abstractmethod
    def uniform(self) -> "Derives": ...

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        sentences = self.sentences(count, seed)
        return (words[:-1] for words in sentences) if self.prints_end else sentences

    def sentences(self, count: int | None, seed: int) -> Iterator[Words]:
        return self.sampler.sentences(count, seed)
