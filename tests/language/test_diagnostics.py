import re

import pytest

import scfgkit
from tests.support import error_of, scfg

TABLE = "table N\n| word | number |\n| cat | sg |\n| cats | pl |\n"


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ('S → "a"', "1:3", "write `->`"),
        ('S: "a"', "1:2", "write `->`"),
        ('S ::= "a"', "1:3", "write `->`"),
        ('S --> "a"', "1:3", "write `->`"),
        ("S -> “a”", "1:6", "curly quotes"),
        ('S -> "a', "1:6", "never closed"),
        ('S -> A(1\nA(n) -> "a"', "1:7", "never closed"),
        ('S -> "a" |', "1:11", 'write ""'),
        ('S -> "a" [0,5]', "1:12", "decimal point"),
        ('S -> "a" [1] "b"', "1:14", "after all the items"),
        ('S -> "a" .', "1:10", "a word needs quotes"),
        ('S -> "a" and "b"', "1:10", "keyword"),
        ('S -> "a\\n"', "1:8", "unknown escape"),
        ('S -> "a"\n"b"', "2:1", "not a statement"),
        ('parm x = 1\nS -> "a"', "1:1", "did you mean `param`?"),
        ('S -> "a" where 1 = 1', "1:18", "write `==`"),
        ('S -> "a" for x in [1] for y in [1]', "1:23", "one `for`"),
        ("S -> cat", "1:6", "a word needs quotes"),
        ('S -> n for n in ["a"]', "1:6", "write `{n}`"),
        (TABLE + "S -> N", "5:6", "is a table"),
        (TABLE + "S -> {n} for n in N where n.number == sg", "5:39", "a word needs quotes"),
        (TABLE + 'S -> "a" | A(n) [0] for n in N\nA(n) -> {n.numbr}', "6:12", "did you mean `number`?"),
        (TABLE + "| dog |\nS -> {n} for n in N", "5:1", "has 1 cell"),
        ("table N\n| w | weight |\n| a | |\nS -> {n} for n in N", "3:1", "an empty cell"),
        ("table N\n| w | weight |\n| a | inf |\nS -> {n} for n in N", "3:1", "finite"),
        ("table N\n| w |\n| a |\n| a |\nS -> {N['a']}", "5:8", "several rows"),
        ('S -> "a" [-1]', "1:11", "negative"),
        ('S -> "a" [x] for x in [1]', "1:11", "with `by`"),
        ('S -> "a" for x in y, y in [1]', "1:19", "left to right"),
        ('S -> A(1)\nA -> "a"', "1:6", "takes 0 arguments"),
        ('S -> A(1)\nA(n) -> "a"\nA -> "b"', "3:1", "takes 0 arguments here"),
        ('S -> A(1)\nA(n) -> "a" for n in [1]', "2:17", "already a variable"),
        ('S(n) -> "a"', "1:1", "cannot take arguments"),
        ('start T\nS -> "a"', "1:7", "`T`"),
        ('param a = 1\ndefine a = 2\nS -> "a"', "2:8", "stated twice"),
        ('param a = b\nparam b = a\nS -> "a"', "1:7", "a -> b -> a"),
        ('define f(x) = f(x)\nS -> "a"', "1:8", "depends on itself"),
        ('constraint c = true\nS -> "a" where not c', "2:20", "only in a `where`"),
        ('constraint c = true\ndefine d = c\nS -> "a"', "2:12", "only in a `where`"),
        ('relax c\nS -> "a"', "1:7", "no constraint `c`"),
        ('end "."\nS -> "a ."', "2:6", "end marker"),
        ('S -> {"</" ~ "s>"}', "1:12", "end marker"),
        ('end "a b"\nS -> "c"', "1:5", "one word"),
        ('S -> "a"\ninclude "oz"', "2:9", "includes come first"),
        ('include "ozz"', "1:9", "did you mean `oz`?"),
        ('table T from "nowhere.csv"\nS -> "a"', "1:14", "no file"),
        ('S -> A? "b"\nA -> "a"', "1:7", '`MaybeA -> A | ""`'),
        ('S -> "a"* "b"', "1:9", "recursive rule"),
        ('S -> A+\nA -> "a"', "1:7", "`As -> A As | A`"),
        ('S -> "a" ("b" | "c")', "1:10", "do not group"),
        ("S -> A (B | C)", "1:11", "do not group"),
        ('S -> {["a"][::0]}', "1:12", "cannot be 0"),
        ('S -> {sorted(["a", 1])}', "1:7", "expected a number"),
        ('S -> a:"a" {words(a)}', "1:13", "only in a template"),
        ('S -> "a" where 1 if true\nA -> "b"', "1:25", "needs an `else`"),
        ('S -> "a" S | ε', "1:14", 'an empty alternative is written ""'),
        ('S -> "a" S | eps', "1:14", 'an empty alternative is written ""'),
        ('S -> "a" S | ∅', "1:14", 'an empty alternative is written ""'),
        (TABLE + "S -> n.word for n in N", "5:7", "goes in braces"),
        (TABLE + "S -> {n.word.number} for n in N", "5:14", "look its row up"),
        ("table N\n| past tense |\n| a |\nS -> {n.past} for n in N", "4:9", 'row["past tense"]'),
        ('S -> "a" => q "b"', "1:15", "=> name: items"),
        ('S -> "a" => q: "b" [1]', "1:20", "templates come last"),
        ("S -> {n.}", "1:9", "after the dot"),
        ('S -> "a" =>', "1:12", "=> name: items"),
        ("S -> S", "1:1", "no sentence"),
        ("", "1:1", "no rules"),
        ('# scfgkit grammar, format 2\nS -> "a"', "1:1", "newer"),
    ],
)
def test_error(text, place, said):
    message = error_of(text)
    assert message.startswith(f"<string>:{place}: error: ")
    assert said in message
    assert "^" in message


@pytest.mark.parametrize(
    "text",
    ['S -> "a" [\nA -> }\nB → "b"', "S -> A B {c}", 'S -> "a" [-1] | {1 / 2} [1] | {1 / 0} [1]'],
)
def test_one_run_reports_independent_errors(text):
    assert error_of(text).count(": error: ") == 3


def test_check_prints_what_other_commands_only_count(tmp_path):
    path = tmp_path / "many.grammar"
    path.write_text("".join(f"S -> word{number}\n" for number in range(40)))
    assert scfg("check", path, status=1).stderr.count(": error: ") == 40
    assert "and 10 more errors" in scfg("sample", path, status=1).stderr


def test_a_syntax_error_hides_no_other_error():
    message = error_of(TABLE + 'S -> A B Nuon {n.numbr} for n in N\nA → "a"\nB -> {x}')
    assert re.findall(r"<string>:(\d+:\d+): error", message) == ["5:10", "5:18", "6:3", "7:7"]


@pytest.mark.parametrize(
    "text",
    [
        'S -> A(1) [\nA(n) -> "a"',
        'S -> A(1)\nA(n) -> "a" [',
        "param p = 1 +\nparam q = p\nS -> {q}",
        "tabel T\n| w |\n| a |\nS -> {t.w} for t in T",
        "table T\n| w |\n| a | b |\nS -> {t.w} for t in T",
        "constraint c(x) = x =\nrelax c\nS -> {x} for x in [1] where c(x)",
        'include "nowhere.grammar"\nS -> A {p}',
        'outputs q r\nS -> A => q: A\nA -> "a"',
        TABLE + "table M\n| other |\n| a |\nS -> A(n) for n in N\nS -> A(m) for m in M where\nA(x) -> {x.other}",
    ],
)
def test_one_mistake_is_one_diagnostic(text):
    assert len(re.findall(": (?:error|warning): ", error_of(text))) == 1


@pytest.mark.parametrize("options", [{"params": {"embd": 1}}, {"relax": ["agre"]}, {"start": "Complx"}])
def test_an_unknown_name_from_outside_gets_a_suggestion(options):
    with pytest.raises(scfgkit.ScfgError, match="did you mean"):
        scfgkit.load("rohde-plaut/e", **options)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('S -> "a"\nA -> "b"', "no rule leads to `A`"),
        ('S -> "a" | "b" [0]', "can never be chosen"),
        ('S -> "a" | "b" where 1 > 2', "can never be chosen"),
        ('param p = 0.5\nS -> "a" [p] | "c" | Loop\nLoop -> Loop', "can never be chosen"),
        ('param p = 0.5\nS -> "a" [p] | Loop\nLoop -> Loop', "can never be chosen"),
        ('param p = 1\nS -> A(p)\nA(q) -> "a" | "b" [0]', "can never be chosen"),
        (TABLE + 'S -> {n} for n in N where n.number == "sg"', "the row `cats`"),
        (TABLE + 'S -> {n} for n in N where n.number != "plural"', 'holds "plural"'),
        (TABLE + 'S -> {n} for n in N where n.number in ["sg", "pl", "du"]', 'holds "du"'),
        (TABLE + "table M\n| w |\n| cat |\nS -> {n} for n in N, m in M where n != m", "different tables"),
        ('S -> "a" [0.33] | "b" [0.33] | "c" [0.33]', "sum to 0.99"),
        ("table N\n| w | weight |\n| a | 2 |\n| b | 1 |\n| Total | 3 |\nS -> {n} for n in N", "row of totals"),
        ('S -> S S | "a"', "no finite mean length"),
        ("table N\n| w | Weight |\n| a | 2 |\nS -> {n} for n in N", "does not weight"),
    ],
)
def test_warning(text, said):
    with pytest.warns(scfgkit.GrammarWarning, match=said):
        assert len(scfgkit.loads(text).warnings) == 1


@pytest.mark.parametrize(
    "text",
    [
        'S -> "a" [3] | "b" [1]',
        'param p = 1\nS -> "a" [p] | "b"',
        'param on = false\nS -> "a" | A\nA -> "b" where on',
        'param p = 0\nS -> A(p)\nA(q) -> "a" | "b" [q]',
        TABLE + 'param wanted = "sg"\nS -> {n} for n in N where n.number == wanted',
        TABLE + 'param wanted = "sg"\nS -> A(wanted)\nA(k) -> {n} for n in N where n.number == k',
        'S -> S S | ""',
    ],
)
def test_no_warning(text):
    assert scfgkit.loads(text).warnings == ()
