"""Seeded, streaming samples of given lengths, from a table of weights by length."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from scfgkit.plain.length_table import LengthTable
from scfgkit.plain.scfg import Array, Scfg, starts
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError
from scfgkit.sampling.by_length_kernel import Lottery, draw_by_length, spell
from scfgkit.sampling.sampler import key_of_seed

_BATCH_SENTENCES = 4096
_BATCH_RULES = 1 << 18
_MOST_STEPS = 20 * limits.SENTENCE_WORDS


class LengthSampler:
    """It has the methods of `Sampler`. The table's rules are those of `scfg`, and each of its lengths has a chance."""

    def __init__(self, scfg: Scfg, table: LengthTable, log_chances: Array) -> None:
        self.scfg, self._weights = scfg, table.weights
        order = np.argsort(table.choice_of, kind="stable")
        first_rule = starts(table.choice_of, len(table.choice_log_weight))
        cumulative = np.exp(table.rules.log_weight - table.choice_log_weight[table.choice_of])[order]
        for choice in np.flatnonzero(np.diff(first_rule) > 1).tolist():
            shares = cumulative[first_rule[choice] : first_rule[choice + 1]]
            shares.cumsum(out=shares)
        lengths = np.trim_zeros(np.exp(log_chances), "b").cumsum()
        left, right = (side.astype(np.int64) for side in (table.rules.left, table.rules.right))
        self._lottery = Lottery(table.layer, table.lengths.start, lengths, first_rule, order, cumulative, left, right)

    def rule_batches(self, count: int | None, seed: int) -> Iterator[tuple[Array, Array]]:
        """The rules of leftmost derivations end to end, and where each derivation stops."""
        return ((rules, stops) for rules, stops, _, _ in self._batches(count, seed))

    def derivations(self, count: int | None, seed: int) -> Iterator[list[int]]:
        for rules, stops in self.rule_batches(count, seed):
            yield from (rules[start:stop].tolist() for start, stop in pairwise([0, *stops.tolist()]))

    def sentences(self, count: int | None, seed: int) -> Iterator[tuple[str, ...]]:
        return (sentence for batch in self._sentence_batches(count, seed) for sentence in batch)

    def text(self, count: int, seed: int) -> Iterator[tuple[memoryview, int]]:
        for batch in self._sentence_batches(count, seed):
            lines = "".join(f"{' '.join(words) or self.scfg.vocabulary[-1]}\n" for words in batch)
            yield memoryview(lines.encode()), len(batch)

    def _sentence_batches(self, count: int | None, seed: int) -> Iterator[list[tuple[str, ...]]]:
        spellings = np.array(self.scfg.vocabulary, dtype=object)[self.scfg.leaf_word]
        ending = self.scfg.vocabulary[-1:] * self.scfg.prints_end
        for _, _, leaves, stops in self._batches(count, seed):
            words = tuple(spellings[leaves].tolist())
            yield [words[start:stop] + ending for start, stop in pairwise([0, *stops.tolist()])]

    def _batches(self, count: int | None, seed: int) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Rules, where each sentence's stop, leaves, and where each sentence's stop."""
        key = key_of_seed(seed)
        done, room = 0, _BATCH_RULES
        while count is None or done < count:
            wanted = _BATCH_SENTENCES if count is None else min(_BATCH_SENTENCES, count - done)
            stack, rules = np.empty((room + 1, 3), np.int32), np.empty(room, np.int32)
            stops, leaves = np.empty(wanted, np.int64), np.empty(2 * room, np.int32)
            drawn = draw_by_length(self._weights, self._lottery, key, done, stack, rules, stops)
            if not drawn and room < _MOST_STEPS:
                room = min(4 * room, _MOST_STEPS)
                continue
            leaf_stops = np.empty(drawn, np.int64)
            spell(self._lottery, rules, stops[:drawn], stack.ravel(), leaves, leaf_stops)
            kept = int(np.append(np.diff(leaf_stops, prepend=0) > limits.SENTENCE_WORDS, True).argmax())
            if not kept:
                raise LimitError(
                    f"sentence {done + 1:,} ran past the limit of {limits.SENTENCE_WORDS:,} words or "
                    f"{_MOST_STEPS:,} steps; give --length an upper bound, or make the recursion less likely"
                )
            yield rules[: stops[kept - 1]], stops[:kept], leaves[: leaf_stops[kept - 1]], leaf_stops[:kept]
            done += kept
