"""Reachability and strongly connected components of graphs given as arrays of edges."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from scfgkit.plain.scfg import Array, starts


def _matrix(size: int, sources: Array, targets: Array) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), shape=(size, size))


def reachable(size: int, sources: Array, targets: Array, seeds: Array) -> Array:
    """Which nodes the seeds lead to, themselves included."""
    graph = _matrix(size + 1, np.append(sources, np.full(len(seeds), size)), np.append(targets, seeds))
    reached = np.zeros(size + 1, dtype=bool)
    reached[csgraph.breadth_first_order(graph, size, return_predecessors=False)] = True
    return reached[:size]


class Components:
    """The strongly connected components, numbered so that no edge leads to a higher number."""

    def __init__(self, size: int, sources: Array, targets: Array) -> None:
        self.count, labels = csgraph.connected_components(_matrix(size, sources, targets), connection="strong")
        self.of = labels.astype(np.int64)
        self._sources, self._targets = self.of[sources], self.of[targets]
        # SciPy's algorithm (Pearce, 2005) gives this order, but its documentation does not promise it.
        if np.any(self._sources < self._targets):
            raise RuntimeError("this SciPy does not number strong components in reverse topological order")
        self.inside = self._sources == self._targets
        self.cyclic = np.bincount(self._sources[self.inside], minlength=self.count)[self.of] > 0

    def levels(self) -> Array:
        """A level for each node, above the levels of all that it leads to outside its component."""
        edges = np.unique((self._sources * self.count + self._targets)[~self.inside])
        level = [0] * self.count
        for source, target in zip((edges // self.count).tolist(), (edges % self.count).tolist(), strict=True):
            if level[source] <= level[target]:
                level[source] = level[target] + 1
        return np.array(level)[self.of]


def grouped(keys: Array, size: int) -> Iterator[Array]:
    """The positions of each key in turn, from 0."""
    order, bounds = np.argsort(keys, kind="stable"), starts(keys, size).tolist()
    return (order[bounds[key] : bounds[key + 1]] for key in range(size))
