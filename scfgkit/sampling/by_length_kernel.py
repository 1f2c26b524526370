"""The kernel that draws derivations of given lengths from the top down, by a table of weights by length.

A node is given its number of words, and draws a rule and a way to share them out, each by its share of the weight.
"""

from typing import Any, NamedTuple

import numpy as np

from scfgkit.plain.length_kernel import Weights, left_layer, split_weight, weight_of_choice
from scfgkit.plain.scfg import NOTHING, Array
from scfgkit.plain.wide import in_units
from scfgkit.plumbing.jit import kernel, subroutine
from scfgkit.sampling.sample_kernel import GOLDEN, mixed, search, uniform_of

_i: Any = np.int64


class Lottery(NamedTuple):
    """What the table leaves to be drawn: the length of a sentence, and the rule within a choice."""

    layer: int
    shortest: int
    lengths_cumulative: Array
    first_rule: Array  # by choice, into the next two
    rules: Array
    rules_cumulative: Array
    left: Array  # by rule
    right: Array


@subroutine(inline=True)
def _choice(table: Weights, layer: int, head: int, length: int, uniform: float) -> int:
    """Here and below, if rounding leaves something of `uniform`, the last option that is possible gets it."""
    whole = table.inner[layer, head, length]
    rest, chosen = uniform * whole.real, -1
    for choice in range(table.first_choice[head], table.first_choice[head + 1]):
        weight = weight_of_choice(table, layer, choice, length)
        if weight.real:
            chosen, rest = choice, rest - in_units(weight, whole.imag)
            if rest < 0:
                break
    return chosen


@subroutine(inline=True)
def _part(table: Weights, layer: int, side: int, length: int, uniform: float) -> int:
    """The left half's words. Trying both ends in turn keeps a sentence of n words to n log n steps."""
    low, high = max(0, length - table.longest[table.right[side]]), min(length, table.longest[table.left[side]])
    whole = table.inner[layer, side, length]
    rest, chosen = uniform * whole.real, -1
    for tried in range(high - low + 1):
        part = high - tried // 2 if tried % 2 else low + tried // 2
        weight = split_weight(table, layer, side, length, part)
        if weight.real:
            chosen, rest = part, rest - in_units(weight, whole.imag)
            if rest < 0:
                break
    return chosen


@kernel("sampling by length")
def draw_by_length(
    table: Weights, lottery: Lottery, key: np.uint64, first_index: int, stack: Array, rules: Array, stops: Array
) -> int:
    """Writes leftmost derivations from `first_index` on, and where each stops, while they fit; returns how many.

    Each has a random stream of its own. `stack` has a row more than `rules` has places.
    """
    written = 0
    for sentence in range(len(stops)):
        state = mixed(key + np.uint64(first_index + sentence) * GOLDEN)
        cumulative = lottery.lengths_cumulative
        stack[0, 0], stack[0, 1] = 0, lottery.layer
        stack[0, 2], depth = lottery.shortest + search(cumulative, 0, len(cumulative) - 1, uniform_of(state)), 1
        while depth:
            if written == len(rules):
                return sentence
            depth -= 1
            head, layer, length = _i(stack[depth, 0]), _i(stack[depth, 1]), _i(stack[depth, 2])
            state += GOLDEN
            choice = _choice(table, layer, head, length, uniform_of(state))
            state += GOLDEN
            low, high = lottery.first_rule[choice], lottery.first_rule[choice + 1] - 1
            rule = lottery.rules[search(lottery.rules_cumulative, low, high, uniform_of(state))]
            state += GOLDEN
            part = _part(table, layer, table.choice_side[choice], length, uniform_of(state))
            rules[written] = rule
            written += 1
            if lottery.right[rule] > NOTHING:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = lottery.right[rule], layer, length - part
                depth += 1
            if lottery.left[rule] > NOTHING:
                stack[depth, 0], stack[depth, 2] = lottery.left[rule], part
                stack[depth, 1] = left_layer(layer, length, part)
                depth += 1
        stops[sentence] = written
    return len(stops)


@kernel("sampling by length")
def spell(lottery: Lottery, rules: Array, stops: Array, stack: Array, leaves: Array, leaf_stops: Array) -> None:
    """Writes the leaves of the derivations, and where each one's stop."""
    read = written = 0
    for sentence in range(len(stops)):
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            if stack[depth] >= 0:
                stack[depth], stack[depth + 1] = lottery.right[rules[read]], lottery.left[rules[read]]
                read, depth = read + 1, depth + 2
            elif stack[depth] != NOTHING:
                leaves[written] = ~stack[depth]
                written += 1
        leaf_stops[sentence] = written
