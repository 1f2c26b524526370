import pytest

import scfgkit
from scfgkit.language.source import read_source
from tests.support import close, error_of, language


@pytest.mark.parametrize(
    "text",
    [
        'S->"a"|"b"',
        'S -> "a" |\n\n # why\n "b"',
        'S -> "a"\n# why\n\n| "b"',
        'S -> "a"\nS -> "b"',
        'S -> {x}\nfor x in [\n"a", # one\n"b", "c",\n]\nwhere x == "a"\nor x == "b"\nand true',
        'S -> {x} for x in ["a", "b"], | "c" [0]',
        'S -> {x} for x in ["a", "b"],\n y in [1],\nend_ -> "c"',
        'define f(x) = "a"\n if x == 1\n else "b"\nS -> {f(x)} for x in [1, 2],\nstart S',
        'S -> {x} for x in ["a", "b"]\n by 2',
        'S -> if | else(1, 2)\nif -> "a"\nelse(x,\n y) -> "b"',
        "table T\n| 3sg | Dat.Pl |\n| a | b |\nS -> {t.3sg} for t in T | {t.Dat.Pl} for t in T",
        'start start\nend -> "b"\nstart -> "a" | end',
        'table -> param(1)\nparam(by) -> "a" | "b" where by > 0',
        'NP-SBJ/x^y -> forest | order\nforest -> "a"\norder -> "b"',
        'वाक्य -> {शब्द} for शब्द in "a b"',
        '\ufeffS\t->\t"a"  \r\n\t| "b"\r\n',
        'param x = 5\nparam max = 2\nS -> {x} for x in ["a", "b"] by max(max, 1)',
        "table T\n| w |\n|:-:|\n# skipped\n| a | # a | comment\n\n| b |\nS -> {t} for t in T",
    ],
)
def test_ways_to_write_one_language(text):
    assert language(text) == close({"a": 0.5, "b": 0.5})


def test_cells_keep_quotes_hashes_and_escaped_bars():
    assert language('table T\n| w |\n| - |\n| "#" a\\|b |\nS -> {t} for t in T') == close({"-": 0.5, '"#" a|b': 0.5})


def test_a_switch_gives_up_its_share_but_a_dead_option_only_its_turn():
    rules = 'S -> "a" [0.5] | "b" | "c" for x in [1] where {}'
    assert language(rules.format("false")) == close({"a": 1 / 2, "b": 1 / 2})
    assert language(rules.format("x > 1")) == close({"a": 2 / 3, "b": 1 / 3})


def test_relaxing_does_not_turn_a_test_into_a_switch():
    text = 'constraint c(x) = x > 0\nS -> "a" [0.5] | "b" | "c" for x in [1] where false and c(x)'
    assert language(text, relax=["c"]) == close({"a": 2 / 3, "b": 1 / 3})


def test_testing_early_adds_no_error():
    assert language("S -> {a} for a in [0, 1], b in [0, 1] where a * b > 0 and 1 / a > 0") == {"1": 1}
    assert language("S -> {1 // a} {b} for a in [0, 1], b in [0, 1] where a * b > 0") == {"1 1": 1}
    assert "division by zero" in error_of("S -> {a} for a in [0, 1], b in [0, 1] where b > 0 and 1 / a > 0")


def test_true_and_one_are_different_arguments():
    assert language('S -> A(1) A(true)\nA(x) -> {"t" if x == true else "n"}') == {"n t": 1}


def test_python_floats_are_the_decimals_that_they_print_as():
    text = 'param p = 0\nparam q = 0\nS -> "p" [p] | "q" [q] | "rest"'
    assert language(text, params={"p": 0.7, "q": 0.3}) == close({"p": 0.7, "q": 0.3})


@pytest.fixture
def files(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.grammar").write_text(text)
        return tmp_path / "main.grammar"

    return write


def test_includes_replace_everywhere_and_are_read_once(files):
    main = files(
        base='param x = "base"\nparam y = x\nconstraint no = false\nS -> {y} A | "never" where no\nA -> "base"',
        left='include "base.grammar"\nparam x = "left"\nA -> "left"\nrelax no',
        right='include "base.grammar"\nA -> "right"',
        main='include "left.grammar"\ninclude "right.grammar"\nend "!"',
    )
    assert dict(scfgkit.load(main).enumerate()) == close({("left", "right", "!"): 0.5, ("never", "!"): 0.5})


def test_a_bundled_grammar_can_be_included_and_cut_down_in_silence(files):
    grammar = scfgkit.load(
        files(main='include "oz"\ntable Noun\n| word | kind |\n| toto | animal |\nS -> Clause(0, 0)')
    )
    assert grammar.predict() == close({"toto": 1})
    assert not grammar.warnings


def test_an_include_cycle_is_named(files):
    with pytest.raises(scfgkit.GrammarError, match=r"cycle: .*main.grammar -> .*other.grammar -> .*main.grammar"):
        scfgkit.load(files(main='include "other.grammar"\nS -> "a"', other='include "main.grammar"'))


def test_a_table_may_have_its_own_encoding(files, tmp_path):
    (tmp_path / "words.csv").write_bytes("word\ncafé\n".encode("cp1252"))
    text = 'table T from "words.csv" {}\nS -> "voilà" {{t}} for t in T'
    assert scfgkit.load(files(main=text.format('encoding "cp1252"'))).sample(1) == [("voilà", "café")]
    for clause, said in [("", 'from "words.csv" encoding "…"'), ('encoding "cp"', ":1:35: error: unknown encoding")]:
        with pytest.raises(scfgkit.GrammarError, match=said):
            scfgkit.load(files(main=text.format(clause)))


def test_an_alternative_knows_where_its_weight_stands():
    source = read_source('S -> "a" [ 1 ] | A( 1 ) for x in X | {x } | B => q: B', "<string>", None, "utf-8")
    spans = [[place.column for place in each.weight_span] for each in source.rules["S"]]
    assert spans == [[10, 14], [23, 23], [41, 41], [45, 45]]
