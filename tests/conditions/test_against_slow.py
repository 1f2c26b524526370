"""Conditions, against filtered enumeration."""

import re
from collections import Counter

from hypothesis import assume, given
from hypothesis import strategies as st

import scfgkit
from tests.reference import slow_scfg
from tests.reference.random_scfgs import LONGEST, WORDS, plain_grammars, short_sentences, unless_too_slow
from tests.support import close

bounds = st.tuples(st.integers(0, 3), st.integers(0, 1)).map(lambda pair: (pair[0], sum(pair)))
patterns = st.lists(st.sampled_from([*WORDS, "_", "...", "...", "a|b"]), max_size=4)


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


def test_a_table_in_a_pattern_means_the_words_drawn_from_it():
    grammar = scfgkit.loads(
        'table N\n| w |\n| fish |\ntable V\n| w |\n| fish |\nS -> {n} "swim" for n in N | {v} "now" for v in V'
    )
    assert dict(grammar.given(match="<N> _").enumerate()) == close({("fish", "swim"): 1})
    assert dict(grammar.given(match="fish _").enumerate()) == close({("fish", "swim"): 0.5, ("fish", "now"): 0.5})
