"""The kernel that fills a table of inner weights by length, in wide numbers, as they can differ by any factor."""

from typing import NamedTuple

from scfgkit.plain.closure import Closure
from scfgkit.plain.scfg import Array
from scfgkit.plain.wide import add, product, wide
from scfgkit.plumbing.jit import kernel, subroutine, unsigned

# The layers of the table.
EXACTLY, AT_LEAST = 0, 1
# Its exponent is below any other, so that the largest of several products is never a zero.
ZERO = complex(0, -(1 << 50))

_NEGLIGIBLE_BITS = 62


class Weights(NamedTuple):
    """The *nodes* are the nonterminals, then any word, then no word, then each distinct right side.

    A *choice* is all the rules of one head that have one right side, words apart.
    """

    inner: Array  # (layers, nodes, lengths)
    left: Array  # by node: the two nodes of a right side
    right: Array
    longest: Array  # by node that is no right side: at least the most words that it yields, within the table
    first_choice: Array  # by nonterminal
    choice_side: Array
    choice_weight: Array


@subroutine()
def _add(inner: Array, layer: int, node: int, length: int, weight: complex) -> None:
    if weight.real:
        inner[layer, node, length] = add(inner[layer, node, length], weight)


@subroutine(inline=True)
def _add_inner_splits(table: Weights, layer: int, side: int, length: int) -> None:
    """The ways to give both halves of a right side some words. The left half has an exact number."""
    left, right = table.left[side], table.right[side]
    first, stop = max(1, length - table.longest[right]), min(length - 1, table.longest[left]) + 1
    if first >= stop:
        return
    lefts, rights = table.inner[EXACTLY, left], table.inner[layer, right]
    peak, total = int(2 * ZERO.imag), 0.0
    for part in range(first, stop):
        peak = max(peak, int(lefts[unsigned(part)].imag + rights[unsigned(length - part)].imag))
    for part in range(first, stop):
        one, other = lefts[unsigned(part)], rights[unsigned(length - part)]
        bits = peak - int(one.imag + other.imag)
        if bits <= _NEGLIGIBLE_BITS:
            total += one.real * other.real / (1 << bits)
    _add(table.inner, layer, side, length, complex(total, peak))


@subroutine()
def _add_chains(inner: Array, layer: int, length: int, chains: Closure, before: Array) -> None:
    """Passes each weight up the chains of rules in which one child accounts for all the words."""
    for rank in range(len(chains.order)):
        size = chains.group_size[rank]
        if size and rank == chains.group_first[rank]:
            members = chains.order[rank : rank + size]
            for at in range(size):
                before[at], inner[layer, members[at], length] = inner[layer, members[at], length], ZERO
            for at in range(size):
                for to in range(size):
                    paths = wide(chains.blocks[chains.block_first[rank] + at * size + to], 0.0)
                    _add(inner, layer, int(members[to]), length, product(paths, before[at]))
        for edge in range(chains.first_edge[rank], chains.first_edge[rank + 1]):
            weight = product(wide(chains.edge_weight[edge], 0.0), inner[layer, chains.order[rank], length])
            _add(inner, layer, int(chains.edge_target[edge]), length, weight)


@kernel("weights by length")
def fill(table: Weights, layer: int, first: int, stop: int, chains: Closure, scratch: Array) -> None:
    """Fills these lengths of a layer, given all shorter ones. `scratch` has a place for each symbol."""
    inner, sides = table.inner, range(len(table.longest), len(table.left))
    for length in range(first, stop):
        for side in sides:
            _add_inner_splits(table, layer, side, length)
        for head in range(len(table.first_choice) - 1):
            for choice in range(table.first_choice[head], table.first_choice[head + 1]):
                _add(inner, layer, head, length, weight_of_choice(table, layer, choice, length))
        _add_chains(inner, layer, length, chains, scratch)
        for side in sides:
            for whole in range(2):
                part = whole * length
                _add(inner, layer, side, length, split_weight(table, layer, side, length, part))


@subroutine(inline=True)
def weight_of_choice(table: Weights, layer: int, choice: int, length: int) -> complex:
    return product(table.choice_weight[choice], table.inner[layer, table.choice_side[choice], length])


@subroutine(inline=True)
def left_layer(layer: int, length: int, part: int) -> int:
    """Of at least `length` words, the left half has either some exact smaller number, or at least all of them."""
    return layer if part == length else EXACTLY


@subroutine(inline=True)
def split_weight(table: Weights, layer: int, side: int, length: int, part: int) -> complex:
    """The weight of a right side whose left half takes `part` of the words."""
    left = table.inner[left_layer(layer, length, part), table.left[side], part]
    return product(left, table.inner[layer, table.right[side], length - part])
