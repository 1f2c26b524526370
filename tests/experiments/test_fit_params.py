"""Fitting params."""

import json
import math
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.experiments.fit_params import fit
from tests.reference import slow_fitting
from tests.reference.random_scfgs import plain_grammars, unless_too_slow
from tests.support import bundled, scfg

COIN = 'param p = 0.5\nS -> "a" [p] | "b"\n'
THREE = 'param p = 0.2\nparam q = 0.2\nS -> "a" [p] | "b" [q] | "c"\n'


def fitted(text, counts, vary):
    return fit(scfgkit.loads(text, warn=False), Counter(counts).elements(), vary)


def test_it_recovers_the_params_of_class_e():
    truth = {"complex": 0.4, "embed": 0.15}
    found = fit(bundled("rohde-plaut/e"), scfgkit.load("rohde-plaut/e", params=truth).sample(20_000), list(truth))
    for name, value in truth.items():
        assert abs(found.params[name] - value) < 3 * found.errors[name] < 0.015
    assert found.grammar.params["embed"] == found.params["embed"]


@pytest.mark.parametrize("start", [0, 1e-9, 0.5, 1])
def test_a_coin_has_its_frequency_and_the_binomial_error(start):
    found = fitted(COIN.replace("0.5", str(start)), {"a": 30, "b": 70, "c": 2}, "p")
    assert found.params == pytest.approx({"p": 0.3}, abs=1e-6)
    assert found.errors == pytest.approx({"p": math.sqrt(0.3 * 0.7 / 100)}, rel=1e-4)
    assert found.log_likelihood == pytest.approx(30 * math.log(0.3) + 70 * math.log(0.7))
    assert (found.sentences, found.outside) == (100, {101: ("c",), 102: ("c",)})


def test_a_weight_above_one_and_a_negative_exponent():
    assert fitted(COIN + 'S -> "c" [0]', {"a": 9, "b": 1}, "p").params["p"] == pytest.approx(0.9, abs=1e-6)
    odds = fitted('param p = 1\nS -> "a" [p] | "b" [1]', {"a": 500, "b": 2}, "p")
    assert odds.params["p"] == pytest.approx(250, rel=1e-5)
    power = fitted("param p = 0\nS -> {n} for n in [1, 2] by n ** p", {"1": 80, "2": 10}, "p")
    assert power.params["p"] == pytest.approx(-3, abs=1e-5)


@pytest.mark.parametrize(
    ("counts", "vary", "edge"), [({"a": 5}, "p", 1), ({"b": 5}, "p", 0), ({"a": 5, "b": 5}, {"p": (0.1, 0.2)}, 0.2)]
)
def test_a_peak_at_the_end_of_a_range_has_no_error(counts, vary, edge):
    found = fitted(COIN, counts, vary)
    assert found.params == {"p": edge}
    assert math.isnan(found.errors["p"])


def test_a_peak_close_to_an_end_is_not_the_end():
    text = 'param p = 0.9\nS -> A [p] | B\nA -> "a" [0.6] | "b"\nB -> "a" [0.5] | "b"'
    assert fitted(text, {"a": 501, "b": 499}, "p").params["p"] == pytest.approx(0.01, abs=1e-6)


def test_a_peak_on_an_edge_between_params():
    found = fitted(THREE, {"a": 30, "b": 10}, ["p", "q"])
    assert found.params == pytest.approx({"p": 0.75, "q": 0.25}, abs=1e-4)
    assert all(map(math.isnan, found.errors.values()))


def test_one_param_at_an_end_leaves_the_other_its_error():
    found = fitted(THREE, {"b": 10, "c": 30}, ["p", "q"])
    assert found.params == pytest.approx({"p": 0, "q": 0.25}, abs=1e-6)
    assert found.errors["q"] == pytest.approx(math.sqrt(0.25 * 0.75 / 40), rel=1e-4)


def test_what_the_corpus_cannot_tell_has_an_infinite_error():
    text = "param p = 0.5\nparam q = 0.5\nparam r = 0.3\nparam idle = 0.3\n"
    text += 'S -> A B\nA -> "a" [p * q] | "b"\nB -> "x" [r] | "y"'
    found = fitted(text, {"a x": 10, "b y": 90}, ["p", "q", "r", "idle"])
    assert found.params["p"] * found.params["q"] == pytest.approx(0.1, abs=1e-5)
    assert found.errors == pytest.approx({"p": math.inf, "q": math.inf, "r": 0.03, "idle": math.inf}, rel=1e-4)
    assert found.params["idle"] == 0.3


def test_a_condition_is_part_of_the_likelihood():
    grammar = scfgkit.loads('param p = 0.5\nS -> "a" S [p] | "a"').given(length="..2")
    assert fit(grammar, ["a"] * 80 + ["a a"] * 20, "p").params["p"] == pytest.approx(0.25, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "counts", "vary", "said"),
    [
        (COIN, {"a": 1}, "pp", "there is no param `pp`"),
        (COIN, {"a": 1}, [], "at least one param"),
        (COIN, {"a": 1}, {"p": (1, 0)}, "from a lower number"),
        (COIN, {"a": 1}, {"p": (2, 3)}, "already sum to"),
        (COIN, {}, "p", "has no sentence"),
        (COIN, {"a a": 1}, "p", "no sentence of the corpus .* word 2, `a`"),
        ('param p = true\nS -> "a" where p', {"a": 1}, "p", "not a number"),
        ("param p = 3\nS -> {n} for n in range(p)", {"1": 1}, "p", "by a jump"),
        ('param p = 2\nS -> A(0)\nA(n) -> "a" | "a" A(n + 1) where n < p', {"a a a": 1}, "p", "by a jump"),
    ],
)
def test_refusals(text, counts, vary, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        fitted(text, counts, vary)


@settings(max_examples=settings.default.max_examples // 10)
@given(plain_grammars(), st.integers(0, 9))
def test_against_the_slow_twin(plain, seed):
    """The param mixes a further word into the start symbol, wherever that is used."""
    assume(plain.load().mean_length < 3)
    corpus = Counter(words for words in plain.load().sample(6, seed) if len(words) <= 2) + Counter([("z",), ("z",)])
    assume(len(corpus) > 1)
    lines = [line.replace("]", " * (1 - p)]") if line.startswith("N0") else line for line in plain.text.split("\n")]
    text = "\n".join(["param p = 0.5", *lines, 'N0 -> "z" [p]'])

    def slow(p):
        rules = [(head, side, weight * (1 - p if head == 0 else 1)) for head, side, weight in plain.rules]
        return slow_fitting.log_likelihood([*rules, (0, ("z",), p)], corpus)

    try:
        scfgkit.loads(plain.text, warn=False)
    except scfgkit.GrammarError:
        assume(False)
    with unless_too_slow():
        (value,), (error,) = slow_fitting.peak(slow, [0.5])
    found = fitted(text, corpus, "p")
    assert found.params["p"] == pytest.approx(value, abs=1e-5)
    assert found.errors["p"] == pytest.approx(error, rel=1e-3)


def test_the_command(tmp_path):
    (grammar := tmp_path / "three.grammar").write_text(THREE)
    corpus = "a\n" * 10 + "b\n" * 20 + "b b\n" + "c\n" * 10
    result = scfg("fit", grammar, "-", "--vary", "p", "q", "--format", "json", stdin=corpus)
    record = json.loads(result.stdout)
    assert record["params"] == pytest.approx({"p": 0.25, "q": 0.5}, abs=1e-6)
    assert record["errors"] == pytest.approx({"p": math.sqrt(0.1875 / 40), "q": math.sqrt(0.25 / 40)}, rel=1e-4)
    assert record["outside"] == [{"sentence_id": 31, "sentence": "b b"}]
    assert "1 of 41 sentences is not in the language" in result.stderr
    assert "sentence 31, `b b`: word 2" in result.stderr
    result = scfg("fit", grammar, "-", "--vary", "p", "--vary", "q=0..0.7", stdin="b\nc\n")
    assert result.stdout == "p=0\nq=0.5 ± 0.35\nlog likelihood -1.386 over 2 sentences\n"
    assert "`p` is at an edge" in result.stderr
    for wrong in [[], ["--vary", "p", "--weights"], ["--vary", "p=1"], ["--vary", "p", "--pseudocount", "1"]]:
        scfg("fit", grammar, "-", *wrong, stdin="a\n", status=2)


def test_a_start_at_the_least_likely_value_is_left():
    mixture = scfgkit.loads('param p = 0.5\nS -> A A | B B\nA -> "a" [p] | "b"\nB -> "b" [p] | "a"')
    found = fit(mixture, Counter({"a a": 41, "b b": 41, "a b": 9, "b a": 9}).elements(), ["p"])
    assert abs(found.params["p"] - 0.5) == pytest.approx(0.4, abs=1e-5)
    assert found.errors["p"] == pytest.approx(0.024, abs=1e-3)
    pairs = scfgkit.loads('param p = 0.5\nS -> S S [p] | "a"', finite=True, warn=False)
    assert abs(fit(pairs, ["a", "a a", "a"], ["p"]).params["p"] - 0.5) == pytest.approx(0.3, abs=1e-5)


def test_a_peak_at_an_end_where_the_grammar_does_not_load_is_at_an_edge():
    found = fit(scfgkit.loads('param p = 0.3\nS -> "a" S [p] | "b"').given(length="..2"), ["b", "a b", "a b"], ["p"])
    assert found.params["p"] == pytest.approx(1)
    assert math.isnan(found.errors["p"])
