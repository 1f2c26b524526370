"""The chart kernel and the best parse against their slow twins."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scfgkit.parsing.chart_kernel import COLLAPSE_FROM_COLUMN
from scfgkit.parsing.predictor import DENSE, SPARSE, WIDE, Predictor
from scfgkit.plain.closure import path_sums
from tests.plumbing.kernels import both_ways
from tests.reference import slow_scfg
from tests.reference.random_scfgs import WORDS, plain_grammars, stretched_grammars, unless_too_slow, with_lexicon
from tests.support import close, engine_of

sentences = st.lists(st.lists(st.sampled_from(WORDS), max_size=6), min_size=1, max_size=8)


def some_sentence(grammar, seed):
    assume(grammar.mean_length < 50)
    return max(grammar.sample(5, seed), key=len)


def predictor_of(grammar, way):
    predictor = Predictor(engine_of(grammar).scfg)
    predictor.way = way
    return predictor


def assert_exact(grammar, rules, words):
    """Every way of reading gives the slow twin's rows, entropies and probabilities."""
    with unless_too_slow():
        prefixes = (words[:position] for position in range(min(len(words), 4) + 1))
        rows = [slow_scfg.next_word(rules, 0, prefix, grammar.vocabulary) for prefix in prefixes]
    corpus = engine_of(grammar).vocabulary.encode([words])
    for way in (DENSE, SPARSE, WIDE):
        reading = predictor_of(grammar, way).read(*corpus, rows=True, entropies=True)
        for token, expected in enumerate(rows):
            assert reading.rows[token].tolist() == close(expected)
            assert abs(reading.entropies[token] + sum(p * math.log(p) for p in expected if p)) < 1e-9
            assert math.exp(reading.log_probabilities[token]) == close(expected[corpus.tokens[token]])


@given(plain_grammars() | with_lexicon(), st.integers(0, 9))
def test_rows_and_entropies_are_exact(plain, seed):
    grammar = plain.load()
    assert_exact(grammar, plain.rules, some_sentence(grammar, seed))


@settings(max_examples=settings().max_examples // 5)
@given(stretched_grammars(), st.integers(0, 9))
def test_rows_are_exact_past_64_nonterminals(pair, seed):
    plain, stretched = pair
    words, grammar = some_sentence(plain.load(), seed), stretched.load()
    assume(len(engine_of(grammar).predictor.tables.tail_recursive) > 64)
    assert_exact(grammar, plain.rules, words)


@pytest.mark.parametrize("way", [DENSE, SPARSE])
@settings(max_examples=settings().max_examples // 2)
@given(with_lexicon(), sentences)
def test_sharing_prefixes_changes_nothing(way, plain, corpus):
    grammar = plain.load()
    predictor, encode = predictor_of(grammar, way), engine_of(grammar).vocabulary.encode
    together = predictor.read(*encode(corpus), rows=True, entropies=True)
    apart = [predictor.read(*encode([words]), rows=True, entropies=True) for words in corpus]
    for found, *expected in zip(together, *apart, strict=True):
        np.testing.assert_array_equal(found, np.concatenate(expected))


@given(plain_grammars(), st.integers(0, 9))
def test_all_ways_of_reading_agree_on_longer_sentences(plain, seed):
    grammar = plain.load()
    assume(grammar.mean_length < 50)
    longest = sorted((words for words in grammar.sample(300, seed) if len(words) < 200), key=len)[-4:]
    corpus = engine_of(grammar).vocabulary.encode(longest)
    sparse, *others = (
        predictor_of(grammar, way).read(*corpus, rows=True, entropies=True) for way in (SPARSE, DENSE, WIDE)
    )
    for other in others:
        for found, expected in zip(other, sparse, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-13)


@settings(max_examples=settings().max_examples // 5)
@given(with_lexicon(), st.sampled_from([DENSE, SPARSE, WIDE]))
def test_compiling_changes_no_bit(plain, way):
    grammar = plain.load()
    corpus = engine_of(grammar).vocabulary.encode([some_sentence(grammar, seed)[:12] for seed in range(3)])
    readings = both_ways(lambda: predictor_of(grammar, way).read(*corpus, rows=True, entropies=True))
    for compiled, uncompiled in zip(*readings, strict=True):
        np.testing.assert_array_equal(compiled, uncompiled)


@given(plain_grammars(), st.integers(0, 9))
def test_collapsing_chains_changes_nothing(plain, seed):
    """After a long fixed opening every column collapses its chains, and the rows must be those without it."""
    grammar = plain.load()
    words = some_sentence(grammar, seed)
    opening = ("z",) * COLLAPSE_FROM_COLUMN
    longer = plain.load(f'Top -> "{" ".join(opening)}" N0\n')
    rows = np.delete(longer.predict_corpus([opening + words]).probabilities[len(opening) :], -2, axis=1)
    np.testing.assert_allclose(rows, grammar.predict_corpus([words]).probabilities, rtol=1e-10)


@given(with_lexicon(), st.data())
def test_states_branch_in_any_order(plain, data):
    grammar = plain.load()
    states = [((), grammar.begin())]
    for _ in range(10):
        words, state = data.draw(st.sampled_from(states))
        row = state.predict()
        assert row == grammar.predict(words)
        word = data.draw(st.sampled_from(sorted(row)))
        after = state.feed(word)
        assert math.isclose(after.log_probability, state.log_probability + math.log(row[word]), abs_tol=1e-9)
        states.append(((*words, word), after))


@given(plain_grammars())
def test_the_best_parse_is_the_most_probable_derivation(plain):
    grammar = plain.load()
    with unless_too_slow():
        best = slow_scfg.sentence_probabilities(slow_scfg.rules_of(grammar), 0, 4, combine=max)
    for words in sorted(best)[:12]:
        parse = grammar.parse(words)
        assert parse.tree.words == words
        assert math.exp(parse.tree_log_probability) == close(best[words])


@given(st.integers(1, 9), st.integers(0, 100))
def test_path_sums_invert(size, seed):
    rows = np.random.default_rng(seed).dirichlet(np.ones(size + 1), size)
    np.testing.assert_allclose(path_sums(rows[:, :-1], rows[:, -1]), np.linalg.inv(np.eye(size) - rows[:, :-1]))
