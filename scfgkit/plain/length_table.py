"""Each nonterminal's inner weight for every length, which is all that sampling under a length needs.

An intersection holds a rule for every way to share out the words. This holds a number for every length.
"""

import math
from functools import cached_property, partial

import numpy as np

from scfgkit.plain.binary import Binary, at, source_of
from scfgkit.plain.closure import Closure, closure
from scfgkit.plain.graphs import Components, grouped
from scfgkit.plain.length_kernel import AT_LEAST, EXACTLY, ZERO, Weights, fill
from scfgkit.plain.origins import SMALLEST_PROBABILITY, too_improbable
from scfgkit.plain.scfg import NOTHING, Array, log_sums, starts, sums
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError

# A call of the kernel cannot be interrupted, so it is kept short.
_STEPS_A_CALL = 100_000_000
_STEPS_A_CELL = 50


class LengthTable:
    """For sentences of `low` to `high` words, or of `low` or more; the weights must then be probabilities.

    No nonterminal but the start may yield both nothing and words, and then no rule may use the start. `log_empty` is
    the weight of each one's empty derivations. Making the table checks the limits, and `weights` fills it.
    """

    def __init__(self, rules: Binary, log_empty: Array, low: int, high: int | None) -> None:
        self.rules, self._log_empty = rules, np.append(log_empty, [-np.inf, 0])
        self._longest = _longest(rules, log_empty, low if high is None else high)
        self.layer = AT_LEAST if high is None else EXACTLY
        self.lengths = range(low, low + 1 if high is None else min(high, int(self._longest[0])) + 1)
        self._columns = max(self.lengths.stop, 2)
        symbols = rules.size + 2
        self._left, self._right = (
            np.where(side >= 0, side, rules.size + (side == NOTHING)).astype(np.int64)
            for side in (rules.left, rules.right)
        )
        sides, side_of = np.unique(self._left * symbols + self._right, return_inverse=True)
        self._halves = [np.append(np.zeros(symbols, np.int64), half) for half in divmod(sides, symbols)]
        choices, self.choice_of = np.unique(rules.head.astype(np.int64) * len(sides) + side_of, return_inverse=True)
        self._choice_head, self._choice_side = choices // len(sides), symbols + choices % len(sides)
        self.choice_log_weight = log_sums(self.choice_of, rules.log_weight, len(choices))
        self._chains = [self._chains_of(layer) for layer in range(self.layer + 1)]
        self._steps = self._checked_steps()

    def _chains_of(self, layer: int) -> Closure:
        """In a chain one child has all the words: its sibling is empty or, for a lower bound, comes after it."""
        rules, is_empty = self.rules, self._longest == 0
        child, sibling = np.where(is_empty[self._left], [self._right, self._left], [self._left, self._right])
        is_link = ~is_empty[child] & (is_empty[sibling] | (layer == AT_LEAST))
        log_weight = rules.log_weight + np.where(is_link & is_empty[sibling], self._log_empty[sibling], 0)
        if log_weight.max() > -math.log(SMALLEST_PROBABILITY):  # as a count of empty derivations can be
            raise too_improbable(source_of(rules, rules.head[log_weight.argmax()]))
        weight = np.exp(log_weight)
        escape = sums(rules.head[~is_link], weight[~is_link], len(is_empty))
        heads = rules.head[is_link].astype(np.int64)
        return closure(len(is_empty), heads, child[is_link], weight[is_link], escape, True, partial(source_of, rules))

    def _checked_steps(self) -> float:
        layers, columns = len(self._chains), self._columns
        cells = layers * len(self._halves[0]) * columns
        parts = np.minimum(*(self._longest[half[len(self._longest) :]] for half in self._halves)).clip(max=columns)
        links = sum(len(each.blocks) + len(each.edge_target) + len(self._choice_side) for each in self._chains)
        steps = layers * float(np.sum(parts * (columns - parts / 2))) + _STEPS_A_CELL * (cells + links * columns)
        for amount, most, unit in [(cells, limits.LENGTH_CELLS, "cells"), (steps, limits.LENGTH_STEPS, "steps")]:
            if amount > most:
                raise LimitError(
                    f"a table of this grammar's weights for each length up to {columns - 1:,} would take "
                    f"{amount:,.0f} {unit}, and the limit is {most:,}; lower the bounds of --length"
                )
        return steps

    @cached_property
    def weights(self) -> Weights:
        size, symbols, (left, right) = self.rules.size, len(self._longest), self._halves
        inner = np.full((len(self._chains), len(left), self._columns), ZERO)
        inner[:, :, 0] = inner[:, size, 1] = 1
        log_empty = np.append(self._log_empty, (self._log_empty[left] + self._log_empty[right])[symbols:])
        inner[EXACTLY, :, 0] = _wide(log_empty)
        choices = starts(self._choice_head, size), self._choice_side, _wide(self.choice_log_weight)
        table = Weights(inner, left, right, self._longest, *choices)
        scratch = np.empty(symbols, complex)
        stride = max(1, int(self._columns * _STEPS_A_CALL / self._steps))
        for layer, chains in enumerate(self._chains):
            for first in range(1, self._columns, stride):
                fill(table, layer, first, min(first + stride, self._columns), chains, scratch)
        return table

    @cached_property
    def log_weights(self) -> Array:
        """Of the start symbol, for each of `lengths`."""
        inner = self.weights.inner[self.layer, 0, np.array(self.lengths, np.int64)]
        with np.errstate(divide="ignore"):
            return np.log(inner.real) + math.log(2) * inner.imag

    @property
    def log_total(self) -> float:
        return float(np.logaddexp.reduce(self.log_weights))


def _wide(log_weights: Array) -> Array:
    bits = log_weights / math.log(2)
    exponent = np.where(np.isfinite(bits), np.ceil(bits), ZERO.imag)
    return np.exp2(bits - exponent) + 1j * exponent


def _longest(rules: Binary, log_empty: Array, bound: int) -> Array:
    """For each nonterminal, a word and no word. It is 0 only where that is exact, and else stops at `bound`, or 1."""
    bound, components = max(bound, 1), Components(rules.size, *rules.edges())
    longest, levels = np.where(components.cyclic & np.isinf(log_empty), bound, 0), components.levels()
    for chosen in grouped(levels[rules.head], int(levels.max()) + 1):
        words = at(longest, rules.left[chosen], 1, 0) + at(longest, rules.right[chosen], 1, 0)
        np.maximum.at(longest, rules.head[chosen], np.minimum(words, bound))
    return np.append(longest, [1, 0])
