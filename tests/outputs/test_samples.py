from collections import Counter

import numpy as np
import pytest
from scipy import stats

import scfgkit
from scfgkit.outputs import distinct
from tests.support import bundled


def test_a_larger_n_only_adds_and_seeds_differ():
    grammar = bundled("oz")
    for options in [{}, {"unique": True}]:
        assert grammar.sample(3000, 7, **options)[:300] == grammar.sample(300, 7, **options)
    assert grammar.sample(20, 7) != grammar.sample(20, 8)


def test_a_runaway_sentence_is_an_error_with_advice():
    for text in ['S -> "a" S [1 - 1e-12] | "a"', 'S -> S [1 - 1e-12] | "a"']:
        with pytest.raises(scfgkit.LimitError, match="--length"):
            scfgkit.loads(text).sample(1)


def test_unique_reaches_sentences_that_redrawing_never_would():
    grammar = scfgkit.loads('S -> "a" S | "a" S [0.1] | "a"')
    sentences = grammar.sample(70, unique=True)
    assert len(set(sentences)) == 70
    assert [tree.words for tree in grammar.sample_trees(20, unique=True)][:8] == sentences[:8]
    assert len({tree.words for tree in grammar.sample_trees(20, unique=True)}) == 20


@pytest.mark.parametrize("misses", [1, 1000])
def test_both_methods_draw_from_what_is_left(monkeypatch, misses):
    monkeypatch.setattr(distinct, "_MISSES_IN_A_ROW", misses)
    grammar = scfgkit.loads('S -> A A\nA -> "a" [0.5] | "b" [0.3] | ""')
    excluded = {("a", "a"), (), ("b",), ("z",)}
    left = {words: p for words, p in grammar.enumerate() if words not in excluded}
    counts = Counter(grammar.sample(3000, exclude=excluded))
    assert counts.keys() == left.keys()
    expected = np.array(list(left.values())) * 3000 / sum(left.values())
    assert stats.chisquare([counts[words] for words in left], expected).pvalue > 1e-4


def test_asking_for_more_than_exist():
    grammar = scfgkit.loads('S -> A A | S\nA -> "a" | ""')
    assert len(grammar.sample(3, unique=True)) == 3
    with pytest.raises(scfgkit.ScfgError, match="only 3 exist"):
        grammar.sample(4, unique=True)
    with pytest.raises(scfgkit.ScfgError, match="every sentence"):
        grammar.sample(1, exclude=["a", "a a", ""])
    with pytest.raises(scfgkit.ScfgError, match="at most 16"):
        bundled("oz").given(length=3).sample(10**9, unique=True)


def test_uniform_needs_a_bound():
    with pytest.raises(scfgkit.ScfgError, match="--length"):
        bundled("oz").sample(1, uniform=True)
    counts = Counter(bundled("oz").given(length="..4").sample(30_000, uniform=True))
    assert len(counts) == len(list(bundled("oz").given(length="..4").enumerate()))
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4


def test_trees_have_source_names_depths_and_categories():
    text = 'table N\n| w |\n| (x) |\nS -> Det {n ~ "s"} "too" Gap for n in N\nDet -> "the"\nGap -> ""'
    tree = next(scfgkit.loads(text).given(length=3).sample_trees(1))
    assert str(tree) == r"(S (Det the) \(x\)s too (Gap))"
    assert (tree.depths, tree.categories) == ((2, 1, 1), ("Det", "N", "too"))
    assert tree.drawing().splitlines() == ["S", "├─ Det", '│  └─ "the"', '├─ "(x)s"', '├─ "too"', "└─ Gap"]


@pytest.mark.parametrize("rare", ["1e-200", "1e-120"])
def test_what_is_left_keeps_its_odds_below_the_range_of_a_float(rare):
    grammar = scfgkit.loads(f'S -> "a" | Rare [1e-200]\nRare -> "a" | "b" [3 * {rare}] | "c" [{rare}] | "d" [1e-250]')
    counts = Counter(grammar.sample(2000, exclude=["a"]))
    assert counts.keys() == {("b",), ("c",)}
    assert stats.binomtest(counts["b",], 2000, 0.75).pvalue > 1e-4
    for seed in range(5):
        assert grammar.sample(4, seed, unique=True)[::3] == [("a",), ("d",)]


def test_the_end_of_a_sentence_keeps_its_odds_too():
    grammar = scfgkit.loads('S -> "a z" | Rare [1e-200]\nRare -> "a z" | "a" [1e-200] | "a c" [1e-250]')
    assert set(grammar.sample(40, exclude=["a z"])) == {("a",)}


def test_what_is_left_has_trees_however_uneven_or_long():
    uneven = 'S -> "a" | B [1e-9]\nB -> "b" | C [1e-200]\nC -> "a" | "b" [1e-200]'
    assert str(next(scfgkit.loads(uneven).sample_trees(1, exclude=["a"]))) == "(S (B b))"
    long = scfgkit.loads(f'S -> "a" | "{"b " * 400}" [1e-9]')
    assert next(long.sample_trees(1, exclude=["a"])).words == ("b",) * 400
