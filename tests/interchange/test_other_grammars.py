import re
from itertools import product

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.parse.pchart import InsideChartParser

import scfgkit
from scfgkit.grammar.grammar import build_of
from scfgkit.interchange.nltk import read_nltk
from tests.support import bundled, close, probability, scfg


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
        (
            "g.grammar",
            "1 ROOT->[_a] : .25\n 1e-3\tROOT -> [# 2] : .75\n.5 #->[_b] : 1\n2 ->[_c] : 1",
            {"a": 0.25, "b c": 0.75},
        ),
        ("g.pcfg", "S -> 'a' [3] | 'New York' [1]", {"a": 0.75, "New York": 0.25}),
        ("g.pcfg", "S -> '\\' 'a\\b' [1.0]", {"\\ a\\b": 1}),
        ("g.CFG", "S -> 'a' | Missing 'b'", {"a": 1}),
        ("g.gr", "# so\r\n1\tS\tx\r\n\r\n3\tROOT\tS y\t2\r\n1 ROOT S\tS # too\n", {"x y": 0.75, "x x": 0.25}),
        ("g.gr", "1\tSum\tminus\t3\n1\tSum\tC# 4", {"minus 3": 0.5, "C# 4": 0.5}),
        ("g.cfg", "S -> A \\\n\nA -> 'x' \\\n\n 'y' \\\n\n%start S", {"x y": 1}),
        ("g.cfg", "S -> A'|' | A'[x]''y'\nA -> 'x'", {"x |": 0.5, "x [x] y": 0.5}),
        ("g.cfg", "S -> 'New \\\n   York' A\nA -> 'x'", {"New York x": 1}),
        ("g.pcfg", "S -> `` '' [1.0]\n'' -> \"''\" [1.0]\n`` -> '``' [1.0]", {"`` ''": 1}),
        ("g.cfg", "S -> # S|<,-''> | 'a'\n# so\nS|<,-''> -> 'b'\n# -> '#'", {"# b": 0.5, "a": 0.5}),
        (
            "g.grammar",
            "NP->[_a] : 1.0\n\nROOT->[NP #] : 7.5e-01\n# so\nROOT -> [_] __]:.25\n#->[_#] : 1",
            {"a #": 0.75, "] _": 0.25},
        ),
        ("g.txt", "Grammar with 1 productions (start state = S)\n    S -> '1\\\\/2' [1.0]", {"1\\/2": 1}),
    ],
)
def test_reading(tmp_path, name, text, expected):
    assert sentences(load(tmp_path, name, text)) == close(expected)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "g.pcfg",
            "N -> 'ox'\nVP -> N\nS -> N VP",
            "g.pcfg:3:1: .*`N` the start.*`VP`, `S`.*--start S, or write `%start S`",
        ),
        ("g.cfg", "S -> N N\nN -> 'ox'\nSpare -> 'x'", "g.cfg:3:1: .*if that is meant, give --start S"),
        ("g.gr", "1 N ox\n1 S N N", "g.gr:2:1: .*--start S, or add the line `1 ROOT S`"),
        ("g.txt", "N->[_ox] : 1\nS->[N N] : 1", "g.txt:2:1: .*--start S"),
        ("g.txt", "ROOT->[_a] : .5\nROOT->[_a dog] : .5", "g.txt:2:11: .*_dog"),
        ("g.cfg", "S -> 'a' | 'a' eps", "g.cfg:1:16: .*empty alternative is written"),
        ("g.cfg", "S -> A | A'|A'\nA -> 'a'", "g.cfg:1:10: .*put a space"),
        ("g.pcfg", "S -> 'a' [0.3333] | 'b' [0.6666]", "sum to 0.9999"),
        ("g.pcfg", "".join(f"A{n} -> A{n + 1} [.5]\n" for n in range(45)) + "A45 -> 'a'", "`A0` .*too for 44 more"),
        ("g.txt", "1 ROOT->[A] : 1\n0.5 A->[_a] : 2", "g.txt:2:5: .*`A` sum to 2"),
        ("g.fcfg", "S[N=s] -> 'it'\nS[N=p] -> A\nA -> 'we'", r"1:1: .*is `S\[N=p\]`.* lines 2, 3.*`%start S`"),
        ("g.fcfg", "S[N=s] -> 'it' S\nS[N=p] -> 'we'", r"no sentence is `S\[N=p\]`\n"),
        ("g.fcfg", "S -> A[N=sg]\nA[N=SG] -> 'a'\nA[N=sg] -> 'b'", "2:5: .*`N=SG` is not the `N=sg` of line 1"),
        ("g.fcfg", "S -> A[+wh]\nA[-WH] -> 'a'", "2:4: .*`WH` is not the `wh`"),
        ("g.pcfg", "S -> 'a' [1.0]\n# -> '#' [1.0]", "g.pcfg:2:1: .*begins a comment"),
        ("g.gr", "1 ROOT N# a comment\n1 ROOT b", "g.gr:1:8: .*cuts the line"),
        ("g.gr", "1\tROOT\tN\t2\n1\tN\tox", "g.gr:1:10: .*switch"),
        ("g.gr", "1\tROOT\ta b\tc", "g.gr:1:12: .*switch"),
        ("g.gr", "1 ROOT a ROOT\n2 ROOT λ", "g.gr:2:8: .*`λ` is read as a word.*empty rule"),
    ],
)
def test_warnings(tmp_path, name, text, said):
    (warning,) = load(tmp_path, name, text).warnings
    assert re.search(said, warning, re.DOTALL)


def test_a_named_start_earns_no_warning(tmp_path):
    text = "N -> 'ox'\nS -> N N"
    assert not load(tmp_path, "g.cfg", text, start="N").warnings
    assert not load(tmp_path, "g.cfg", f"%start N\n{text}").warnings


def test_a_fault_on_every_line_is_told_a_few_times(tmp_path):
    warnings = load(tmp_path, "g.gr", "".join(f"1\tROOT\ta\tb{n}\n" for n in range(100))).warnings
    assert len(warnings) == 3
    assert "97 more lines" in warnings[-1]


def test_a_word_that_the_other_reader_would_cut_is_written_with_a_warning(tmp_path):
    (tmp_path / "g.cfg").write_text("S -> 'C#'")
    result = scfg("compile", tmp_path / "g.cfg", "--to", "gr")
    assert result.stdout == "1.0\tROOT\tC#\n"
    assert "misread `C#`" in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.pcfg", "S -> 'a' [ .5 ] | \\\n  'b'  |", [(1, 12, ".5"), (2, 6, ""), (2, 9, "")]),
        ("g.gr", " 2.5 S a", [(1, 2, "2.5")]),
        ("g.txt", "S->[_a] : 1e0", [(1, 11, "1e0")]),
    ],
)
def test_each_weight_knows_its_place(tmp_path, name, text, expected):
    places = [rule.weight_place for rule in build_of(load(tmp_path, name, text)).source.rules["S"]]
    assert [(place.line, place.column, place.text) for place in places] == expected


SWITCHED = "1\tROOT\tS .\n1\tS\tN VP\t1\n3\tVP\tN sees\t2\n1\tVP\truns\n4\tN\tox\n1\tN\tgrey or brown fox\t10\n"


@pytest.mark.parametrize("is_on", list(product([False, True], repeat=3)))
def test_a_switch_reverses_the_right_side_of_its_rules(tmp_path, is_on):
    params = dict(zip(["switch1", "switch2", "switch10"], is_on, strict=True))
    lines = []
    for weight, head, side, *switch in (line.split("\t") for line in SWITCHED.splitlines()):
        step = -1 if switch and params[f"switch{switch[0]}"] else 1
        lines.append(" ".join([weight, head, *side.split()[::step]]))
    grammar = load(tmp_path, "g.gr", SWITCHED, params={name: True for name in params if params[name]})
    by_hand = load(tmp_path, "plain.gr", "\n".join(lines))
    assert list(grammar.params.items()) == list(params.items())
    assert sentences(grammar) == close(sentences(by_hand))
    assert grammar.sample(20) == by_hand.sample(20)


def test_switches_on_the_command_line(tmp_path):
    (path := tmp_path / "g.gr").write_text(SWITCHED)
    assert "runs ox ." in scfg("enumerate", path, "--set", "switch1=1", "--set", "switch2=false").stdout
    assert "true or false" in scfg("check", path, "--set", "switch1=2", status=1).stderr
    assert "did you mean `switch" in scfg("check", path, "--set", "switch3=true", status=1).stderr


TREEBANK = """(TOP (`` ``) (NP (PRP$ my) (# #) (CD 1\\/2)) (ADVP|PRT (-LRB- -LRB-) (, ,) (: o'c)) ('' ''))
(TOP (NP (PRP$ my)) (, ,))
(TOP (NP (CD 2)) (, ,))"""


@pytest.mark.parametrize("binary", [False, True])
def test_a_treebank_grammar_of_nltk_loads_as_an_object_and_as_printed(tmp_path, binary):
    trees = [nltk.Tree.fromstring(line) for line in TREEBANK.split("\n")]
    for tree in trees if binary else []:
        tree.chomsky_normal_form()
    rules = [rule for tree in trees for rule in tree.productions()]
    theirs = nltk.induce_pcfg(nltk.Nonterminal("TOP"), rules[::-1])
    parser = InsideChartParser(theirs)
    for ours, digits in [(scfgkit.load(theirs), 1e-9), (load(tmp_path, "g.pcfg", str(theirs)), 1e-5)]:
        assert not ours.warnings
        for tree in trees:
            (expected,) = parser.parse(tree.leaves())
            assert probability(ours, tree.leaves()) == pytest.approx(expected.prob(), rel=digits)
            assert "(PRP$ my)" in str(ours.parse(trees[0].leaves()).tree)


def test_other_objects():
    assert sentences(scfgkit.load(nltk.CFG.fromstring("S -> 'a' S2 | \nS2 -> 'b'"))) == close({"": 0.5, "a b": 0.5})
    with pytest.raises(scfgkit.ScfgError, match="NLTK grammar"):
        scfgkit.load(nltk.Tree("S", []))


def test_labels_that_nltk_cannot_read_survive_an_export(tmp_path):
    text = load(tmp_path, "g.cfg", "S -> PRP$ PRP_\nPRP$ -> 'my'\nPRP_ -> 'ox'").export("nltk")
    assert len(nltk.PCFG.fromstring(text).productions()) == 3
    assert "(PRP$ my)" in str(load(tmp_path, "g.pcfg", text).parse("my ox").tree)


@settings(max_examples=5 * settings().max_examples)
@given(
    st.lists(
        st.sampled_from(["A", "A", " ", "|", "'a'", "'|'", "'->'", "'[1]'", '"\'"', "'a b'", "\\\n", "'a \\\n b'"])
    )
)
def test_what_nltk_reads_is_read_alike_or_with_a_warning(pieces):
    text = f"S -> {''.join(pieces)}\n\nA -> 'x'\n%start S"
    source = read_nltk(text, "g.cfg")
    theirs = nltk.CFG.fromstring(text).productions(nltk.Nonterminal("S"))
    expected = [[(part, isinstance(item, str)) for item in rule.rhs() for part in str(item).split()] for rule in theirs]
    assert [list(rule.symbols) for rule in source.rules["S"]] == expected or source.warnings


def test_even_choices_that_could_run_for_ever_are_conditioned_on_ending(tmp_path):
    grammar = load(tmp_path, "g.cfg", "S -> S S | S S | 'a'")
    assert "conditioned on ending" in grammar.warnings[0]
    assert probability(grammar, "a") == close(2 / 3)
    with pytest.raises(scfgkit.GrammarError, match="--finite"):
        load(tmp_path, "g.pcfg", "S -> S S [0.7] | 'a' [0.3]")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("g.cfg", "S -> NP[NUM=?n]", "name the file .fcfg"),
        ("g.cfg", "NP[NUM=sg] -> 'ox'", "name the file .fcfg"),
        ("g.cfg", "S -> 'a' \\\n 'b\nT -> 'c' ]", "(?s)g.cfg:2:2: .*never closed.*g.cfg:3:10"),
        ("g.pcfg", "S -> 'go' More\nMore -> ε | S", "(?s)no sentence.*`ε` is the textbook's empty string"),
        ("g.pcfg", "# scfgkit spelling classes, version 2: <unk>\nS -> 'a'", "g.pcfg:1:1: .*newer"),
        ("g.grammar", "ROOT->[_a] : 1\nROOT -> _b", "g.grammar:2:1: .*earleyx"),
        ("g.grammar", "ROOT->[_a] : 0,5", "g.grammar:1:14: (?s:.*)decimal point"),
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
