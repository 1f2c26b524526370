"""Fitting the weights of alternatives, and writing them back."""

import json
import math
import unicodedata
from collections import Counter

import nltk
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.experiments.fit_weights import fit_weights
from tests.reference import slow_fitting
from tests.reference.random_scfgs import plain_grammars, unless_too_slow
from tests.support import scfg

EARLEYX = "ROOT->[_a A] : {}\nROOT->[_c] : {}\nA->[_b] : 1\n"


def fitted(text, counts, **options):
    return fit_weights(scfgkit.loads(text, warn=False), Counter(counts).elements(), **options)


def rewritten(text, counts, **options):
    """Checked to mean what was fitted."""
    found = fitted(text, counts, **options)
    assert found.converged
    again = scfgkit.loads(found.rewrite(text), warn=False)
    assert again.predict() == pytest.approx(found.grammar.predict())
    assert sum(n * again.log_probability(words) for words, n in counts.items()) == pytest.approx(found.log_likelihood)
    return found.rewrite(text)


def test_only_the_numbers_change():
    text = 'S -> A B  # [0.5]\nA -> "a" [ 1/3 ] | "b" [ 2 ]\n   | "c" [0]\n'
    text += 'B -> {n} for n in [1, 2]\n  | C("]")\nC(x) -> {x}\n'
    assert rewritten(text, {"a 1": 1, "b 2": 3, "b ]": 1}) == (
        'S -> A B  # [0.5]\nA -> "a" [0.2] | "b" [ 0.8 ]\n   | "c" [0]\n'
        'B -> {n} [0.8] for n in [1, 2]\n  | C("]") [0.2]\nC(x) -> {x}\n'
    )


def test_a_weight_is_tied_across_expansions_that_differ_in_their_rivals():
    text = 'S -> A(1) A(2)\nA(n) -> "a" | "b" | "c" where n == 2'
    counts = {"a a": 6, "b c": 3, "a b": 1}

    def slow(a, b):
        first = 7 * math.log(a / (a + b)) + 3 * math.log(b / (a + b))
        return first + 6 * math.log(a) + math.log(b) + 3 * math.log(max(1 - a - b, 1e-99))

    (a, b), _ = slow_fitting.peak(slow, [0.3, 0.3])
    assert fitted(text, counts).weights == {"A": pytest.approx((a, b, 1 - a - b), abs=1e-6)}
    assert rewritten(text, counts).count("[") == 3


def test_an_alternative_that_is_needed_stays_possible_though_it_always_loses():
    found = fitted('S -> A(1) A(2)\nA(n) -> "a" where n == 1 | "b"', {"a b": 4})
    assert 0 < found.weights["A"][1] < 1e-9
    assert found.log_likelihood == pytest.approx(0, abs=1e-8)


def test_alternatives_that_the_compiler_merges_are_counted_apart():
    text = 'S -> {x} for x in ["a", "b"] | "a"'
    assert fitted(text, {"a": 7, "b": 3}).weights == {"S": pytest.approx((0.6, 0.4), abs=1e-6)}
    assert fitted(text, {"a": 3, "b": 7}).weights == {"S": (1, 0)}


def test_an_alternative_that_is_switched_off_keeps_its_share():
    text = 'param rare = false\nS -> "a" | "b" | "c" [0.2] where rare | "d" where rare'
    assert rewritten(text, {"a": 3, "b": 1}) == (
        'param rare = false\nS -> "a" [0.4] | "b" [0.1333333333] | "c" [0.2] where rare | "d" [0.2666666667] where rare'
    )


def test_what_is_not_fitted_is_named_and_left():
    text = 'param p = 0.5\nS -> A | B\nA -> "a" [p] | "b"\nB -> "c" | "d"'
    assert rewritten(text, {"a": 1}) == text.replace("A | B", "A [1] | B [0]")
    assert fitted(text, {"a": 1}).passed_over == {
        "A": "a weight uses a param or an argument",
        "B": "the corpus shows no choice",
    }
    with pytest.raises(scfgkit.ScfgError, match=r"no weight to fit: .* the rules are in .*base\.grammar"):
        fitted('include "rohde-plaut/e"', {"boy walks": 1})
    with pytest.raises(scfgkit.ScfgError, match="not the text that the grammar was read from"):
        fitted(text, {"a": 1}).rewrite("\n" + text)


def test_pseudocounts():
    text = 'S -> A | B\nA -> "a"\nB -> "c" [0.9] | "d"'
    assert fitted(text, {"a": 8}, pseudocount=1).weights == {"S": (0.9, 0.1), "B": (0.5, 0.5)}
    with pytest.raises(scfgkit.ScfgError, match="pseudocount"):
        fitted(text, {"a": 8}, pseudocount=math.nan)


def test_a_condition_is_part_of_the_likelihood():
    grammar = scfgkit.loads('S -> "a" S | "a" | "b"').given(length="..2")
    found = fit_weights(grammar, ["a"] * 80 + ["a a"] * 20)
    assert found.converged
    assert found.weights == {"S": pytest.approx((0.25, 0.75, 0), abs=1e-6)}


def test_it_says_when_it_was_stopped_early():
    text = 'S -> A | B\nA -> {x} for x in ["a", "a", "b"]\nB -> {x} for x in ["a", "b", "b"]'
    assert not fitted(text, {"a": 60, "b": 40}, passes=2).converged
    assert fitted(text, {"a": 60, "b": 40}).weights == {"S": pytest.approx((0.8, 0.2), abs=1e-6)}


@settings(max_examples=settings.default.max_examples // 8)
@given(plain_grammars(), st.integers(0, 9))
def test_no_small_change_makes_the_corpus_likelier(plain, seed):
    grammar = plain.load()
    assume(grammar.mean_length < 5)
    corpus = Counter(words for words in grammar.sample(8, seed) if len(words) <= 3)
    assume(len(corpus) > 1)
    found = fit_weights(grammar, corpus.elements())
    assert found.converged
    of_heads = {int(head[1:]): iter(weights) for head, weights in found.weights.items()}
    rules = [(head, side, next(of_heads[head]) if head in of_heads else p) for head, side, p in plain.rules]
    with unless_too_slow():
        assert slow_fitting.log_likelihood(rules, corpus) == pytest.approx(found.log_likelihood, abs=1e-7)
        for changed, (head, _, weight) in enumerate(rules):
            for factor in (0.99, 1.01):
                total = 1 + (factor - 1) * weight
                near = [
                    (h, side, p * (factor if at == changed else 1) / (total if h == head else 1))
                    for at, (h, side, p) in enumerate(rules)
                ]
                assert slow_fitting.log_likelihood(near, corpus) < found.log_likelihood + 1e-5


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.cfg", "S -> S S | 'a' A |\nA -> 'b'\n", None),
        (
            "g.pcfg",
            "S -> 'a' A [0.5] | 'c' [.5] # half\nA -> 'b' [1.0]\n",
            "S -> 'a' A [0.75] | 'c' [0.25] # half\nA -> 'b' [1.0]\n",
        ),
        ("g.grammar", EARLEYX.format(0.5, 0.5), EARLEYX.format(0.75, 0.25)),
        ("g.gr", "5\tROOT\ta A\n1\tROOT\tc\n7\tA\tb\n", "0.75\tROOT\ta A\n0.25\tROOT\tc\n7\tA\tb\n"),
    ],
)
def test_other_tools_grammars(tmp_path, name, text, expected):
    (path := tmp_path / name).write_text(text)
    result = scfg("fit", path, "-", "--weights", stdin="a b\na b\nc\na b\n")
    if expected:
        assert result.stdout == expected
    else:
        assert [rule.prob() for rule in nltk.PCFG.fromstring(result.stdout).productions()] == [0, 1, 0, 1]
        assert "sentence 3, `c`" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_file_is_written_as_it_was_saved(tmp_path, encoding):
    def saved(weights):
        text = '# é\r\nS -> "café"{} | "thé"{}\r\n'.format(*weights)
        return ("\ufeff" * (encoding == "utf-8") + unicodedata.normalize("NFD", text)).encode(encoding)

    grammar, corpus, output = (tmp_path / name for name in ("g.grammar", "corpus.txt", "fitted.grammar"))
    grammar.write_bytes(saved(["", " [0.5]"]))
    corpus.write_text("café\n" * 3 + "thé\n", encoding)
    arguments = "fit", grammar, corpus, "--weights", "--encoding", encoding
    scfg(*arguments, "-o", output)
    assert output.read_bytes() == saved([" [0.75]", " [0.25]"])
    assert json.loads(scfg(*arguments, "--format", "json").stdout)["weights"] == {"S": [0.75, 0.25]}
    assert "also an input" in scfg(*arguments, "-o", grammar, status=1).stderr
    assert grammar.read_bytes() == saved(["", " [0.5]"])


def test_weights_from_the_sentences_of_an_output():
    text = 'outputs back\nS -> a:A b:B => back: b a\nA -> "a" | "c"\nB -> "b" | "d"'
    found = fit_weights(scfgkit.loads(text, output="back"), ["b a"] * 3 + ["d a"])
    assert found.weights == {"A": (1, 0), "B": (0.75, 0.25)}


def test_a_grammar_that_is_conditioned_on_ending():
    """The weights 0.2 and 0.8 of `S S` give the same language."""
    found = fit_weights(scfgkit.loads('S -> S S [0.9] | "a"', finite=True, warn=False), ["a", "a", "a a"])
    assert found.converged
    assert math.prod(found.weights["S"]) == pytest.approx(0.16)


@pytest.mark.parametrize("weight", [0.5, 0.9])
def test_a_choice_that_the_corpus_never_shows_stays_as_it_was(weight):
    text = f"""S -> {{n}} V(n) for n in ["sg", "pl"]
V(n) -> "is" where n == "sg" | "was" where n == "sg" | "are" [{weight}] where n == "pl" | "were" where n == "pl"
"""
    after = scfgkit.loads(fitted(text, {"sg is": 2, "sg was": 1}).rewrite(text))
    assert after.predict("pl")["are"] == pytest.approx(weight)
    assert after.predict("sg")["is"] == pytest.approx(2 / 3)


def test_even_weights_do_not_hold_the_search_at_a_saddle():
    found = fitted('S -> A A | B B\nA -> "a" | "b"\nB -> "b" | "a"', {"a a": 41, "b b": 41, "a b": 9, "b a": 9})
    assert found.log_likelihood == pytest.approx(82 * math.log(0.41) + 18 * math.log(0.09))
