"""A grammar with no empty rule, laid out for the span chart.

The nodes are the nonterminals, the words, the entrances of unit cycles, and the states: the inner nodes of each head's
trie of rules. The first two are the symbols. Each rule ends in an arc of its own, which carries all of its weight.
"""

from typing import NamedTuple

import numpy as np

from scfgkit.parsing.chains import Chains
from scfgkit.parsing.costed import ONE
from scfgkit.parsing.tries import tries_of
from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array, starts

SYMBOL, TARGET, HEAD = range(3)


class RuleTries(NamedTuple):
    arcs: Array  # (arcs, 3) the steps along unit rules, the arcs out of states, and the openings, which begin a rule
    weights: Array
    first_arc: Array  # by node
    first_opening: Array  # by the symbol that it reads
    rank: Array  # as in `Chains`
    nonterminals: int
    symbols: int
    first_state: int
    takes_best: bool  # whether the chart keeps the cheapest derivation of each item, or sums over them all


def unit_rules(rules: Productions) -> tuple[Array, Array]:
    """The rules whose right side is one nonterminal, and those nonterminals, in the order of the latter."""
    first = rules.symbols[rules.first_symbol[:-1]]
    units = np.flatnonzero((rules.lengths == 1) & (first >= 0))
    units = units[np.argsort(first[units], kind="stable")]
    return units, first[units].astype(np.int64)


def lay_out(
    rules: Productions, weights: Array, leaf_word: Array, words: int, units: Chains, takes_best: bool
) -> tuple[RuleTries, Array]:
    """The tries, and the arc that reads each entry of `rules.symbols`."""
    size, symbol_count, first_state = rules.size, rules.size + words, len(units.rank)
    source, symbol, target, rule, arc_at, nodes = tries_of(rules, leaf_word, words, first_state, merge_repeats=False)
    head, is_inner = rules.heads[rule], target >= first_state
    target, ends = np.where(is_inner, target, units.entrance[head]), np.where(is_inner, -1, rule)
    # An opening is sorted as if it left a further node, one for each symbol.
    key = np.where(source < size, nodes + symbol, source)
    order, steps = np.argsort(key, kind="stable"), len(units.target)
    bounds = steps + starts(key, nodes + symbol_count)
    unused = np.full(steps, -1)
    arcs = np.concatenate([np.stack([unused, units.target, unused], 1), np.stack([symbol, target, head], 1)[order]])
    tries = RuleTries(
        arcs.astype(np.int32),
        np.concatenate([units.weights, np.vstack([weights, ONE])[ends[order]]]),
        np.append(units.first[:-1], bounds[first_state : nodes + 1]),
        bounds[nodes:].copy(),
        units.rank,
        size,
        symbol_count,
        first_state,
        takes_best,
    )
    return tries, steps + np.argsort(order)[arc_at]
