"""What every learner must do. The manual's plug-in is held to it too."""

import numpy as np
import pytest
from scipy.special import softmax

import scfgkit
import srn
from srn.models import registry
from tests.srn.conftest import BUILT_IN, TORCH_LEARNERS

GRAMMAR = 'end "."\nS -> "a" "x" "é" | "b" "x" "$\\"" | "c"'


@pytest.fixture(scope="module")
def grammar():
    return scfgkit.loads(GRAMMAR)


@pytest.fixture(scope="module")
def corpus(grammar):
    return grammar.sample(300, seed=0)


@pytest.fixture(params=[*BUILT_IN, "bigram:Bigram"])
def make(request, folder, grammar):
    return lambda seed=0: registry.create(registry.find(request.param), grammar.vocabulary, seed, {})


def trained(learner, corpus, epochs=1):
    learner.fit(corpus, epochs=epochs)
    return learner


def test_no_built_in_learner_escapes_the_contract():
    assert list(registry._BUILT_IN) == [name if isinstance(name, str) else name.values[0] for name in BUILT_IN]


def test_it_gives_a_distribution_before_each_token(make, grammar):
    learner = make()
    predictions = learner.predict_corpus([("a", "x", "."), (".",), ("c",) * 300 + (".",)])
    assert isinstance(learner, srn.Learner)
    assert (predictions.vocabulary, predictions.offsets.tolist()) == (grammar.vocabulary, [0, 3, 4, 305])
    assert predictions.probabilities.min() >= 0
    np.testing.assert_allclose(predictions.probabilities.sum(axis=1), 1)


def test_it_learns(make, grammar, corpus):
    before, after = (scfgkit.score(grammar, corpus, learner) for learner in (make(), trained(make(), corpus, 8)))
    assert after.city_block < before.city_block / 4


def test_a_row_depends_on_earlier_tokens_alone(make, corpus):
    learner = trained(make(), corpus)
    first = learner.predict_corpus([("c", "."), ("a", "x", "é", ".")]).probabilities
    second = learner.predict_corpus([("c", "."), ("a", "x", "c", "c", "."), ("b",) * 9 + (".",)]).probabilities
    np.testing.assert_allclose(second[:5], first[:5], atol=1e-6)
    assert np.abs(second[5] - first[5]).max() > 1e-4


def test_training_resumes_exactly_from_a_file_and_predicting_does_not_disturb_it(make, corpus, folder):
    unbroken, stopped = trained(make(5), corpus, 2), trained(make(5), corpus)
    stopped.predict_corpus(corpus)
    srn.save(stopped, folder / "model.npz")
    resumed = trained(srn.load(folder / "model.npz", type(stopped)), corpus)
    np.testing.assert_equal(dict(resumed.state()), dict(unbroken.state()))
    np.testing.assert_equal(resumed.predict_corpus(corpus).probabilities, unbroken.predict_corpus(corpus).probabilities)


def test_an_empty_corpus_teaches_nothing(make):
    learner = trained(make(), [])
    np.testing.assert_equal(dict(learner.state()), dict(make().state()))
    assert learner.predict_corpus([]).offsets.tolist() == [0]


@pytest.mark.parametrize("name", ["srn", *TORCH_LEARNERS])
def test_the_seed_sets_a_network_s_weights(name, grammar):
    first, again, other = (registry.find(name)(grammar.vocabulary, seed=seed).predict("a") for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", ["srn", *TORCH_LEARNERS])
def test_a_state_is_that_after_its_word_whatever_else_is_read(name, grammar):
    learner = registry.find(name)(grammar.vocabulary)
    alone, other = learner.states_after(["a x é"]), learner.states_after(["a x c c"])
    np.testing.assert_allclose(other[:2], alone[:2], atol=1e-5)
    assert np.abs(other[2] - alone[2]).max() > 1e-2
    np.testing.assert_allclose(learner.states_after(["c " * 9, "a x é", ""])[10:14], alone, atol=1e-5)
    assert learner.states_after([]).shape == (0, alone.shape[1])


@pytest.mark.parametrize("name", TORCH_LEARNERS)
def test_the_top_state_is_what_predicts_the_next_word(name, grammar):
    learner = registry.find(name)(grammar.vocabulary, layers=2)
    state, sentence = learner.state(), ["a x é"]
    logits = learner.states_after(sentence) @ state["output.weight.value"].T + state["output.bias.value"]
    np.testing.assert_allclose(softmax(logits[:-1], 1), learner.predict_corpus(sentence).probabilities[1:], atol=1e-5)
    assert not np.allclose(learner.states_after(sentence, 1), learner.states_after(sentence, 2), atol=1e-2)
    embedded = [learner.states_after([words], 0)[1] for words in ("a x", "b x")]
    np.testing.assert_equal(*embedded)
    with pytest.raises(scfgkit.ScfgError, match="`layer` can be 2 at most"):
        learner.states_after(sentence, 3)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_learners_take_sentences_as_typed(name, grammar):
    learner = registry.find(name)(grammar.vocabulary).fit(["a x e\u0301", ["c", "."]])
    predictions = learner.predict_corpus([("c", "."), ("a", "x", "e\u0301", ".")])
    assert list(learner.predict("c . a x").values()) == pytest.approx(predictions.probabilities[4], abs=1e-6)
    with pytest.raises(scfgkit.ScfgError, match=r"sentence 2, word 2: `X`.*did you mean `a x`"):
        learner.fit(["c", "a X"])
