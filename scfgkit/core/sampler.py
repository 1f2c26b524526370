"""Seeded, streaming samples from a plain SCFG."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from scfgkit import limits
from scfgkit.core import sample_kernel
from scfgkit.core.scfg import Array, Scfg
from scfgkit.errors import LimitError, whole_number

_FIRST_BATCH = 256
_LARGEST_BATCH = 1 << 15
_BATCH_ENTRIES = 1 << 20
_MOST_STEPS = 20 * limits.SENTENCE_WORDS


class Sampler:
    """Sentence number i under a seed is always the same, whichever method gives it."""

    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        cumulative, guide = np.empty(len(scfg.probability)), np.empty(len(scfg.probability), np.int32)
        first_rule = scfg.first_rule.astype(np.int32)
        sample_kernel.index_choices(scfg.probability.copy(), first_rule, cumulative, guide)
        symbols = np.where(scfg.symbols < 0, ~scfg.leaf_word[np.maximum(~scfg.symbols, 0)], scfg.symbols)
        self._choices = sample_kernel.Choices(
            first_rule, cumulative, guide, scfg.first_symbol.astype(np.int32), symbols
        )

    def batches(self, count: int | None, seed: int, as_rules: bool = False) -> Iterator[tuple[Array, Array]]:
        """Word or rule numbers end to end, and where each sentence stops. Both are overwritten by the next batch."""
        key = np.random.SeedSequence(whole_number("the seed", seed)).generate_state(1, np.uint64)[0]
        # Pages of these that are never touched take no memory.
        stack, output = np.empty(_MOST_STEPS, np.int32), np.empty(_MOST_STEPS + _BATCH_ENTRIES, np.int32)
        done, size = 0, _FIRST_BATCH
        while count is None or done < count:
            stops = np.empty(size if count is None else min(size, count - done), np.int64)
            drawn, ran_away = sample_kernel.draw(
                self._choices, key, done, as_rules, limits.SENTENCE_WORDS, _MOST_STEPS, stack, output, stops
            )
            if drawn:
                yield output[: stops[drawn - 1]], stops[:drawn]
            done, size = done + drawn, min(2 * size, _LARGEST_BATCH)
            if ran_away:
                raise LimitError(
                    f"sentence {done + 1:,} ran past the limit of {limits.SENTENCE_WORDS:,} words or {_MOST_STEPS:,} "
                    "steps; bound the length, as with --length ..100, or make the recursion less likely"
                )

    def derivations(self, count: int | None, seed: int) -> Iterator[list[int]]:
        for rules, stops in self.batches(count, seed, as_rules=True):
            flat = rules.tolist()
            yield from (flat[start:stop] for start, stop in pairwise([0, *stops.tolist()]))

    def sentences(self, count: int | None, seed: int) -> Iterator[tuple[str, ...]]:
        vocabulary = np.array(self.scfg.vocabulary, dtype=object)
        ending = self.scfg.vocabulary[-1:] * self.scfg.prints_end
        for words, stops in self.batches(count, seed):
            flat = tuple(vocabulary[words].tolist())
            yield from (flat[start:stop] + ending for start, stop in pairwise([0, *stops.tolist()]))

    def text(self, count: int, seed: int) -> Iterator[tuple[str, int]]:
        """Blocks of lines, each with its number of sentences."""
        encoded = [f"{word} ".encode() for word in self.scfg.vocabulary]
        spellings, widths = np.frombuffer(b"".join(encoded), np.uint8), np.array([len(word) for word in encoded])
        first_byte = np.append(0, np.cumsum(widths))
        for words, stops in self.batches(count, seed):
            text = np.empty(widths[words].sum() + len(stops) * widths[-1], np.uint8)
            written = sample_kernel.spell(words, stops, spellings, first_byte, self.scfg.prints_end, text)
            yield str(text[:written].data, "utf-8"), len(stops)
