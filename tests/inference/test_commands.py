"""The analyses on the command line."""

import json

import pytest

import scfgkit
from tests.support import close, scfg

SENTENCE = "Ann saw the fox near the barn"


@pytest.fixture
def grammar(tmp_path):
    path = tmp_path / "attachment.grammar"
    path.write_text(
        'S -> NP VP\nVP -> VP PP [0.25] | "saw" NP\nPP -> "near" NP\nNP -> "Ann" [0.25] | "the" N\n'
        'N -> N PP [0.125] | "fox" | "barn"'
    )
    return path


def test_top(grammar):
    record = json.loads(scfg("parse", grammar, SENTENCE, "--top", 20, "--format", "json").stdout)
    assert [each["share"] for each in record["parses"]] == close([2 / 3, 1 / 3])
    assert sum(each["probability"] for each in record["parses"]) == close(record["probability"])
    assert record["parses"][0]["tree"] == record["tree"]
    assert "parses" not in json.loads(scfg("parse", grammar, SENTENCE, "--format", "json").stdout)
    assert scfg("parse", grammar, SENTENCE, "--top", 1).stdout.endswith("33.33%  in others\n")


def test_prefix(grammar):
    record = json.loads(scfg("parse", grammar, "Ann saw", "--prefix", "--top", 2, "--format", "json").stdout)
    assert [step["word"] for step in record["steps"]] == ["Ann", "saw"]
    assert [each["share"] for each in record["parses"]] == close([3 / 4, 3 / 16])
    assert record["parses"][1]["tree"] == "(S (NP Ann) (VP (VP saw (NP …)) (PP …)))"
    assert "word 2, `fox`" in scfg("parse", grammar, "Ann fox", "--prefix", status=1).stderr
    scfg("parse", grammar, "", "--prefix", status=2)


def test_pictures_of_trees(grammar, tmp_path):
    scfg("parse", grammar, SENTENCE, "-o", tmp_path / "tree.svg")
    assert (tmp_path / "tree.svg").read_text().startswith("<svg")
    scfg("parse", grammar, SENTENCE, "--top", 2, "-o", tmp_path / "trees.tex")
    assert (tmp_path / "trees.tex").read_text().count("\\begin{forest}") == 2
    scfg("parse", grammar, SENTENCE, "--top", 2, "--format", "svg", status=2)
    assert "(NP(boys," in scfg("parse", "rohde-plaut/e", "boys walk", "--arguments").stdout


@pytest.mark.parametrize(
    ("prefix", "rest", "said"),
    [
        ("Ann Ann", "fox", "word 2, `Ann`, cannot follow"),
        ("Ann", "the fax", "`fax`, after the gap, is not in the vocabulary; did you mean `fox`?"),
        ("Ann", "fox", "no one word makes a sentence of `Ann ___ fox`"),
        ("Ann", "Ann </s> Ann", "within one sentence"),
    ],
)
def test_a_gap_that_no_word_fills(grammar, prefix, rest, said):
    assert said in scfg("predict", grammar, prefix, "--then", rest, status=1).stderr


def test_then(grammar, tmp_path):
    result = scfg("predict", grammar, "Ann saw the", "--then", "", "--format", "json", "--plot", tmp_path / "gap.png")
    assert json.loads(result.stdout) == close({"barn": 0.5, "fox": 0.5})
    assert (tmp_path / "gap.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["masked.npz", "masked.json"])
def test_masked(grammar, tmp_path, name):
    scfg("predict", grammar, "--input", "-", "--masked", "-o", tmp_path / name, stdin="the fox saw Ann\n")
    found = scfgkit.load_predictions(tmp_path / name)
    assert found.probabilities.max(axis=1).tolist() == close([1, 0.5, 1, 1, 1])
    scfg("predict", grammar, "Ann", "--masked", status=2)
    scfg("predict", grammar, "--input", "-", "--format", "json", "-o", tmp_path / name, status=2)
