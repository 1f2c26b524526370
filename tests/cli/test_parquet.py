import csv
import sys
from pathlib import Path

import pytest

import scfgkit
from tests.support import scfg

E = "rohde-plaut/e"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lines.txt").write_text('boy walks\n\n"dogs" walk\n')
    Path("commands.txt").write_text("twice\njump twice\n")


@pytest.fixture
def parquet():
    return pytest.importorskip("pyarrow.parquet")


@pytest.mark.parametrize(
    "command",
    [
        ["surprisal", E, "lines.txt", "--spillover", 1],
        ["sample", "scan", "-n", 300],
        ["sample", E, "--cut", 4],
        ["enumerate", "scan", "-n", 5],
        ["translate", "scan", "commands.txt"],
        ["pairs", E, "--violate", "agree", "-n", 3],
        ["negatives", E, "-n", 4],
    ],
    ids=lambda command: command[0],
)
def test_it_holds_what_tsv_does(parquet, command):
    scfg(*command, "-o", "table.tsv")
    scfg(*command, "-o", "table.parquet")
    rows = list(csv.DictReader(Path("table.tsv").read_text().splitlines(), delimiter="\t"))
    for row, typed in zip(rows, parquet.read_table("table.parquet").to_pylist(), strict=True):
        for name, text in row.items():
            if isinstance(cell := typed[name], float):
                assert cell == pytest.approx(float(text), rel=1e-11, nan_ok=True)
            else:
                assert ("" if cell is None else str(cell)) == text


def test_sentences_and_their_columns_are_read_back(parquet):
    table = scfgkit.ResultTable(sentence=['"boy" walks', "dogs walk"], note=["a\tb\nc", None], time=[0.5, 3])
    for name in ("table.tsv", "table.parquet"):
        table.write(name)
    assert list(scfgkit.read_sentences("table.parquet")) == [('"boy"', "walks"), ("dogs", "walk")]
    found, expected = (scfg("surprisal", E, name).stdout for name in ("table.parquet", "table.tsv"))
    assert found == expected.replace("\t3\n", "\t3.0\n")


def test_what_cannot_be_read_is_refused_by_name(parquet):
    scfgkit.ResultTable(words=["boy walks"]).write("other.parquet")
    scfgkit.ResultTable(sentence=[["boy", "walks"]]).write("lists.parquet")
    Path("renamed.txt").write_bytes(whole := Path("other.parquet").read_bytes())
    Path("short.parquet").write_bytes(whole[:-9])
    for arguments, message in [
        (["surprisal", E, "other.parquet"], "has the columns `words`, but a table needs"),
        (["surprisal", E, "other.parquet", "--first", "good"], "is a table"),
        (["surprisal", E, "lists.parquet"], "the column `sentence` holds list"),
        (["surprisal", E, "renamed.txt"], "this is Parquet"),
        (["surprisal", E, "short.parquet"], "cannot read short.parquet as Parquet"),
        (["induce", "other.parquet"], "this is Parquet"),
        (["score", E, "lines.txt", "--predictions", "other.parquet"], "other.parquet"),
    ]:
        assert message in scfg(*arguments, status=1).stderr


def test_text_that_an_earlier_release_wrote_under_the_name_is_still_text():
    Path("old.parquet").write_text("boy walks .\n")
    assert list(scfgkit.read_sentences("old.parquet")) == [("boy", "walks", ".")]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "the extra `parquet`" in scfg("sample", E, "-o", "a.parquet", status=1).stderr
    assert not Path("a.parquet").exists()


def test_a_later_format_and_a_date_that_python_cannot_hold_are_refused(parquet):
    import pyarrow

    scfg("sample", E, "-o", "later.parquet")
    table = parquet.read_table("later.parquet")
    assert table.schema.metadata == {b"scfgkit_format": b"1"}
    parquet.write_table(table.replace_schema_metadata({"scfgkit_format": "2"}), "later.parquet")
    assert "later.parquet is a table of format 2" in scfg("surprisal", E, "later.parquet", status=1).stderr
    dates = pyarrow.array([10**18] * len(table), pyarrow.timestamp("ms"))
    parquet.write_table(table.append_column("date", dates), "dates.parquet")
    assert "cannot read dates.parquet" in scfg("surprisal", E, "dates.parquet", status=1).stderr
