"""Outputs, arguments and the unmerged grammar against the specification, on random grammars with templates."""

import math
import re
from collections import Counter, defaultdict

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.grammar.grammar import build_of
from tests.plumbing.kernels import compiled_kernels  # noqa: F401
from tests.reference.random_stories import relays, stories, with_templates
from tests.reference.story import tell
from tests.reference.story_outputs import OUTPUT, arguments_of, derivations, is_context_free, text_of
from tests.support import close

START = ("S", ())
DEEPEST = 2
DRAWS = 600

templated = with_templates(stories() | relays())
fewer = settings(max_examples=settings().max_examples * 2 // 5)


def told_derivations(story):
    """Those of bounded depth, each with its probability among them."""
    told = tell(story)
    assume(START in told)
    found = derivations(told, START, DEEPEST)
    assume(found)
    total = sum(node.probability for node in found)
    return [(node, float(node.probability / total)) for node in found]


def bounded(story):
    grammar = scfgkit.loads(story.text, finite=True, warn=False)
    return grammar.given(depth=dict.fromkeys(list(story.heads)[1:], (0, DEEPEST)))


def summed(pairs):
    totals = defaultdict(float)
    for key, weight in pairs:
        totals[key] += weight
    return dict(totals)


def assert_drawn_from(drawn, chances):
    counts = Counter(drawn)
    assert counts.keys() <= chances.keys()
    for key, chance in chances.items():
        expected = chance * counts.total()
        assert abs(counts[key] - expected) < 4 + 5 * math.sqrt(expected * abs(1 - chance))


@fewer
@pytest.mark.parametrize("grammars", [stories, relays])
@given(st.data())
def test_enumerating_translating_and_items_find_every_derivation(grammars, data):
    story = data.draw(with_templates(grammars()))
    told, grammar = told_derivations(story), bounded(story)
    texts = [(text_of(node, "sentence"), text_of(node, OUTPUT), p) for node, p in told]
    expected = summed(((sentence, output), p) for sentence, output, p in texts)
    listed = [((words, outputs[OUTPUT]), p) for words, outputs, p in grammar.enumerate_outputs()]
    assert [key for key, _ in listed] == sorted(expected, key=lambda key: (len(key[0]), key))
    assert dict(listed) == close(expected)

    for sentence in sorted({sentence for sentence, _, _ in texts})[:3]:
        own = [(output, p) for words, output, p in texts if words == sentence]
        total, found = sum(p for _, p in own), grammar.translate(sentence, top=len(own) + 1)
        assert [each.share for each in found] == close(sorted((p / total for _, p in own), reverse=True))
        assert summed((each.outputs[OUTPUT], each.share * total) for each in found) == close(summed(own))

    items = grammar.design(len(told)).items
    joined = (tuple(" ".join(text for _, text in item[OUTPUT]).split()) for item in items)
    assert Counter(joined) == Counter(output for _, output, _ in texts)
    with pytest.raises(scfgkit.ScfgError, match=f"has only {len(told)} derivation"):
        grammar.design(len(told) + 1)


@fewer
@given(templated, st.booleans())
def test_samples_have_the_outputs_and_arguments_of_the_story_as_often(story, uniform):
    told = told_derivations(story)
    chances = summed(
        ((text_of(node, "sentence"), text_of(node, OUTPUT), arguments_of(node)), 1 / len(told) if uniform else p)
        for node, p in told
    )
    drawn = []
    for tree in bounded(story).sample_trees(DRAWS, uniform=uniform, arguments=True):
        nodes = zip(tree.nodes, tree.arguments, strict=True)
        arguments = tuple(tuple(values.values()) for (_, _, is_word), values in nodes if not is_word)
        drawn.append((tree.words, tree.outputs[OUTPUT], arguments))
    assert_drawn_from(drawn, chances)


@fewer
@given(with_templates(stories(recursive=False)))
def test_an_output_as_the_language(story):
    told = told_derivations(story)
    expected = summed((text_of(node, OUTPUT), p) for node, p in told)
    grammar = scfgkit.loads(story.text, warn=False, output=OUTPUT)
    listed = list(grammar.enumerate())
    assert [words for words, _ in listed] == sorted(expected, key=lambda words: (len(words), words))
    assert dict(listed) == close(expected)
    assert_drawn_from(grammar.sample(DRAWS, uniform=True), summed((text_of(n, OUTPUT), 1 / len(told)) for n, _ in told))
    if not build_of(grammar).compiled.obstacle:
        assert all(is_context_free(node, OUTPUT) for node, _ in told)
        words = listed[-1][0]
        assert math.exp(grammar.log_probability(words)) == close(expected[words])
        assert {each.outputs[OUTPUT] for each in grammar.translate(words, top=5)} == {words}
    else:
        with pytest.raises(scfgkit.GrammarError, match=r"no plain SCFG: the template .*(twice|position)"):
            grammar.predict()


@fewer
@given(templated)
def test_templates_change_nothing_that_is_compiled(story):
    assume(START in tell(story))
    bare = re.sub(r"\n    => .*|outputs .*", "", story.text)
    exports = (scfgkit.loads(text, finite=True, warn=False).export() for text in (story.text, bare))
    assert next(exports) == next(exports)
