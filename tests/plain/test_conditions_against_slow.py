"""Conditions, against filtered enumeration."""

import math
import re
from collections import Counter
from unittest import mock

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from tests.plumbing.kernels import both_ways, compiled_kernels  # noqa: F401
from tests.reference import slow_conditions, slow_scfg
from tests.reference.random_scfgs import LONGEST, WORDS, plain_grammars, short_sentences, unless_too_slow
from tests.support import bundled, close

bounds = st.tuples(st.integers(0, 3), st.integers(0, 1)).map(lambda pair: (pair[0], sum(pair)))
patterns = st.lists(st.sampled_from([*WORDS, "_", "...", "...", "a|b"]), max_size=4)
fewer = settings(max_examples=settings.default.max_examples // 3)  # for the slowest twins


def assert_is_filtered(grammar, kept, **conditions):
    """`kept` is the weight of each short sentence that passes. Longer ones may pass too, so ratios are compared."""
    try:
        conditioned = grammar.given(**conditions)
    except scfgkit.ScfgError as error:
        if "no sentence" not in str(error):
            raise
        assert not kept
        return {}
    assert conditioned.vocabulary == grammar.vocabulary
    found = short_sentences(conditioned)
    assert {w: p / sum(found.values()) for w, p in found.items()} == close(
        {w: p / sum(kept.values()) for w, p in kept.items()}
    )
    return found


def matches(pattern, words):
    parts = [{"...": r"(\S+ )*", "_": r"\S+ "}.get(item, f"({item}) ") for item in pattern]
    return re.fullmatch("".join(parts), "".join(f"{word} " for word in words))


@given(plain_grammars(), bounds, st.booleans())
def test_length(plain, span, declares_end):
    grammar = plain.load('end "."\n' * declares_end)
    kept = {
        words: p for words, p in short_sentences(grammar).items() if span[0] <= len(words) + declares_end <= span[1]
    }
    assert sum(assert_is_filtered(grammar, kept, length=span).values()) == close(float(bool(kept)))


@given(plain_grammars(), st.integers(0, LONGEST))
def test_length_with_no_upper_bound(plain, low):
    grammar = plain.load()
    everything = short_sentences(grammar)
    kept = {words: p for words, p in everything.items() if len(words) >= low}
    mass = 1 - sum(p for words, p in everything.items() if len(words) < low)
    assume(mass > 1e-4)
    assert assert_is_filtered(grammar, kept, length=(low, None)) == close(
        {words: p / mass for words, p in kept.items()}
    )


@given(plain_grammars(), patterns)
def test_match(plain, pattern):
    grammar = plain.load()
    assume(set(re.findall("[abc]", "".join(pattern))) <= set(grammar.vocabulary))
    kept = {words: p for words, p in short_sentences(grammar).items() if matches(pattern, words)}
    assert_is_filtered(grammar, kept, match=" ".join(pattern))


@given(plain_grammars(), st.sampled_from(WORDS))
def test_match_is_scaled_by_the_whole_mass(plain, word):
    grammar = plain.load()
    assume(word in grammar.vocabulary)
    with unless_too_slow():
        mass = slow_scfg.automaton_weight(slow_scfg.rules_of(grammar), 0, [lambda w: int(w == word)] * 2, [1])
    kept = {words: p for words, p in short_sentences(grammar).items() if words[-1:] == (word,)}
    assert assert_is_filtered(grammar, kept, match=f"... {word}") == close({w: p / mass for w, p in kept.items()})


@given(plain_grammars(), bounds, st.booleans(), st.booleans(), st.data())
def test_count_alone_and_with_the_others(plain, span, is_open, together, data):
    grammar = plain.load()
    head = data.draw(st.sampled_from([head for head, _, _ in plain.rules]))
    with unless_too_slow():
        weights = slow_scfg.derivation_weights(plain.rules, 0, LONGEST, head.__eq__, span[1] + 1)
    kept = Counter()
    for (words, uses), weight in weights.items():
        if span[0] <= uses and (is_open or uses <= span[1]) and (not together or 1 <= len(words) <= 3):
            kept[words] += weight
    others = {"length": "..3", "match": "... _"} if together else {}
    assert_is_filtered(grammar, kept, count={f"N{head}": (span[0], None if is_open else span[1])}, **others)


@fewer
@given(plain_grammars(), patterns)
def test_not_match_keeps_just_what_match_does_not(plain, pattern):
    grammar, text = plain.load(), " ".join(pattern)
    assume(set(re.findall("[abc]", text)) <= set(grammar.vocabulary))
    everything = short_sentences(grammar)
    kept = {words: p for words, p in everything.items() if not matches(pattern, words)}
    found = assert_is_filtered(grammar, kept, not_match=text)
    if kept and (other := next((words for words in everything if words not in kept), None)) is not None:
        matching = everything[other] / math.exp(grammar.given(match=text).log_probability(other))
        assert matching + sum(kept.values()) / sum(found.values()) == close(1)


def assert_keeps_trees(plain, summarise, passes, **conditions):
    with unless_too_slow():
        weights = slow_conditions.summary_weights(plain.rules, 3, summarise)
    kept = Counter()
    for (words, summary), weight in weights.items():
        if passes(words, summary):
            kept[words] += weight
    assert_is_filtered(plain.load(), kept, length="..3", **conditions)


def heads(plain):
    return st.sampled_from(sorted({head for head, _, _ in plain.rules}))


def within(span, is_open, amount):
    return span[0] <= amount and (is_open or amount <= span[1])


@fewer
@given(plain_grammars(), bounds, st.booleans(), st.data())
def test_depth(plain, span, is_open, data):
    head = data.draw(heads(plain))
    assert_keeps_trees(
        plain,
        slow_conditions.depth(head, span[1] + 1),
        lambda _, depth: within(span, is_open, depth),
        depth={f"N{head}": (span[0], None if is_open else span[1])},
    )


@fewer
@given(plain_grammars(), st.sampled_from([(0, 0), (1, 1), (0, 1), (2, 2)]), st.booleans(), st.data())
def test_count_below(plain, span, is_open, data):
    head, ancestor = data.draw(heads(plain)), data.draw(heads(plain))
    assert_keeps_trees(
        plain,
        slow_conditions.uses_below(head, ancestor, span[1] + 1),
        lambda _, uses: within(span, is_open, uses[1]),
        count={f"N{head}@N{ancestor}": (span[0], None if is_open else span[1])},
    )


@fewer
@given(plain_grammars(), st.data())
def test_all_kinds_together(plain, data):
    head, ancestor, nested = (data.draw(heads(plain)) for _ in range(3))
    assume("a" in plain.load().vocabulary)
    assert_keeps_trees(
        plain,
        slow_conditions.both(slow_conditions.uses_below(head, ancestor, 2), slow_conditions.depth(nested, 3)),
        lambda words, summary: summary[0][1] <= 1 <= summary[1] <= 2 and words and words[0] != "a",
        count=f"N{head}@N{ancestor}=..1",
        depth=f"N{nested}=1..2",
        match="_ ...",
        not_match="a ...",
    )


@fewer
@given(plain_grammars(), st.booleans(), st.data())
def test_nonterminals_as_categories(plain, negated, data):
    first, last = data.draw(heads(plain)), data.draw(heads(plain))
    try:
        assert_keeps_trees(
            plain,
            slow_conditions.whole_phrases({first, last}),
            lambda words, marks: (len(words) > 1 and first in marks[0] and last in marks[-1]) != negated,
            **{"not_match" if negated else "match": f"<N{first}> ... <N{last}>"},
        )
    except scfgkit.ScfgError as error:
        name = int(re.search(r"no `N(\d)` consists of one word", str(error))[1])
        with unless_too_slow():
            assert set(slow_scfg.sentence_probabilities(plain.rules, name, 1)) <= {()}


def test_the_kernel_is_the_same_uncompiled():
    conditions = {"depth": "Pair=2", "count": "Pair@Pair=..2", "not_match": "(1 ..."}
    compiled, uncompiled = both_ways(lambda: bundled("dyck").given(**conditions).export())
    assert compiled == uncompiled


@fewer
@given(plain_grammars(), patterns, bounds)
def test_the_table_of_variables_gives_the_rules_that_hashing_does(plain, pattern, span):
    grammar = plain.load()

    def rules():
        try:
            return grammar.given(match=" ".join([*pattern, "..."]), length=span).export()
        except scfgkit.ScfgError as error:
            return str(error)

    with mock.patch("scfgkit.plain.intersection_kernel._MOST_CELLS", 0):
        hashed = rules()
    assert rules() == hashed
