import os
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.authoring.analysis import analyse
from scfgkit.authoring.positions import column_at, raw_index, utf16_span
from scfgkit.language.bundled import bundled_grammars

BASE = """outputs question
param embed = 0.25
table Noun
  | word | number | past tense |
  | cat  | sg     | x          |
table Verb
  | sg   | pl  |  # forms
  | runs | run |
constraint agree(a, b) = a.number == b
NP-SBJ(n) -> {n} | {n} "who" VP(n) [embed]  # a clause
VP(n) -> v:{v[n.number].lower()} for v in Verb by 2 where agree(n, "sg") => aux: v {position(v)}
"""
MAIN = 'include "base.grammar"\nS -> s:NP-SBJ(n) VP(n) for n in Noun => question: VP.aux s\nstart S\n'


@pytest.fixture
def main(tmp_path):
    (tmp_path / "base.grammar").write_text(BASE)
    return tmp_path / "main.grammar"


def position(text, marked):
    """Of the ¦ in a piece of the text."""
    before = text[: text.index(marked.replace("¦", "")) + marked.index("¦")]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


def test_all_diagnostics_come_with_ranges_and_replacements():
    text = 'table N\n| word |\n| cat |\nS -> Nuon runs {n.wrod} for n in N\nNoun → "a"\nNoun -> "b"\nA -> "a'
    analysis = analyse(text)
    found = [(d.place.line, d.place.text, [each.text for each in d.replacements]) for d in analysis.diagnostics]
    assert found == [
        (4, "Nuon", ["Noun"]),
        (4, "runs", ['"runs"']),
        (4, "wrod", ["word"]),
        (5, "→", ["->"]),
        (7, '"', []),
    ]
    assert analysis.grammar is None


@pytest.mark.parametrize(("text", "options"), [('S -> S S [0.9] | "a"', {}), ('S -> "a"', {"params": {"gone": 1}})])
def test_what_only_loading_refuses_is_a_diagnostic_too(text, options):
    (found,) = analyse(text, **options).diagnostics
    with pytest.raises(scfgkit.ScfgError) as caught:
        scfgkit.loads(text, **options)
    assert found.message in str(caught.value)


def test_compiling_can_wait():
    quick = analyse('param p = 1 / 2\nS -> "a" | "b" [0]', compile=False)
    assert (quick.diagnostics, quick.grammar, quick.params) == ((), None, {"p": 0.5})
    assert "never be chosen" in quick.compiled().diagnostics[0].message
    assert quick.compiled().grammar.predict() == {"a": 1}


def test_names_lead_across_includes(main):
    analysis = analyse(MAIN, path=main)
    assert not analysis.diagnostics

    def defined(marked):
        referent = analysis.at(*position(MAIN, marked)).referent
        return referent.kind, os.path.basename(referent.place.file), referent.place.line, referent.tables

    assert defined("NP-¦SBJ") == ("nonterminal", "base.grammar", 10, ())
    assert defined("in Noun¦") == ("table", "base.grammar", 3, ())
    assert defined("VP(¦n)") == ("variable", "main.grammar", 2, ("Noun",))
    assert defined("VP.¦aux") == ("output", "base.grammar", 11, ())
    assert defined("aux ¦s") == ("label", "main.grammar", 2, ())
    assert defined('"ba¦se') == ("file", "base.grammar", 1, ())
    by_name = {each.referent.name: each.referent for each in analysis.occurrences}
    assert [place.line for place in analysis.references(by_name["number"])] == [4, 9, 11]
    assert by_name["a"].tables == ("Noun",)


@pytest.mark.parametrize(
    ("typed", "replaced", "present", "absent"),
    [
        ("T -> ¦", "", {"VP", "NP-SBJ"}, {"Noun"}),
        ("T -> NP-¦", "NP-", {"NP-SBJ"}, set()),
        ('T -> "a" for x in No¦un', "Noun", {"Noun", "Verb", "embed"}, {"VP", "x"}),
        ("T -> {x.¦ for x in Verb", "", {"sg", "pl"}, {"word"}),
        ("T -> {x.wo¦} for x in Noun", "wo", {"word", "number"}, {"sg", "past tense"}),
        ("T -> {x.word.¦} for x in Noun", "", {"endswith"}, {"word"}),
        ("VP(m) -> {m.¦", "", {"number"}, {"sg"}),
        ("T -> {x}\n for x in Noun, y in Verb where agree(x, y[x.¦", "", {"number"}, {"sg"}),
        ("T -> {x if ¦} for x in Noun", "", {"x", "len"}, set()),
        ('T -> a:"a" S => ¦', "", {"question", "aux"}, {"sentence"}),
        ('T -> a:"a" S => question: ¦', "", {"a", "S"}, {"VP"}),
        ("relax ¦", "", {"agree"}, {"embed"}),
        ("ta¦", "ta", {"table", "VP"}, set()),
    ],
)
def test_completions(main, typed, replaced, present, absent):
    text = MAIN + typed.replace("¦", "")
    place, found = analyse(text, path=main, compile=False).completions(*cursor(MAIN + typed))
    names = {each.name for each in found}
    assert place.text == replaced
    assert present <= names
    assert not absent & names


def cursor(marked):
    return position(marked.replace("¦", ""), marked)


@pytest.mark.parametrize("typed", ['S -> "a ¦"', 'S -> "a" # ¦', "table T\n| w¦ |", 'S -> "a" for ¦ in [1]'])
def test_nothing_is_offered_where_no_known_name_belongs(typed):
    assert analyse(typed.replace("¦", "")).completions(*cursor(typed))[1] == []


def test_highlights():
    text = BASE + "Broken -> x:Item {y. 'open"
    lines = text.split("\n")
    kinds = {}
    for line, column, width, kind in analyse(text, compile=False).highlights:
        kinds.setdefault(kind, set()).add(lines[line - 1][column - 1 : column - 1 + width])
    assert kinds == {
        "keyword": {"outputs", "param", "table", "constraint", "for", "in", "by", "where"},
        "output": {"question", "aux"},
        "param": {"embed"},
        "number": {"0.25", "2"},
        "table": {"Noun", "Verb"},
        "column": {"word", "number", "past tense", "sg", "pl"},
        "cell": {"cat", "sg", "x", "runs", "run"},
        "operator": {"=", "|", "->", "=>"},
        "comment": {"# forms", "# a clause"},
        "constraint": {"agree"},
        "variable": {"a", "b", "n", "v", "y"},
        "nonterminal": {"NP-SBJ", "VP", "Broken", "Item"},
        "string": {'"who"', '"sg"', "'open"},
        "label": {"v", "x"},
        "function": {"lower", "position"},
    }


def test_an_error_in_another_file_is_shown_at_the_line_that_leads_to_it(main, tmp_path):
    (tmp_path / "words.csv").write_text("a,b\n1\n")
    unsaved = {str(tmp_path / "base.grammar"): 'table T from "words.csv"'}
    analysis = analyse('# first\ninclude "base.grammar"\nS -> "a"', path=main, unsaved=unsaved)
    (found,) = analysis.diagnostics
    assert found.place.file.endswith("words.csv")
    assert analysis.place_here(found).text == '"base.grammar"'


@pytest.mark.parametrize("statement", ['include "{}"', 'table T from "{}"'])
@pytest.mark.parametrize("name", ["../secret.grammar", "{}/secret.grammar", "link", "up/secret.grammar", "../secrt"])
def test_nothing_outside_the_folder_is_read_or_hinted_at(tmp_path, statement, name):
    inside = tmp_path / "inside"
    inside.mkdir()
    (tmp_path / "secret.grammar").write_text('S -> "hidden"')
    (inside / "link").symlink_to(tmp_path / "secret.grammar")
    (inside / "up").symlink_to(tmp_path)
    (inside / "inner.grammar").write_text(statement.format(name.format(tmp_path)))
    text = 'include "inner.grammar"\ninclude "dyck"'
    (found,) = analyse(text, path=inside / "main.grammar", folder=inside).diagnostics
    assert "outside the folder" in found.message
    with pytest.raises(scfgkit.GrammarError, match="outside the folder"):
        scfgkit.loads(text, folder=inside)


def test_a_bundled_grammar_may_be_included_from_any_folder(tmp_path):
    assert analyse('include "rohde-plaut/e"', folder=tmp_path).grammar


def test_columns_are_mapped_to_the_line_as_typed():
    raw = "\ufeff" + unicodedata.normalize("NFD", "é한") + "😀x"
    assert [raw_index(raw, column) for column in range(1, 7)] == [1, 3, 6, 7, 8, 8]
    assert [column_at(raw, index) for index in (1, 3, 6, 7, 8)] == [1, 2, 3, 4, 5]
    assert utf16_span(raw, 3, 1) == (6, 8)


SAMPLES = [BASE + MAIN.partition("\n")[2], bundled_grammars()["oz"].read_text("utf-8")]


@settings(max_examples=60)
@given(st.sampled_from(SAMPLES), st.data())
def test_damaged_text_is_analysed_as_it_is_loaded(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.sampled_from(range(len(text))))
        text = (
            text[:at]
            + data.draw(st.sampled_from(["", *'\n"{}()[]|.:,#x 1é']))
            + text[at + data.draw(st.integers(0, 6)) :]
        )
    analysis = analyse(text)
    try:
        expected = list(scfgkit.loads(text, warn=False).warnings)
    except scfgkit.GrammarError as error:
        expected = [str(each) for each in (*error.diagnostics, *error.warnings)]
    assert sorted(map(str, analysis.diagnostics)) == sorted(expected)
    spans = [(line, edge) for line, column, width, _ in analysis.highlights for edge in (column, column + width)]
    assert spans == sorted(spans)
    line, column = cursor(text[:at] + "¦")
    place, _ = analysis.completions(line, column)
    assert place.column <= column <= place.column + place.width
