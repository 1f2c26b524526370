"""Exact statistics and the chance of ending, against the slow twins."""

import re

import pytest
from hypothesis import given

import scfgkit
from tests.reference import slow_scfg
from tests.reference.random_scfgs import LONGEST, plain_grammars, short_sentences, unless_too_slow
from tests.support import close


@given(plain_grammars())
def test_exact_statistics(plain):
    grammar = plain.load()
    expected = short_sentences(grammar)
    with unless_too_slow():
        mean = slow_scfg.mean_length(slow_scfg.rules_of(grammar), 0)
    statistics = grammar.statistics()
    assert statistics.mean_length == close(mean)
    for length in range(min(LONGEST, max(statistics.lengths)) + 1):
        assert statistics.lengths.get(length, 0) == close(
            sum(p for words, p in expected.items() if len(words) == length)
        )


@given(plain_grammars())
def test_a_grammar_is_refused_exactly_if_it_loses_mass(plain):
    with unless_too_slow():
        ends = slow_scfg.ending_chance(plain.rules, 0)
        expected = slow_scfg.sentence_probabilities(plain.rules, 0, LONGEST)
    assert short_sentences(plain.load()) == close({words: p / ends for words, p in expected.items()})
    if ends < 1 - 1e-9:
        with pytest.raises(scfgkit.GrammarError, match=re.escape(f"{100 * (1 - ends):.4g}"[:3])):
            scfgkit.loads(plain.text, warn=False)
    else:
        scfgkit.loads(plain.text, warn=False)
