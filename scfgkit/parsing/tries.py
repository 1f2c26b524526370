"""Each head's rules as a trie, so that rules which begin alike are followed together."""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array


class Tries(NamedTuple):
    """Arcs, by depth. Symbols are the nonterminals and then the words; the root of a head's trie is the head."""

    source: Array
    symbol: Array
    target: Array  # an inner node or, for the arc that ends a rule, its head
    rule: Array  # the first that takes it
    arc_at: Array  # the arc that reads each entry of `rules.symbols`
    nodes: int  # one past the last inner node


def tries_of(rules: Productions, leaf_word: Array, words: int, first_node: int, merge_repeats: bool) -> Tries:
    """Inner nodes are numbered from `first_node`. Rules that are the same end in one arc only if `merge_repeats`."""
    symbols = np.where(rules.symbols < 0, rules.size + leaf_word[np.maximum(~rules.symbols, 0)], rules.symbols)
    rule, heads, position = np.arange(len(rules.probability)), rules.heads, rules.first_symbol[:-1]
    node, nodes, arc_at, layers, arcs = heads, first_node, np.zeros(len(symbols), np.int64), [], 0
    while len(rule):
        is_last = position + 1 == rules.first_symbol[rule + 1]
        keys = 2 * (node * (rules.size + words) + symbols[position])
        keys = np.where(is_last, keys + 1 if merge_repeats else ~rule, keys)
        _, example, arc = np.unique(keys, return_index=True, return_inverse=True)
        is_inner = ~is_last[example]
        target = np.where(is_inner, nodes + np.cumsum(is_inner) - 1, heads[rule[example]])
        layers.append((node[example], symbols[position[example]], target, rule[example]))
        arc_at[position] = arcs + arc
        nodes, arcs = nodes + int(is_inner.sum()), arcs + len(example)
        rule, node, position = rule[~is_last], target[arc[~is_last]], position[~is_last] + 1
    source, symbol, target, rule = map(np.concatenate, zip(*layers, strict=True))
    return Tries(source, symbol, target, rule, arc_at, nodes)
