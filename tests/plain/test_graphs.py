"""Graphs, against networkx."""

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scfgkit.plain import graphs
from scfgkit.plain.scfg import stable_order
from scfgkit.plumbing import jit

SIZE = 9
edge_lists = st.lists(st.tuples(st.integers(0, SIZE - 1), st.integers(0, SIZE - 1)), max_size=16)


def as_arrays(edges):
    return np.array(edges, np.int64).reshape(-1, 2).T


def as_graph(edges):
    graph = networkx.DiGraph(edges)
    graph.add_nodes_from(range(SIZE))
    return graph


@pytest.mark.parametrize("compiled", [True, False])
@given(edge_lists, st.sets(st.integers(0, SIZE - 1), max_size=2))
def test_components_levels_and_reach(compiled, edges, seeds):
    with jit.forced(compiled):
        components = graphs.Components(SIZE, *as_arrays(edges))
        reached = graphs.reachable(SIZE, *as_arrays(edges), np.array(sorted(seeds), np.int64))
    graph = as_graph(edges)
    assert set(np.flatnonzero(reached)) == seeds.union(*(networkx.descendants(graph, seed) for seed in seeds))
    condensed = networkx.condensation(graph).reverse()
    generations = list(networkx.topological_generations(condensed))
    in_order = [
        (level, members)
        for level, generation in enumerate(generations)
        for members in sorted(sorted(condensed.nodes[each]["members"]) for each in generation)
    ]
    for number, (level, members) in enumerate(in_order):
        assert np.flatnonzero(components.of == number).tolist() == members
        assert set(components.levels()[members]) == {level}
        assert set(components.cyclic[members]) == {len(members) > 1 or graph.has_edge(members[0], members[0])}


@given(st.lists(st.integers(0, 3) | st.integers(0, 2**40)))
def test_the_order_is_that_of_a_stable_sort(keys):
    found = stable_order(np.array(keys, np.int64), max(keys, default=0) + 1)
    assert found.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
