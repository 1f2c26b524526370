from dataclasses import asdict
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import scfgkit
import srn
from scfgkit.corpora import prediction_shapes
from scfgkit.scoring import comparison
from srn.learners import srn_layout

GRAMMAR = scfgkit.loads('S -> N V | N V "and" S [0.3]\nN -> "a" [2] | "b" [1] | "c" [5]\nV -> "x" | "y" N | "z"')


def flat(scores):
    return {key: value for name, part in scores.items() for key, value in _leaves(name, part) if value is not None}


def _leaves(name, part):
    return (
        flat({f"{name}.{key}": each for key, each in part.items()}).items()
        if isinstance(part, dict)
        else [(name, part)]
    )


@settings(max_examples=12, phases=[Phase.generate])
@given(
    words=st.permutations([*GRAMMAR.vocabulary[:-1], "extra"]),
    weight_range=st.sampled_from([0.1, 1, 20, 2000]),
    cells=st.sampled_from([64, 640]),
    cut=st.sampled_from([None, 3]),
    jobs=st.integers(1, 3),
    in_vectors=st.booleans(),
)
def test_logits_score_as_the_rows_do(words, weight_range, cells, cut, jobs, in_vectors):
    network = srn.SRN([*words, GRAMMAR.vocabulary[-1]], hidden=4, weight_range=weight_range)
    assert (network._logit_function(np.arange(3)) is None) == (weight_range == 2000)
    rows_alone = SimpleNamespace(vocabulary=network.vocabulary, predict_corpus=network.predict_corpus)
    sentences = GRAMMAR.given(cut=cut).sample(30)
    with (
        mock.patch.object(prediction_shapes, "_CELLS_IN_A_PIECE", cells),
        mock.patch.object(srn_layout, "_UNITS_IN_A_BLOCK", 50),
        mock.patch.multiple(comparison, _CELLS_IN_A_BLOCK=30, _WORDS_FOR_VECTORS=0 if in_vectors else 99),
    ):
        found, expected = (
            flat(asdict(scfgkit.score(GRAMMAR, sentences, model, extra_words=True, jobs=jobs)))
            for model in (network, rows_alone)
        )
    assert found == pytest.approx(expected, rel=1e-10, nan_ok=True)


def test_a_wide_network_is_given_the_same_batches_when_the_chart_reads_several():
    grammar = scfgkit.loads("S -> N N\nN -> " + " | ".join(f'"w{at}"' for at in range(70)))
    network, sentences = srn.SRN(grammar.vocabulary, hidden=4), grammar.sample(40)
    rows_alone = SimpleNamespace(vocabulary=network.vocabulary, predict_corpus=network.predict_corpus)
    with mock.patch.object(prediction_shapes, "_CELLS_IN_A_PIECE", 700):
        found, expected = (flat(asdict(scfgkit.score(grammar, sentences, model))) for model in (network, rows_alone))
    assert found == pytest.approx(expected, rel=1e-10)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from([1, 30, 299]))
def test_vectors_compare_as_single_words_do(seed, largest):
    random = np.random.default_rng(seed)
    exact_column, category = np.append([0, 1, 2], random.integers(-1, 3, 97)), random.integers(0, 2, 100)
    weights = random.uniform(0.1, 1, 100)
    share = weights / np.bincount(exact_column + 1, weights)[exact_column + 1]
    matching = comparison.Matching(random.permutation(100), exact_column, share, category, 3)
    exact = np.array([[1, 0, 0], [0.25, 0, 0.75], [0.5, 0.5, 5e-324]])
    logits = random.uniform(-largest, largest, (3, 100)).astype(np.float32)
    rows = np.exp(logits.astype(float))
    expected = matching.compare(exact, [rows / rows.sum(axis=1, keepdims=True)], np.array([0, 2, 1]))
    found = matching.compare(
        exact, np.split(logits.take(matching.logit_columns, axis=1), [2]), np.array([0, 2, 1]), are_logits=True
    )
    assert found.values == pytest.approx(expected.values, rel=1e-12, abs=1e-12)
    assert found.outputs_by_category == pytest.approx(expected.outputs_by_category, rel=1e-14, abs=0)
    assert found.exact_by_category.tolist() == expected.exact_by_category.tolist()


def test_a_subclass_is_scored_on_its_own_predictions():
    class Oracle(srn.SRN):
        def predict_corpus(self, sentences):
            return GRAMMAR.predict_corpus(sentences)

    assert scfgkit.score(GRAMMAR, ["a x"], Oracle(GRAMMAR.vocabulary)).divergence == pytest.approx(0, abs=1e-12)
