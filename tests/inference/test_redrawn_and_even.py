"""Conditions on a language with no plain SCFG, and even lengths, against plain sums over a list of the sentences."""

import json
import math
from collections import Counter
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.inference.conditioning import LengthEngine
from scfgkit.plain.condition import Condition
from scfgkit.plumbing import limits
from tests.own_languages import AnBnCn, OnlySampled
from tests.support import close, engine_of, scfg

GAPPED = 'S -> "a" S "b" [0.3] | "c" "c" S [0.1] | "a" "b" [0.2] | "c" "b"'


def slowly_evened(probabilities):
    by_length = Counter()
    for words, probability in probabilities.items():
        by_length[len(words)] += probability
    return {words: each / by_length[len(words)] / len(by_length) for words, each in probabilities.items()}


def assert_drawn_from(sentences, expected):
    counts = Counter(sentences)
    assert counts.keys() <= expected.keys()
    for words, probability in expected.items():
        mean = probability * len(sentences)
        assert abs(counts[words] - mean) < 4.5 * math.sqrt(mean) + 2


sides = st.lists(st.sampled_from(['"a"', '"b"', "S", "A"]), min_size=1, max_size=3).map(" ".join)


@settings(max_examples=8)
@given(st.lists(sides, min_size=2, max_size=4), st.integers(0, 3), st.sampled_from(["", 'end "."\n']))
def test_even_lengths_against_a_list(alternatives, low, end):
    rules = "\n".join(f"{'SA'[at % 2]} -> {side} [0.3]" for at, side in enumerate(alternatives))
    grammar = scfgkit.loads(f'{end}S -> "a" | A\nA -> "b" | []\n{rules}'.replace("[]", '""'), finite=True, warn=False)
    texts = [(*words, *["."] * bool(end)) for size in range(5) for words in product("ab", repeat=size)]
    found = {words: math.exp(grammar.log_probability(words)) for words in texts if low <= len(words) <= 4}
    expected = slowly_evened({words: probability for words, probability in found.items() if probability})
    assume(expected)
    assert dict(grammar.given(even_lengths=(low, 4)).enumerate()) == close(expected)
    by_table = LengthEngine(engine_of(grammar), Condition("even-lengths", bounds=(low, 4)), "", limits.RULES)
    logs = by_table.log_probabilities(list(by_table.vocabulary.closed(list(expected))))
    assert list(map(math.exp, logs)) == close(list(expected.values()))
    assert_drawn_from(list(by_table.sentences(1000, 0)), expected)


def test_lengths_are_evened_last_and_stay_even_under_uniform():
    grammar = scfgkit.loads(GAPPED)
    expected = slowly_evened(dict(grammar.given(length="..6", match="... b b").enumerate()))
    assert dict(grammar.given(even_lengths="..6").given(match="... b b").enumerate()) == close(expected)
    even = grammar.given(even_lengths="1..6")
    assert_drawn_from(even.sample(2000, uniform=True), slowly_evened({words: 1 for words, _ in even.enumerate()}))
    assert even.predict("a b") == close({"</s>": 1})
    with pytest.raises(scfgkit.ScfgError, match="upper bound"):
        grammar.given(even_lengths="3..")


def abc(size):
    return ("a",) * size + ("b",) * size + ("c",) * size


@pytest.mark.parametrize("language", [AnBnCn, OnlySampled])
def test_conditions_on_a_python_language(language):
    grammar = scfgkit.load(language)
    assert_drawn_from(grammar.given(length="6..10").sample(1000), {abc(2): 1 / 1.7, abc(3): 0.7 / 1.7})
    assert_drawn_from(
        grammar.given(not_match="a a b ...").given(length="..9").sample(500), {abc(1): 1 / 1.49, abc(3): 0.49 / 1.49}
    )
    assert {words[:4] for words in grammar.given(match="_ _ a|c b ...").sample(20)} == {abc(3)[:4]}
    assert_drawn_from(grammar.given(even_lengths="..12").sample(1000), {abc(size): 1 / 4 for size in range(1, 5)})


def test_a_bounded_python_language_has_exact_rows():
    grammar = scfgkit.load(AnBnCn)
    assert grammar.given(length="..6").predict("a") == close({"a": 0.7 / 1.7, "b": 1 / 1.7})
    assert grammar.given(even_lengths="..12").predict("a a") == close({"a": 2 / 3, "b": 1 / 3})
    assert grammar.given(length=150).sample(1) == [abc(50)]
    with pytest.raises(scfgkit.ScfgError, match=r"no sentence of .* meets length 4\.\.5"):
        grammar.given(length="4..5")
    with pytest.raises(scfgkit.LimitError, match="give --length an upper bound"):
        grammar.given(length="6..").predict()
    with pytest.raises(scfgkit.LimitError, match="lower the bound on length"):
        scfgkit.load(AnBnCn, max_rules=100).given(length="..30").predict()


def test_hopeless_conditions_stop_with_the_rate(monkeypatch, caplog):
    monkeypatch.setattr(limits, "REDRAWS", 100)
    grammar = scfgkit.load(OnlySampled)
    with pytest.raises(scfgkit.LimitError, match=r"0 of [\d,]+ sentences drawn met length 4, an acceptance rate of 0"):
        grammar.given(length=4).sample(1)
    with pytest.raises(scfgkit.LimitError, match=r"had the length \d+, an acceptance rate of 0.0"):
        grammar.given(even_lengths="..90").sample(1)
    grammar.given(even_lengths="2..4").sample(1)
    assert "had the lengths `2`, `4`, so they are left out" in caplog.text
    for keywords in [{"count": {"S": 1}}, {"match": "<Noun> ..."}]:
        with pytest.raises(scfgkit.ScfgError, match="needs the nonterminals of a plain SCFG"):
            grammar.given(**keywords)


def test_a_split_holds_out_what_meets_conditions(tmp_path):
    sets = ["--hold-out", "four=--match 'a a a a b ...'", "--hold-out", "long=--even-lengths 18..21"]
    scfg("split", "tests.own_languages:OnlySampled", "-n", 60, "--shares", "1,0,0", *sets, "-o", tmp_path)
    sizes = {
        name: {len(words) // 3 for words in scfgkit.read_sentences(tmp_path / f"{name}.jsonl")}
        for name in ("train", "four", "long")
    }
    assert (sizes["four"], sizes["long"]) == ({4}, {6, 7})
    assert not sizes["train"] & {4, 6, 7}


CLAUSES = 'outputs back\nS -> A "v" B => back: B A\nA -> N\nB -> N\nN -> "n" | "n" R [0.4]\nR -> "r" N | "s" R R [0.1]'


@pytest.mark.parametrize(
    "keywords",
    [
        {"count": "R=2"},
        {"count": "R@A=1", "depth": "R=..1"},
        {"depth": "N@B=2"},
        {"count": "N@N=1", "not_match": "n v ..."},
    ],
)
def test_a_lazy_grammar_meets_conditions_as_the_plain_one_does(keywords):
    lazy = scfgkit.loads(f"lazy N\n{CLAUSES}").given(**keywords)
    plain, drawn = scfgkit.loads(CLAUSES).given(**keywords), lazy.sample(200)
    expected = {words: math.exp(plain.log_probability(words)) for words in {*drawn, *plain.sample(20)}}
    assert min(expected.values()) > 0
    assert_drawn_from(drawn, expected)
    assert [tree.words for tree in lazy.sample_trees(5)] == lazy.sample(5)


def test_a_lazy_grammars_outputs_are_written_under_conditions(tmp_path):
    lazy = scfgkit.loads(f"lazy N\n{CLAUSES}").given(length="5..")
    scfgkit.write_sample(lazy, tmp_path / "sample.jsonl", 3)
    scfgkit.split(lazy, tmp_path / "split", 3, shares=(1, 0, 0), hold_out={"two": {"count": "R=2", "length": "..7"}})
    for name in ["sample.jsonl", "split/train.jsonl"]:
        for record in map(json.loads, (tmp_path / name).read_text().splitlines()):
            assert record["back"] == " ".join(record["sentence"].split(" v ")[::-1])
            assert len(record["sentence"].split()) >= 5


def test_even_lengths_need_each_length_only_once_and_are_refused_early(monkeypatch):
    monkeypatch.setattr(limits, "REDRAWS", 1000)
    copies = scfgkit.load("flare/marked-copy", params={"more": 0.7})
    assert set(map(len, copies.given(even_lengths="..35").sample(100))) == set(range(1, 36, 2))
    with pytest.raises(scfgkit.LimitError, match=r"1 of 1,\d00 sentences drawn had the length"):
        copies.given(even_lengths="..500").sample(1)


@pytest.mark.parametrize("short", [0, 3, 40])
def test_weights_are_fitted_within_each_even_length(short):
    """How many sentences have each length says nothing of the weights, and each `a` or `b` says as much as another."""
    text = 'S -> W S [0.5] | W [0.5]\nW -> "a" [0.5] | "b" [0.5]'
    fitted = scfgkit.fit_weights(scfgkit.loads(text).given(even_lengths="1..3"), ["a"] * short + ["a b b", "b b a"])
    assert fitted.converged
    assert fitted.weights["W"][0] == pytest.approx((short + 2) / (short + 6), abs=1e-4)
    assert fitted.weights.get("S", (0.5, 0.5)) == pytest.approx((0.5, 0.5), abs=1e-4)


def test_a_story_that_hardly_ends_is_cut_once_it_is_long_enough():
    text = 'lazy A\nS -> A(0) | "b"\nA(n) -> "a" A(n + 1) | "" [1e-12]'
    assert set(scfgkit.loads(text, max_rules=2000).given(length="5..", cut=3).sample(9)) == {("a", "a", "a")}
