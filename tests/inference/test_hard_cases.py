"""Cases with closed forms: merged choices, endless entropies, long sentences, ties and limits."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.experiments.fit_weights import fit_weights
from scfgkit.grammar.grammar import build_of
from scfgkit.plumbing import limits
from tests.plumbing.kernels import both_ways
from tests.reference import slow_analyses, story
from tests.reference.random_scfgs import unless_too_slow
from tests.reference.random_stories import relays, stories
from tests.support import bundled, close

NOUNS = "table Noun\n | word | weight |\n | cat | 2 |\n | dog | 1 |\n | ox | 1 |\n"
TANGLED = 'S -> A S "x" [0.3] | B [0.3] | "y"\nA -> "" [0.6] | "a" | A A [0.2]\nB -> "" | "b" | S [0.1]'


def load(text, **options):
    return scfgkit.loads(text, warn=False, **options)


def entropies(grammar, sentence):
    (found,) = grammar.derivation_entropies([sentence])
    return found.derivation_entropy.tolist(), found.entropy_reduction.tolist()


@pytest.mark.parametrize(
    ("text", "sentence", "entropy", "reduction"),
    [
        ('S -> "a" | "a"', "a", [1, 1], [0, 0]),
        (NOUNS + 'S -> "it" for n in Noun', "it", [1.5, 1.5], [0, 0]),
        (NOUNS + 'S -> "the" {n} for n in Noun', "the ox", [1.5, 0, 0], [0, 1.5, 0]),
        (NOUNS + 'S -> "the" A(n) for n in Noun\nA(n) -> {n} | "one"', "the one", [2.5, 1.5, 1.5], [0, 1, 0]),
        ('S -> S | "a"', "a", [2, 2], [0, 0]),
        ('S -> S S | "a"', "a a a", [math.inf] * 3 + [1], [math.nan] * 3 + [math.inf]),
        ('S -> "a" E | "b"\nE -> E E | ""', "b", [0, 0], [math.inf, 0]),
        ('S -> "a" E | "b"\nE -> E E | ""', "a", [math.inf] * 2, [math.nan] * 2),
        ('S -> "a" "b" | "c"', "a c b", [0, *[math.nan] * 3], [1, *[math.nan] * 3]),
        ('S -> "a" | ""', "", [0], [1]),
        ('S -> "a" | ""', "zebra", [math.nan] * 2, [math.nan] * 2),
    ],
)
def test_entropy_is_over_the_derivations_of_the_source(text, sentence, entropy, reduction):
    found = entropies(load(text), sentence)
    assert found == tuple(pytest.approx(each, rel=1e-9, abs=0, nan_ok=True) for each in (entropy, reduction))


@settings(max_examples=settings.default.max_examples // 3)
@given(stories() | relays(), st.integers(0, 9))
def test_entropy_against_the_told_story(told, seed):
    runs = story.tell(told)
    rules = [(symbol, items, float(p)) for symbol, of_symbol in runs.items() for p, items in of_symbol]
    assume(("S", ()) in runs and len(rules) < 150)
    try:
        grammar = load(told.text)
    except scfgkit.GrammarError:
        assume(False)
    assume(grammar.mean_length < 20)
    words = [word for word in grammar.sample(1, seed)[0] if word != grammar.vocabulary[-1]][:2]
    assume(words)
    with unless_too_slow():
        expected = slow_analyses.derivation_entropy(rules, ("S", ()), words, True)
    assert entropies(grammar, words)[0][len(words) - 1] == pytest.approx(expected, rel=1e-9, abs=1e-10)


def test_a_cycle_that_almost_never_leaves():
    leaving = 1e-14
    expected = (-math.log1p(-leaving) * (1 - leaving) / leaving - math.log(leaving)) / math.log(2)
    assert entropies(load('S -> A [1 - 1e-14] | "a"\nA -> S'), "a")[0] == close([expected] * 2)
    assert entropies(load('S -> S "a" [1 - 1e-14] | "b"'), "b")[0] == close([expected, 0])
    assert [len(each.tree.nodes) for each in load('S -> S [1 - 1e-17] | "a"').parses("a", 3)] == [2, 3, 4]


def test_conditions_apply():
    grammar = load('S -> S S [0.3] | "a" | "b"').given(length=3)
    assert entropies(grammar, "a b a")[0] == close([3, 2, 1, 1])
    assert [each.share for each in grammar.parses("a b a")] == close([0.5, 0.5])
    assert grammar.given(match="a ... b").predict("", then="a b") == {"a": 1}


def test_a_reading_that_falls_far_behind_can_still_win():
    grammar = load('S -> A "x" | B "y"\nA -> "a" A [0.9] | "m"\nB -> "a" B [0.001] | "m" | "m"')
    words = ["a"] * 400 + ["m"]
    assert entropies(grammar, [*words, "y"])[0][-3:] == pytest.approx([0, 1, 1], abs=1e-10)
    assert grammar.predict(words, then="") == {"x": close(1), "y": 5e-324}
    rows = grammar.predict_corpus([[*words, "y"]], masked=True).probabilities
    assert rows.argmax(axis=1).tolist() == [0] * 400 + [1, 2, 4]
    assert grammar.parse([*words, "y"]).share == close(1)


def test_ties_cost_no_more_than_other_parses():
    parses = load('S -> S S [0.4] | "a"').parses(["a"] * 40, 50)
    assert len({str(each.tree) for each in parses}) == 50
    assert [each.share for each in parses] == close([40 / math.comb(78, 39)] * 50)


def test_the_shares_of_all_partial_analyses_sum_to_one():
    grammar = bundled("rohde-plaut/e")
    words = "boys", "who", "Mary"
    for read, parses in enumerate(grammar.partial_parses(words, 100_000), 1):
        assert math.fsum(each.share for each in parses) == close(1)
        assert {each.tree.words for each in parses} == {words[:read]}


def test_a_partial_tree_shows_what_is_to_come():
    grammar = load(NOUNS + 'S -> NP("x") "saw" {n} VP for n in Noun\nNP(k) -> "the" {k}\nVP -> "go" | ""')
    steps = grammar.partial_parses("the x saw ox </s>", arguments=True)
    assert [str(each.tree) for (each,) in steps] == [
        '(S (NP[x] the ("x" …)) ("saw" …) (Noun …) (VP …))',
        '(S (NP[x] the x) ("saw" …) (Noun …) (VP …))',
        "(S (NP[x] the x) saw (Noun …) (VP …))",
        "(S (NP[x] the x) saw ox (VP …))",
        "(S (NP[x] the x) saw ox (VP))",
    ]


def test_a_masked_corpus():
    grammar = bundled("rohde-plaut/e")
    sentences = grammar.sample(40) * 2
    masked = grammar.predict_corpus(sentences, masked=True)
    for words, start in zip(sentences[40:45], masked.offsets[40:], strict=False):
        for at in range(len(words) - 1):
            between = grammar.predict(words[:at], then=words[at + 1 :])
            assert masked.probabilities[start + at].tolist() == close([between[word] for word in grammar.vocabulary])
    for bad, said in [("boy walk", "word 2, `walk`"), ("", "no words"), ("zebra zebra", "word 1")]:
        with pytest.raises(scfgkit.SentenceError, match=f"sentence 2: .*{said}"):
            grammar.predict_corpus(["boy walks", bad], masked=True)


def test_threads_and_growing_charts_change_nothing(monkeypatch):
    grammar = load('S -> S S [0.3] | S S S [0.05] | "a" | "b"')
    sentences = [["a", "b"] * size for size in (40, 3, 30, 5)]
    alone = [entropies(load('S -> S S [0.3] | S S S [0.05] | "a" | "b"'), words)[0] for words in sentences]
    monkeypatch.setattr("scfgkit.inference.inside._RULES_FOR_THREADS", 0)
    monkeypatch.setattr("scfgkit.parsing.span_storage._FIRST_ROOM", 1)
    assert [each.derivation_entropy.tolist() for each in grammar.derivation_entropies(sentences, jobs=3)] == alone


def test_uncompiled_kernels_agree():
    def figures():
        grammar, words = load(TANGLED), "a b x x"
        shares = [each.share for each in grammar.parses(words)]
        masked = grammar.predict_corpus([words], masked=True).probabilities
        weights = fit_weights(grammar, [words], passes=1).weights
        return np.concatenate([*entropies(grammar, words), shares, *masked, *weights.values()])

    np.testing.assert_allclose(*both_ways(figures), rtol=1e-12)


@pytest.mark.parametrize(("limit", "said"), [("CHART_ITEMS", "5,000 items"), ("PARSE_STEPS", "5,000 nodes")])
def test_limits(monkeypatch, limit, said):
    grammar = load('S -> S S [0.4] | "a"')
    monkeypatch.setattr(limits, limit, 5_000)
    with pytest.raises(scfgkit.LimitError, match=said):
        list(build_of(grammar).engine.parser.ranked([0] * 150))
