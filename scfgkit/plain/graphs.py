"""Reachability and strongly connected components of graphs given as arrays of edges.

SciPy does the work, unless the graph is small and SciPy is not loaded: importing it is a third of a short run.
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from scfgkit.plain.scfg import Array, starts

_SMALL = 20_000  # nodes and edges


def _is_small(size: int, sources: Array) -> bool:
    return size + len(sources) < _SMALL and "scipy.sparse.csgraph" not in sys.modules


def _matrix(size: int, sources: Array, targets: Array) -> Any:
    from scipy import sparse

    return sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), shape=(size, size))


def _successors(size: int, sources: Array, targets: Array) -> list[list[int]]:
    flat, bounds = targets[np.argsort(sources, kind="stable")].tolist(), starts(sources, size).tolist()
    return [flat[start:stop] for start, stop in pairwise(bounds)]


def reachable(size: int, sources: Array, targets: Array, seeds: Array) -> Array:
    """Which nodes the seeds lead to, themselves included."""
    if _is_small(size, sources):
        successors, found, pending = _successors(size, sources, targets), [False] * size, seeds.tolist()
        while pending:
            if not found[node := pending.pop()]:
                found[node] = True
                pending += successors[node]
        return np.array(found, dtype=bool)
    from scipy.sparse import csgraph

    graph = _matrix(size + 1, np.append(sources, np.full(len(seeds), size)), np.append(targets, seeds))
    reached = np.zeros(size + 1, dtype=bool)
    reached[csgraph.breadth_first_order(graph, size, return_predecessors=False)] = True
    return reached[:size]


def _strong_components(size: int, sources: Array, targets: Array) -> Array:
    """A number for each node, from 0 and in no promised order."""
    if _is_small(size, sources):
        return np.array(_tarjan(_successors(size, sources, targets)), np.int64)
    from scipy.sparse import csgraph

    return csgraph.connected_components(_matrix(size, sources, targets), connection="strong")[1].astype(np.int64)


def _tarjan(successors: list[list[int]]) -> list[int]:
    """Tarjan (1972), without recursion. `low` is a place on the stack, or past any once the node has left it."""
    size = len(successors)
    component, low, count = [-1] * size, [-1] * size, 0
    stack: list[int] = []
    for root in range(size):
        path = [(root, -1, iter(successors[root]))] if low[root] < 0 else []
        while path:
            node, place, unseen = path.pop()
            if place < 0:
                low[node] = place = len(stack)
                stack.append(node)
            for target in unseen:
                if low[target] < 0:
                    path += (node, place, unseen), (target, -1, iter(successors[target]))
                    break
                low[node] = min(low[node], low[target])
            else:
                if low[node] == place:
                    for member in stack[place:]:
                        component[member], low[member] = count, size
                    del stack[place:]
                    count += 1
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return component


class Components:
    """The strongly connected components. Nothing here depends on how SciPy numbers them."""

    def __init__(self, size: int, sources: Array, targets: Array) -> None:
        self._labels = _strong_components(size, sources, targets)
        self.count = int(self._labels.max(initial=-1)) + 1
        self._sources, self._targets = self._labels[sources], self._labels[targets]
        self.inside = self._sources == self._targets
        self.cyclic = np.bincount(self._sources[self.inside], minlength=self.count)[self._labels] > 0

    @cached_property
    def of(self) -> Array:
        """The component of each node, numbered by level and then by first node: no edge leads to a higher number."""
        _, first_nodes = np.unique(self._labels, return_index=True)
        return np.argsort(np.lexsort((first_nodes, self._levels)))[self._labels]

    def levels(self) -> Array:
        """A level for each node, above the levels of all that it leads to outside its component."""
        return self._levels[self._labels]

    @cached_property
    def _levels(self) -> Array:
        """By Kahn's topological sort. The target that frees a component is its highest, as the queue is in order."""
        targets, sources = np.divmod(np.sort((self._targets * self.count + self._sources)[~self.inside]), self.count)
        awaited = np.bincount(sources, minlength=self.count)
        queue = np.flatnonzero(awaited == 0).tolist()
        waiting, above, first = awaited.tolist(), sources.tolist(), starts(targets, self.count).tolist()
        level = [0] * self.count
        for target in queue:
            for source in above[first[target] : first[target + 1]]:
                waiting[source] -= 1
                if not waiting[source]:
                    level[source] = level[target] + 1
                    queue.append(source)
        return np.array(level, np.int64)


def grouped(keys: Array, size: int) -> Iterator[Array]:
    """The positions of each key in turn, from 0."""
    order, bounds = np.argsort(keys, kind="stable"), starts(keys, size).tolist()
    return (order[bounds[key] : bounds[key + 1]] for key in range(size))
