"""The chart kernel and the best parse against their slow twins."""

import math

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from scfgkit.parsing.chart_kernel import COLLAPSE_FROM_COLUMN
from scfgkit.parsing.predictor import Predictor
from scfgkit.solvers.closure import path_sums
from tests.reference import slow_scfg
from tests.reference.random_scfgs import WORDS, plain_grammars, unless_too_slow
from tests.support import close, engine_of

sentences = st.lists(st.lists(st.sampled_from(WORDS), max_size=6), min_size=1, max_size=8)


def some_sentence(grammar, seed):
    assume(grammar.mean_length < 50)
    return max(grammar.sample(5, seed), key=len)


@given(plain_grammars(), st.integers(0, 9))
def test_rows_and_entropies_are_exact(plain, seed):
    grammar = plain.load()
    words = some_sentence(grammar, seed)
    rows = grammar.predict_corpus([words]).probabilities
    entropies = next(grammar.surprisals([words])).entropy
    for position in range(min(len(words), 4) + 1):
        with unless_too_slow():
            expected = slow_scfg.next_word(plain.rules, 0, words[:position], grammar.vocabulary)
        assert rows[position].tolist() == close(expected)
        assert abs(entropies[position] + sum(p * math.log2(p) for p in expected if p)) < 1e-9


@given(plain_grammars(), sentences)
def test_sharing_prefixes_changes_nothing(plain, corpus):
    engine = engine_of(plain.load())
    corpus = [(*words, "</s>") for words in corpus]
    together, _ = engine.read(corpus, rows=True)
    apart = [engine.read([words], rows=True)[0] for words in corpus]
    np.testing.assert_array_equal(together.rows, np.concatenate([each.rows for each in apart]))
    np.testing.assert_array_equal(
        together.log_probabilities, np.concatenate([each.log_probabilities for each in apart])
    )


@given(plain_grammars(), st.integers(0, 9))
def test_wide_numbers_give_what_floats_do(plain, seed):
    grammar = plain.load()
    tokens, offsets = engine_of(grammar).vocabulary.encode_verbatim([(*some_sentence(grammar, seed), "</s>")])
    wide = Predictor(engine_of(grammar).scfg)
    wide.usual_weight = np.complex128
    both = [each.read(tokens, offsets, rows=True, entropies=True) for each in (wide, engine_of(grammar).predictor)]
    for found, expected in zip(*both, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


@given(plain_grammars(), st.integers(0, 9))
def test_collapsing_chains_changes_nothing(plain, seed):
    """After a long fixed opening every column collapses its chains, and the rows must be those without it."""
    grammar = plain.load()
    words = some_sentence(grammar, seed)
    opening = ("z",) * COLLAPSE_FROM_COLUMN
    longer = plain.load(f'Top -> "{" ".join(opening)}" N0\n')
    rows = np.delete(longer.predict_corpus([opening + words]).probabilities[len(opening) :], -2, axis=1)
    np.testing.assert_allclose(rows, grammar.predict_corpus([words]).probabilities, rtol=1e-10)


@given(plain_grammars(), st.data())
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
