"""`srn surprisal` and `srn eval --suite`, with learners of words."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import scfgkit
import srn
from tests.scoring.stimulus_support import GRAMMAR, column, delimited, region_rows, suite, table

GRAMMAR_WORDS = ("dog", "dogs", "in", "parks", "run", "runs", ".")


@pytest.fixture(autouse=True)
def files(folder):
    Path("g.grammar").write_text(GRAMMAR)
    srn.SRN(GRAMMAR_WORDS).fit(scfgkit.load("g.grammar").sample(50)).save("net.npz")
    srn.PrefixModel(GRAMMAR_WORDS).fit(["dog runs", "dog runs", "dog run", "dog in parks runs"]).save("counts.npz")


def test_a_recurrent_learner_starts_each_sentence_afresh(srn_command):
    text = "dogs in parks run\ndog runs . dog runs\n"
    rows = table(srn_command("surprisal", "net.npz", "-", input=text))
    assert list(rows[0]) == ["sentence_id", "token_id", "token", "surprisal", "entropy"]
    expected = srn.load("net.npz").predict_corpus(["dog runs"])
    assert column(rows[5:], "surprisal") == pytest.approx(
        2 * list(-np.log2(expected.probabilities[range(3), expected.tokens]))
    )
    first = expected.probabilities[0]
    assert float(rows[5]["entropy"]) == pytest.approx(-(first * np.log2(first)).sum())


def test_against_a_grammar(srn_command):
    rows = table(srn_command("surprisal", "counts.npz", "-", "--against", "g.grammar", input="dog run\n"))
    # After `dog`, the learner has runs 1/2, run 1/4 and in 1/4; the grammar has runs 1/2 and in 1/2.
    hits, false_alarms, misses = 3 / 4, 1 / 4, 1 / 4
    assert {name: float(rows[1][name]) for name in list(rows[1])[3:]} == pytest.approx(
        {
            "surprisal": 2,
            "entropy": 1.5,
            "exact_surprisal": math.inf,
            "divergence": math.log(2) / 2,
            "illegal": 1 / 4,
            "outside_vocabulary": 0,
            "gpe": 1 - hits / (hits + false_alarms + misses),
        }
    )
    assert (rows[0]["divergence"], rows[2]["divergence"], rows[2]["gpe"], rows[2]["surprisal"]) == (
        "inf",
        "nan",
        "nan",
        "0.0",
    )


def test_the_mean_divergence_is_that_of_eval(srn_command):
    options = {"input": "dogs in parks run\n"}
    rows = table(srn_command("surprisal", "net.npz", "-", "--against", "g.grammar", "--length", 5, **options))
    scores = json.loads(
        srn_command("eval", "net.npz", "g.grammar", "--length", 5, "--input", "-", "--format", "json", **options)
    )
    assert [np.mean(column(rows, name)) for name in ("divergence", "illegal")] == pytest.approx(
        [scores["divergence"], scores["illegal"]]
    )


def test_several_models_share_a_table_and_a_picture(srn_command):
    options = ("-", "--by", "region", "--against", "g.grammar")
    design = {"input": delimited(region_rows())}
    rows = table(srn_command("surprisal", "net.npz", "counts.npz", *options, "--plot", "p.svg", **design))
    assert [row.pop("model") for row in rows] == 16 * ["net.npz"] + 16 * ["counts.npz"]
    assert rows[16:] == table(srn_command("surprisal", "counts.npz", *options, **design))
    assert all(title in Path("p.svg").read_text("utf-8") for title in (">net<", ">counts<", "exact grammar"))


def test_an_unknown_word_is_named_with_its_place(srn_command):
    Path("s.csv").write_text("sentence\ndog runs\nDog runs.\n")
    message = srn_command("surprisal", "net.npz", "s.csv", fails=1)
    assert "s.csv:3: `Dog` is not in the learner's vocabulary; did you mean `dog runs .`?" in message


def test_a_suite(srn_command):
    Path("s.json").write_text(json.dumps(suite("(3;%good%) < (3;%bad%)")))
    found = json.loads(srn_command("eval", "counts.npz", "--suite", "s.json", "--format", "json"))
    assert (found["items"], found["correct"], found["accuracy"], found["suites"][0]["failed"]) == (2, 1, 0.5, ["2"])
    shown = srn_command("eval", "counts.npz", "--suite", "s.json", "--formula", "(subject;%good%) = (1;%bad%)")
    assert shown.split()[-4:] == ["s.json", "2", "2", "1"]
