"""Reachability and strongly connected components of graphs given as arrays of edges."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from scfgkit.plain.graph_kernel import Walk, walk
from scfgkit.plain.scfg import Array, stable_order, starts

_STEPS_A_NODE = 2


def _walked(size: int, sources: Array, targets: Array, seeds: Array) -> tuple[Walk, int]:
    found = Walk(*np.zeros((len(Walk._fields), size), np.int32))
    sources, targets, seeds = (np.ascontiguousarray(each, np.int32) for each in (sources, targets, seeds))
    steps = _STEPS_A_NODE * size + len(sources)
    return found, walk.sized(steps)(sources, targets, seeds, np.empty_like(sources), found)


def reachable(size: int, sources: Array, targets: Array, seeds: Array) -> Array:
    """Which nodes the seeds lead to, themselves included."""
    return _walked(size, sources, targets, seeds)[0].component > 0


class Components:
    """The strongly connected components, or those that a `root` leads to. The order of the edges has no effect."""

    def __init__(self, size: int, sources: Array, targets: Array, root: int | None = None) -> None:
        found, self.count = _walked(size, sources, targets, np.arange(size) if root is None else np.array([root]))
        self._edges, self._labels, self._levels = (sources, targets), found.component - 1, found.level
        self.cyclic, self.reached = found.cyclic > 0, found.component > 0

    @cached_property
    def inside(self) -> Array:
        """Which edges stay within a component."""
        return self._labels[self._edges[0]] == self._labels[self._edges[1]]

    @cached_property
    def of(self) -> Array:
        """The component of each node, numbered by level and then by first node: no edge leads to a higher number."""
        _, first_nodes = np.unique(self._labels, return_index=True)
        return np.argsort(np.lexsort((first_nodes, self._levels[first_nodes])))[self._labels]

    def levels(self) -> Array:
        """A level for each node, above the levels of all that it leads to outside its component."""
        return self._levels.astype(np.int64)


def grouped(keys: Array, size: int) -> Iterator[Array]:
    """The positions of each key in turn, from 0."""
    order, bounds = stable_order(keys, size), starts(keys, size).tolist()
    return (order[bounds[key] : bounds[key + 1]] for key in range(size))
