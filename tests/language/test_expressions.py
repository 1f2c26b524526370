import pytest

from scfgkit.language.syntax import read_setting
from tests.support import error_of, language

TABLES = """
table T
  | word    | n   | flag | kinds | from |
  |---------|-----|------|-------|------|
  | tin man | 007 | TRUE | a b   | x    |
  | 2       | 1.0 |      | ab    | y    |
param r = T["tin man"]
param s = T[2]
define twice(x) = 2 * x
define seven = 7
"""


@pytest.mark.parametrize(
    "condition",
    [
        "1 - 0.7 - 0.3 == 0",
        "range(5)[1:3] == [1, 2] and range(5)[::-2] == [4, 2, 0] and range(5)[-2:] == [3, 4] and [1][5:] == []",
        "r.kinds[:1] == 'a' and T[1:] == [s] and range(9)[r.n :][:] == [7, 8]",
        "reversed([1, [2, 3]]) == [[2, 3], 1] and reversed(r.kinds) == 'b a'",
        "sorted([3, 0.5, r.n]) == [0.5, 3, 7] and sorted('10 9') == '9 10' and sorted('b a 10 9') == '10 9 a b'",
        "sum([]) == 0 and sum([0.1, 0.2, r.n]) == 7.3",
        "[1, '1', true, 2].count(1) == 2 and r.kinds.count('a') == 1 and [[1], 1].count([1]) == 1",
        "1 in ['1'] and '1' in [2, 1] and 1 not in [true]",
        "sorted(shuffled(range(9))) == range(9) != shuffled(range(9)) != shuffled(range(9), 1)",
        "shuffled(range(1, 9), 21)[0] == shuffled(range(8), '21')[0] + 1",
        ".5 == 5e-1 == 1 / 2",
        "-2 ** 2 == -4 and 2 ** -1 == 0.5 and 2 ** 3 ** 2 == 512",
        "4 ** 0.5 == 2",
        "-7 // 2 == -4 and -7 % 2 == 1 and 2.5 % 1 == 0.5",
        "1 < 2 <= 2 != 3 and not 1 < 2 < 2",
        "true or 1 / 0 > 1",
        "not (false and 1 / 0 > 1)",
        "(1 if true else 1 / 0) == 1",
        "1 != true and 0 != false",
        "r.n == 7 and r.n != '7' and s.n == 1 and s.n != '1'",
        "r.flag and not s.flag and r.flag == true",
        "'a' in r.kinds and 'a' not in s.kinds and 'a b' not in r.kinds",
        "r.kinds == ['a', 'b'] and s.flag == [] and r.kinds[-1] == 'b'",
        "r == 'tin man' and r != s and r == T[r] and r in T and r in [s, r]",
        "r.from == 'x' and r['from'] == 'x'",
        "r.n + s.n == 8",
        "['c'] + r.kinds == 'c a b' and len([] + [[1, 2]]) == 1",
        "'a' ~ '' ~ 1 == 'a1'",
        "range(3) == [0, 1, 2] and range(5, 0, -2) == [5, 3, 1] and len(range(0)) == 0",
        "min(3, 1) == 1 and max([1, r.n]) == 7 and abs(-1 / 2) == 0.5",
        "rank(s) == 2 and len(T) == 2 and len('') == 0",
        "twice(seven) == twice(seven()) == 14",
    ],
)
def test_holds(condition):
    assert language(f'{TABLES}S -> {{"yes" if {condition} else "no"}}') == {"yes": 1}


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ("{r}", "tin man"),
        ("{r.n}", "007"),
        ("{r.n + 0}", "7"),
        ("{[r.kinds, 4 / 2, [s]]}", "a b 2 2"),
        ("{s.flag}", ""),
        (r'''"it's" 'a \"b\" \\' "#"''', 'it\'s a "b" \\ #'),
        ('{"e" ~ "\u0301"}', "é"),
    ],
)
def test_produces(item, words):
    assert language(f"{TABLES}S -> {item}") == {words: 1}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 2", "cannot be produced"),
        ("true", "cannot be produced"),
        ("true + 1", "expected a number"),
        ("1 if 1 else 2", "expected true or false"),
        ("1 if 'a' < 'b' else 2", "expected a number"),
        ("'a' + 'b'", "`~` joins"),
        ("r ~ 's'", "joins single words"),
        ("1 // 0", "division by zero"),
        ("0 ** -1", "division by zero"),
        ("(-8) ** 0.5", "no fractional power"),
        ("T['nobody']", "no row of table `T`"),
        ("r.kinds[2]", "no item 2"),
        ("T.word", "draw a row first"),
        ("rank(1)", "only a row has a rank"),
        ("range(1, 2, 0)", "step"),
        ("min([])", "empty list"),
        ("len(1, 2)", "cannot take 2 arguments"),
        ("twice()", "takes 1 argument"),
        ("r(1)", "not a function"),
    ],
)
def test_errors_point_at_the_expression(expression, cause):
    message = error_of(f"{TABLES}S -> {{{expression}}}")
    assert cause in message
    assert message.startswith(f"<string>:{TABLES.count(chr(10)) + 1}:")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.5", 0.5),
        ("-2", -2),
        ("true", True),
        ('"1"', "1"),
        ("['a', 1]", ["a", 1]),
        ("sg", "sg"),
        ("007", "007"),
        ("1+1", "1+1"),
        ("", ""),
        ("1#2", "1#2"),
    ],
)
def test_a_setting_is_a_literal_or_else_text(text, value):
    assert read_setting(text) == value
    assert isinstance(read_setting(text), bool) == isinstance(value, bool)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ('"pony".removesuffix("y") ~ "ies"', "ponies"),
        ('"undo".removeprefix("un").removeprefix("x").upper()', "DO"),
        ('"tin Man".capitalize()', "Tin man"),
        ('"ÉA".lower()', "éa"),
        ('"ice cream".replace(" ", "_")', "ice_cream"),
        ('"a_b".replace("_", " ")', "a b"),
        ('1 if "box".endswith(["s", "x"]) and not "box".startswith("o") else 0', "1"),
    ],
)
def test_methods_of_text(expression, words):
    assert language(f"S -> {{{expression}}}") == {words: 1}


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ('"a".endwith("a")', "did you mean `endswith`?"),
        ('"a".upper(1)', "takes 0 arguments"),
        ('"a".upper', "with brackets"),
        ('upper("a")', "method of text"),
        ('"a".replace("", "b")', "nothing to look for"),
        ("true.upper()", "expected text"),
        ('"aaaaaaaaaa"' + '.replace("a", "aaaaaaaaaa")' * 9, "limit"),
    ],
)
def test_misused_methods(expression, said):
    assert said in error_of(f"S -> {{{expression}}}")
    assert said in error_of(f"param p = {expression}\nS -> {{p}}")
