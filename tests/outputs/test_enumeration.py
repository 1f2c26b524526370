from hypothesis import given

from tests.reference.random_scfgs import plain_grammars, short_sentences
from tests.support import close


@given(plain_grammars())
def test_enumeration_is_complete_and_in_order(plain):
    grammar = plain.load()
    expected = short_sentences(grammar)
    found = dict(grammar.enumerate(len(expected)))
    assert list(found) == sorted(expected, key=lambda words: (len(words), words))
    assert found == close(expected)
