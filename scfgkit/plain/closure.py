"""Sums over all chains of left corners, or of unit rules, prepared a strongly connected component at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scfgkit.plain.graphs import Components
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleLimitError, RuleSource, too_improbable
from scfgkit.plain.scfg import Array, starts, sums
from scfgkit.plumbing import limits

SourceOf = Callable[[int], RuleSource | None]


def nowhere(nonterminal: int) -> None:
    """The `SourceOf` for rules that were not written in any file."""


class Closure(NamedTuple):
    """A weighted graph over the nonterminals, ranked so that edges between components lead to higher ranks."""

    rank: Array
    order: Array  # the nonterminal of each rank
    group_first: Array  # by rank: the first rank of its component
    group_size: Array  # by rank: the size of its component, or 0 if that has no cycle
    block_first: Array  # by rank: where its component's matrix of path sums starts in `blocks`
    blocks: Array
    first_edge: Array  # by rank; only the edges that leave a component
    edge_target: Array
    edge_weight: Array


def closure(
    size: int,
    heads: Array,
    children: Array,
    probability: Array,
    escape: Array,
    upward: bool,
    source_of: SourceOf = nowhere,
) -> Closure:
    """`escape` is the rest of each head's probability. Weight flows from head to child, or back if `upward`."""
    keys, which = np.unique(heads * size + children, return_inverse=True)
    heads, children, probability = keys // size, keys % size, sums(which, probability, len(keys))
    components = Components(size, heads, children)
    group = components.of if upward else components.count - 1 - components.of
    order: Array = np.argsort(group, kind="stable")
    rank: Array = np.argsort(order)
    bounds = starts(group, components.count)
    inside, outside = components.inside, ~components.inside
    escape = escape + sums(heads[outside], probability[outside], size)
    sizes = np.where(components.cyclic[order[bounds[:-1]]], np.diff(bounds), 0)
    if np.sum(sizes**2) > limits.LEFT_RECURSIVE_GROUP**2:
        raise RuleLimitError.at(
            source_of(order[bounds[sizes.argmax()]]),
            f"{sizes.max():,} nonterminals can all begin with one another; "
            f"the limit is one such group of {limits.LEFT_RECURSIVE_GROUP:,}, or the like in smaller ones",
        )
    block_first = np.append(0, np.cumsum(sizes**2))
    blocks = np.zeros(block_first[-1])
    owner = group[heads[inside]]
    cell = (rank[heads[inside]] - bounds[owner]) * sizes[owner] + rank[children[inside]] - bounds[owner]
    blocks[block_first[owner] + cell] = probability[inside]
    for each in np.flatnonzero(sizes).tolist():
        block = blocks[block_first[each] : block_first[each + 1]].reshape(sizes[each], sizes[each])
        with np.errstate(all="ignore"):
            paths = path_sums(block, escape[order[bounds[each] : bounds[each + 1]]])
        block[:] = paths.T if upward else paths
    for cell in np.flatnonzero(~((blocks >= SMALLEST_PROBABILITY) & np.isfinite(blocks)))[:1].tolist():
        raise too_improbable(source_of(order[bounds[block_first.searchsorted(cell, "right") - 1]]))
    sources, targets = (children[outside], heads[outside]) if upward else (heads[outside], children[outside])
    edges = np.argsort(rank[sources], kind="stable")
    by_rank = group[order]
    indices = [rank, order, bounds[by_rank], sizes[by_rank], block_first[by_rank]]
    rank, order, group_first, group_size, block_start = (each.astype(np.int32) for each in indices)
    first_edge, edge_target = starts(rank[sources], size).astype(np.int32), targets[edges].astype(np.int32)
    return Closure(
        rank, order, group_first, group_size, block_start, blocks, first_edge, edge_target, probability[outside][edges]
    )


def path_sums(steps: Array, escape: Array) -> Array:
    """(I - steps)⁻¹, where each row of `steps` and its `escape` sum to 1.

    Nothing is subtracted (Grassmann, Taksar & Heyman, 1985), so even a cycle of probability 1 - 1e-15 is exact.
    """
    if len(steps) == 1:
        return (1 / escape)[None]
    half = len(steps) // 2
    across, back = steps[:half, half:], steps[half:, :half]
    first = path_sums(steps[:half, :half], escape[:half] + across.sum(axis=1))
    into, out_of = first @ across, back @ first
    second = path_sums(steps[half:, half:] + back @ into, escape[half:] + out_of @ escape[:half])
    corner = into @ second
    return np.block([[first + corner @ out_of, corner], [second @ out_of, second]])
