import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from scfgkit.corpora.records import TextFile
from scfgkit.plumbing.display import record_lines

cells = st.text("a'=-+@\",;é{[", max_size=4)


@given(
    st.lists(st.tuples(cells.filter(bool), cells), min_size=1, max_size=4),
    st.sampled_from(["tsv", "csv", "jsonl", "json"]),
)
def test_what_is_written_reads_back(tmp_path_factory, rows, form):
    path = tmp_path_factory.mktemp("records") / f"r.{form}"
    records = [{"sentence": sentence, "other": other} for sentence, other in rows]
    path.write_text("".join(record_lines(form, ["sentence", "other"], records)), "utf-8")
    assert [record.fields for record in TextFile(path).records()] == records
    assert list(scfgkit.read_sentences(path)) == [(sentence,) for sentence, _ in rows]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", "a , b\nc\n"),
        ("plain.json", "a , b\nc\n"),
        ("one.csv", 'sentence\n"a , b"\nc\n'),
        ("excel.csv", "\ufeffsep=;\r\nItem;Sentence ;;\r\n1;a , b;;\r\n;;;\r\n2;c;;\r\n"),
        ("pandas.csv", ',sentence\n0,"a , b"\n1,c\n'),
        ("piped", "sentence\tother\na , b\tx\nc\ty\n"),
    ],
)
def test_sentences_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert list(scfgkit.read_sentences(tmp_path / name)) == [("a", ",", "b"), ("c",)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "sentence\n"),
        ("c.txt", "sentence , and so on\n"),
        ("c.txt", "word , sentence\n"),
        ("c.txt", "sentence ; a\n"),
        ("c.txt", "{ }\n"),
        ("c.json", "[ ( ) ]\n"),
    ],
)
def test_a_sentence_is_not_taken_for_a_header(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert list(scfgkit.read_sentences(tmp_path / name)) == [tuple(text.split())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sentence\na\nb, c\n", "t.csv:3: this row has a cell that no column"),
        ('sentence\n"a" b\n', "t.csv:2: a quote"),
        ('sentence\na\n"b\nc\n', "t.csv:3: a quote"),
        ("id,sentence\n1,a\nid,sentence\n", "t.csv:3: this row repeats the header"),
        ("sentence,sentence\na,b\n", "t.csv:1: two columns are named `sentence`"),
        ('{"sentence": "a"}\n{"sentence": 3}\n', "t.csv:2: `sentence` must be text"),
        ('{"sentence": "a"}\n{"sentense": "b"}\n', "t.csv:2: there is no `sentence` here; is it `sentense`"),
    ],
)
def test_a_row_that_could_be_misread_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(scfgkit.ScfgError, match=message):
        list(scfgkit.read_sentences(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("c.txt", "sentence\tends\nb\tc\n", "c.txt is read as a table"),
        ("c.csv", "item,sentence\n1,\n2,b\n", "c.csv:2: this row has no sentence"),
    ],
)
def test_no_line_is_passed_over_in_silence(tmp_path, capsys, name, text, warning):
    (tmp_path / name).write_text(text)
    assert list(scfgkit.read_sentences(tmp_path / name)) == [("b",)]
    assert warning in capsys.readouterr().err
