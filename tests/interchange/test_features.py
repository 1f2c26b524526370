"""Feature grammars, beside NLTK's parser and beside a slow reading of what their probabilities are."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import FeatureChartParser
from nltk.featstruct import TYPE, unify
from nltk.grammar import FeatureGrammar

import scfgkit
from tests.interchange.test_other_grammars import load, sentences
from tests.support import close, probability

GAPS = """% start S
S[-INV] -> NP[AGR=?a, -WH] VP[AGR=?a]
S[-INV]/?x -> NP[AGR=?a, -WH] VP[AGR=?a]/?x
S[+INV] -> NP[+WH] S[-INV]/NP
VP[AGR=?a] -> V[AGR=?a, SUBCAT=0] | V[AGR=?a, SUBCAT=1] NP[-WH]
VP[AGR=?a]/?x -> V[AGR=?a, SUBCAT=1] NP/?x
NP/NP ->
NP[AGR=[NUM=sg, PER=3], -WH] -> 'it'
NP[AGR=[NUM='sg', PER=1], -WH] -> 'I'
NP[+WH] -> 'who'
V[AGR=[NUM=sg, PER=3], SUBCAT=0] -> 'runs'
V[AGR=[PER=1], SUBCAT=?any] -> 'see'
"""


def accepts(grammar, words):
    """Without building trees, of which there may be no end."""
    if not all(grammar._lexical_index.get(word) for word in words):
        return False
    edges = FeatureChartParser(grammar).chart_parse(words).select(start=0, end=len(words), is_complete=True)
    heads = (edge.lhs() for edge in edges if isinstance(edge.lhs(), dict))
    return any(head[TYPE] == grammar.start()[TYPE] and unify(head, grammar.start()) for head in heads)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S -> D[N=?n] W[N=?n]\nD[N=s] -> 'a'\nW[N=s] -> 'ox'\nW[N=p] -> 'oxen'", {"a ox": 1}),
        # Of the six even choices, four agree. A word that leaves its number open is not counted twice.
        (
            "S -> D[N=?n] W[N=?n]\nD[N=s] -> 'a'\nD -> 'the'\nW[N=s] -> 'ox'\nW[N=p] -> 'oxen' | 'cows'",
            dict.fromkeys(["a ox", "the ox", "the oxen", "the cows"], 1 / 4),
        ),
        (
            "S -> 'x' | 'a' A[+F] 'b' A 'c'\nA[F=True] -> 'y'\nA[-F] -> 'z'",
            {"x": 2 / 3, "a y b y c": 1 / 6, "a y b z c": 1 / 6},
        ),
        ("S -> A[F=a, G=b] | A[F=c, G=c] 'x'\nA[F=?v, G=?v] -> 'w'", {"w x": 1}),
        ("S -> A[F=[P=1], G=[P=2]] | A[F=[P=1], G=[Q=2]] 'x'\nA[F=(1)[], G->(1)] -> 'w'", {"w x": 1}),
        ("S -> A[L=[a, ?x]]\nA[L=[a]] -> 'one'\nA[L=[a, b]] -> 'two'\nA[L=[]] -> 'no'", {"two": 1}),
        ("S[T=?t] -> A[T=?t]\nA[T=(?a + ?b)] -> B[T=?a] B[T=?b]\nB[T={x, 'y)'}] -> 'b'", {"b b": 1}),
        ("S->A[P=3sg] # so\n | 'é'\nA[P=3sg] -> 'New \\\n York'", {"New York": 0.5, "é": 0.5}),
    ],
)
def test_sentences_and_their_probabilities(tmp_path, text, expected):
    grammar = load(tmp_path, "g.fcfg", text)
    assert sentences(grammar) == close(expected)
    assert not grammar.warnings


def test_slashes_and_nested_features(tmp_path):
    grammar, theirs = load(tmp_path, "g.fcfg", GAPS), FeatureGrammar.fromstring(GAPS)
    strings = (words for length in (1, 2, 3) for words in product(grammar.vocabulary[:-1], repeat=length))
    assert set(sentences(grammar)) == {" ".join(words) for words in strings if accepts(theirs, words)}
    assert str(grammar.parse("who I see").tree) == "(S (NP who) (S (NP I) (VP (V see) (NP))))"
    assert sentences(scfgkit.load(theirs)) == close(sentences(grammar))
    assert set(sentences(load(tmp_path, "g.fcfg", GAPS, start="NP"))) == {"it", "I", "who"}
    assert Counter(map(len, grammar.given(count={"NP": 1}).sample(10))) == {2: 10}


@pytest.mark.parametrize(
    "text",
    [
        "S -> S S | S S S | 'a'",
        "S -> S S | 'a'",
        "S -> S S | T\nT -> T T | 'a'",
        "S -> 'a' S | Dead | 'a'\nDead -> Dead",
    ],
)
def test_with_no_features_it_means_what_a_cfg_does(tmp_path, text):
    ours, plain = load(tmp_path, "g.fcfg", text), load(tmp_path, "g.cfg", text)
    for words in ("a", "a a", "a a a a"):
        assert probability(ours, words) == close(probability(plain, words))


def test_a_critical_grammar_with_features_is_exact(tmp_path):
    grammar = load(tmp_path, "g.fcfg", "%start S\nS -> N[N=pl]\nN[N=pl] -> N N\nN[N=sg] -> 'ox'")
    assert probability(grammar, "ox ox") == close(1 / 4)
    assert grammar.mean_length == float("inf")


def test_a_record_that_no_rule_tests_may_grow(tmp_path):
    grammar = load(tmp_path, "g.fcfg", "%start S\nS[T=[IN=?t]] -> 'a' S[T=?t]\nS[T=x] -> 'b'")
    assert probability(grammar, "a a b") == close(1 / 8)


def test_meanings_are_set_aside(tmp_path):
    grammar = load(tmp_path, "g.fcfg", "S[SEM=<?p(?x)>] -> V[SEM=?p]\nV[SEM=<\\x.(a(x) -> b(x))>, +F] -> 'go'")
    assert sentences(grammar) == {"go": 1}
    assert [warning.split("\n")[0].split("g.fcfg")[1] for warning in grammar.warnings] == [
        ":1:3: warning: `SEM` is set aside, here and throughout"
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("S -> A\nA[N=s, \\\n  N=p] -> 'a'", "g.fcfg:3:3: .*`N` is stated twice"),
        ("S -> A[+F, -F]", "g.fcfg:1:12: .*twice"),
        ("S -> A [N=s]", "no space"),
        ("S -> 'a' [0.5]", "no weights"),
        ("S -> A[N=s", "1:11: .*`,` or `]`"),
        ("S -> A[N]", r"\+N"),
        ("S -> ‘a’", "curly"),
        ("S -> A[F->(1)]", "tag"),
        ("?x -> ?x 'and' ?x", "name of a category"),
        ("S -> A[F=<f(x)>]\nA -> 'a'", "1:10: .*formula"),
        ("%start S[+Q, P=1]\nS[-Q] -> 'a'", r"`S\[P=1, \+Q\]` has no sentence"),
        ("S -> A[N=s]\nA[N=p] -> 'a'", "no sentence.*clash"),
        ("S -> Noun\nNuon -> 'a'", "no sentence.*did you mean `Nuon`"),
        ("S -> A[N=?n] A[N=?n]\nA[N=0] -> 'a'\nA[N=[S=?n]] -> A[N=?n] 'a'", "3:1: .*grow without end"),
        ("S -> A" + "[F=" * 300 + "]" * 300, "limit"),
    ],
)
def test_errors(tmp_path, text, said):
    with pytest.raises(scfgkit.ScfgError, match=f"(?s){said}"):
        load(tmp_path, "g.fcfg", text)


def test_a_long_rule_does_not_multiply_out(tmp_path):
    lexicon = "".join(f"A[F={n}] -> 'w{n}'\n" for n in range(30))
    side = " ".join(f"A[F=?x{n}] A[F=?x{n}]" for n in range(8))
    grammar = load(tmp_path, "g.fcfg", f"S -> {side}\n{lexicon}", max_rules=10_000)
    assert probability(grammar, "w1 w1 w2 w2 " * 4) == close(30.0**-8)
    with pytest.raises(scfgkit.LimitError, match="--max-rules"):
        load(tmp_path, "g.fcfg", f"S -> {side}\n{lexicon}", max_rules=100)


@st.composite
def grammars(draw):
    """Variables for brackets stand only under G, and those for atoms elsewhere, so the features are finite."""
    random = draw(st.randoms(use_true_random=True))

    def bracket(**choices):
        return f"[{', '.join(each.format(name) for name, forms in choices.items() if (each := random.choice(forms)))}]"

    def category(names):
        flat = ["", "", "{}=p", "{}=q", "{}=?x", "{}=?x", "{}=?y", "+{}", "-{}", "{}=1"]
        nested = ["", "", "{}=?g", "{}=?g", "{}=?h", "{}=p", "{}=" + bracket(P=flat, Q=flat)]
        slash = random.choice([""] * 9 + ["/A", "/?s", "/B" + bracket(F=flat)])
        return random.choice(names) + bracket(F=flat, G=nested, H=[*flat, "", "", ""]) + slash

    def side(lengths, names):
        items = (
            category(names) if names and random.random() < 0.8 else random.choice(["'a'", "'b'"])
            for _ in range(random.choice(lengths))
        )
        return " ".join(items)

    lines = [f"S -> {side([2, 2, 3], 'AB')}" for _ in range(2)]
    lines += [f"{category('AB')} -> {side([0, 1, 1, 2, 2], 'AABBS')}" for _ in range(random.randint(1, 3))]
    lines += [f"{category(name)} -> {side([1], '')}" for name in "AABB"]
    return "\n".join(lines)


@settings(max_examples=settings().max_examples * 2 // 3)
@given(grammars())
def test_a_sentence_is_ours_exactly_when_nltk_accepts_it(tmp_path, text):
    theirs = FeatureGrammar.fromstring(text)
    strings = [words for length in range(4) for words in product("ab", repeat=length)]
    accepted = [words for words in strings if accepts(theirs, words)]
    try:
        ours = load(tmp_path, "g.fcfg", text)
    except scfgkit.GrammarError as error:
        refusal = str(error)
    else:
        assert [words for words in strings if probability(ours, words)] == accepted
        return
    assert "has no sentence" in refusal
    assert not accepted


def test_trees_can_show_their_features(tmp_path):
    grammar = load(tmp_path, "g.fcfg", GAPS)
    shown = (
        "(S[+INV] (NP[+WH] who) (S[-INV]/NP (NP[AGR=[NUM=sg,PER=1],-WH] I) "
        "(VP[AGR=[PER=1]]/NP (V[AGR=[PER=1]] see) (NP/NP))))"
    )
    tree = grammar.parse("who I see", arguments=True).tree
    assert (str(tree), tree.arguments[0]) == (shown, {"INV": "+"})
    assert {str(each) for each in grammar.given(match="who I see").sample_trees(3, arguments=True)} == {shown}
    assert "(S[-INV]/NP (NP[" in str(grammar.partial_parses("who I", arguments=True)[-1][0].tree)
