import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from tests.support import bundled


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: scfgkit.load(None), "`grammar` must be a path"),
        (lambda g: scfgkit.loads(b""), "`text` must be a string"),
        (lambda g: scfgkit.load("oz", params=["embed"]), "`params` must be a mapping"),
        (lambda g: scfgkit.load("oz", relax=None), "`relax` must be a list"),
        (lambda g: scfgkit.load("oz", start=3), "`start` must be a name"),
        (lambda g: g.given(match=["dog", "..."]), "`match` must be"),
        (lambda g: g.given(count=3), "`count` must be"),
        (lambda g: g.given(count={3: 3}), "no nonterminal `3`"),
        (lambda g: g.sample(-1), "`n` must be a whole number"),
        (lambda g: g.sample(1, exclude=None), "list of sentences, not None"),
        (lambda g: g.predict_corpus(["dog walks"], jobs=-1), "`jobs` must be a whole number"),
        (lambda g: g.predict_corpus(None), "list of sentences, not None"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(scfgkit.ScfgError, match=message):
        call(bundled("oz"))


def test_numpy_values_will_do():
    text = 'param on = false\nparam words = []\nS -> "a" | {w} for w in words where on'
    grammar = scfgkit.loads(text, params={"on": np.True_, "words": np.array(["b"])})
    assert grammar.sample(np.int64(3), exclude=np.array(["a"])) == [("b",)] * 3


@given(st.lists(st.lists(st.sampled_from(["a", "b", "</s>", "a b", ""]), max_size=4), max_size=4))
def test_lists_of_words_read_as_their_text_does(sentences):
    grammar = scfgkit.loads('S -> "" | "a" S | "b" S')
    listed, typed = grammar.predict_corpus(sentences), grammar.predict_corpus(list(map(" ".join, sentences)))
    assert (listed.tokens.tolist(), listed.offsets.tolist()) == (typed.tokens.tolist(), typed.offsets.tolist())
