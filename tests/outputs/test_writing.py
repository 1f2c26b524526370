"""Following templates: the kernels, their memory, and errors and limits."""

import pytest

import scfgkit
from scfgkit.grammar.grammar import build_of
from scfgkit.outputs import sampled, steps, writing
from tests.plumbing.kernels import both_ways
from tests.support import error_of, scfg

TABLES = """\
outputs out
table Verb
  | word | action | count |
  | walk | WALK   | 2     |
  | jump | JUMP   | 3     |
table Action
  | name | code |
  | WALK | w    |
"""


def outputs_of(grammar, count):
    return [(tree.words, tree.outputs, tree.arguments) for tree in grammar.sample_trees(count, arguments=True)]


def test_compiled_and_uncompiled_kernels_agree():
    compiled, uncompiled = both_ways(lambda: outputs_of(scfgkit.load("logical-forms"), 60))
    assert compiled == uncompiled


def test_hashing_little_memory_small_blocks_and_threads_change_nothing(monkeypatch):
    given = "sample", "logical-forms", "-n", 400, "--format", "tsv"
    expected = scfg(*given).stdout
    for name, value in [("_FIRST_ENTRIES", 1), ("_MOST_ENTRIES", 1), ("_QUESTIONS", 3), ("_BLOCK_BYTES", 64)]:
        monkeypatch.setattr(writing, name, value)
    monkeypatch.setattr(steps, "_CELLS", 0)
    monkeypatch.setattr(sampled, "_WORTH_THREADS", 1)
    assert scfg(*given).stdout == expected


def test_one_derivation_may_need_more_than_the_memory_holds(monkeypatch):
    monkeypatch.setattr(writing, "_FIRST_ENTRIES", 1)
    monkeypatch.setattr(writing, "_MOST_ENTRIES", 1)
    grammar = scfgkit.loads('outputs out\nS -> w:"a" S => out: {position(w)} S | ""')
    assert grammar.translate(["a"] * 300)[0].outputs["out"] == tuple(map(str, range(1, 301)))


def test_templates_split_no_word_class_wherever_they_read_a_row():
    rows = "".join(f" | n{number} | p{number} |\n" for number in range(300))
    rules = "S -> A(a) A(b) for a in Noun, b in Noun => out: {a.pred ~ b.pred}\nA(n) -> {n}"
    grammar = scfgkit.loads(f"outputs out\ntable Noun\n | word | pred |\n{rows}{rules}")
    assert len(build_of(grammar).engine.scfg.probability) == 301
    for tree in grammar.sample_trees(50):
        assert tree.outputs["out"] == ("".join(tree.words).replace("n", "p"),)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("S -> {v} for v in Verb => out: {Action[v.action].code}", "no row of table `Action` starts with `JUMP`"),
        ("S -> A(v) for v in Verb\nA(v) -> {v} => out: {v.count / 2}", "`1.5` cannot be produced"),
        ("S -> {v} {w} for v in Verb, w in Verb => out: {1 // (v.count - rank(w))}", "zero"),
        ("S -> w:{v} for v in Verb => out: {Action[v.action] ~ position(w)}", "no row of table `Action`"),
    ],
)
def test_an_expression_that_fails_for_some_derivation_is_an_error_at_load(rules, message):
    error = error_of(TABLES + rules)
    assert error.startswith(f"<string>:{9 + rules.count(chr(10))}:")
    assert message in error


@pytest.mark.parametrize(
    "rules",
    [
        "S -> {v} for v in Verb where v.count == 2 => out: {Action[v.action].code}",
        'S -> {v} for v in Verb => out: {Action[v.action].code if v.count == 2 else "none"}',
        'S -> A(v, v) for v in Verb\nA(a, b) -> "a" => out: {1 // (1 if a.word == b.word else 0)}',
    ],
)
def test_but_not_one_that_fails_only_for_values_that_no_derivation_gives(rules):
    assert all(tree.outputs["out"] for tree in scfgkit.loads(TABLES + rules, warn=False).sample_trees(20))


def test_an_error_that_hangs_on_a_position_comes_when_it_is_met_and_each_time():
    grammar = scfgkit.loads('outputs out\nS -> w:"a" S => out: {["x", "y", "z"][position(w)]} S | ""')
    for _ in range(2):
        assert grammar.translate("a a")[0].outputs["out"] == ("y", "z")
        with pytest.raises(scfgkit.GrammarError, match="<string>:2:"):
            grammar.translate("a a a")


@pytest.mark.parametrize("word", ['"x"', '""'])
def test_an_output_is_limited_in_words_and_in_steps(word):
    grammar = scfgkit.loads(f'outputs out\nS -> "a" S => out: S S | "b" => out: {word}')
    assert len(grammar.translate("a " * 10 + "b")[0].outputs["out"]) == 1024 * (word != '""')
    with pytest.raises(scfgkit.LimitError, match=r"<string>:2: the output `out` .* limit of 1,000,000 words"):
        grammar.translate("a " * 60 + "b")
