"""Each analysis against its slow twin, on grammars with left recursion, unit cycles, empty rules and ambiguity."""

import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scfgkit.inference.counts import RuleCounter
from scfgkit.inference.entropy import derivation_entropies
from scfgkit.inference.masked import masked_predictions
from scfgkit.plumbing.errors import SentenceError
from tests.reference import slow_analyses
from tests.reference.random_scfgs import WORDS, Plain, plain_grammars, unless_too_slow
from tests.reference.slow_scfg import rules_of
from tests.support import close, engine_of

fewer = settings(max_examples=settings.default.max_examples // 2)
seeds = st.integers(0, 9)


@st.composite
def grammars(draw):
    """The usual ones, sometimes with a rule so long that it has to be cut at its nullable symbols."""
    rules = draw(plain_grammars()).rules
    heads = sorted({head for head, _, _ in rules})
    long = tuple(draw(st.lists(st.sampled_from([*heads, *heads, *heads, "a"]), min_size=4, max_size=5)))
    if draw(st.booleans()):
        rules = [(head, side, p * 0.75) for head, side, p in rules] + [(head, (), 0.21875) for head in heads]
        rules += [(head, long if head == 0 else (0,), 0.03125) for head in heads]
    return Plain(rules)


def short_sentence(grammar, seed, most=4):
    assume(grammar.mean_length < 30)
    short = [words for words in grammar.sample(12, seed) if len(words) <= most]
    assume(short)
    return max(short, key=len)


def assert_are_the_likeliest(found, most, slow):
    """`slow` gives all the derivations above a probability. Fewer than `most` must be all that there are."""
    probabilities = [math.exp(each.log_probability) for each in found]
    with unless_too_slow():
        expected = slow(probabilities[-1] * (1 - 1e-9 if len(found) == most else 1e-2))
    assert probabilities == close(sorted(expected.values(), reverse=True)[:most])
    assert probabilities == close([expected[tuple(each.rules)] for each in found])
    assert len({tuple(each.rules) for each in found}) == len(found)


@given(grammars(), seeds)
def test_ranked_derivations(plain, seed):
    grammar = plain.load()
    engine, words, rules = engine_of(grammar), short_sentence(grammar, seed), rules_of(grammar)
    found = list(islice(engine.parser.ranked([engine.vocabulary.number(word) for word in words]), 8))
    assert_are_the_likeliest(found, 8, lambda least: slow_analyses.derivations_above(rules, 0, words, least))


@fewer
@given(grammars(), seeds)
def test_ranked_beginnings(plain, seed):
    grammar = plain.load()
    engine, words, rules = engine_of(grammar), short_sentence(grammar, seed), rules_of(grammar)
    for stop, found in enumerate(engine.parser.beginnings([engine.vocabulary.number(word) for word in words], 6), 1):
        prefix = words[:stop]
        assert_are_the_likeliest(found, 6, lambda least: slow_analyses.derivations_above(rules, 0, prefix, least, True))  # noqa: B023


@fewer
@given(grammars(), seeds)
def test_derivation_entropy(plain, seed):
    grammar = plain.load()
    words, rules = short_sentence(grammar, seed), rules_of(grammar)
    with unless_too_slow():
        expected = [slow_analyses.derivation_entropy(rules, 0, words[:stop], True) for stop in range(len(words) + 1)]
        expected.append(slow_analyses.derivation_entropy(rules, 0, words, False))
    entropy, reduction = derivation_entropies(engine_of(grammar), [(*words, "</s>")])
    assert entropy.tolist() == pytest.approx(expected[1:], rel=1e-9, abs=1e-10)
    assert reduction.tolist() == pytest.approx(np.maximum(-np.diff(expected), 0).tolist(), abs=1e-9)


@fewer
@given(grammars(), seeds)
def test_masked_rows(plain, seed):
    grammar = plain.load()
    words, vocabulary = short_sentence(grammar, seed), grammar.vocabulary[:-1]
    rows = masked_predictions(engine_of(grammar), [words], 1).probabilities.tolist()
    assert rows.pop() == [0] * len(vocabulary) + [1]
    for at, row in enumerate(rows):
        with unless_too_slow():
            expected = slow_analyses.word_between(rules_of(grammar), 0, words[:at], words[at + 1 :], vocabulary)
        assert row == close([*expected, 0])


@fewer
@given(grammars(), *[st.lists(st.sampled_from(WORDS), max_size=2)] * 2)
def test_the_word_between_any_two_strings(plain, before, after):
    grammar = plain.load()
    with unless_too_slow():
        row = slow_analyses.word_between(rules_of(grammar), 0, before, after, WORDS)
    if any(row):
        expected = {word: p for word, p in zip(WORDS, row, strict=True) if p}
        assert grammar.predict(before, then=after) == close(expected)
    else:
        with pytest.raises(SentenceError):
            grammar.predict(before, then=after)


@fewer
@given(grammars(), seeds)
def test_expected_uses_of_rules(plain, seed):
    grammar = plain.load()
    engine, words, rules = engine_of(grammar), short_sentence(grammar, seed), rules_of(grammar)
    numbers = engine.vocabulary.encode([words]).sentences()
    uses, log_probabilities = RuleCounter(numbers, np.array([3])).count(engine.scfg)
    values = np.random.default_rng(seed).random(len(rules))
    with unless_too_slow():
        whole, mean = slow_analyses.expectation(rules, 0, values, words)
    assert uses @ values == close(3 * mean)
    assert math.exp(log_probabilities[0]) == close(whole)
