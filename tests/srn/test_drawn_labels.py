"""Labelling a word by a variable that a phrase above it drew."""

from collections import Counter

import pytest

import scfgkit
import srn

RULES = """
table Noun
  | word | number |
  | dog  | sg     |
  | cat  | sg     |
  | dogs | pl     |
table Verb
  | sg   | pl  |
  | sees | see |
  | hits | hit |
S -> Main | Bare
Main -> NP(s) {v[s.number]}  for s in Noun, v in Verb
Bare -> {s} "!"  for s in Noun
NP(n) -> {n} | {n} "who" RC(n) [0.4]
RC(n) -> {v[n.number]} NP(o)  for v in Verb, o in Noun  | "sleep"
"""
HIDDEN = """
table Noun
  | word | number | weight |
  | dog  | sg     | 1      |
  | cat  | sg     | 3      |
  | dogs | pl     | 4      |
S -> {n.number}  for n in Noun
"""
either_kind = pytest.mark.parametrize("lazy", ["", "lazy NP, RC, Main\n"], ids=["compiled", "lazy"])


def labels(text, sentences, *names):
    grammar = scfgkit.loads(text)
    return srn.HiddenStates(srn.SRN(grammar.vocabulary, hidden=2), grammar, sentences).table(names)


@either_kind
def test_a_word_sees_the_variables_of_the_nearest_phrase_of_that_name(lazy):
    names = ("Main.s.number", "RC.o", "Main|Bare.s")
    table = labels(lazy + RULES, ["dogs who see cat who sleep hit", "dog !"], *names)
    assert [" ".join(cell or "-" for cell in table[name]) for name in names] == [
        "pl pl pl pl pl pl pl - - - -",
        "- - cat cat cat - - - - - -",  # `sleep` is in an RC that drew no object, and does not see the outer one's
        "dogs dogs dogs dogs dogs dogs dogs - dog dog -",
    ]
    assert "Main.v" not in table


@either_kind
def test_in_a_sample_the_drawn_row_is_the_one_that_the_words_show(lazy):
    table = labels(lazy + RULES, 60, "Main|Bare.s", "Main.v.sg")
    rows = list(table.rows())
    first = {row["sentence_id"]: row["token"] for row in rows if row["token_id"] == 1}
    assert all(row["Main|Bare.s"] == first[row["sentence_id"]] for row in rows if row["token"] != "</s>")
    verbs = [row for row in rows if row["Main.v.sg"] and row["depth"] == 2]
    assert {(row["token"][:3], row["Main.v.sg"]) for row in verbs} == {("see", "sees"), ("hit", "hits")}


def test_a_row_that_the_words_leave_open_is_drawn_in_a_sample_and_warned_of_in_a_parse(caplog):
    table = labels(HIDDEN, 400, "S.n")
    counts = Counter(zip(table["token"], table["S.n"], strict=True))
    assert counts.keys() == {("sg", "dog"), ("sg", "cat"), ("pl", "dogs"), ("</s>", None)}
    assert 2 < counts["sg", "cat"] / counts["sg", "dog"] < 4.5
    assert labels(HIDDEN, ["pl"], "S.n")["S.n"] == ["dogs", None]
    assert not caplog.text
    assert labels(HIDDEN, ["sg", "pl"], "S.n")["S.n"] == ["cat", None, "dogs", None]
    assert "1 of the 2 sentences can be derived in several ways" in caplog.text


def test_each_phrase_that_is_named_must_have_the_variable():
    with pytest.raises(scfgkit.ScfgError, match=r"no label `Bare\.v`"):
        labels(RULES, 30, "Main|Bare.v")
