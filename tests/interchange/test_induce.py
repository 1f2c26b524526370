import math
from collections import Counter
from itertools import product
from pathlib import Path

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from scfgkit import induce
from scfgkit.grammar.grammar import build_of
from scfgkit.interchange.treebank import TRACES, Treebank
from scfgkit.plain.spelling import ANY, Spelling, classes_of
from tests.support import bundled, close, probability, scfg

STORED = Path(__file__).parents[1] / "stored"
PENN = """*x* a banner *x*

( (S (NP-SBJ-1 (PRP$ Our) (NN ox))
     (VP (VBD tried)
       (S (NP-SBJ (-NONE- *-1)) (VP=2 (TO to) (VP (VB go)))))
     (. .)) )
"""
DOGS = ["(S (N dogs) (V bark))"] * 3 + ["(S (N Rex) (V bark))", "(S (N dogs) (V slept))"]
SPELLINGS = list(map("".join, product("aA1.", ["", "-"], "a1", ["", "ing", "s"])))


def rules_of(grammar):
    rules = build_of(grammar).source.rules
    return {(head, rule.symbols): rule.weight for head in rules for rule in rules[head]}


def nltk_rules(pcfg):
    return {
        (str(rule.lhs()), tuple((str(item), isinstance(item, str)) for item in rule.rhs())): rule.prob()
        for rule in pcfg.productions()
    }


LABELS = st.sampled_from(["S", "NP", "PRP$", "PRP_", "''", "``", "#", ",", ".", "-LRB-", "ADVP|PRT", "%", "é"])
WORDS = st.sampled_from(["a", "''", '"', "#", "1\\/2", "\\", "(", "o'c", "'\"", "|", "->", "[1]", "S", "ε"])
TREES = st.recursive(WORDS, lambda inner: st.builds(nltk.Tree, LABELS, st.lists(inner, max_size=3)), max_leaves=6)


@given(st.lists(st.lists(TREES, min_size=1, max_size=3), min_size=1, max_size=4))
def test_it_gives_the_rules_that_nltk_does(forest):
    trees = [nltk.Tree("TOP", children) for children in forest]
    theirs = nltk.induce_pcfg(nltk.Nonterminal("TOP"), [rule for tree in trees for rule in tree.productions()])
    assert rules_of(induce(trees, rare=0)) == nltk_rules(theirs)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "(ROOT (S (NP (PRP$ Our) (NN ox)) (VP (VBD tried) (S (VP (TO to) (VP (VB go))))) (. .)))"),
        (["--function-tags"], "(S (NP-SBJ (PRP$ Our) (NN ox)) (VP (VBD tried) (S (VP (TO to)"),
        (["--traces", "empty"], "(S (NP (-NONE-)) (VP (TO to)"),
        (["--traces", "words"], "(S (NP (-NONE- *-1)) (VP (TO to)"),
        (["--parents"], "(ROOT (S^ROOT (NP^S (PRP$ Our) (NN ox)) (VP^S (VBD tried) (S^VP (VP^S (TO to) (VP^VP (VB go"),
    ],
)
def test_penn_trees_on_the_command_line(tmp_path, options, expected):
    scfg("induce", "-", "--rare", 0, *options, "-o", tmp_path / "g.pcfg", stdin=PENN)
    grammar = scfgkit.load(tmp_path / "g.pcfg")
    assert expected in str(grammar.parse(f"Our ox tried {'*-1' * ('words' in options)} to go .").tree)
    theirs = nltk.PCFG.fromstring((tmp_path / "g.pcfg").read_text())
    assert sorted(nltk_rules(theirs).values()) == sorted(rules_of(grammar).values())


def test_trees_with_different_tops_are_put_under_one(tmp_path):
    (tmp_path / "trees (1).mrg").write_text("(S a)(S a) (\nFRAG b)")
    grammar = induce([tmp_path / "trees (1).mrg", "(ROOT (S a))", "(S (-NONE- *))"], rare=0)
    assert dict(grammar.enumerate()) == close({("a",): 0.75, ("b",): 0.25})


def test_our_own_trees_give_back_their_grammar():
    grammar = scfgkit.loads('S -> "(" S ")" [0.3] | "\\\\" [0.7]')
    trees = list(grammar.sample_trees(200))
    nested = sum(len(tree.words) // 2 for tree in trees)
    assert probability(induce(trees), "\\") == close(200 / (200 + nested))


def test_a_very_deep_tree():
    assert probability(induce("(S a " * 5000 + ")" * 5000, rare=0), "a") == close(1 / 5000)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(S (A a)\n(S (A a))", "1:1: .*never closed"),
        ("( (S (A a)\n( (S (A a)))", "2:3: .*no label.*line 1"),
        ("(S (A a)))", "1:10: .*closes no"),
        ("the dog barks", "1:1: .*outside any tree"),
        ("(S a)\n(())", "2:3: .*hold nothing"),
        ("(S </s>)", "end marker"),
        ("\n", "no trees"),
    ],
)
def test_errors(tmp_path, text, said):
    (tmp_path / "t.mrg").write_text(text)
    with pytest.raises(scfgkit.ScfgError, match=f"(?s){said}"):
        induce(tmp_path / "t.mrg")


def test_the_classes_of_version_1_never_change():
    words = ["walking", "Re-elected", "IBM", "3.5", "1980s", "--", "is", "glass", "dogs", "犬"]
    assert [classes_of(word)[0][5:-1] for word in words] == [
        *["lower-ing", "cap-dash-ed", "upper", "number", "digit", "sign", "lower", "lower-ss", "lower-s", "lower"]
    ]
    grammar = scfgkit.load(STORED / "induced-1.pcfg")
    assert grammar.unknown_words("Fido barked zorking") == {0: ANY, 2: "<unk-lower-ing>"}
    assert "(PRP$ my)" in str(grammar.parse("my dog barked").tree)


@given(
    st.dictionaries(st.sampled_from(SPELLINGS), st.integers(1, 6), min_size=1),
    st.text(min_size=1),
)
def test_every_class_has_rare_words_and_every_word_a_class(counts, word):
    spelling = Spelling.of_rare_words(counts)
    tokens = Counter()
    for rare, count in counts.items():
        tokens[spelling.class_of(rare)] += count
    assert tokens.keys() == spelling.classes
    assert all(count >= 5 for name, count in tokens.items() if name != ANY)
    assert spelling.class_of(word) in spelling.classes


def test_an_unknown_word_has_the_probability_of_its_class():
    grammar = induce(DOGS)
    assert grammar.unknown_words("Fido bark") == {0: ANY}
    (row,) = grammar.surprisals(["Fido bark"])
    assert row.words == ("Fido", "bark", "</s>")
    assert row.surprisal == pytest.approx([math.log2(5), math.log2(5 / 4), 0])
    assert str(grammar.parse("Fido howls").tree) == "(S (N Fido) (V howls))"
    assert grammar.predict("Fido") == close({"bark": 0.8, ANY: 0.2})
    assert grammar.predict_corpus([["Fido", "bark"]]).tokens.tolist() == [0, 1, 3]
    assert probability(grammar.given(match="_ bark"), "Fido bark") == close(0.2)
    with pytest.raises(scfgkit.SentenceError, match="class `<unk>`"):
        grammar.parse("dogs bark loudly")


@pytest.mark.parametrize(("form", "name"), [("nltk", "g.pcfg"), ("gr", "g.gr")])
def test_classes_survive_an_export(tmp_path, form, name):
    (tmp_path / name).write_text(induce(DOGS).export(form))
    assert probability(scfgkit.load(tmp_path / name), "Fido howls") == close(1 / 25)
    nouns = scfgkit.load(tmp_path / name, start="N")
    assert (probability(nouns, "Fido"), probability(nouns, "bark")) == close((0.2, 0))


def test_an_ordinary_grammar_has_no_classes(tmp_path):
    (tmp_path / "g.pcfg").write_text("S -> '<unk>'")
    assert probability(scfgkit.load(tmp_path / "g.pcfg"), "Fido") == 0
    assert bundled("oz").unknown_words("Fido") == {}


def test_commands_say_how_many_words_were_unknown(tmp_path):
    path = tmp_path / "g.pcfg"
    assert "rare words: 2" in scfg("induce", "-", "-o", path, stdin="\n".join(DOGS)).stderr
    result = scfg("surprisal", path, "-", stdin="Fido bark\ndogs howl\nFido bark\n")
    assert "3 of 6 words were unknown" in result.stderr
    assert "Fido" in result.stdout
    assert "nan" not in result.stdout
    assert "1 of 2 words was unknown" in scfg("parse", path, "Fido bark").stderr
    assert "--rare 2 would" in scfg("induce", "-", stdin="(S a) (S a)").stderr


@pytest.mark.parametrize(("to", "name"), [("nltk", "c.pcfg"), ("gr", "c.gr")])
def test_a_word_that_loses_its_rules_does_not_become_unknown(tmp_path, to, name):
    (tmp_path / "g.pcfg").write_text(
        "# scfgkit spelling classes, version 1: <unk>\nS -> N 'bark' [1.0]\nN -> 'dogs' [0.5] | '<unk>' [0.5]\n"
    )
    for grammar, impossible, unknown in [
        (scfgkit.load(tmp_path / "g.pcfg").given(not_match="dogs ..."), "dogs bark", "cats bark"),
        (scfgkit.load(tmp_path / "g.pcfg", start="N"), "bark", "cats"),
    ]:
        for _ in range(2):
            expected = probability(grammar, unknown)
            (tmp_path / name).write_text(grammar.export(to))
            grammar = scfgkit.load(tmp_path / name)
            assert probability(grammar, impossible) == 0
            assert probability(grammar, unknown) == close(expected) != 0


def test_a_grammar_s_own_predictions_of_unknown_words_are_scored():
    grammar = scfgkit.load(STORED / "induced-1.pcfg")
    sentence = [word.replace("<unk>", "wombat") for word in next(s for s in grammar.stream(99) if "<unk>" in s)]
    assert scfgkit.score(grammar, [sentence], grammar.predict_corpus([sentence])).divergence < 1e-12


TALE = """( (CODE <P_1>))
( (IP-MAT (NP-SBJ *pro*) (CODE {COM:torn}) (VBD swam) (NP (NUM 0) (N miles)
    (CP-REL (WNP-1 0) (C 0) (IP-SUB (NP-OB1 *T*-1) (TO 0) (VB *))))) (ID TALE,1.1))
"""


@pytest.mark.parametrize(
    ("text", "traces", "words"),
    [
        ("( (IP-MAT (NP-SBJ *pro*) (VBD swam)) (ID TALE,1.1))", "remove", "swam"),
        (TALE, "remove", "swam 0 miles"),
        (TALE, "empty", "swam 0 miles"),
        (TALE, "words", "*pro* swam 0 miles 0 0 *T*-1 0 *"),
        ("( (CP (C 0) (CD 0) (NN 0) (SYM *) (RB *very*) (-NONE- *T*-1)))", "remove", "0 0 * *very*"),
        ("(E (ID x) (Op *) (C 0) (CODE y))", "remove", "x * 0 y"),
    ],
)
def test_notes_and_untagged_traces_are_no_words(text, traces, words):
    assert induce(text, rare=0, traces=traces, function_tags=True).sample(1) == [tuple(words.split())]


def test_notes_and_untagged_traces_are_counted():
    assert "traces without -NONE-: 6; notes left out: 3" in scfg("induce", "-", "--rare", 0, stdin=TALE).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(S a)\n(S (N (otters)) (V (swim)))", ":2:7: warning: `(otters)` holds no word"),
        ("(S (N (otters)) (V (swim)))", "so too for 1 more bracket\n"),
        ("(S (N otter(S)))", ":1:12: warning"),
        ("(S (Opt) a) (S (Opt b) (-NONE-))", ""),
    ],
)
def test_a_bracket_that_may_be_a_word(text, said):
    told = scfg("induce", "-", "--rare", 0, stdin=text).stderr
    assert said in told
    assert ("warning" in told) == bool(said)


@given(
    st.recursive(
        st.sampled_from(["a", "0", "*T*-1", "</s>"]),
        lambda inner: st.builds(
            lambda label, children: f"({label} {' '.join(children)})",
            st.sampled_from(["", "NP-SBJ", "-NONE-", "ID", "CODE"]),
            st.lists(inner, min_size=1, max_size=2),
        ),
        max_leaves=5,
    ),
    st.tuples(st.booleans(), st.sampled_from(TRACES), st.booleans()),
)
def test_a_bracket_read_at_once_counts_as_one_read_in_parts(tree, options):
    def counted(text):
        counts = Treebank(*options)
        try:
            counts.read([text], "trees")
        except scfgkit.GrammarError as error:
            return error.diagnostics[0].message
        return counts.rules, counts.roots, counts.notes, counts.untagged_traces

    assert counted(f"( {tree})") == counted(f"( {tree})".replace(")", " )"))
