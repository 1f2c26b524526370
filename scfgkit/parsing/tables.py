"""The grammar laid out for the chart kernel.

Symbols are the nonterminals, and then the terminals. The rules of each head form a trie, whose arcs carry conditional
probabilities. A state below the number of nonterminals means that this nonterminal is complete; the others are the
inner nodes of the tries.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from scfgkit.parsing.terminals import Terminals, find_terminals
from scfgkit.parsing.tries import tries_of
from scfgkit.plain.binary import source_of
from scfgkit.plain.closure import Closure, closure
from scfgkit.plain.graphs import Components
from scfgkit.plain.scfg import Array, Scfg, starts, sums
from scfgkit.plain.wide import LOWEST_FLOOR, TRACE


class Arcs(NamedTuple):
    """The arcs out of inner states, by state."""

    first: Array
    symbol: Array
    target: Array
    probability: Array


class Openings(NamedTuple):
    """The arcs that begin a rule, by the symbol that they read. A unit rule has the target -1."""

    first: Array
    head: Array
    target: Array
    probability: Array


class FirstTerminals(NamedTuple):
    """The terminals that begin a rule, by head. A head's private ones, which occur nowhere else, come last."""

    first: Array
    first_private: Array
    terminal: Array
    probability: Array
    private_probability: Array
    private_entropy: Array  # over words


class Tables(NamedTuple):
    arcs: Arcs
    openings: Openings
    terminals: Terminals
    first_terminals: FirstTerminals
    left_corners: Closure
    units: Closure
    tail_recursive: Array
    floor: float  # a float above this can be multiplied by an arc and by a path sum without underflow


def build_tables(grammar: Scfg) -> Tables:
    scfg = grammar.with_marker()
    if not scfg.lengths.min():
        from scfgkit.plain.empties import without_empty_rules

        scfg = without_empty_rules(scfg)
    size, words = scfg.size, len(scfg.vocabulary)
    source, symbol, target, _, arc_at, states = tries_of(scfg, scfg.leaf_word, words, size, merge_repeats=True)
    weight, so_far = sums(arc_at, scfg.probability[scfg.owners], len(source)), np.ones(states)
    so_far[target[target >= size]] = weight[target >= size]
    probability = weight / so_far[source]
    reads = np.flatnonzero(symbol >= size)
    place = source[reads] * states + target[reads]
    terminals, stay, merged = find_terminals(words, symbol[reads] - size, place, probability[reads])
    symbol[reads], probability[reads[stay]] = size + terminals.of_word[symbol[reads] - size], merged
    gone = np.delete(reads, stay)
    source, symbol, target, probability = (np.delete(each, gone) for each in (source, symbol, target, probability))
    symbol_count = size + len(terminals.entropy)
    opens = source < size
    inner = np.flatnonzero(~opens)
    inner = inner[np.argsort(source[inner], kind="stable")]
    arcs = Arcs(*_narrow(starts(source[inner], states), symbol[inner], target[inner]), probability[inner])
    head, symbol, target, probability = source[opens], symbol[opens], target[opens], probability[opens]
    is_corner = symbol < size
    is_unit = is_corner & (target < size)
    order = np.argsort(symbol, kind="stable")
    opening = _narrow(starts(symbol, symbol_count), head[order], np.where(is_unit, -1, target)[order])

    def chains(edge: Array, upward: bool) -> Closure:
        escape = sums(head[~edge], probability[~edge], size)
        return closure(size, head[edge], symbol[edge], probability[edge], escape, upward, partial(source_of, scfg))

    left_corners, units = chains(is_corner, upward=False), chains(is_unit, upward=True)
    awaited = np.bincount(arcs.symbol, minlength=symbol_count)[size:] > 0
    begins = head[~is_corner], symbol[~is_corner] - size, probability[~is_corner]
    first_terminals = _first_terminals(size, *begins, awaited, terminals.entropy)
    last = scfg.symbols[scfg.first_symbol[1:] - 1]
    tail_recursive = Components(size, scfg.heads[last >= 0], last[last >= 0]).cyclic
    least_arc = min(arcs.probability.min(initial=1.0), probability.min())
    least_paths = min(each.blocks.min(initial=1.0) for each in (left_corners, units))
    floor = float(max(LOWEST_FLOOR, TRACE / least_arc / least_paths))
    openings = Openings(*opening, probability[order])
    return Tables(arcs, openings, terminals, first_terminals, left_corners, units, tail_recursive, floor)


def _narrow(first: Array, second: Array, third: Array) -> tuple[Array, Array, Array]:
    return first.astype(np.int32), second.astype(np.int32), third.astype(np.int32)


def _first_terminals(
    size: int, head: Array, terminal: Array, probability: Array, awaited: Array, entropy: Array
) -> FirstTerminals:
    keys, which = np.unique(head * len(awaited) + terminal, return_inverse=True)
    head, terminal, probability = keys // len(awaited), keys % len(awaited), sums(which, probability, len(keys))
    private = ((np.bincount(terminal, minlength=len(awaited)) == 1) & ~awaited)[terminal]
    order = np.argsort(2 * head + private, kind="stable")
    bounds = starts(2 * head + private, 2 * size)
    return FirstTerminals(
        *_narrow(bounds[::2], bounds[1::2], terminal[order]),
        probability[order],
        sums(head[private], probability[private], size),
        sums(head[private], (probability * (entropy[terminal] - np.log(probability)))[private], size),
    )
