"""Chains of unit rules or of left corners, as steps for weight to flow along."""

from typing import NamedTuple

import numpy as np

from scfgkit.parsing.costed import costed
from scfgkit.plain.closure import SourceOf, closure
from scfgkit.plain.graphs import grouped
from scfgkit.plain.scfg import Array, starts, sums


class Chains(NamedTuple):
    """A graph over the nonterminals and some further nodes."""

    first: Array  # by node
    target: Array
    weights: Array
    rank: Array  # by node; where weights are summed, each step leads to a higher rank
    entrance: Array  # by nonterminal: the node at which weight arrives; it leaves from the nonterminal's own


def best_steps(size: int, nodes: int, heads: Array, children: Array, cost: Array) -> Chains:
    """From child to head, cycles and all. The edges must be sorted by child, and keep their numbers."""
    return Chains(starts(children, nodes), heads, costed(np.ones(len(cost)), cost), np.zeros(nodes), np.arange(size))


def summed_steps(
    nodes: int,
    heads: Array,
    children: Array,
    probability: Array,
    cost: Array,
    escape: Array,
    upward: bool,
    source_of: SourceOf,
) -> Chains:
    """A graph with no cycle. Each nonterminal on a cycle gets an entrance, numbered from `nodes`.

    From there one step stands for all the paths to each member of its component. The rest is as for `closure`.
    """
    size = len(escape)
    keys, which = np.unique(heads * size + children, return_inverse=True)
    weighted_cost, probability = sums(which, probability * cost, len(keys)), sums(which, probability, len(keys))
    heads, children = keys // size, keys % size
    paths = closure(size, heads, children, probability, escape, upward, source_of)
    source, target = (children, heads) if upward else (heads, children)
    group, is_cyclic = paths.group_first[paths.rank], paths.group_size[paths.rank] > 0
    entrance = np.where(is_cyclic, nodes + np.cumsum(is_cyclic) - 1, np.arange(size))
    rank = np.zeros(nodes + is_cyclic.sum())
    rank[entrance] = 2 * group
    rank[:size] = 2 * group + 1
    leaves = group[source] != group[target]
    parts = [(source[leaves], entrance[target[leaves]], probability[leaves], (weighted_cost / probability)[leaves])]
    inside = np.flatnonzero(~leaves)
    firsts, component = np.unique(group[source[inside]], return_inverse=True)
    for first, chosen in zip(firsts.tolist(), grouped(component, len(firsts)), strict=True):
        edges, width, start = inside[chosen], int(paths.group_size[first]), int(paths.block_first[first])
        members = paths.order[first : first + width]
        block = paths.blocks[start : start + width * width].reshape(width, width)
        costs = np.zeros((width, width))
        costs[paths.rank[source[edges]] - first, paths.rank[target[edges]] - first] = weighted_cost[edges]
        # Each use of an edge has some path before it and some path after it.
        with np.errstate(invalid="ignore"):
            mean_cost = block @ costs @ block / block
        parts.append((np.repeat(entrance[members], width), np.tile(members, width), block.ravel(), mean_cost.ravel()))
    source, target, probability, cost = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(source, kind="stable")
    return Chains(starts(source, len(rank)), target[order], costed(probability[order], cost[order]), rank, entrance)
