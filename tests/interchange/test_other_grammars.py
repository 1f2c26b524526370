import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.parse.pchart import InsideChartParser

import scfgkit
from tests.support import bundled, close, probability


def load(folder, name, text, **options):
    (folder / name).write_text(text, "utf-8")
    return scfgkit.load(folder / name, warn=False, **options)


def sentences(grammar):
    return {" ".join(words): p for words, p in grammar.enumerate()}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.cfg", "A -> 'x'\n%start S\nS -> A \\\n A | | \"y\"", {"": 1 / 3, "y": 1 / 3, "x x": 1 / 3}),
        (
            "g.pcfg",
            "S->PRP$ N' [1e0] # so\nPRP$ -> 'o\\'clock'\nN' -> '' [.25] | '#'",
            {"o'clock": 0.25, "o'clock #": 0.75},
        ),
        ("g.pcfg", "S -> 'a' [3] | 'New York' [1]", {"a": 0.75, "New York": 0.25}),
        ("g.pcfg", "S -> '\\' 'a\\b' [1.0]", {"\\ a\\b": 1}),
        ("g.CFG", "S -> 'a' | Missing 'b'", {"a": 1}),
        ("g.gr", "# so\r\n1\tS\tx\r\n\r\n3\tROOT\tS y\t2\r\n1 ROOT S\tS # too\n", {"x y": 0.75, "x x": 0.25}),
        ("g.gr", "1\tSum\tminus\t3\n1\tSum\tC# 4", {"minus 3": 0.5, "C# 4": 0.5}),
    ],
)
def test_reading(tmp_path, name, text, expected):
    assert sentences(load(tmp_path, name, text)) == close(expected)


def test_even_choices_that_could_run_for_ever_are_conditioned_on_ending(tmp_path):
    grammar = load(tmp_path, "g.cfg", "S -> S S | S S | 'a'")
    assert "conditioned on ending" in grammar.warnings[0]
    assert probability(grammar, "a") == close(2 / 3)
    with pytest.raises(scfgkit.GrammarError, match="--finite"):
        load(tmp_path, "g.pcfg", "S -> S S [0.7] | 'a' [0.3]")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("g.fcfg", "S -> NP[NUM=?n]", "Feature grammars"),
        ("g.cfg", "S -> NP[NUM=?n]", "Feature grammars"),
        ("g.cfg", "S -> 'a'\nS → 'b'", "g.cfg:2:3: .*`->`"),
        ("g.cfg", "S -> ‘a’", "curly"),
        ("g.cfg", "S -> 'a", "never closed"),
        ("g.cfg", "%start T\nS -> 'a'", "start symbol `T`"),
        ("g.pcfg", "S -> 'a' [0,5]", "decimal point"),
        ("g.pcfg", "S -> 'a' [-1]", "negative"),
        ("g.pcfg", "S -> 'a' [2] | 'b'", "no weight"),
        ("g.gr", "S NP VP", "g.gr:1:1: .*weight"),
    ],
)
def test_errors(tmp_path, name, text, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        load(tmp_path, name, text)


@pytest.mark.parametrize(
    "grammar",
    [
        lambda: bundled("oz"),
        lambda: bundled("rohde-plaut/b"),
        lambda: bundled("dyck").given(length="..6"),
        lambda: scfgkit.loads('Sé -> Sé "o\'c" Sé [0.2] | "a" [1e-7] | "b" Gap\nGap -> "" | "$"'),
    ],
)
def test_nltk_loads_ours_and_agrees(grammar):
    grammar = grammar()
    parser = InsideChartParser(nltk.PCFG.fromstring(grammar.export("nltk")))
    for words in grammar.given(length="..7").sample(6, unique=True):
        assert sum(tree.prob() for tree in parser.parse(words)) == close(probability(grammar, words))


@given(st.text(r"""a'"\#|[]{}$%->é""", min_size=1, max_size=4), st.sampled_from(["grammar", "nltk", "gr"]))
def test_any_word_is_written_whole_or_refused(tmp_path, word, form):
    grammar = scfgkit.loads('param w = "a"\nS -> {w} {w} | "b" {w}', params={"w": word})
    if ("'" in word and '"' in word and form == "nltk") or (form == "gr" and (word[0] == "#" or word == "->")):
        with pytest.raises(scfgkit.ScfgError, match="no way to write"):
            grammar.export(form)
    else:
        again = load(tmp_path, f"g.{'pcfg' if form == 'nltk' else form}", grammar.export(form))
        assert sentences(again) == close(sentences(grammar))
