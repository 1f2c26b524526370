"""Samples, against the exact distribution."""

import math
from collections import Counter

from hypothesis import assume, given
from scipy import stats

import scfgkit
from tests.reference.random_scfgs import plain_grammars, short_sentences
from tests.reference.random_stories import stories
from tests.support import engine_of


@given(plain_grammars())
def test_samples_follow_the_distribution(plain):
    grammar = plain.load()
    assume(grammar.mean_length < 50)
    counts = Counter(grammar.sample(3000))
    for words, p in short_sentences(grammar).items():
        assert (
            min(stats.binom.cdf(counts[words], 3000, min(p, 1)), stats.binom.sf(counts[words] - 1, 3000, min(p, 1)))
            > 1e-9
        )


@given(stories())
def test_trees_and_text_are_the_same_sample(story):
    try:
        grammar = scfgkit.loads(story.text, finite=True, warn=False)
    except scfgkit.GrammarError:
        assume(False)
    assume(not math.isinf(grammar.mean_length))
    sentences, trees = grammar.sample(20, 3), list(grammar.sample_trees(20, 3))
    assert [tree.words for tree in trees] == sentences
    assert {label for tree in trees for _, label, is_word in tree.nodes if not is_word} <= story.heads.keys()
    text = b"".join(block for block, _ in engine_of(grammar).sampler.text(20, 3)).decode()
    assert text.splitlines() == [" ".join(words) or "</s>" for words in sentences]
