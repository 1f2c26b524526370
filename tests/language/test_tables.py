import pytest

import scfgkit
from tests.support import close

CLEAN = "word,weight,on\ncafé,1.5,true\nNA,0.5,true\n007,2,true\nnull,9,false\n"


def words(folder, content, name="t.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "g.grammar").write_text(f'table T from "{name}"\nS -> {{t}} for t in T where t.on')
    return scfgkit.load(folder / "g.grammar", warn=False, **options).predict()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace("1.5", "1,500").replace("0.5", "0,500"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("1.5", '"1,5"').replace("0.5", '"0,5"'),
        CLEAN.replace(",", " , ").replace("\n", "  \n"),
        "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        "," + CLEAN.replace("\n", "\n,"),
        CLEAN.replace("true", "TRUE").replace("false", "False"),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";").replace("\n", ";x\n").replace(";x", ";a, b, c, d, e", 1),
        CLEAN.replace(",", "\t").replace("\n", "\ta, b, c, d, e\n"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert words(tmp_path, content) == close({"café": 0.375, "NA": 0.125, "007": 0.5})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("My nouns\n" + CLEAN, "t.csv:1:1: error: this looks like a title"),
        ("My nouns,,\n\n" + CLEAN, "title above the header"),
        ("My nouns\n" + CLEAN.replace(",", ";"), "title above the header"),
        (CLEAN + CLEAN, "t.csv:6:1: error: this row repeats the header"),
        (CLEAN + "dog,1\n", "t.csv:6:1: error: this row has 2 cells"),
        (CLEAN + "dog,1,true,more\n", "t.csv:6:1: error: this row has 4 cells"),
        (CLEAN.replace("NA", '"NA'), "t.csv:3:1: error: a quote"),
        (CLEAN.replace("1.5", '"1,500"'), "groups thousands"),
        ("word;weight;on\na;1.500;true\n", "groups thousands"),
        (CLEAN.replace("on", "word"), "two columns"),
        (CLEAN.encode("cp1252"), "t.csv:2: this is not UTF-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("", "empty"),
        ('on,word\ntrue,"a\ntrue', "t.csv:2:1: error: a quote"),
        ("word;freq, per million\na;1,5\n", "commas or semicolons"),
        ("word\na\n,\n", "t.csv:3:1: error: this could be a word or an empty row"),
        (CLEAN.replace("1.5", "x").replace("9", "-9"), "(?s)t.csv:2:1.*t.csv:5:1"),
    ],
)
def test_a_table_whose_meaning_is_unclear(tmp_path, content, said):
    with pytest.raises(scfgkit.GrammarError, match=said):
        words(tmp_path, content)


def test_another_encoding_can_be_named(tmp_path):
    assert "café" in words(tmp_path, CLEAN.encode("cp1252"), encoding="cp1252")


def test_a_comment_after_a_row_may_hold_a_bar():
    text = "table T\n| w | # | f | # a | b\n| x | # | y | # c | d\nS -> {t} {t.f} for t in T"
    assert scfgkit.loads(text).sample(1) == [("x", "y")]
