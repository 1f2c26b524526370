import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import srn

WORDS = ("a", "b", "c", ".")
CORPORA = st.lists(st.lists(st.sampled_from("abc"), max_size=4).map(lambda words: (*words, ".")), max_size=6)


def events(corpus):
    """Each word, with all that came before it in its sentence."""
    return [(("<s>", *sentence[:position]), word) for sentence in corpus for position, word in enumerate(sentence)]


def witten_bell(corpus, history, word):
    shorter = witten_bell(corpus, history[1:], word) if history else 1 / len(WORDS)
    followers = [after for before, after in events(corpus) if not history or before[-len(history) :] == history]
    kinds = len(set(followers))
    return (followers.count(word) + kinds * shorter) / (len(followers) + kinds) if followers else shorter


@given(CORPORA, CORPORA, st.integers(1, 5))
def test_the_ngram_follows_the_formula(training, test, order):
    histories = [before[max(0, len(before) - order + 1) :] for before, _ in events(test)]
    expected = [witten_bell(training, history, word) for history in histories for word in WORDS]
    np.testing.assert_allclose(
        srn.NGram(WORDS, order=order).fit(training).predict_corpus(test).probabilities.ravel(), expected
    )


@given(CORPORA, CORPORA, st.sampled_from([0, 0.5]))
def test_the_prefix_model_counts_whole_prefixes(training, test, smoothing):
    expected = []
    for prefix, _ in events(test):
        followers = [after for before, after in events(training) if before == prefix] or list(WORDS)
        expected += [(followers.count(word) + smoothing) / (len(followers) + 4 * smoothing) for word in WORDS]
    model = srn.PrefixModel(WORDS, smoothing=smoothing).fit(training)
    np.testing.assert_allclose(model.predict_corpus(test).probabilities.ravel(), expected)


def test_more_epochs_add_no_counts_but_another_corpus_does():
    once = srn.NGram(WORDS).fit(["a b"])
    assert srn.NGram(WORDS).fit(["a b"], epochs=5).fit(["a b"]).predict("a") == once.predict("a")
    assert once.fit(["a c"]).predict("a") == srn.NGram(WORDS).fit(["a b", "a c"]).predict("a")
