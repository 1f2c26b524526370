"""The kernel that fills a table of inner weights by length.

Weights at one length can differ by any factor, so each is rescaled by itself: it is `fraction · 2 ** exponent`.
"""

import math
from typing import NamedTuple

from scfgkit.plain.closure import Closure
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned

# The layers of the table.
EXACTLY, AT_LEAST = 0, 1
EXPONENT_OF_ZERO = -(1 << 50)

_NEGLIGIBLE_BITS = 62


class Weights(NamedTuple):
    """The *nodes* are the nonterminals, then any word, then no word, then each distinct right side.

    A *choice* is all the rules of one head that have one right side, words apart.
    """

    fraction: Array  # (layers, nodes, lengths)
    exponent: Array
    left: Array  # by node: the two nodes of a right side
    right: Array
    longest: Array  # by node that is no right side: at least the most words that it yields, within the table
    first_choice: Array  # by nonterminal
    choice_side: Array
    choice_fraction: Array
    choice_exponent: Array


@subroutine(inline=True)
def shifted(fraction: float, bits: int) -> float:
    return math.ldexp(fraction, int(max(bits, -2000)))


@subroutine()
def _add(table: Weights, layer: int, node: int, length: int, fraction: float, exponent: int) -> None:
    if fraction:
        before = table.exponent[layer, node, length]
        peak = max(before, exponent)
        total = shifted(table.fraction[layer, node, length], before - peak) + shifted(fraction, exponent - peak)
        table.fraction[layer, node, length], bits = math.frexp(total)
        table.exponent[layer, node, length] = peak + bits


@subroutine(inline=True)
def _add_inner_splits(table: Weights, layer: int, side: int, length: int) -> None:
    """The ways to give both halves of a right side some words. The left half has an exact number."""
    left, right = table.left[side], table.right[side]
    first, stop = max(1, length - table.longest[right]), min(length - 1, table.longest[left]) + 1
    if first >= stop:
        return
    left_fraction, left_exponent = table.fraction[EXACTLY, left], table.exponent[EXACTLY, left]
    right_fraction, right_exponent = table.fraction[layer, right], table.exponent[layer, right]
    peak, total = 2 * EXPONENT_OF_ZERO, 0.0
    for part in range(first, stop):
        peak = max(peak, left_exponent[unsigned(part)] + right_exponent[unsigned(length - part)])
    for part in range(first, stop):
        bits = peak - left_exponent[unsigned(part)] - right_exponent[unsigned(length - part)]
        if bits <= _NEGLIGIBLE_BITS:
            total += left_fraction[unsigned(part)] * right_fraction[unsigned(length - part)] / (1 << bits)
    _add(table, layer, side, length, total, peak)


@subroutine()
def _add_chains(table: Weights, layer: int, length: int, chains: Closure, fractions: Array, exponents: Array) -> None:
    """Passes each weight up the chains of rules in which one child accounts for all the words."""
    for rank in range(len(chains.order)):
        size = chains.group_size[rank]
        if size and rank == chains.group_first[rank]:
            members = chains.order[rank : rank + size]
            for at in range(size):
                cell = layer, members[at], length
                fractions[at], exponents[at] = table.fraction[cell], table.exponent[cell]
                table.fraction[cell], table.exponent[cell] = 0, EXPONENT_OF_ZERO
            for at in range(size):
                for to in range(size):
                    paths, bits = math.frexp(chains.blocks[chains.block_first[rank] + at * size + to])
                    _add(table, layer, members[to], length, paths * fractions[at], bits + exponents[at])
        cell = layer, chains.order[rank], length
        for edge in range(chains.first_edge[rank], chains.first_edge[rank + 1]):
            weight, bits = math.frexp(chains.edge_weight[edge])
            _add(
                table,
                layer,
                chains.edge_target[edge],
                length,
                weight * table.fraction[cell],
                bits + table.exponent[cell],
            )


@kernel(allocates=False)
def fill(
    table: Weights, layer: int, first: int, stop: int, chains: Closure, fractions: Array, exponents: Array
) -> None:
    """Fills these lengths of a layer, given all shorter ones. The last two arrays are scratch, by symbol."""
    fraction, exponent, sides = table.fraction, table.exponent, range(len(table.longest), len(table.left))
    for length in range(first, stop):
        for side in sides:
            _add_inner_splits(table, layer, side, length)
        for head in range(len(table.first_choice) - 1):
            for choice in range(table.first_choice[head], table.first_choice[head + 1]):
                cell = layer, table.choice_side[choice], length
                weight, bits = table.choice_fraction[choice], table.choice_exponent[choice]
                _add(table, layer, head, length, weight * fraction[cell], bits + exponent[cell])
        _add_chains(table, layer, length, chains, fractions, exponents)
        for side in sides:
            for part in (0, length):
                weight, bits = split_weight(table, layer, side, length, part)
                _add(table, layer, side, length, weight, bits)


@subroutine(inline=True)
def left_layer(layer: int, length: int, part: int) -> int:
    """Of at least `length` words, the left half has either some exact smaller number, or at least all of them."""
    return layer if part == length else EXACTLY


@subroutine(inline=True)
def split_weight(table: Weights, layer: int, side: int, length: int, part: int) -> tuple[float, int]:
    """The weight of a right side whose left half takes `part` of the words."""
    left = left_layer(layer, length, part), table.left[side], part
    right = layer, table.right[side], length - part
    return table.fraction[left] * table.fraction[right], table.exponent[left] + table.exponent[right]
