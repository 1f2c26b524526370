"""Sampling by a table of weights by length, against the slow twin and against the conditioned grammar."""

import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import scfgkit
from scfgkit.inference.conditioning import LengthEngine
from scfgkit.plain.condition import Condition
from scfgkit.plumbing import limits
from tests.plumbing.kernels import both_ways, compiled_kernels  # noqa: F401
from tests.reference.random_scfgs import LONGEST, plain_grammars, short_sentences
from tests.support import bundled, close, engine_of, scfg

DRAWS = 3000
RARE = 'S -> "a" S [0.001] | "b" S [0.002] | "c"'
fewer = settings(max_examples=settings.default.max_examples // 2)


def by_table(grammar, low, high):
    return LengthEngine(engine_of(grammar), Condition("length", bounds=(low, high)), "a test says so", limits.RULES)


def assert_drawn_from(drawn, probabilities):
    """Whatever `probabilities` leaves of 1 is lumped together with the rare outcomes."""
    counts = Counter(drawn)
    common = [key for key, p in probabilities.items() if p * len(drawn) >= 10]
    observed, expected = [counts[key] for key in common], [probabilities[key] for key in common]
    for count, p in [*zip(observed, expected, strict=True), (len(drawn) - sum(observed), 1 - sum(expected))]:
        assert stats.binomtest(count, len(drawn), min(max(p, 0), 1)).pvalue > 1e-8


@fewer
@given(plain_grammars(), st.integers(0, LONGEST), st.sampled_from([0, 1, LONGEST, None]))
def test_weights_and_draws_are_exact(plain, low, more):
    grammar = plain.load()
    high = None if more is None else min(low + more, LONGEST)
    everything = short_sentences(grammar)
    kept = {words: p for words, p in everything.items() if low <= len(words) <= (LONGEST if high is None else high)}
    total = 1 - sum(p for words, p in everything.items() if len(words) < low) if high is None else sum(kept.values())
    engine = by_table(grammar, low, high)
    if high is None:
        assume(total > 1e-4 and grammar.mean_length < 30)
    elif not kept:
        with pytest.raises(scfgkit.ScfgError, match="no sentence"):
            next(engine.sampler.sentences(1, 0))
        return
    exact = {words: kept.get(words, 0) / total for words in everything}
    assume(exact)
    assert np.exp(engine.log_probabilities([(*words, "</s>") for words in exact])) == close(list(exact.values()))
    drawn = list(engine.sampler.sentences(DRAWS, 0))
    assert all(words in kept or (high is None and len(words) > LONGEST) for words in drawn)
    assert_drawn_from(drawn, exact)


def trees(engine, count):
    return [str(engine.trees.from_rules(rules)) for rules in engine.sampler.derivations(count, 0)]


def test_trees_keep_their_empty_nodes_and_cycles():
    grammar = scfgkit.loads('S -> S [0.2] | E "a" [0.8]\nE -> "" [0.5] | F [0.25] | "b" [0.25]\nF -> ""')
    expected = {"(S (E) a)": 0.8 * 2 / 3, "(S (E (F)) a)": 0.8 / 3, "(S (S (E) a))": 0.16 * 2 / 3}
    assert_drawn_from(trees(by_table(grammar, 1, 1), DRAWS), expected)


@pytest.mark.parametrize(
    ("text", "high", "derivations"),
    [
        ('S -> S S [0.1] | "a" E\nE -> F [0.9] | ""\nF -> ""', 3, 2 + 4 + 2 * 8),
        ('S -> A A [0.9] | "c"\nA -> "a" [0.9] | "b"', None, 5),
    ],
)
def test_uniform_counts_derivations(text, high, derivations):
    drawn = trees(by_table(scfgkit.loads(text), 1, high).uniform, DRAWS)
    assert len(set(drawn)) == derivations
    assert_drawn_from(drawn, dict.fromkeys(drawn, 1 / derivations))


def test_uniform_refuses_a_cycle_that_adds_no_word():
    with pytest.raises(scfgkit.ScfgError, match="finite number of derivations"):
        scfgkit.loads(RARE + " | S [0.1]").given(length="..400").sample(1, uniform=True)


def test_weights_far_below_the_range_of_a_float_and_of_each_other():
    grammar = scfgkit.loads(
        'S -> A B\nA -> "a" A [1e-200] | "a"\nB -> "b" B [3e-200] | "b" | C\nC -> "c" C [0.5] | "c"'
    )
    long = grammar.given(length=3000, not_match="... c ...")
    assert isinstance(engine_of(long), LengthEngine)
    assert math.exp(long.log_probability("a" + " b" * 2999)) == close(2 / 3)
    assert_drawn_from([words.count("a") for words in long.sample(300)], {1: 2 / 3, 2: 2 / 9})


def test_the_kernels_are_the_same_uncompiled():
    for high in (14, None):
        compiled, uncompiled = both_ways(
            lambda high=high: list(by_table(bundled("dyck"), 9, high).sampler.sentences(9, 1))
        )
        assert compiled == uncompiled


def test_the_table_takes_over_only_where_the_conditioned_grammar_is_refused():
    assert not isinstance(engine_of(scfgkit.loads(RARE).given(length="..100")), LengthEngine)
    long = scfgkit.loads(RARE).given(length="..400")
    assert long.vocabulary == ("a", "b", "c", "</s>")
    for job in [long.predict, long.statistics, long.export, lambda: long.parse("c"), lambda: list(long.enumerate(1))]:
        with pytest.raises(scfgkit.LimitError, match=r"under length \.\.400 sentences can be sampled, but .*1e-300"):
            job()
    with pytest.raises(scfgkit.LimitError, match="1,000 draws in a row"):
        long.sample(50, unique=True)


def test_later_conditions_still_hold():
    long = scfgkit.loads(RARE).given(length="..400")
    assert long.given(length=2).predict() == close({"a": 1 / 3, "b": 2 / 3})
    assert {len(words) for words in long.given(length="399..500").sample(3000)} == {399, 400}
    assert {words[:2] for words in long.given(match="b a ...").sample(20)} == {("b", "a")}
    with pytest.raises(scfgkit.ScfgError, match="no sentence"):
        long.given(length=401)


def test_a_table_past_the_limits_is_refused_at_once():
    with pytest.raises(scfgkit.LimitError, match="steps, and the limit"):
        scfgkit.loads('S -> S S [0.3] | "a"', max_rules=100).given(length=10**6)


def test_long_dyck_sentences():
    grammar = scfgkit.load("dyck", params={"kinds": 4, "depth": 8}, max_rules=2000).given(length=2048)
    sentences = grammar.sample(200, 3)
    assert sentences[:5] == pickle.loads(pickle.dumps(grammar)).sample(5, 3) == grammar.sample(5, 3, unique=True)
    assert sentences[:2] == [tree.words for tree in grammar.sample_trees(2, 3)] != grammar.sample(2, 4)
    for words in sentences[:20]:
        opened = []
        for word in words:
            assert len(opened) <= 8
            if word.startswith("("):
                opened.append(word[1:])
            else:
                assert word == f"{opened.pop()})"
        assert (len(words), opened) == (2048, [])


def test_every_format_of_the_command(tmp_path):
    (tmp_path / "g.grammar").write_text(f'end "."\n{RARE}')
    command = ["sample", tmp_path / "g.grammar", "--length", "200..400", "-n", 2]
    records = [json.loads(line) for line in scfg(*command, "--format", "jsonl").stdout.splitlines()]
    assert [record["sentence"] for record in records] == scfg(*command).stdout.splitlines()
    assert [record["tree"] for record in records] == scfg(*command, "--format", "tree").stdout.splitlines()
    words = records[0]["words"]
    assert (len(words), words[-1]) == (200, ".")
    expected = words.count("a") * math.log(1 / 3) + words.count("b") * math.log(2 / 3) + math.log(1 - 0.003)
    assert records[0]["log_probability"] == close(expected)
