"""Graphs without SciPy and with it, against networkx."""

from unittest import mock

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scfgkit.plain import graphs

SIZE = 9
edge_lists = st.lists(st.tuples(st.integers(0, SIZE - 1), st.integers(0, SIZE - 1)), max_size=16)


def as_arrays(edges):
    return np.array(edges, np.int64).reshape(-1, 2).T


def as_graph(edges):
    graph = networkx.DiGraph(edges)
    graph.add_nodes_from(range(SIZE))
    return graph


@pytest.mark.parametrize("is_small", [True, False])
@given(edge_lists, st.sets(st.integers(0, SIZE - 1), max_size=2))
def test_components_levels_and_reach(is_small, edges, seeds):
    with mock.patch.object(graphs, "_is_small", return_value=is_small):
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


@given(edge_lists, st.permutations(range(SIZE)))
def test_the_numbers_do_not_depend_on_those_of_the_library(edges, order):
    expected = graphs.Components(SIZE, *as_arrays(edges))
    shuffled = np.array([each for each in order if each < expected.count])[expected.of]
    with mock.patch.object(graphs, "_strong_components", return_value=shuffled):
        found = graphs.Components(SIZE, *as_arrays(edges))
    assert found.of.tolist() == expected.of.tolist()
    assert found.levels().tolist() == expected.levels().tolist()
