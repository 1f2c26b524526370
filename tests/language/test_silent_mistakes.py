"""Grammars that load, but probably do not mean what their writer thinks; and their innocent look-alikes."""

import pytest

import scfgkit
from scfgkit.grammar.grammar import build_of
from scfgkit.language.bundled import bundled_grammars
from tests.support import close, error_of, language

NOUNS = "table N\n| word | kind |\n| girl | human |\n| bus | thing |\n"
VERBS = "table V\n| now | past | kind |\n| run | ran | a |\n| sing | | b |\n"
ORDER = 'param order = "{0}"\nS -> A(order)\nA(o) -> "a" where o in ["{0}", "x"] | "b"'


def table(column, *cells):
    return f"table T\n| word | {column} |\n" + "".join(f"| w{at} | {cell} |\n" for at, cell in enumerate(cells))


def suiting(cell):
    return (
        NOUNS + table("takes", "human thing", cell) + "S -> {n} {t} for n in N, t in T where n.kind in t.takes or true"
    )


def warnings_of(text, **options):
    return build_of(scfgkit.loads(text, warn=False, **options)).compiled.warnings


def mended(text, diagnostic):
    place, new = diagnostic.replacements[0]
    lines = text.split("\n")
    line = lines[place.line - 1]
    lines[place.line - 1] = line[: place.column - 1] + new + line[place.column - 1 + place.width :]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((suiting(f"human{mark}thing"), "write `human thing`") for mark in [", ", ",", "; ", ";", "/", "/ "]),
        (suiting("plant, rock"), "`plant,` is one value"),
        (table("forms", "a, b") + "S -> {f} for t in T, f in t.forms", "`a,` is one value"),
        (table("n", "SG", "sg", "pl") + 'S -> {t} {1 if t.n == "sg" else 2} for t in T', "did you mean `sg`?"),
        (table("n", "sg.", "sg", "pl") + 'S -> {t} {1 if t.n in ["sg"] else 2} for t in T', "`sg.` in `T.n`"),
        (suiting("Human"), "`Human` in `T.takes`"),
        ("table N\n| ID | Word |\n| 1 | girl |\nS -> A(n) for n in N\nA(m) -> {m ~ 's'}", "`{m.Word}`"),
        (VERBS + "S -> {v.past} for v in V", "`V.past` is empty.*\n.*\n.*\n.*the row `sing`"),
        (VERBS + "S -> A(v.past) for v in V\nA(w) -> {w}", "`V.past` is empty"),
        (VERBS + 'S -> {v.now if v.kind == "a" else v.past} for v in V', "`V.past` is empty"),
        (VERBS + 'outputs q\nend "."\nS -> {v} for v in V => q: {v.past} "."', "`V.past` is empty"),
        (VERBS + 'S -> {["they", v.past]} for v in V', "`V.past` is empty"),
        ("table V\n| w | a | b |\n| x | | |\n| y | | z |\nS -> {v.a or v.b} for v in V", "the row `x`;"),
        ('S -> "a" S | "ε"', "empty alternative"),
    ],
)
def test_a_warning_whose_replacement_mends_it(text, said):
    with pytest.warns(scfgkit.GrammarWarning, match=said.replace("?", r"\?")):
        scfgkit.loads(text)
    (found,) = warnings_of(text)
    assert not warnings_of(mended(text, found))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (NOUNS + 'S -> {n ~ ("es" if n.word[-1] == "s" else "s")} for n in N', "endswith"),
        (NOUNS + 'S -> {"an" if n.word[0] in "a e" else "a"} {n} for n in N', "startswith"),
        ('S -> {1 if w[-1] == "s" else 2} for w in ["bus", "ice cream"]', "endswith"),
        (NOUNS + "S -> {n.word[0]} for n in N", "not a letter"),
        (NOUNS + "S -> {1 if len(n.word) > 3 else 2} for n in N", "not letters"),
        (VERBS + 'S -> {v[t]} for v in V, t in ["now", "past"]', r'`\{v\[t\] or ""\}`'),
        (VERBS + "S -> {v.past.upper()} for v in V", r'the row `sing`.*`\(v.past or ""\)`'),
        (VERBS + 'define f(w) = w.replace("0", "x").lower()\nS -> {f(v.past)} for v in V', "`V.past` is empty"),
        ('S -> A [0.5] | "b" [0.49]\nA -> "a" [0.5] | "b" [0.49]', "`S` sum to 0.99, not 1; so too for 1 more"),
    ],
)
def test_a_warning(text, said):
    with pytest.warns(scfgkit.GrammarWarning, match=said):
        assert len(scfgkit.loads(text).warnings) == 1


@pytest.mark.parametrize(
    "text",
    [
        table("text", ",", "yes, please", "and/or", "1,5") + "S -> {t.text} for t in T",
        table("marks", ", ; /", "and/or 1,5") + "S -> {m} for t in T, m in t.marks",
        table("cat", "S/NP", "S") + 'S -> {t} {1 if t.cat == "S/NP" else 2 if t.cat == "S" else 3} for t in T',
        table("n", "A", "a") + 'S -> {t} {1 if t.n == "a" else 2 if t.n == "A" else 3} for t in T',
        'table N\n| word |\n| May |\n| may |\nS -> {n} {1 if n == "may" else 2} for n in N',
        "table N\n| digit | word |\n| 1 | one |\nS -> {n} for n in N",
        "table N\n| id | word |\n| 1 | one |\nS -> {n.id} for n in N",
        table("args", "np pp", "np") + 'S -> {t} {1 if t.args[-1] == "pp" else 2} {t.args[0]} for t in T',
        table("args", "np", "pp") + "S -> {t.args[0]} for t in T",
        VERBS + 'S -> {v.past} for v in V where v.past != "" | {v} for v in V',
        VERBS + 'S -> {v.past if v.kind == "a" else v.now} for v in V',
        VERBS + 'S -> A(v) B(v) for v in V | {v} for v in V\nA(v) -> {v.past}\nB(v) -> "b" where v.kind == "a"',
        'table D\n| word |\n| the |\n| |\nS -> {d} "cats" for d in D',
        'S -> "α" | "ε"',
        VERBS + 'S -> {(v.past or "").upper()} {(v.past or v.now).upper()} for v in V',
    ],
)
def test_no_warning(text):
    assert scfgkit.loads(text).warnings == ()


@pytest.mark.parametrize(
    ("tested", "given"),
    [("svo", "SVO"), ("svo", "svo."), ("svo", "svoo"), ("passive", "pasive"), ("head_first", "Head-First")],
)
def test_a_param_that_just_misses_its_test(tested, given):
    (found,) = warnings_of(ORDER.format(tested), params={"order": given})
    assert f"did you mean `order={tested}`?" in found.hint


@pytest.mark.parametrize(
    ("tested", "given"),
    [("svo", "sov"), ("svo", "x"), ("type1", "type2"), ("modelA", "modelB"), ("telic", "atelic"), ("+wh", "-wh")],
)
def test_a_param_that_is_another_choice(tested, given):
    assert not warnings_of(ORDER.format(tested), params={"order": given})


def test_an_error_keeps_the_warning_that_explains_it():
    message = error_of('param order = "svo"\nS -> "a" where order == "svo"', params={"order": "SVO"})
    assert message.index("has no sentence") < message.index("did you mean `order=svo`?")


def test_or_falls_back_from_an_empty_cell():
    assert language(VERBS + 'S -> {v.past or v.now ~ "ed"} for v in V') == close({"ran": 0.5, "singed": 0.5})
    assert language(VERBS + 'S -> "x" {(v.past or "").upper()} for v in V') == close({"x RAN": 0.5, "x": 0.5})


def test_methods_and_fallbacks_keep_a_word_class_whole():
    def size(item):
        rules = f'S -> A(t) for t in T\nA(t) -> "a" B(t)\nB(t) -> {{{item}}}'
        return build_of(scfgkit.loads(table("x", *"abcdefgh") + rules)).compiled.scfg.size

    assert size("t.x.upper()") == size("t.x or t.word") == size("t.x")


def test_a_header_answers_in_any_case_unless_that_is_ambiguous():
    text = 'table V\n| SG | PL |\n| is | are |\n| has | have |\nS -> {v.sg} {v[n]} for v in V, n in ["sg", "pl"]'
    assert language(text) == close({"is is": 0.25, "is are": 0.25, "has has": 0.25, "has have": 0.25})
    tested = 'table V\n| w | SG |\n| a | x |\n| b | y |\nS -> {v} for v in V, n in ["sg"] where v[n] == "y"'
    assert language(tested) == {"b": 1}
    both = "table T\n| Ab | AB |\n| x | y |\nS -> {{t.{}}} for t in T"
    assert language(both.format("AB")) == {"y": 1}
    assert "differ only in case" in error_of(both.format("ab"))


def test_no_bundled_grammar_warns():
    assert not [name for name in bundled_grammars() if scfgkit.load(name).warnings]


def test_a_class_gives_each_of_its_rows_its_own_fallback_and_spelling():
    rows = "table T\n| word | plural | weight |\n| ox | oxen | 1 |\n| cat | | 2 |\n| dog | | 5 |\n"
    text = rows + 'S -> A(t) for t in T\nA(t) -> {(t.plural or t ~ "s").capitalize()}'
    assert language(text) == close({"Oxen": 1 / 8, "Cats": 2 / 8, "Dogs": 5 / 8})


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ('S -> PN | P\nNP -> "a"\nP -> "b"', "NP"),
        ('param ab = 1\nS -> "a" [ba]', "ab"),
        (VERBS + "S -> {v.onw} for v in V", "now"),
    ],
)
def test_swapped_letters_are_one_slip(text, meant):
    assert [each.text for each in scfgkit.analyse(text).diagnostics[0].replacements] == [meant]
