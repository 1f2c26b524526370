"""Chunk strength: how familiar the bigrams and trigrams of a string are from a training list."""

from collections import Counter
from collections.abc import Iterable

from scfgkit.corpora.sentences import Words

_SIZES = (2, 3)


class ChunkCounts:
    """Strings come without an end marker. One that is too short to have a chunk has no strength."""

    def __init__(self, training: Iterable[Words]) -> None:
        self._anywhere: Counter[Words] = Counter()
        self._anchored: Counter[tuple[str, Words]] = Counter()
        for words in training:
            self._anywhere.update(_chunks(words))
            self._anchored.update(_anchors(words))

    def global_strength(self, words: Words) -> float:
        """The mean, over its chunks, of their occurrences in training."""
        return _mean([self._anywhere.get(chunk, 0) for chunk in _chunks(words)])

    def anchor_strength(self, words: Words) -> float:
        """The mean, over its first and last chunks, of the training strings that have them in that place."""
        return _mean([self._anchored.get(anchor, 0) for anchor in _anchors(words)])

    def novel_chunks(self, words: Words) -> int:
        return sum(chunk not in self._anywhere for chunk in _chunks(words))


def _chunks(words: Words) -> list[Words]:
    return [words[at : at + size] for size in _SIZES for at in range(len(words) - size + 1)]


def _anchors(words: Words) -> list[tuple[str, Words]]:
    sizes = [size for size in _SIZES if size <= len(words)]
    return [anchor for size in sizes for anchor in (("first", words[:size]), ("last", words[-size:]))]


def _mean(counts: list[int]) -> float:
    return sum(counts) / len(counts) if counts else 0.0
