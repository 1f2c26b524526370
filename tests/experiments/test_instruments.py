"""Blame, minimal pairs and tuning."""

import math
from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import scfgkit
from scfgkit.scoring.blame import causes_of_illegality
from tests.reference.random_stories import CONSTRAINTS, stories
from tests.reference.story import tell
from tests.support import bundled, close


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("boys who sing sing", "word 4 on `not_redundant`"),
        ("boy sing", "word 2 on `agree`"),
        ("boy bark", r"word 2 on `agree \+ suits`"),
        ("Mary chases Mary", "word 3 on `not_self`"),
        ("boy boy", "word 2 on its structure"),
        ("boy chases", "word 3 on its structure"),
        ("Boy walks.", "did you mean `boy walks .`"),
    ],
)
def test_parse_says_why(sentence, said):
    with pytest.raises(scfgkit.SentenceError, match=said):
        bundled("rohde-plaut/e").parse(sentence)


def test_a_condition_is_named_as_the_cause():
    with pytest.raises(scfgkit.SentenceError, match="on the condition length 3"):
        bundled("rohde-plaut/e").given(length=3).parse("boy chases girl")


def test_either_of_two_constraints():
    text = "constraint p(x) = x < 2\nconstraint q(x) = x < 2\nS -> {x} for x in [1, 2] where p(x) or q(x)"
    with pytest.raises(scfgkit.SentenceError, match="on `p or q`"):
        scfgkit.loads(text).parse("2")


def test_causes_are_the_smallest_sets_that_allow_each_word():
    grammar = bundled("rohde-plaut/e")
    sets = [each for size in range(1, 5) for each in combinations(grammar.constraints, size)]
    relaxed = {each: scfgkit.load("rohde-plaut/e", relax=each) for each in sets}
    sentences = [*grammar.sample(5), ("Mary", "who", "walks", "chases", "John", ".")]
    names, labels = causes_of_illegality(grammar, sentences, grammar.predict_corpus(sentences).probabilities)
    prefixes = [words[:position] for words in sentences for position in range(len(words))]
    for prefix, row in zip(prefixes, labels, strict=True):
        allowed = {each: relaxed[each].predict(prefix) for each in sets}
        for word, label in zip(grammar.vocabulary, row, strict=True):
            enough = [each for each in sets if word in allowed[each]]
            smallest = " or ".join(" + ".join(each) for each in enough if len(each) == len(enough[0]))
            assert (label < 0) == (word in grammar.predict(prefix))
            assert label < 0 or names[label] == (smallest or "structure")


def assert_minimal(pair, strict, lax):
    good, bad = pair["sentence_good"].split(), pair["sentence_bad"].split()
    (position,) = [at for at, (a, b) in enumerate(zip(good, bad, strict=True)) if a != b]
    assert strict.log_probability(good) > -math.inf == strict.log_probability(bad)
    assert lax.log_probability(bad) > -math.inf
    for word in lax.vocabulary[:-1]:
        if Levenshtein.distance(word, good[position]) < Levenshtein.distance(bad[position], good[position]):
            other = [*good[:position], word, *good[position + 1 :]]
            assert not strict.log_probability(other) == -math.inf < lax.log_probability(other)
    assert ("one_prefix_prefix" in pair) == (bad[position] not in strict.predict(good[:position]))


@pytest.mark.parametrize("constraint", ["agree", "suits", "not_self", "not_redundant"])
def test_pairs_of_the_1997_language(constraint):
    strict, lax = bundled("rohde-plaut/e"), scfgkit.load("rohde-plaut/e", relax=[constraint])
    pairs = scfgkit.minimal_pairs(strict.given(count={"RC": 1}), constraint, 20)
    assert len({pair["sentence_good"] for pair in pairs}) == 20
    for pair in pairs:
        assert_minimal(pair, strict, lax)
        assert pair["sentence_good"].count("who") == 1
        if constraint == "agree":
            assert pair["one_prefix_word_good"].removesuffix("s") == pair["one_prefix_word_bad"].removesuffix("s")


@given(stories(recursive=False), st.sampled_from(CONSTRAINTS))
def test_pairs_exist_exactly_where_a_search_finds_one(story, constraint):
    assume(("S", ()) in tell(story))
    strict, lax = (scfgkit.loads(story.text, relax=relax, warn=False) for relax in ([], [constraint]))
    good, allowed = ({words for words, _ in grammar.enumerate(300)} for grammar in (strict, lax))
    assume(len(allowed) < 300)
    spoilable = [a for a in good if any(len(a) == len(b) and sum(map(str.__ne__, a, b)) == 1 for b in allowed - good)]
    for pair in scfgkit.minimal_pairs(strict, constraint, len(spoilable)):
        assert_minimal(pair, strict, lax)
    with pytest.raises(scfgkit.ScfgError, match=f"only {len(spoilable)} sentences"):
        scfgkit.minimal_pairs(strict, constraint, len(spoilable) + 1)


CHAIN = 'param p = 0.5\nparam w = 1\nS -> "a" More [p] | "b" [w * (1 - p)]\nMore -> S'


@pytest.mark.parametrize(
    ("vary", "targets", "expected"),
    [
        (["p"], {"mean_length": 1000}, {"p": 0.999}),
        (["p"], {"share:More": 0.3}, {"p": 0.3}),
        (["p"], {"uses:More": 3}, {"p": 0.75}),
        (["w"], {"share:More": 0.02}, {"w": 49}),
        ({"w": (10, 100)}, {"share:More": 0.02}, {"w": 49}),
    ],
)
def test_tuning(vary, targets, expected):
    assert scfgkit.tune(scfgkit.loads(CHAIN), vary, targets) == close(expected)


def test_tuning_finds_a_peak_between_the_values_first_tried():
    grammar = scfgkit.loads('param p = 0\nS -> A [1 - (p - 0.3) ** 2] | "b"\nA -> "a"')
    assert abs(scfgkit.tune(grammar, ["p"], {"share:A": 1 - 0.01**2})["p"] - 0.3) == close(0.01)


def test_tuning_keeps_the_conditions_and_reports_what_can_be_reached():
    with pytest.raises(scfgkit.ScfgError, match=r"mean_length from 1 to 1\.5"):
        scfgkit.tune(scfgkit.loads(CHAIN).given(length="..2"), ["p"], {"mean_length": 3})


@pytest.mark.parametrize("condition", [{"count": {"RC": 1}}, {"length": 5}])
def test_a_grammatical_word_is_blamed_on_the_condition_alone(condition):
    whole = bundled("rohde-plaut/e")
    sentences = whole.given(**condition).sample(50)
    scores = scfgkit.score(whole.given(**condition), sentences, whole.predict_corpus(sentences), blame=True)
    assert {cause: amount for cause, amount in scores.blame.items() if amount} == close({"condition": scores.illegal})


@pytest.mark.parametrize("at", [-1, 2, 5])
def test_pairs_at_a_chosen_word(at):
    for pair in scfgkit.minimal_pairs(bundled("rohde-plaut/e").given(count={"Intransitive": 1}), "agree", 10, at=at):
        good, bad = pair["sentence_good"].split(), pair["sentence_bad"].split()
        changed = [position for position, word in enumerate(good, 1) if word != bad[position - 1]]
        assert changed == [pair["position"]] == [at % len(good)]


NOUNS = "table Noun\n| word |\n| dog |\nconstraint finite(form) = form == 1\n"
FORMS = {
    "cells": """
table Verb
| present | participle |
| walks   | walking    |
| talks   | talk       |
S -> {n} {v.present if form == 1 else v.participle}  for n in Noun, v in Verb, form in [1, 2] where finite(form)
""",
    "built": """
table Verb
| stem | ending |
| walk | ing    |
| talk |        |
S -> {n} {v.stem ~ ("s" if form == 1 else v.ending)}  for n in Noun, v in Verb, form in [1, 2] where finite(form)
""",
    "built from rows that stay apart": """
table Verb
| stem | ending |
| walk | ing    |
| talk |        |
S -> {n} V(w, v, form)  for n in Noun, w in Verb, v in Verb, form in [1, 2] where finite(form) and v != w
V(other, v, form) -> {v.stem ~ ("s" if form == 1 else v.ending)}
""",
}


@pytest.mark.parametrize("how", FORMS)
def test_pairs_prefer_the_forms_of_the_same_row(how):
    pairs = scfgkit.minimal_pairs(scfgkit.loads(NOUNS + FORMS[how], warn=False), "finite", 2)
    assert {pair["sentence_good"]: pair["sentence_bad"] for pair in pairs} == {
        "dog walks": "dog walking",
        "dog talks": "dog talk",
    }


def test_pairs_prefer_a_position_whose_row_has_a_form():
    text = """
table Verb
| a     | b    |
| walks | walk |
table Noun
| word | n |
""" + "".join(f"| n{n} | {n % 2} |\n" for n in range(20))
    text += "constraint c(x) = x == 1\nS -> {n} {v.a if f == 1 else v.b} for n in Noun, v in Verb, f in [1, 2] "
    pairs = scfgkit.minimal_pairs(scfgkit.loads(text + "where c(n.n) and c(f)", warn=False), "c", 10)
    assert {pair["one_prefix_word_bad"] for pair in pairs} == {"walk"}


COUNTED = (
    'param n = 3\nparam p = 0.5\nS -> A(0)\nA(k) -> "a" A(k + 1) where k < n | B where k >= n\nB -> "b" [p] | "b c"'
)


@pytest.mark.parametrize(("span", "length"), [(None, 7.5), (None, 1.5), (None, 78.5), ((100, 400), 301.5)])
def test_tuning_a_whole_number(span, length):
    assert scfgkit.tune(scfgkit.loads(COUNTED), {"n": span}, {"mean_length": length}) == {"n": length - 1.5}


@pytest.mark.parametrize(
    ("grammar", "vary", "targets", "said"),
    [
        (COUNTED, ["n"], {"mean_length": 40}, "n=38 gives 39.5 and n=39 gives 40.5"),
        (COUNTED, ["n"], {"mean_length": 1e6}, "n from 0 to 100 gives mean_length from 1.5 to 101.5.*give a range"),
        (COUNTED, ["p", "n"], {"mean_length": 5, "uses:B": 1}, "--set n=N"),
        (COUNTED.replace("[p]", "[1 / (n + 1)]"), ["n"], {"mean_length": 1e6}, "n from 0 to 100 gives"),
        ("dyck", ["kinds"], {"mean_length": 3}, "kinds from 1 to 100 gives"),
    ],
)
def test_what_a_whole_number_cannot_reach(grammar, vary, targets, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        scfgkit.tune(bundled(grammar) if grammar == "dyck" else scfgkit.loads(grammar), vary, targets)


def test_tuning_a_lazy_grammar_names_the_cause_and_not_the_last_value_tried():
    grammar = scfgkit.loads('lazy A\nparam p = 0.5\nS -> A(1)\nA(n) -> "a" A(n + 1) [p] | "b"')
    with pytest.raises(scfgkit.ScfgError, match=r"is lazy.*upper bound on --length"):
        scfgkit.tune(grammar, ["p"], {"mean_length": 3})
