"""The compiler against the specification's story, on random grammars."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from tests.reference import slow_scfg
from tests.reference.random_scfgs import unless_too_slow
from tests.reference.random_stories import CONSTRAINTS, relays, stories
from tests.reference.story import as_rules, tell
from tests.support import close, engine_of, probability

START = ("S", ())
LONGEST = 4
thorough = settings(max_examples=4 * settings().max_examples)


def load(story, relax=()):
    return scfgkit.loads(story.text, relax=relax, finite=True, warn=False)


def told_rules(story, relax=()):
    told = tell(story, relax)
    assume(START in told)
    return as_rules(told)


@thorough
@pytest.mark.parametrize("grammars", [stories, relays])
@given(st.data(), st.sets(st.sampled_from(CONSTRAINTS), max_size=1))
def test_every_sentence_has_the_probability_of_the_story(grammars, data, relax):
    story = data.draw(grammars())
    told = tell(story, relax)
    if START not in told:
        with pytest.raises(scfgkit.GrammarError, match="has no sentence"):
            load(story, relax)
        return
    with unless_too_slow():
        ends = slow_scfg.ending_chance(as_rules(told), START)
        expected = slow_scfg.sentence_probabilities(as_rules(told), START, LONGEST)
        compiled = slow_scfg.sentence_probabilities(slow_scfg.rules_of(load(story, relax)), 0, LONGEST)
    assert compiled == close({words: p / ends for words, p in expected.items()})


@given(stories())
def test_no_sample_breaks_a_constraint(story):
    rules, grammar = told_rules(story), load(story)
    assume(grammar.mean_length < 20)
    with unless_too_slow():
        ends = slow_scfg.ending_chance(rules, START)
        for words in {words for words in grammar.sample(6) if len(words) <= 7}:
            expected = slow_scfg.string_weight(rules, START, words) / ends
            assert expected > 0
            assert probability(grammar, words) == close(expected)


@given(stories(), st.sets(st.sampled_from(CONSTRAINTS), min_size=1))
def test_relaxing_never_removes_a_sentence(story, relax):
    told_rules(story)
    strict, lax = load(story), load(story, relax)
    assert all(lax.log_probability(words) > -math.inf for words, _ in strict.enumerate(30))


@given(stories())
def test_rows_sum_to_one_and_multiply_to_the_sentence(story):
    rules, grammar = told_rules(story), load(story)
    with unless_too_slow():
        ends = slow_scfg.ending_chance(rules, START)
        expected = slow_scfg.sentence_probabilities(rules, START, LONGEST)
    assume(expected)
    predictions = grammar.predict_corpus(expected)
    rows = predictions.probabilities
    assert rows.sum(axis=1) == close(np.ones(len(rows)))
    products = np.multiply.reduceat(rows[np.arange(len(rows)), predictions.tokens], predictions.offsets[:-1])
    assert products == close(np.array(list(expected.values())) / ends)


@given(stories(), st.sampled_from([("grammar", ".grammar"), ("nltk", ".pcfg"), ("gr", ".gr")]), st.booleans())
def test_compiled_output_loads_and_means_the_same(tmp_path, story, form, declares_end):
    told_rules(story)
    grammar = scfgkit.loads('end "."\n' * declares_end + story.text, finite=True, warn=False)
    path = tmp_path / f"compiled{form[1]}"
    path.write_text(grammar.export(form[0]))
    again = scfgkit.load(path, warn=False)
    assert again.vocabulary == grammar.vocabulary
    assert dict(again.enumerate(30)) == close(dict(grammar.enumerate(30)))


@given(stories(recursive=False))
def test_an_even_draw_counts_the_derivations_of_the_source(story):
    told = tell(story)
    assume(START in told)
    runs = [(symbol, items, 1.0) for symbol, options in told.items() for _, items in options]
    with unless_too_slow():
        counts = slow_scfg.sentence_probabilities(runs, START, 100)
    even = engine_of(load(story)).uniform
    found = np.exp(even.log_probabilities([(*words, "</s>") for words in counts]))
    assert found == close(np.array(list(counts.values())) / sum(counts.values()))
