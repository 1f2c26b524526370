"""Pairs, suites and surprisals from Python, and the forms in which pairs are kept."""

import doctest
import json
import math
from pathlib import Path

import pytest

import scfgkit
import srn
from srn.evaluation import pairs, suites, surprisal_tables
from tests.scoring.stimulus_support import GRAMMAR, column, delimited, region_rows, suite, table
from tests.support import scfg

WORDS = ("dog", "dogs", "in", "parks", "run", "runs", ".")
MISSING_VERB = [
    {"item": 1, "condition": condition, "region": region, "text": text}
    for condition, verb in [("whole", "runs"), ("cut", "")]
    for region, text in [("subject", "dog"), ("verb", verb)]
]


@pytest.fixture(autouse=True)
def learner(folder):
    Path("g.grammar").write_text(GRAMMAR)
    model = srn.PrefixModel(WORDS).fit(["dog runs", "dog runs", "dog runs", "dog"])
    model.save("m.npz")
    return model


@pytest.mark.parametrize("module", [pairs, suites, surprisal_tables])
def test_the_examples(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)


def test_a_table_from_python_is_the_command_s(learner, srn_command):
    Path("s.csv").write_text(delimited(region_rows()))
    shown = table(srn_command("surprisal", "m.npz", "s.csv", "--by", "region", "--against", "g.grammar"))
    grammar = scfgkit.load("g.grammar")
    for model, stimuli in [("m.npz", "s.csv"), (learner, table(delimited(region_rows()), ","))]:
        found = srn.surprisal_table(model, stimuli, by="region", against=grammar)
        assert list(found) == list(shown[0])
        assert found["gpe"] == pytest.approx(column(shown, "gpe"), nan_ok=True)
    assert srn.surprisal_table({"a": learner, "b": "m.npz"}, [("dog",)])["model"] == ["a", "a", "b", "b"]


def test_a_frame_goes_in_and_comes_out(learner):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([row | {"text": row["text"] or None} for row in MISSING_VERB])
    found = pandas.DataFrame(srn.surprisal_table(learner, frame, by="sentence"))
    assert found["surprisal"].tolist() == pytest.approx([math.log2(4 / 3), 2])


def test_a_suite_by_formula_and_by_item(learner):
    Path("s.json").write_text(json.dumps(suite("(1;%good%) = (1;%bad%)", "(1;%good%) = 0")))
    model = srn.NGram(WORDS, order=1).fit(["dog runs"])
    assert srn.evaluate_suite(model, "s.json", by="formula")["correct"] == [2, 0]
    assert srn.evaluate_suite(model, "s.json", by="item")["holds"] == [True, False, True, False]
    assert srn.evaluate_suite(model, "s.json")["accuracy"] == [0]


def test_a_formula_can_count_the_end_of_the_sentence(learner, srn_command, caplog):
    def holds(formula, rows=MISSING_VERB):
        caplog.clear()
        return srn.evaluate_suite(learner, rows, formula)["correct"] == [1]

    assert not holds("(*;%cut%) > (*;%whole%)")
    assert "`cut` is `whole` with words left out" in caplog.text
    assert holds("(*;%cut%) + (end;%cut%) > (*;%whole%) + (end;%whole%) & (end;%cut%) = 2 & (*;%cut%) = 0")
    assert not caplog.text
    own = [row | {"region": row["region"].replace("verb", "end")} for row in MISSING_VERB]
    assert holds("(end;%cut%) = 0", own)
    with pytest.raises(scfgkit.ScfgError, match=r"has its `\.` in a region already"):
        holds("(end;%cut%) > 0", [row | {"text": row["text"].replace("runs", "runs .")} for row in MISSING_VERB])


def test_a_total_stays_infinite_after_an_impossible_word():
    rows = [row | {"text": row["text"] or "run in"} for row in MISSING_VERB]
    formulas = ["(*;%cut%) + (end;%cut%) > (*;%whole%) + (end;%whole%)", "(end;%cut%) > (end;%whole%)"]
    found = srn.evaluate_suite(scfgkit.load("g.grammar"), rows, formulas, by="item")
    assert (found["holds"], found["undefined"]) == ([True, False], [False, True])


@pytest.mark.parametrize("name", ["n.tsv", "n.jsonl"])
def test_negatives_are_pairs(name):
    scfg("negatives", "g.grammar", "-n", 6, "-o", name)
    model = srn.NGram(WORDS).fit(scfgkit.load("g.grammar").sample(200))
    assert [srn.evaluate_pairs(model, name)[key] for key in ("pairs", "accuracy")] == [[6], [1]]


def test_alternating_lines(srn_command):
    Path("p.txt").write_text("dog\ndog runs\n\ndog\ndog runs\n")
    assert "--first good" in srn_command("eval", "m.npz", "--pairs", "p.txt", fails=1)
    for first, accuracy in [("bad", "1"), ("good", "0")]:
        assert srn_command("eval", "m.npz", "--pairs", "p.txt", "--first", first).split()[-3:-1] == ["2", accuracy]
    rows = table(srn_command("surprisal", "m.npz", "p.txt", "--first", "bad", "--by", "sentence"))
    assert [(row["sentence"], row["condition"]) for row in rows[:2]] == [("dog .", "bad"), ("dog runs .", "good")]
    for text, line in [("a\nb\nc\n", 3), ("a\nb\n\nc\n\nd\ne\n\nf\n", 4)]:
        Path("p.txt").write_text(text)
        assert f"p.txt:{line}: this sentence has no" in srn_command(
            "eval", "m.npz", "--pairs", "p.txt", "--first", "bad", fails=1
        )


def test_pairs_with_unknown_words_can_be_skipped_and_counted(learner, caplog):
    rows = [("dog runs", "dog", "Agree"), ("cat runs", "cat", "Agree"), ("dog runs", "cat", "agree")]
    rows = [dict(zip(("sentence_good", "sentence_bad", "UID"), row, strict=True)) for row in rows]
    with pytest.raises(scfgkit.ScfgError, match="--skip-unknown"):
        srn.evaluate_pairs(learner, rows)
    found = srn.evaluate_pairs(learner, rows, skip_unknown=True)
    assert (found["pairs"], found["accuracy"], found["skipped"]) == ([1, 0], [1, None], [1, 1])
    assert "skipped 2 of 3 pairs" in caplog.text
    assert "`Agree` and `agree` are taken as two UIDs" in caplog.text
