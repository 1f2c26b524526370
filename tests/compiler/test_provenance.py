"""What compiled rules remember of the source."""

import math
import pickle
from collections import Counter

import pytest

import scfgkit
from scfgkit.grammar.grammar import build_of
from tests.support import bundled, close, error_of, scfg

NOUNS = "table Noun\n | word | weight |\n | ant | 3 |\n | bee | 1 |\n"


def source_derivations(grammar, sentence):
    """The probability of each, with the lines of its alternatives and the values that it binds."""
    build = build_of(grammar)
    engine, choices = build.unmerged.engine, build.provenance.choices
    for log_probability, rules in engine.parser.ranked([engine.vocabulary.number(word) for word in sentence.split()]):
        made = [choices[origin] for origin in engine.scfg.origin[rules] if origin >= 0]
        rows = [row.cells[0] for choice in made if choice.chooses_rows for row in choice.bindings.values()]
        yield (
            round(math.exp(log_probability), 12),
            [c.alternative.place.line for c in made if c.chooses_alternative],
            rows,
        )


def test_merged_alternatives_and_a_row_that_is_never_produced_are_told_apart():
    grammar = scfgkit.loads(f'S -> "a" [0.2]\n | A(n) for n in Noun\nA(n) -> "a" | {{n}}\n{NOUNS}')
    expected = [(0.3, [2, 3], ["ant"]), (0.2, [1], []), (0.1, [2, 3], ["bee"])]
    assert list(source_derivations(grammar, "a")) == expected
    assert list(source_derivations(grammar, "bee")) == [(0.1, [2, 3], ["bee"])]
    conditioned = pickle.loads(pickle.dumps(grammar.given(match="a")))
    assert [each[1:] for each in source_derivations(conditioned, "a")] == [each[1:] for each in expected]
    assert next(source_derivations(conditioned, "a"))[0] == close(0.5)


def test_a_row_that_a_list_repeats_is_two_derivations():
    grammar = scfgkit.loads(f'S -> {{n}} for n in [Noun["ant"], Noun["ant"]]\n{NOUNS}', warn=False)
    assert [probability for probability, _, _ in source_derivations(grammar, "ant")] == [0.5, 0.5]


def test_rules_of_another_tool_keep_their_lines(tmp_path):
    (tmp_path / "g.pcfg").write_text("S -> 'a' [0.25]\nS -> 'a' [0.75]\n")
    grammar = scfgkit.load(tmp_path / "g.pcfg", warn=False)
    assert list(source_derivations(grammar, "a")) == [(0.75, [2], []), (0.25, [1], [])]
    assert str(next(grammar.sample_trees(1, arguments=True))) == "(S a)"


def test_trees_show_the_rows_behind_classes_only_on_request():
    grammar = scfgkit.loads(f'S -> A(n, "x y", [1, 2]) {{n}} for n in Noun\nA(n, text, list) -> "a"\n{NOUNS}')
    assert {str(tree) for tree in grammar.sample_trees(40)} == {"(S (A a) ant)", "(S (A a) bee)"}
    trees = {str(tree): tree for tree in grammar.sample_trees(40, arguments=True)}
    assert trees.keys() == {"(S (A(ant,x_y,[1,2]) a) ant)", "(S (A(bee,x_y,[1,2]) a) bee)"}
    root, inner, *words = trees["(S (A(bee,x_y,[1,2]) a) bee)"].arguments
    assert (root, inner, words) == ({}, {"n": "bee", "text": "x y", "list": "[1, 2]"}, [{}, {}])
    assert inner["n"].cells == {"word": "bee", "weight": "1"}
    assert pickle.loads(pickle.dumps(inner))["n"].cells == inner["n"].cells


def test_an_argument_that_no_word_reveals_is_drawn_or_in_a_parse_the_likeliest():
    grammar = scfgkit.loads(f'S -> A(n) for n in Noun\nA(n) -> "a"\n{NOUNS}')
    counts = Counter(tree.arguments[1]["n"] for tree in grammar.sample_trees(2000, arguments=True))
    assert counts["ant"] == pytest.approx(1500, abs=80)
    assert str(grammar.parse("a", arguments=True).tree) == "(S (A(ant) a))"


def test_arguments_leave_a_seeded_sample_as_it_is():
    grammar = bundled("rohde-plaut/e").given(length="..9")
    assert [(*tree.words, ".") for tree in grammar.sample_trees(300, 5, arguments=True)] == grammar.sample(300, 5)
    assert "(NP(" in scfg("sample", "rohde-plaut/e", "--arguments", "--format", "tree").stdout
    assert "--format tree" in scfg("sample", "rohde-plaut/e", "--arguments", status=2).stderr


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('S -> A A\nA -> "b" [1e300]\n | "a" [1e-300]', 3),
        ('S -> A A\nA -> "b"\n  | {x}\n for x in [1, 2] by 10 ** (600 * x - 900)', 3),
    ],
)
def test_a_rule_too_improbable_is_refused_at_its_line(text, line):
    assert error_of(text).startswith(f"<string>:{line}: the probability of a rule of `A`")


def test_so_it_is_after_conditioning_and_after_folding_empty_rules():
    with pytest.raises(scfgkit.LimitError, match=r"<string>:2: the probability of a rule of `S`"):
        scfgkit.loads('# unlikely to go on\nS -> "a" | "a" S [0.001]').given(length=(1, 200)).predict()
    with pytest.raises(scfgkit.LimitError, match=r"^<string>:2: .* `A`") as caught:
        scfgkit.loads('S -> "s" A\nA -> B B\nB -> "" [1e-200] | "b"').predict()
    assert caught.value.place.line == 2
