import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
import srn
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError
from srn.learners.simple_recurrent import wipe_times
from tests.srn.plain import TorchSRN, layer_weights, train_in_numpy

WORDS = (*"abcdefghijklmnopqrstuvwxy", ".")
SENTENCES = ["a b c", "d", "", "y x a a b", "c c"]
# Sizes on both sides of the vector width, odd and even.
SIZES = st.sampled_from([1, 2, 7, 15, 16, 17, 32, 35])


@st.composite
def networks(draw):
    vocabulary = [f"w{number}" for number in range(draw(SIZES))]
    net = srn.SRN(
        vocabulary,
        seed=draw(st.integers(0, 99)),
        embedding=draw(st.just(0) | SIZES),
        hidden=draw(SIZES),
        bottleneck=draw(st.just(0) | SIZES),
        output=draw(st.sampled_from(["softmax", "sigmoid"])),
        rate=draw(st.sampled_from([0.004, 0.05])),
        momentum=draw(st.sampled_from([0, 0.9])),
        update=draw(st.sampled_from(["word", "sentence"])),
    )
    return net, draw(st.lists(st.lists(st.sampled_from(vocabulary), max_size=5), min_size=1, max_size=5))


def test_the_default_network_is_that_of_the_paper():
    net = srn.SRN(WORDS)
    assert net.weight_count == 6936
    assert [matrix.shape[1] for matrix in layer_weights(net).values()] == [10, 70, 10, 26]
    assert (net.state()["context"] == 0.5).all()
    assert 0.99 < np.abs(layer_weights(net)["hidden"]).max() <= 1


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
def test_gradients_match_autograd(output):
    net = srn.SRN(WORDS, output=output, rate=1, momentum=0)
    twin = TorchSRN(net)
    twin.error(25, 25).backward()
    net.fit([""])
    for name, weights in twin.weights.items():
        assert weights.grad.abs().max() > 1e-4
        np.testing.assert_allclose(-net.state()[f"{name}_changes"], weights.grad, rtol=1e-3, atol=1e-7)


@given(networks(), st.sampled_from([None, (1, 1), (2, 3)]))
def test_updates_match_pytorch(case, memory):
    net, sentences = case
    twin, tokens = TorchSRN(net), Vocabulary(net.vocabulary).encode(sentences).tokens
    for epoch in range(2):
        wipes = wipe_times(len(tokens), memory, np.random.default_rng([net.seed, 1, epoch * len(tokens)]))
        twin.train(tokens, wipes, by_sentence=net.settings.get("update") == "sentence")
    net.fit(sentences, epochs=2, memory=memory)
    for name, weights in layer_weights(net).items():
        np.testing.assert_allclose(weights, twin.weights[name].detach(), atol=2e-5)
    np.testing.assert_allclose(net.state()["context"], twin.context, atol=2e-5)


@settings(max_examples=40)
@given(networks())
def test_predictions_and_hidden_states_match_pytorch(case):
    net, sentences = case
    twin, tokens = TorchSRN(net.fit(sentences)), Vocabulary(net.vocabulary).encode(sentences).tokens
    outputs, states = [], []
    for word in np.roll(tokens, 1):
        outputs.append(twin.forward(word).detach())
        states.append(twin.context)
    np.testing.assert_allclose(net.predict_corpus(sentences).probabilities, outputs, atol=1e-5)
    np.testing.assert_allclose(net.hidden_states(sentences), states, atol=1e-5)


@settings(max_examples=20)
@given(networks())
def test_states_after_each_word_match_pytorch(case):
    net, sentences = case
    corpus, states = Vocabulary(net.vocabulary).encode(sentences), []
    net.fit(sentences)
    for sentence in corpus.sentences():
        twin = TorchSRN(net)
        twin.forward(sentence[-1])
        for word in sentence:
            twin.forward(word)
            states.append(twin.context)
    np.testing.assert_allclose(net.states_after(sentences), states, atol=1e-5)


def test_a_long_run_matches_both_plain_networks():
    net = srn.SRN(WORDS, seed=3)
    tokens = Vocabulary(WORDS).encode(SENTENCES * 60).tokens
    twin, plain, before = TorchSRN(net), train_in_numpy(net, tokens), layer_weights(net)
    twin.train(tokens)
    for name, weights in layer_weights(net.fit(SENTENCES * 60)).items():
        assert np.abs(weights - before[name]).max() > 0.05
        np.testing.assert_allclose(weights, twin.weights[name].detach(), atol=1e-4)
        np.testing.assert_allclose(weights, plain[name], atol=1e-4)


def test_how_training_is_cut_into_calls_makes_no_difference():
    whole, parts = srn.SRN(WORDS).fit(SENTENCES), srn.SRN(WORDS)
    for sentence in SENTENCES:
        parts.fit([sentence])
    np.testing.assert_equal(parts.state(), whole.state())


@pytest.mark.parametrize("update", ["word", "sentence"])
def test_limited_memory_resumes_exactly(tmp_path, update):
    srn.SRN(WORDS, update=update).fit(SENTENCES, memory=(3, 4)).save(tmp_path / "net.npz")
    resumed = srn.load(tmp_path / "net.npz").fit(SENTENCES, memory=(3, 4))
    np.testing.assert_equal(
        resumed.state(), srn.SRN(WORDS, update=update).fit(SENTENCES, epochs=2, memory=(3, 4)).state()
    )


def test_memory_is_wiped_every_three_or_four_words():
    times = np.flatnonzero(wipe_times(1000, (3, 4), np.random.default_rng(0)))
    assert set(np.diff([0, *times])) == {3, 4}
    assert times[-1] >= 996


def test_a_rate_given_to_fit_holds_for_that_call_only():
    first = srn.SRN(WORDS).fit(SENTENCES, rate=0.1).fit(SENTENCES)
    second = srn.SRN(WORDS, rate=0.1).fit(SENTENCES).fit(SENTENCES, rate=0.004)
    np.testing.assert_equal(first.state(), second.state())


def test_sigmoid_outputs_are_marked_as_not_normalised():
    predictions = srn.SRN(WORDS, output="sigmoid", weight_range=0.001).predict_corpus(SENTENCES)
    assert not predictions.normalised
    np.testing.assert_allclose(predictions.probabilities, 0.5, atol=0.01)


def test_overflow_is_an_error_and_leaves_the_network_as_it_was():
    net = srn.SRN(WORDS)
    with pytest.raises(ScfgError, match="too high"):
        net.fit(SENTENCES, rate=1e39)
    np.testing.assert_equal(net.state(), srn.SRN(WORDS).state())


@pytest.mark.parametrize(
    ("name", "value"),
    [("hidden", 0), ("hidden", 2.5), ("momentum", 1), ("rate", -1), ("rate", float("nan")), ("output", "relu")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ScfgError, match=f"`{name}`"):
        srn.SRN(WORDS, **{name: value})


@pytest.mark.parametrize("memory", [0, (4, 3), (1, 2, 3), "3..4"])
def test_a_bad_memory_is_named(memory):
    with pytest.raises(ScfgError, match="`memory`"):
        srn.SRN(WORDS).fit(SENTENCES, memory=memory)


@pytest.mark.parametrize("update", ["word", "sentence"])
def test_the_last_word_of_an_unfinished_text_is_a_target_and_no_input(update):
    net = srn.SRN(["a", "b", "."], update=update)
    before = net.state()
    after = net.fit([scfgkit.Unfinished(["a", "b"])] * 50).state()
    moved = np.abs(after["embedding_weights"] - before["embedding_weights"]).max(axis=1) > 1e-9
    assert moved.tolist() == [True, True, False, True]  # the bias, and then the words
    assert after["output_weights"][0, 2] < before["output_weights"][0, 2]
