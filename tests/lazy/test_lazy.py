import csv
import json
import math
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import scfgkit
from scfgkit.authoring.hover import hover_text
from scfgkit.grammar.grammar import build_of
from scfgkit.language.highlight import highlights
from scfgkit.lazy import uses
from tests.support import close, error_of, language, scfg

FOLDER = Path(__file__).parent.parent / "cases" / "lazy"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
COUNT = 'lazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) [0.9] | '
SMALL = {"max_rules": 5_000}


def case(name, **options):
    return scfgkit.load(FOLDER / f"lazy_{name}.grammar", **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["run"])[:50])
def test_case(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    result = scfg(*case["run"], "--max-rules", "20000", status=case.get("exit", 0), stdin=case.get("input"))
    assert all(text in result.stderr for text in case.get("mentions", []))
    if "lines" in case:
        assert set(result.stdout.splitlines()) == set(case["lines"])
    if "next" in case:
        assert json.loads(result.stdout) == close(case["next"])
    if "rows" in case:
        for row, wanted in zip(csv.DictReader(result.stdout.splitlines(), delimiter="\t"), case["rows"], strict=True):
            for name, value in wanted.items():
                assert row[name] == value or float(row[name]) == pytest.approx(value, rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        'lazy -> words\nwords -> "a"',
        'S -> lazy(1)\nlazy(n) -> words (n)\nwords (n) -> "a"',
        'S -> lazy-x\nlazy-x -> "a"',
        'param sum = "a"\nparam words = sum\ntable lazy\n| sorted |\n| a |\nS -> {words} for x in lazy by len(x)',
        'define sorted(x) = "a"\ndefine words(x) = x\noutputs o\nS -> {sorted(1)} => o: {words(1)}',
        'S -> {words} for x in [1],\n  words in ["a"],\n  lazy in [1]',
        'constraint c = false\nconstraint lazy = false\nrelax c,\n  lazy\nS -> "a" where c and lazy',
        'outputs o,\n  lazy,\n  p\nS -> "a"',
    ],
)
def test_the_new_names_are_still_free(text):
    assert language(text) == {"a": 1}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('lazy Cuont\nS -> Count\nCount -> "a"', "1:6: error: no rule defines the nonterminal `Cuont`"),
        ('lazy A(n)\nS -> "a"', "write `lazy Head, Head`"),
        ('lazy A\nS -> A | "b"\nA -> "a" A', "`A` cannot end, though `lazy A` promises"),
        ('lazy A\nS -> A(0) | "b"\nA(n) -> "a" A(n + 1)', "`A(0)` cannot end"),
        ('lazy A\nS -> A | "b"\nA -> A "a"', "it begins with itself for ever"),
        ('lazy A\nS -> A "b"\nA -> A A [0.6] | ""', "multiply for ever without producing a word"),
        ('lazy A\nS -> A(0)\nA(n) -> E A(n + 1) | "b"\nE -> "" | "e"', "`A` grow without producing a word"),
        ('lazy A\nS -> A(0)\nA(n) -> A(n) "x" | A(n + 1) | "b"', "`A` grow without producing a word"),
        ('lazy A\nS -> A | B(0)\nA -> "a"\nB(n) -> "b" B(n + 1) | "" where n < 0', "write `lazy B`"),
        ('lazy A\nS -> A where false\nA -> "a"', "the start symbol `S` has no sentence"),
        (COUNT + "{n}", "3:31: error: the vocabulary cannot be worked out"),
        (COUNT + "{1 // (n - 3)}", "division by zero (in `A(3)`)"),
        ('end "0"\n' + COUNT + "{n % 2}", "no rule may produce the end marker"),
        (COUNT + '"b" [0.9] | "c"', "already sum to 1.8 (in `A(0)`)"),
        ("words 0.5\n" + COUNT + "{n}", "cannot be produced as words"),
    ],
)
def test_what_loading_refuses(text, said):
    assert said in error_of(text, **SMALL)


def test_a_promise_that_breaks_late_is_found_by_every_job(tmp_path):
    text = 'lazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) where n < 1500 | "b" [1e-9] where n < 1500'
    grammar = scfgkit.loads(text)
    for job in [lambda: grammar.sample(1), lambda: grammar.predict(["a"] * 1500), grammar.explore]:
        with pytest.raises(scfgkit.GrammarError, match=r"3:1: error: `A\(1500\)` cannot end"):
            job()
    (path := tmp_path / "late.grammar").write_text(text)
    assert "not proved    that the 1 further uses" in scfg("check", path, "--uses", "1200").stdout
    assert "A(1500)" in scfg("check", path, status=1).stderr


def test_a_sampler_that_gets_no_word_or_no_end_says_so():
    silent = 'lazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) where n < 1100 | A(n + 1) where n >= 1100 | "b" [1e-12]'
    with pytest.raises(scfgkit.GrammarError, match="grow without producing a word"):
        scfgkit.loads(silent, **SMALL).sample(1)
    endless = scfgkit.loads('lazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) | "" [1e-12]', max_rules=1000)
    with pytest.raises(scfgkit.GrammarError, match="stop it with --cut"):
        endless.sample(1)
    assert endless.given(cut=3).sample(1) == [("a", "a", "a")]


def test_a_sampler_gives_up_on_a_vast_tree_with_no_words():
    text = 'lazy A\nS -> "a" A(60)\nA(n) -> A(n - 1) A(n - 1) where n > 0 | "" where n == 0'
    with pytest.raises(scfgkit.GrammarError, match="passes the limit on the work"):
        scfgkit.loads(text, max_rules=2000).sample(1)


def test_a_story_that_may_never_end_is_told_as_it_is():
    text = 'lazy S\nS -> "a" S S [0.7] | "b"'
    assert scfgkit.loads(text).predict("a b") == close({"a": 0.7, "b": 0.3})
    assert "cannot be conditioned on ending" in error_of(text, finite=True)
    short = {("b",): 0.3, ("a", "b", "b"): 0.7 * 0.09}
    assert dict(scfgkit.loads(text).given(length="..3").enumerate()) == close({k: p / 0.363 for k, p in short.items()})


def test_cutting_one_sentence_changes_no_other():
    grammar = case("abc")
    assert grammar.given(cut=40).sample(300) == [words[:40] for words in grammar.sample(300)]


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("{n % 3}", "0 1 2"),
        ('{"x" ~ (n // 2) % 2} | {["p", "q"][n % 2].upper()}', "P Q x0 x1"),
        ("B(0)\nB(k) -> {k} B(k + 1) where k < 3 | 'z'", "0 1 2 z"),
        ("B([])\nB(xs) -> 'b' B(xs + [k]) for k in range(2) | {reversed(xs)[:2]}\nlazy B", "0 1 b"),
        ("P(0)\nP(p) -> 'p' P((p + 1) % 100) | {p // 50}", "0 1 p"),
        ("'b' | 'c' where false | 'd' [0]", "b"),
        ("{n}\nwords range(2)\nwords ['z']", "0 1 z"),
        ("{t.pl} for t in T\ntable T\n| sg | pl | weight |\n| ox | oxen | 1 |\n| cat | cats | 0 |", "oxen"),
    ],
)
def test_the_vocabulary(rest, words):
    assert set(scfgkit.loads(COUNT + rest, warn=False).vocabulary) == {"a", "</s>", *words.split()}


def test_a_word_outside_the_vocabulary_is_an_error():
    grammar = scfgkit.loads(COUNT + "{n}\nwords range(3)")
    assert grammar.predict("a a") == close({"a": 0.9, "2": 0.1})
    for job in [lambda: grammar.predict("a a a"), lambda: grammar.sample(50), lambda: grammar.given(length="..9")]:
        with pytest.raises(scfgkit.ScfgError, match=r"the word `\d+`, which is not in the vocabulary"):
            job()
    assert "does nothing without `lazy`" in scfgkit.loads('words "b"\nS -> "a"', warn=False).warnings[0]


def test_arguments_that_double_load():
    grammar = scfgkit.loads('lazy A\nS -> "a" A(["a"])\nA(xs) -> {xs} A(xs + xs) | ""')
    assert [len(words) for words, _ in grammar.enumerate(4)] == [1, 2, 4, 8]


def test_an_error_in_where_counts_only_if_the_rest_can_hold():
    text = "lazy S\nS -> {x} for x in [0, 1], y in [%d] where 1 / x > 0 and x + y > 0"
    assert language(text % 0) == {"1": 1}
    assert "division by zero" in error_of(text % 1)


def test_a_reading_far_below_the_range_of_floats_comes_back():
    half = ["a", *["b"] * 500]
    words = [*half, *half[:-1], "a"]
    grammar, first = case("copy"), 2 * math.log(2 / 6) + 999 * math.log(1 / 6) + math.log(5 / 6)
    assert grammar.predict(words[:-1])["a"] > 0
    assert grammar.begin().feed(words).log_probability == close(first)


def test_the_work_for_a_word_and_what_is_kept_do_not_grow():
    grammar = case("abc")
    engine, words = build_of(grammar).any_engine, [word for word in "abc" for _ in range(2000)]
    with patch.object(uses, "_WORK_KEPT", 2000):
        assert grammar.log_probability(words) == close(1999 * math.log(0.7) + math.log(0.3))
    assert len(engine._corners.uses._uses) < 200
    assert engine._corners.uses.work < 100 * len(words)


def test_hidden_draws_that_multiply_the_readings_are_refused():
    grammar = scfgkit.loads('lazy A\nS -> A([])\nA(xs) -> "a" A(xs + [k]) for k in range(9) | {xs}', **SMALL)
    with pytest.raises(scfgkit.GrammarError, match="reading `a` passes the limit"):
        grammar.predict(["a"] * 30)


def test_a_slice_of_what_seems_to_be_letters_is_warned_of():
    table = "table N\n| word |\n| pony |\n"
    for item in ['{"pony"[:-1]}', "{n.word[1:]}", "{reversed(n.word)}", '{n.word.count("o")}']:
        (warning,) = scfgkit.loads(f"{table}S -> {item} for n in N", warn=False).warnings
        assert "words, not letters" in warning


def test_a_shuffle_is_the_same_in_every_release():
    assert language("S -> {shuffled(range(8), 21)}") == {"4 3 6 0 2 5 7 1": 1}


def test_words_of_an_item_in_a_compiled_grammar():
    text = """end "."
        outputs back, turned
        table N
          | word    |
          | cat     |
          | tin man |
        S -> "the" c:C  => turned: {words(c)[1:] + words(c)[:1]} {position(c)}
        C -> n:{[x, "x"]} V  for x in N  => back: {reversed(words(n))} V
        V -> "runs"
    """
    grammar = scfgkit.loads(text)
    texts = {"back": ("the", "x", "man", "tin", "runs"), "turned": ("man", "x", "runs", "tin", "2")}
    assert grammar.translate("the tin man x runs")[0].outputs == texts
    assert texts in [tree.outputs for tree in grammar.sample_trees(9)]
    assert set(scfgkit.loads(text, output="back").vocabulary) == set(grammar.vocabulary)


def test_parses_and_trees():
    grammar = case("copy")
    assert str(grammar.parse("a b a b", arguments=True).tree) == "(S (First([]) a (First([a]) b (First([a,b]) a b))))"
    assert [each.share for each in grammar.partial_parses("a a")[-1]] == close([0.6, 0.4])
    with pytest.raises(scfgkit.SentenceError, match="ends the sentence too soon"):
        grammar.parse("a b a")
    for tree in grammar.sample_trees(5, unique=True, arguments=True):
        assert tree == grammar.parse(tree.words, arguments=True).tree


def test_a_broken_constraint_is_named():
    grammar = scfgkit.loads("constraint even(n) = n % 2 == 0\n" + COUNT + '"b" where even(n)')
    with pytest.raises(scfgkit.SentenceError, match="on `even`"):
        grammar.parse("a b")


OUTPUTS = """lazy A
outputs upper, back, twice
S -> A(0)  => back: {reversed(words(A))}  => twice: A.sentence A.sentence
A(n) -> "a" A(n + 1)  => upper: "A" A
      | {n % 2}
"""


def test_outputs():
    grammar = scfgkit.loads(OUTPUTS)
    texts = {"upper": ("A", "1"), "back": ("1", "a"), "twice": ("a", "1", "a", "1")}
    assert list(grammar.enumerate_outputs(2))[1] == (("a", "1"), texts, close(0.25))
    assert grammar.translate("a 1")[0].outputs == texts
    assert grammar.translate("a 0") == []
    assert next(grammar.given(length=2).sample_trees(1)).outputs == texts
    assert all(tree.outputs["back"] == tree.words[::-1] for tree in grammar.sample_trees(9))
    assert scfgkit.loads(OUTPUTS, output="upper").predict("A") == close({"A": 0.5, "1": 0.5})
    back = scfgkit.loads(OUTPUTS, output="back")
    assert back.sample(9) == [words[::-1] for words in grammar.sample(9)]
    assert back.vocabulary == grammar.vocabulary
    with pytest.raises(scfgkit.GrammarError, match="cannot be told from left to right"):
        back.predict()


def test_the_other_commands(tmp_path):
    (path := tmp_path / "g.grammar").write_text(OUTPUTS)
    assert "a 1\tA 1\t1 a" in scfg("translate", path, "-", stdin="a 1").stdout
    path.write_text('param p = 0.5\nconstraint c = true\nlazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) [p] | "b" where c')
    fitted = scfg("fit", path, "-", "--vary", "p", "--format", "json", stdin="a a a b").stdout
    assert "0.75" in fitted or "0.7499" in fitted
    assert "is lazy" in scfg("pairs", path, "--violate", "c", "--length", "..5", status=1).stderr


def test_what_needs_a_plain_scfg_says_how_to_get_one():
    grammar = case("abc")
    for job in [grammar.statistics, grammar.export, lambda: grammar.predict("a", then="c")]:
        with pytest.raises(scfgkit.ScfgError, match=r"is lazy.*upper bound on --length"):
            job()
    assert grammar.given(length="..6").predict("a", then="c") == {"b": 1}
    with pytest.raises(scfgkit.LimitError, match="lower the bound"):
        case("shuffle").given(length="..30").predict()


def test_rows_in_many_blocks_are_those_of_single_steps():
    grammar = case("shuffle")
    sentences = grammar.sample(200, seed=2)
    rows, last = grammar.predict_corpus(sentences).probabilities, max(sentences[150:], key=len)
    assert len(rows) > 700
    row = grammar.predict(last[:-1])
    assert np.allclose(
        grammar.predict_corpus([*sentences, last]).probabilities[-2], [row[w] for w in grammar.vocabulary]
    )
    assert rows.sum(axis=1) == close(1)


def test_the_editor_knows_the_statements():
    text = 'lazy As, S\nwords range(2)\nS -> As(0)  => o: {words(As)[1:]}\nAs(n) -> "a" As(n + 1) | {n}\noutputs o\n'
    analysis = scfgkit.analyse(text)
    assert not analysis.diagnostics
    assert analysis.at(1, 6).referent.place.line == 4
    assert analysis.at(3, 26).referent.name == "As"
    assert hover_text(analysis, 4, 1) == "As: a nonterminal that takes (n)"
    kinds = [each.kind for each in highlights(text) if each.line < 3]
    assert kinds == ["keyword", "nonterminal", "nonterminal", "keyword", "function", "number"]
    assert "cannot be worked out" in scfgkit.analyse(text.replace("words range(2)", "")).diagnostics[0].message


@pytest.mark.parametrize(("stop", "start"), [(1, 2), (2, 1), (-1, -3), (0, 9), ('"1"', 2), (1, '"2"')])
@pytest.mark.parametrize("items", ['[1, "b", 3]', '"1 b 3"', '[[1], "b", 3]'])
def test_both_ends_of_a_list_are_joined_as_python_does(items, stop, start):
    grammar = scfgkit.loads(f'lazy A\nS -> A({items})\nA(xs) -> "a" {{xs[:{stop}] + xs[{start}:]}}', warn=False)
    words = ("1", "b", "3")
    assert grammar.sample(1) == [("a", *words[: int(str(stop).strip('"'))], *words[int(str(start).strip('"')) :])]
