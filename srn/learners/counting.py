"""Learners that count: a smoothed n-gram, and the empirical model of whole prefixes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Self

import numpy as np

from scfgkit import Predictions, ScfgError
from scfgkit.corpora.sentences import Sentence
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.plumbing.errors import whole_number
from srn.learners.base import BuiltIn, number

History = tuple[int, ...]


class _Counting(BuiltIn):
    """Keeps how often each sentence was seen, which is its state, and how often each word followed each history."""

    reads_afresh = True

    def __init__(self, vocabulary: Iterable[str], seed: int) -> None:
        super().__init__(vocabulary, seed)
        self._seen: Counter[History] = Counter()
        self._latest: np.ndarray = np.zeros(0, np.uint8)
        self._followers: dict[History, dict[int, int]] = defaultdict(dict)

    def _histories(self, sentence: History, position: int) -> Iterable[History]:
        """The histories that the word at `position` counts towards."""
        raise NotImplementedError

    def _row(self, histories: tuple[History, ...]) -> np.ndarray:
        raise NotImplementedError

    def fit(self, sentences: Iterable[Sentence], epochs: int = 1) -> Self:
        """Count the `sentences`, unless they are those just counted: more `epochs` would only spoil the smoothing."""
        if whole_number("epochs", epochs):
            seen = Counter(map(tuple, self._vocabulary.encode_for_learner(sentences).sentences()))
            digest = np.frombuffer(hashlib.sha256(repr(sorted(seen.items())).encode()).digest(), np.uint8)
            if seen and not np.array_equal(digest, self._latest):
                self._latest = digest
                self._count(seen)
        return self

    def fit_batch(self, sentences: Iterable[Sentence]) -> None:
        """Count the `sentences`, even if by chance they are those just counted."""
        self._latest = self._latest[:0]
        self.fit(sentences)

    def _count(self, seen: Mapping[History, int]) -> None:
        self._seen.update(seen)
        for sentence, count in seen.items():
            for position, word in enumerate(sentence):
                for history in self._histories(sentence, position):
                    followers = self._followers[history]
                    followers[word] = followers.get(word, 0) + count

    def _counts(self, history: History) -> np.ndarray:
        counts = np.zeros(len(self.vocabulary))
        followers = self._followers.get(history, {})
        counts[list(followers)] = list(followers.values())
        return counts

    def predict_corpus(self, sentences: Iterable[Sentence]) -> Predictions:
        """A row before each token of the `sentences`."""
        corpus = self._vocabulary.encode_for_learner(sentences)
        rows = np.empty((len(corpus.tokens), len(self.vocabulary)))
        first_use: dict[tuple[History, ...], int] = {}
        for row, histories in enumerate(self._all_histories(corpus)):
            first = first_use.setdefault(histories, row)
            rows[row] = self._row(histories) if first == row else rows[first]
        return Predictions(self.vocabulary, rows, corpus.offsets, corpus.tokens)

    def _all_histories(self, corpus: Corpus) -> Iterator[tuple[History, ...]]:
        for sentence in map(tuple, corpus.sentences()):
            for position in range(len(sentence)):
                yield tuple(self._histories(sentence, position))

    def state(self) -> dict[str, np.ndarray]:
        """The sentences that were counted, and how often."""
        end = len(self.vocabulary) - 1
        stops = np.cumsum(list(map(len, self._seen)), dtype=np.int64)
        unfinished = stops[[sentence[-1] != end for sentence in self._seen]]
        return {
            **({"unfinished": unfinished} if len(unfinished) else {}),  # where each text that has no end marker stops
            "tokens": np.fromiter(chain.from_iterable(self._seen), np.int32),
            "counts": np.fromiter(self._seen.values(), np.int64),
            "latest": self._latest.copy(),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`."""
        tokens, counts, end = state["tokens"], state["counts"], len(self.vocabulary) - 1
        unfinished = state.get("unfinished", np.zeros(0)).astype(np.int64).clip(0)
        offsets = np.union1d(np.append(0, np.flatnonzero(tokens == end) + 1), unfinished)
        whole = tokens.dtype.kind == counts.dtype.kind == "i" and tokens.shape == (offsets[-1],)
        if (
            not whole
            or counts.shape != (len(offsets) - 1,)
            or (counts < 1).any()
            or ((tokens < 0) | (tokens > end)).any()
        ):
            raise ScfgError("the arrays `tokens` and `counts` are not sentences and their counts")
        self._latest = state.get("latest", self._latest[:0])
        self._seen.clear()
        self._followers.clear()
        self._count(dict(zip(map(tuple, Corpus(tokens, offsets).sentences()), counts.tolist(), strict=True)))


class NGram(_Counting):
    """An n-gram model of this `order`, with Witten-Bell interpolation down to the even distribution.

    No history spans two sentences. The last word of the `vocabulary` is the end marker, and the `seed` changes nothing.

    >>> round(srn.NGram(["a", "b", "."], order=2).fit(["a b"]).predict("a")["b"], 3)
    0.667
    """

    def __init__(self, vocabulary: Iterable[str], seed: int = 0, *, order: int = 3) -> None:
        super().__init__(vocabulary, seed)
        self.settings = {"order": whole_number("order", order, 1)}

    def _histories(self, sentence: History, position: int) -> Iterator[History]:
        longest = self.settings["order"] - 1
        for length in range(min(longest, position) + 1):
            yield sentence[position - length : position]
        if position < longest:
            # The end of the sentence before marks the start of this one.
            yield (len(self.vocabulary) - 1, *sentence[:position])

    def _row(self, histories: tuple[History, ...]) -> np.ndarray:
        row = np.full(len(self.vocabulary), 1 / len(self.vocabulary))
        for history in histories:
            if kinds := len(self._followers.get(history, ())):
                counts = self._counts(history)
                row = (counts + kinds * row) / (counts.sum() + kinds)
        return row


class PrefixModel(_Counting):
    """The empirical model of Rohde & Plaut (1997): how often each word followed the whole sentence so far.

    `smoothing` is added to every count. After a prefix that was never seen, all words are equally likely. The last word
    of the `vocabulary` is the end marker, and the `seed` changes nothing.

    >>> srn.PrefixModel(["a", "b", "."]).fit(["a b", "a"]).predict("a")
    {'a': 0.0, 'b': 0.5, '.': 0.5}
    """

    def __init__(self, vocabulary: Iterable[str], seed: int = 0, *, smoothing: float = 0.0) -> None:
        super().__init__(vocabulary, seed)
        self.settings = {"smoothing": number("smoothing", smoothing, below=1e100)}

    def _histories(self, sentence: History, position: int) -> tuple[History]:
        return (sentence[:position],)

    def _row(self, histories: tuple[History, ...]) -> np.ndarray:
        counts = self._counts(histories[0]) + (self.settings["smoothing"] if histories[0] in self._followers else 1)
        return counts / counts.sum()
