"""Conditions as users write them: known values, and what is said of mistakes."""

import json

import pytest

import scfgkit
from scfgkit.grammar.grammar import build_of
from tests.support import bundled, close, scfg

NESTING = 'S -> Group S [0.4] | "x"\nGroup -> "(" S ")"'
CLAUSES = """
S -> Subject "see" Object
Subject -> NP
Object -> NP
NP -> "cats" | "cats" RC
RC -> "that" "run" | "that" "see" NP
"""


def sentences(grammar):
    return {" ".join(words): p for words, p in grammar.enumerate()}


@pytest.mark.parametrize(
    ("prefix", "condition", "x"),
    [
        ("", ["--depth", "Group=..2"], 13 / 19),
        ("(", ["--depth", "Group=2"], 0.24),
        ("", ["--not-match", "... ) ( ..."], 0.76),
        ("", ["--count", "Group@Group=0"], 0.76),
    ],
)
def test_known_values(tmp_path, prefix, condition, x):
    (tmp_path / "g.grammar").write_text(NESTING)
    printed = scfg("predict", tmp_path / "g.grammar", prefix, *condition, "--format", "json").stdout
    assert json.loads(printed) == close({"x": x, "(": 1 - x})


def test_clauses_in_objects_and_in_subjects():
    grammar = scfgkit.loads(CLAUSES).given(count={"RC": 1})
    assert sentences(grammar.given(count={"RC@Subject": 0})) == close(
        {"cats see cats that run": 2 / 3, "cats see cats that see cats": 1 / 3}
    )
    assert sentences(grammar.given(count="RC @ Subject=1", not_match="... run ...")) == close(
        {"cats that see cats see cats": 1}
    )


def test_depth_below_a_nonterminal():
    grammar = scfgkit.loads(CLAUSES).given(depth={"RC@Subject": 0, "RC@Object": 2}, match="... run")
    assert sentences(grammar) == close({"cats see cats that see cats that run": 1})


def test_a_table_in_a_pattern_means_the_words_drawn_from_it():
    grammar = scfgkit.loads(
        'table N\n| w |\n| fish |\ntable V\n| w |\n| fish |\nS -> {n} "swim" for n in N | {v} "now" for v in V'
    )
    assert sentences(grammar.given(match="<N> _")) == close({"fish swim": 1})
    assert sentences(grammar.given(not_match="<N> _")) == close({"fish now": 1})
    assert sentences(grammar.given(match="fish _")) == close({"fish swim": 0.5, "fish now": 0.5})


@pytest.fixture
def other(tmp_path):
    rules = ["ROOT\tDet N", "ROOT\t@N Det", "Det\tthat", "Det\tthe", "N\tdog", "@N\tthat"]
    (tmp_path / "g.gr").write_text("".join(f"1\t{rule}\n" for rule in rules))
    return scfgkit.load(tmp_path / "g.gr")


def test_a_nonterminal_in_a_pattern_means_its_words_in_that_place(other):
    assert sentences(other.given(match="<Det> _")) == close({"that dog": 0.5, "the dog": 0.5})
    assert next(other.given(match="<@N> the").sample_trees(1)).categories == ("@N", "Det")


def test_a_name_may_have_an_at_sign(other):
    for name in ["@N", "@N@ROOT"]:
        assert sentences(other.given(count={name: 1})) == close({"that that": 0.5, "that the": 0.5})


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ({"match": "<Dett> _"}, "did you mean `Det`"),
        ({"match": "Det _"}, "write <Det>"),
        ({"match": "<ROOT>"}, "no `ROOT` consists of one word"),
        ({"not_match": "... dgo"}, "did you mean `dog`"),
        ({"not_match": "..."}, 'meets not-match "..."'),
        ({"not_match": ["dog"]}, "`not_match` must be a pattern in one string"),
        ({"match": "_ " * 301}, "has 301 items, and the limit is 300"),
        ({"depth": 3}, "`depth` must be a mapping"),
        ({"depth": "Det=2.."}, r"meets depth Det=2\.\.$"),
        ({"count": "Det@ROT=1"}, "no nonterminal `ROT` to count; did you mean `ROOT`"),
        ({"count": "Det@=1"}, "as in RC@VP"),
        ({"count": "Det@N@ROOT=1"}, "as in RC@VP"),
    ],
)
def test_mistakes(other, condition, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        other.given(**condition)


def test_a_pattern_may_have_as_many_items_as_the_limit_says():
    assert scfgkit.loads('S -> "a" S | "a"').given(match="a " * 300).sample(1) == [("a",) * 300]


def test_options_may_be_repeated():
    lines = scfg("sample", "dyck", "-n", 50, "--not-match", "(1 ...", "--not-match", "... 2)").stdout.splitlines()
    assert {(line[:2], line[-2:]) for line in lines} == {("(2", "1)")}


def test_parse_names_a_new_condition():
    with pytest.raises(scfgkit.SentenceError, match=r"word 2 on the condition depth Pair=\.\.1"):
        bundled("dyck").given(depth={"Pair": "..1"}).parse("(1 (1 1) 1)")


@pytest.mark.parametrize(
    "conditions",
    [{"depth": "Pair=2", "count": "Pair@Pair=1", "not_match": "(1 ...", "length": 4}, {"length": 2000}],
    ids=["intersection", "table"],
)
def test_trees_still_know_their_arguments(conditions):
    grammar = scfgkit.load("dyck", max_rules=5000).given(**conditions)
    tree = next(build_of(grammar).described(grammar.sample_trees(1), arguments=True))
    assert "(Pair(1) " in str(tree).replace("\\", "")
