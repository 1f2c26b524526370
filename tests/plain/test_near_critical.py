"""Grammars within rounding distance of running for ever: the answer is right, or it is an error."""

import math

import pytest

import scfgkit
from scfgkit.plumbing import limits
from tests.support import close, error_of, probability


@pytest.mark.parametrize("excess", [1e-5, 3e-8, 3e-9, 2e-9, 2e-10, 1e-10, 1e-11])
def test_a_barely_supercritical_grammar_is_conditioned_on_ending(excess):
    text = f'S -> S S [0.5 + {excess}] | "a"'
    assert probability(scfgkit.loads(text, finite=True), "a") == pytest.approx(0.5 + excess, rel=1e-14, abs=0)
    assert " 0%" not in error_of(text)


def test_a_critical_rule_magnifies_what_is_lost_below_it():
    grammar = scfgkit.loads('S -> S S | B\nB -> B B [0.5 + 5e-11] | "a"', finite=True)
    lost_below = 1e-10 / (0.5 + 5e-11)
    assert probability(grammar, "a") == close(0.5 * (0.5 - 5e-11) / (1 - math.sqrt(lost_below)))


def test_a_unit_cycle_hides_no_rate_of_growth():
    text = 'S -> A | "a" [{}e-13] | S S [{}e-13]\nA -> S'
    assert "for ever" in error_of(text.format(1, 3))
    assert "9 digits" in error_of(text.format(1, 3), finite=True)
    assert scfgkit.loads(text.format(3, 1)).mean_length == close(1.5)
    assert scfgkit.loads(text.format(1, 1), warn=False).mean_length == math.inf


@pytest.mark.parametrize("escape", [1e-4, 1e-8, 1e-13, 1e-17, 1e-100])
def test_statistics_of_a_cycle_that_is_seldom_left(escape):
    silent = scfgkit.loads(f'S -> A | "a" [{escape}] | "a" "a" [3 * {escape}]\nA -> S').statistics()
    assert (silent.mean_length, silent.lengths) == (close(1.75), close({1: 0.25, 2: 0.75}))
    assert silent.nonterminal_uses["S"] == close(0.25 / escape)
    assert scfgkit.loads(f'S -> "b" A | "a" [{escape}]\nA -> S').mean_length == close(1 / escape)


def test_a_cycle_too_large_to_solve_without_subtraction_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "LEFT_RECURSIVE_GROUP", 1)
    assert "9 digits" in error_of('S -> A | "a" [1e-13] | S S [3e-13]\nA -> S')
    assert scfgkit.loads('S -> A A | "a"\nA -> S', warn=False).mean_length == math.inf
    with pytest.raises(scfgkit.ScfgError, match="9 digits"):
        _ = scfgkit.loads('S -> "b" A | "a" [1e-13]\nA -> S').mean_length


@pytest.mark.parametrize("spoken", [1e-6, 1e-12])
def test_a_nearly_critical_empty_rule(spoken):
    grammar = scfgkit.loads(f'S -> S S [0.5] | "" | "a" [{spoken}]', warn=False)
    assert probability(grammar, "") == close(1 - math.sqrt(2 * spoken))
    assert probability(grammar, "a") == close(math.sqrt(spoken / 2))


def test_an_empty_rule_too_nearly_critical_is_refused():
    with pytest.raises(scfgkit.ScfgError, match="9 digits"):
        scfgkit.loads('S -> S S [0.5] | "" | "a" [1e-20]', warn=False).predict()
