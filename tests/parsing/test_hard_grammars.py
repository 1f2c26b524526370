"""Cases with closed forms, where rounding, underflow or a slow iteration would give a wrong answer."""

import math

import numpy as np
import pytest

import scfgkit
from scfgkit.parsing.predictor import DENSE, SPARSE, Predictor
from scfgkit.parsing.runners import SparseRunner
from scfgkit.plumbing import limits
from tests.benchmarks.workloads import write_treebank
from tests.support import bundled, close, engine_of, probability


def load(text, **options):
    return scfgkit.loads(text, warn=False, **options)


def catalan_mass(words):
    """The probability of so many words under S -> S S | "a"."""
    return math.comb(2 * words - 2, words - 1) / words / 2 ** (2 * words - 1)


@pytest.mark.parametrize(
    "text",
    [
        'S -> "a" S | "a"',
        'S -> S "a" | "a"',
        'S -> "a" T\nT -> U | ""\nU -> S Nothing\nNothing -> ""',
        'S -> "a" A [1/4] | "a" B [1/4] | "a"\nA -> S\nB -> S',
    ],
)
def test_long_recursion_is_exact_and_its_work_linear(text):
    grammar = load(text)
    assert grammar.log_probability(["a"] * 50_000) == close(50_000 * math.log(0.5))
    work = [engine_of(grammar).predictor.work(np.zeros(size, np.int32), 10**9) for size in (1000, 10_000)]
    assert work[1] < 11 * work[0]


def test_deep_centre_embedding():
    grammar = load('S -> "a" S "b" | "c"')
    words = ["a"] * 5000 + ["c"] + ["b"] * 5000
    assert grammar.log_probability(words) == close(5001 * math.log(0.5))
    assert grammar.parse(words).tree.depths[5000] == 5001


def test_a_reading_that_falls_far_behind_can_still_win():
    grammar = load('S -> A "x" | B "y"\nA -> "a" A [0.9] | "m"\nB -> "a" B [0.001] | "m"')
    words = ["a"] * 10_000 + ["m"]
    assert grammar.log_probability([*words, "y"]) == close(math.log(0.5 * 0.999) + 10_000 * math.log(0.001))
    assert grammar.predict(words) == {"x": close(1), "y": 5e-324}
    assert grammar.predict([*words, "y"]) == close({"</s>": 1})
    rows = grammar.predict_corpus(["a m x", [*words, "y"], [*words, "x"], "m y"]).probabilities
    assert rows.sum(axis=1) == close(np.ones(len(rows)))


def test_tiny_probabilities_multiply():
    grammar = load('S -> A [1e-200] | "s"\nA -> B [1e-200] | "a"\nB -> "b" "c"')
    assert grammar.log_probability("b c") == close(400 * math.log(0.1))


def test_cycles_that_almost_never_leave():
    assert load('S -> A [1 - 1e-14] | "s"\nA -> S [1 - 3e-14] | "a"').predict() == close({"s": 0.25, "a": 0.75})
    assert load('S -> S "a" [1 - 1e-14] | "b"').predict("b") == close({"a": 1, "</s>": 1e-14})
    assert load('S -> "a" S [1 - 1e-14] | "b"').mean_length == close(1e14)


def test_empty_rules_near_certainty():
    assert load('S -> A A\nA -> "a" [1e-20] | ""').predict() == close({"a": 2e-20, "</s>": 1})
    assert load('S -> S S | ""').predict() == close({"</s>": 1})
    assert load('S -> S S [0.5] | "a" [1e-10] | ""').predict()["a"] == close(math.sqrt(2e-10))


def test_a_critical_grammar():
    grammar = load('S -> S S | "a"')
    assert grammar.mean_length == math.inf
    assert probability(grammar, ["a"] * 200) == close(catalan_mass(200))
    assert load('S -> S S S [1/3] | "a"').mean_length == math.inf
    assert load('S -> A A [0.1] | "a"\nA -> S S S S S').mean_length == math.inf


def test_conditions_on_a_critical_grammar():
    tail = 1 - sum(map(catalan_mass, range(1, 20)))
    assert probability(load('S -> S S | "a"').given(length="20.."), ["a"] * 25) == close(catalan_mass(25) / tail)
    two_words = load('S -> S S [0.5] | "a" [0.1] | "b"')
    for pattern in ["a ...", "... a"]:
        assert probability(two_words.given(match=pattern), "a") == close(0.5)
    # The chance of no `a` solves x = x² / 2 + 0.4.
    assert probability(two_words.given(match="... a ..."), "a") == close(0.1 / math.sqrt(0.2))
    nested = load('S -> S S | T\nT -> T T [0.5] | "a" [0.1] | "b"')
    assert probability(nested.given(match="... a"), "a") == close(0.25)


def test_a_condition_of_vanishing_probability():
    assert load('S -> "a" S [0.1] | "b" S [0.3] | "c"').given(length=2000).predict() == close({"a": 0.25, "b": 0.75})


def test_barely_endless_grammars():
    with pytest.raises(scfgkit.GrammarError, match="run for ever"):
        load('S -> S S [0.500000001] | "a"')
    assert load('S -> S S [0.50001] | "a"', finite=True).predict("a") == close({"a": 0.49999, "</s>": 0.50001})


def test_what_cannot_be_solved_precisely_is_refused():
    with pytest.raises(scfgkit.ScfgError, match="9 digits"):
        load('S -> S [1 - 1e-13] | "a" | ""').predict()


def test_the_dense_chart_hands_on_what_it_cannot_read():
    pairs = " | ".join(f"{left} {right} [0.02]" for left in "ABCD" for right in "ABCD")
    rare = '"x" [1e-60] | "x" "y" [1e-70] | "z" "z" [1e-80] | "z" [1e-2]'
    grammar = load("".join(f'{head} -> {pairs} | "{head.lower()}" | {rare}\n' for head in "ABCD"))
    dense, sparse = engine_of(grammar).predictor, Predictor(engine_of(grammar).scfg)
    dense.way, sparse.way = DENSE, SPARSE
    sentences = ["a b c", "a b " * 59 + "c", "a b " * 60, "a b x y x y x y c", "a y", "a b zzz", "a b d", "x z " * 9]
    corpus = engine_of(grammar).vocabulary.encode(sentences)
    readings = (each.read(*corpus, rows=True, entropies=True) for each in (dense, sparse))
    for found, expected in zip(*readings, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_the_dense_chart_is_for_grammars_like_a_treebank_s(tmp_path):
    assert engine_of(scfgkit.load(write_treebank(tmp_path, 1), warn=False)).predictor.way == DENSE
    assert engine_of(bundled("rohde-plaut/e")).predictor.way == SPARSE


def test_in_the_dense_chart_too_a_reading_far_behind_can_win():
    grammar = load('S -> A "x" | B "y"\nA -> "a" A [0.9] | "m"\nB -> "a" B [1e-10] | "m"')
    engine_of(grammar).predictor.way = DENSE
    assert grammar.log_probability("a " * 50 + "m y") == close(math.log(0.5 * (1 - 1e-10)) + 500 * math.log(0.1))


def test_a_large_lexicon_is_a_few_terminals():
    nouns = " | ".join(f'"n{number}" [{number}/20100]' for number in range(1, 201))
    grammar = load(f'S -> N "runs" | "see" M\nN -> {nouns}\nM -> {nouns}')
    assert len(engine_of(grammar).predictor.tables.terminals.entropy) < 10
    assert probability(grammar, "see n7") == close(0.5 * 7 / 20100)


@pytest.mark.parametrize("read", ["log_probability", "predict"])
def test_a_chart_that_will_pass_the_limit_is_refused_early(read):
    with pytest.raises(scfgkit.LimitError, match=f"first ... words.* limit of {limits.CHART_STEPS:,} steps"):
        getattr(load('S -> S S | "a"'), read)(["a"] * 5000)


def test_no_refusal_is_foreseen_where_the_ambiguity_ends(monkeypatch):
    monkeypatch.setattr("scfgkit.parsing.runners.WORK_BETWEEN_PAUSES", 1000)
    monkeypatch.setattr(Predictor, "sparse_runner", lambda self, way: SparseRunner(self.tables, np.float64, 2_000_000))
    grammar = load('S -> A B\nA -> A A | "a"\nB -> "b" B | "b"')
    assert grammar.log_probability(["a"] * 100 + ["b"] * 900) == close(math.log(catalan_mass(100) * 0.5**900))
    assert grammar.log_probability(["a"] * 100 + ["unknown"] + ["a"] * 900) == -math.inf
    with pytest.raises(scfgkit.LimitError, match="to judge by"):
        grammar.log_probability(["a"] * 1000 + ["b"])
