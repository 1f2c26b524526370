import doctest
import json

import pytest

from scfgkit import ResultTable
from scfgkit.plumbing import result_table

ROWS = [{"word": "=cats", "bits": 1.5}, {"word": "<b>", "n": 2}]


def test_the_example():
    assert doctest.testmod(result_table) == (0, 4)


def test_pandas_takes_it_even_without_rows():
    pandas = pytest.importorskip("pandas")
    assert pandas.DataFrame(ResultTable.from_rows(ROWS))["word"].tolist() == ["=cats", "<b>"]
    assert list(ResultTable.from_rows([], ["a", "b"]).to_frame()) == ["a", "b"]


def test_text_stays_text_and_a_missing_cell_is_empty(tmp_path):
    table = ResultTable.from_rows(ROWS)
    table.write(tmp_path / "t.csv")
    table.write(tmp_path / "t.json")
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "word,bits,n\n'=cats,1.5,\n<b>,,2\n"
    assert json.loads((tmp_path / "t.json").read_text())[1] == {"word": "<b>", "bits": None, "n": 2}
    assert "&lt;b&gt;" in table._repr_html_()
    with pytest.raises(KeyError, match="did you mean `bits`"):
        table["bit"]
