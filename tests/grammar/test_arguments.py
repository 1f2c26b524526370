import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from tests.support import bundled


@pytest.mark.parametrize(
    "call",
    [
        lambda g: scfgkit.load(None),
        lambda g: scfgkit.loads(b""),
        lambda g: scfgkit.load("oz", params=["embed"]),
        lambda g: scfgkit.load("oz", relax=None),
        lambda g: scfgkit.load("oz", start=3),
        lambda g: g.given(match=["dog", "..."]),
        lambda g: g.given(count=3),
        lambda g: g.given(count={3: 3}),
        lambda g: g.sample(-1),
        lambda g: g.sample(1, exclude=None),
        lambda g: g.predict_corpus(["dog walks"], jobs=-1),
        lambda g: g.predict_corpus(None),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call):
    with pytest.raises(scfgkit.ScfgError):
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
