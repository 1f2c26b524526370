"""What is written is what the extension says, and it reads back."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scfgkit
from scfgkit.corpora.records import TextFile
from tests.support import bundled, scfg

STORED = Path(__file__).parent.parent / "stored"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.txt").write_text("dog walks\n\ndog bites witch\n")


def contents(predictions):
    return {name: np.asarray(value).tolist() for name, value in vars(predictions).items()}


@pytest.mark.parametrize("name", ["p.tsv", "p.CSV", "p.jsonl"])
def test_a_prediction_table_holds_every_digit(name):
    scfg("predict", "oz", "--input", "c.txt", "-o", name)
    assert TextFile(name).columns[:3] == ["sentence_id", "token_id", "token"]
    exact = bundled("oz").predict_corpus(["dog walks", "dog bites witch"])
    assert contents(scfgkit.load_predictions(name)) == contents(exact)
    scfg("score", "oz", "c.txt", "--predictions", name, "-o", "scores.json")
    assert json.loads(Path("scores.json").read_text())["city_block"] == 0


@pytest.mark.parametrize("name", ["p.tsv", "p.csv"])
def test_a_table_keeps_odd_words_and_rows_that_are_not_normalised(name):
    predictions = scfgkit.Predictions(('=é"', "token", "'-"), [[0.1, 1e-300, 7], [0, 1, 0]], [0, 2], [0, 2], False)
    predictions.save(name)
    assert contents(scfgkit.load_predictions(name)) == contents(predictions)


def test_stored_files_open_under_any_name():
    shutil.copy(STORED / "predictions-1.npz", "old.tsv")
    assert contents(scfgkit.load_predictions("old.tsv")) == contents(
        scfgkit.load_predictions(STORED / "prediction-table-1.tsv")
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1;2;a;1;1", "`token_id` should be 1"),
        ("1;1;b;1;1", "`b` has no column"),
        ("1;1;a;0,5;1", "decimal point"),
        ("1;1;a;1;2", "upgrade scfgkit"),
    ],
)
def test_a_bad_prediction_table_is_refused_at_its_line(row, message):
    Path("p.csv").write_text(f"sentence_id;token_id;token;p(a);format_version\n{row}\n")
    with pytest.raises(scfgkit.ScfgError, match=f"p.csv:2: .*{message}"):
        scfgkit.load_predictions("p.csv")


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "jsonl"])
def test_pairs_follow_the_extension(form):
    scfg("pairs", "rohde-plaut/e", "--violate", "agree", "-n", 3, "-o", f"p.{form}")
    expected = scfgkit.minimal_pairs(bundled("rohde-plaut/e"), "agree", 3)
    file = TextFile(f"p.{form}")
    assert file.is_json == ("json" in form)
    assert [{name: str(value) for name, value in record.fields.items()} for record in file.records()] == [
        {name: str(value) for name, value in pair.items()} for pair in expected
    ]


def test_format_overrules_the_extension_and_an_unmet_one_is_pointed_out():
    assert "warning" not in scfg("predict", "oz", "--format", "text", "-o", "a.json").stderr
    assert Path("a.json").read_text("utf-8").startswith("word")
    assert "a.xlsx is written as text, not as xlsx" in scfg("predict", "oz", "-o", "a.xlsx").stderr
    assert (
        "a.json is written as npz"
        in scfg("predict", "oz", "--input", "c.txt", "--format", "text", "-o", "a.json").stderr
    )


def test_blank_lines_that_shift_the_numbers_are_pointed_out():
    assert "sentence 2 is on line 3" in scfg("surprisal", "oz", "c.txt").stderr
    assert "warning" not in scfg("surprisal", "oz", "-", stdin="dog walks\ndog walks\n\n\n").stderr


@pytest.mark.parametrize("form", ["tsv", "jsonl", "parquet"])
def test_stored_texts_that_were_cut_are_still_unfinished(form):
    if form == "parquet":
        pytest.importorskip("pyarrow")
    texts = list(scfgkit.read_sentences(STORED / f"cut-1.{form}"))
    assert texts == [("b", "a"), ("b", "a"), ("a", "b")]
    assert set(map(type, texts)) == {scfgkit.Unfinished}


def test_half_of_a_character_is_named():
    Path("half.jsonl").write_text('{"sentence": "dog walks", "note": "cut \\ud83d"}')
    assert "has '\\ud83d', which utf-8 cannot" in scfg("surprisal", "oz", "half.jsonl", "-o", "s.tsv", status=1).stderr
    assert not Path("s.tsv").exists()
