"""Marking any heads of a random grammar lazy changes no probability, when the promise holds."""

import math
from collections import Counter
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.grammar.grammar import build_of
from scfgkit.lazy import engine, loops, uses
from scfgkit.lazy.vocabulary import possible_words, sentence_words
from tests.reference import slow_scfg
from tests.reference.random_scfgs import plain_grammars, unless_too_slow
from tests.reference.random_stories import relays, stories, with_templates
from tests.reference.story import as_rules, tell, trees_of
from tests.support import close

START = ("S", ())
LONGEST = 3
some = settings(max_examples=settings().max_examples // 3)
few = settings(max_examples=settings().max_examples // 8)


# What is kept changes no result: as usual, or all is forgotten at each word, or every lazy use is a passing one.
keeping = st.sampled_from([{"_WORK_KEPT": uses._WORK_KEPT}, {"_WORK_KEPT": 0}, {"_LONG": 0, "_PASSING_KEPT": 0}])


def marked(story, data):
    """The lazy grammar, and what the story says. It is refused only if some lazy use cannot end."""
    lazy, told = data.draw(st.sets(st.sampled_from(list(story.heads)), min_size=1)), tell(story)
    assume(START in told)
    try:
        return scfgkit.loads(f"{story.text}\nlazy {', '.join(sorted(lazy))}", warn=False), told
    except scfgkit.GrammarError as error:
        message = str(error)
    if "multiply for ever" not in message:
        assert "cannot end" in message
        assert any(symbol[0] in lazy and symbol not in told for symbol in trees_of(story))
    return reject()


def short_sentences(grammar):
    """By the rows alone, each of which must sum to 1."""
    found, pending, end = {}, [((), grammar.begin())], grammar.vocabulary[-1]
    for words, state in pending:
        row = state.predict()
        assert math.fsum(row.values()) == close(1)
        if end in row:
            found[words] = math.exp(state.log_probability) * row[end]
        if len(words) < LONGEST:
            pending += [((*words, word), state.feed([word])) for word in row if word != end]
    return found


@some
@pytest.mark.parametrize("grammars", [stories, relays])
@given(st.data(), keeping)
def test_sentences_have_the_probabilities_of_the_story(grammars, data, kept):
    with patch.multiple(uses, **kept):
        grammar, told = marked(data.draw(grammars()), data)
    with unless_too_slow():
        expected = slow_scfg.sentence_probabilities(as_rules(told), START, LONGEST)
    with patch.multiple(uses, **kept):
        assert short_sentences(grammar) == close(expected)
    words, program = set(grammar.vocabulary[:-1]), build_of(grammar).compiled.lazy
    assert all(words <= found.tables.keys() for found in (possible_words(program), sentence_words(program, words)))


@some
@given(plain_grammars(), keeping)
def test_left_recursion_unit_cycles_and_empty_rules(plain, kept):
    try:
        grammar = scfgkit.loads(f"lazy {', '.join(f'N{head}' for head, _, _ in plain.rules)}\n{plain.text}", warn=False)
    except scfgkit.GrammarError as error:
        if "multiply for ever" not in str(error):
            raise
        with pytest.raises(scfgkit.GrammarError, match="run for ever"):
            scfgkit.loads(plain.text, warn=False)
        return
    with unless_too_slow():
        expected = slow_scfg.sentence_probabilities(plain.rules, 0, LONGEST)
    with patch.multiple(uses, **kept):
        assert short_sentences(grammar) == close(expected)
        drawn = Counter(grammar.given(cut=LONGEST + 1).sample(200))
    assert {words for words in drawn if len(words) <= LONGEST} <= expected.keys()
    for words, chance in expected.items():
        assert abs(drawn[words] - 200 * chance) < 3 + 5 * math.sqrt(200 * chance * abs(1 - chance))


@few
@given(st.data())
def test_what_is_compiled_for_a_length_or_a_parse_agrees(data):
    story = data.draw(with_templates(stories() | relays()))
    grammar, told = marked(story, data)
    with unless_too_slow():
        expected = slow_scfg.sentence_probabilities(as_rules(told), START, LONGEST)
    assume(expected)
    total, plain = sum(expected.values()), scfgkit.loads(story.text, finite=True, warn=False)
    bounded = grammar.given(length=(0, LONGEST))
    assert bounded.vocabulary == grammar.vocabulary == plain.vocabulary
    assert dict(bounded.enumerate()) == close({words: p / total for words, p in expected.items()})
    listed = dict(grammar.enumerate(min(len(expected), 20)))
    assert list(listed) == sorted(expected, key=lambda words: (len(words), words))[:20]
    assert listed == close({words: expected[words] for words in listed})
    words = list(listed)[-1]
    for job in (lambda each: each.parses(words, 3), lambda each: each.translate(words, 3)):
        assert [each.share for each in job(grammar)] == close([each.share for each in job(plain)])


@few
@given(st.data())
def test_a_drawn_tree_has_outputs_that_the_compiled_grammar_gives(data):
    story = data.draw(with_templates(stories(recursive=False)))
    grammar, plain = marked(story, data)[0], scfgkit.loads(story.text, warn=False)
    trees = list(grammar.sample_trees(3, seed=1))
    assert [tree.words for tree in trees] == grammar.sample(3, seed=1)
    for tree in trees:
        derivations = plain.translate(tree.words, 500)
        assert len(derivations) == 500 or tree.outputs in [each.outputs for each in derivations]


LOOPS = [
    "{k // 2} L(xs + [k]) for k in range(3) by k + 1",
    "{xs[i]} L(xs[:i] + xs[i + 1:]) for i in range(len(xs))",
    '{"w" ~ k} L(sorted(xs + [k])) [0.4] for k in range(2)',
    "{k} L(xs[1:]) for k in range(3) where k in xs",
    "{xs[-2:]} L(reversed(xs)) where len(xs) > 0",
    '"a" "b" L(xs[:-1]) [0.1]',
    '"c" L(xs) "d" [0.05]',
    '"e" [0.05]',
]


@some
@given(st.lists(st.sampled_from(LOOPS), min_size=1, max_size=3, unique=True), st.integers(0, 9))
def test_the_short_cuts_through_loops_change_nothing(alternatives, seed):
    text = f'lazy L\nS -> L([0, 1]) "z"\nL(xs) -> "z" [0.01] where len(xs) < 2 | {" | ".join(alternatives)}'
    found = []
    for long, at_once in [(math.inf, 0), (0, loops.USES_AT_ONCE), (math.inf, loops.USES_AT_ONCE)]:
        with (
            patch.object(uses, "_LONG", long),
            patch.object(loops, "USES_AT_ONCE", at_once),
            patch.object(engine, "_USES_AT_LOADING", 1),
        ):
            grammar = scfgkit.loads(text, warn=False).given(cut=6)
            sentences = grammar.sample(6, seed)
            figures = grammar.surprisals([*sentences, sentences[0][::-1]])
            found.append((sentences, np.concatenate([np.append(each.surprisal, each.entropy) for each in figures])))
    assert found[0][0] == found[1][0] == found[2][0]
    np.testing.assert_allclose(found[0][1], found[1][1], atol=1e-12)


def test_a_copy_with_no_mark_against_a_sum_over_middles():
    grammar = scfgkit.loads('lazy F\nS -> F([])\nF(s) -> {w} F(s + [w]) [0.6] for w in "a b" | {s}')
    for words in (each for length in range(7) for each in product("ab", repeat=length)):
        half = len(words) // 2
        expected = 0.3**half * 0.4 * (words[:half] == words[half:])
        assert math.exp(grammar.log_probability(words)) == close(expected)
