"""That the compiler does merge where it may. That merging changes nothing is tested against the story."""

import numpy as np
import pytest

import scfgkit
from tests.benchmarks.workloads import write_lexicon
from tests.support import close, engine_of

ROWS = 300
NOUNS = "table N\n| word | plural | kind | article | proper | freq |\n" + "".join(
    f"| w{i} | w{i}s | k{i % 2} | {'ab'[i % 2]} | {i < 2} | {i} |\n" for i in range(ROWS)
)


@pytest.mark.parametrize(
    "rules",
    [
        "S -> {a} {b} for a in N, b in N where a.kind == b.kind",
        "S -> {b} {a} for a in N, b in N where not (a == b and a.proper)",
        'S -> {b} {a} for a in N by 1 / rank(a), b in N where (a == "w7") == (b.freq > 100)',
        "S -> {b.article} {a.article} {b} {a} for a in N, b in N where a.kind != b.kind",
        'S -> A(b, c) A(a, c) for a in N, b in N, c in ["word", "plural"]\nA(n, c) -> {n[c]} | "very" A(n, c)',
        "S -> {b} {a.word if b.proper else a.plural} for a in N, b in N by (4 if a.kind == b.kind else 1)",
    ],
)
def test_size_is_linear_in_the_rows(rules):
    assert len(engine_of(scfgkit.loads(NOUNS + rules)).scfg.probability) < 6 * ROWS


def test_a_grammar_that_cannot_be_kept_small_names_the_draw():
    with pytest.raises(scfgkit.GrammarError, match="the draw of `b` in the rule for `S`"):
        scfgkit.loads(NOUNS + "S -> {a} {b} for a in N, b in N where a != b", max_rules=10_000)


def test_everything_works_on_the_large_lexicon(tmp_path):
    grammar = scfgkit.load(write_lexicon(tmp_path, 1))
    assert len(engine_of(grammar).scfg.probability) < 50_000
    nouns = grammar.predict("the")
    assert nouns["n1"] / nouns["n2000"] == close(2000)
    tree = next(grammar.given(count={"RC": 2}, match="... <Noun>").sample_trees(1))
    assert str(tree).count("(RC") == 2
    assert set(tree.categories) == {"the", "that", "Noun", "Verb"}
    bad = scfgkit.minimal_pairs(grammar, "suits", 1)[0]["sentence_bad"]
    with pytest.raises(scfgkit.SentenceError, match="on `suits`"):
        grammar.parse(bad)


def test_a_row_listed_twice_is_still_that_row():
    table = "table N\n| word |\n| x |\n| y |\nS -> A(n) for n in N\n"
    grammar = scfgkit.loads(table + 'A(n) -> {n} | "a" A(m) for m in [n, n]', max_rules=1000)
    assert grammar.predict("a a") == close({"a": 0.5, "x": 0.25, "y": 0.25})
    finite = scfgkit.loads(table + 'A(n) -> "a" | {m} for m in [n, n]')
    assert dict(finite.enumerate(5)) == close({("a",): 0.5, ("x",): 0.25, ("y",): 0.25})
    even = engine_of(finite).uniform.log_probabilities([(word, "</s>") for word in "axy"])
    assert np.exp(even) == close(np.full(3, 1 / 3))
