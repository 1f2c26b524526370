"""Negative examples, against a listing of the language and of every edit."""

import csv
import logging
import math
from collections import Counter
from itertools import permutations, product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.experiments.edits import ALL_KINDS
from scfgkit.experiments.negatives import negative_examples
from tests.reference.random_scfgs import plain_grammars, short_sentences
from tests.support import bundled, scfg


def one_edit_away(words, vocabulary, kinds):
    """Each edit that can be made, by its description, with what it can give."""
    edits = {}
    for at, word in product(range(len(words)), vocabulary):
        edits.setdefault(f"replace {at + 1}", set()).add((*words[:at], word, *words[at + 1 :]))
    for at, word in product(range(len(words) + 1), vocabulary):
        edits.setdefault(f"insert {at + 1}", set()).add((*words[:at], word, *words[at:]))
    for at in range(len(words) if len(words) > 1 else 0):
        edits[f"delete {at + 1}"] = {words[:at] + words[at + 1 :]}
    for at, to in permutations(range(len(words)), 2):
        rest = words[:at] + words[at + 1 :]
        edits[f"move {at + 1} {to + 1}"] = {(*rest[:to], words[at], *rest[to:])}
        edits[f"swap {at + 1} {to + 1}"] = {tuple(words[{at: to, to: at}.get(i, i)] for i in range(len(words)))}
    return {name: results for name, results in edits.items() if name.split()[0] in kinds}


def words_of(record):
    return tuple(record["sentence"].split())


@settings(max_examples=settings.default.max_examples // 3)
@given(plain_grammars(), st.sets(st.sampled_from(ALL_KINDS), min_size=1))
def test_near_misses_exist_exactly_where_a_search_finds_one(plain, kinds):
    grammar = plain.load()
    language = {words for words in short_sentences(grammar) if 1 <= len(words) <= 3}
    assume(language)
    edits = {words: one_edit_away(words, grammar.vocabulary[:-1], kinds) for words in language}
    short = grammar.given(length="1..3")
    made = {words for each in edits.values() for results in each.values() for words in results}
    if all(grammar.log_probability(words) > -math.inf for words in made):
        with pytest.raises(scfgkit.ScfgError, match="only 0 sentences"):
            negative_examples(short, 1, kinds=kinds, unique=True)
        return
    records = negative_examples(short, 1, kinds=kinds, unique=True)
    good, bad = map(words_of, records)
    assert bad in edits[good][records[1]["edits"]] - language
    before, word = bad[: records[1]["fails_at"] - 1], (*bad, "</s>")[records[1]["fails_at"] - 1]
    assert word not in grammar.predict(before)


def is_balanced(words, deepest=3):
    opened = []
    for word in words:
        if word.startswith("("):
            opened.append(word[1])
        elif not opened or opened.pop() != word[0]:
            return False
        if len(opened) > deepest:
            return False
    return not opened


def test_dyck_labels_are_right_whatever_the_conditions():
    records = negative_examples(bundled("dyck").given(length="4..12", depth="Pair=1"), 300, 5, edits=2)
    assert [record["label"] for record in records] == [is_balanced(words_of(record)) for record in records]
    assert [record["label"] for record in records] == [1, 0] * 300
    for good, bad in zip(records[::2], records[1::2], strict=True):
        assert (len(words_of(good)), good["pair"]) == (len(words_of(bad)), bad["pair"])
        assert bad["edits"].count(",") == 1


def test_the_sentences_are_those_of_sample_and_a_larger_n_only_adds():
    grammar = bundled("rohde-plaut/e")
    records = negative_examples(grammar, 100, 3)
    assert [words_of(record) for record in records[::2]] == grammar.sample(100, 3)
    assert records[:40] == negative_examples(grammar, 20, 3) != negative_examples(grammar, 20, 4)


def test_new_words_are_as_frequent_as_in_the_language():
    grammar = scfgkit.loads('S -> "x" A\nA -> "a" [0.9] | "b"')
    misses = Counter(record["sentence"][0] for record in negative_examples(grammar, 2000, kinds="replace")[1::2])
    assert misses["a"] / (misses["a"] + misses["b"]) == pytest.approx(0.9, abs=0.04)


def test_unique_and_exclude_hold_for_near_misses_too():
    grammar = bundled("dyck").given(length="6..10")
    first = [record["sentence"] for record in negative_examples(grammar, 200, unique=True)]
    second = {record["sentence"] for record in negative_examples(grammar, 200, exclude=first)}
    assert len(set(first)) == 400
    assert second.isdisjoint(first)


def test_sentences_with_no_near_miss_are_left_out_and_counted(caplog):
    with caplog.at_level(logging.WARNING):
        records = negative_examples(scfgkit.loads('S -> "" | "a" | "b" | "a b"'), 10)
    assert {record["sentence"] for record in records[::2]} == {"a b"}
    assert "no near miss was found for" in caplog.text


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "1,000 sentences in a row had no near miss"),
        ({"kinds": ["swop"]}, "did you mean `swap`"),
        ({"kinds": []}, "the kinds are"),
        ({"edits": 0}, "`edits` must be a whole number"),
    ],
)
def test_refusals(options, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        negative_examples(scfgkit.loads('S -> "a a"'), 1, **options)


def test_the_command(tmp_path):
    scfg("negatives", "rohde-plaut/e", "-n", 5, "--kind", "swap", "-o", tmp_path / "n.csv")
    with open(tmp_path / "n.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    expected = negative_examples(bundled("rohde-plaut/e"), 5, kinds=["swap"])
    assert rows == [{name: str(value) for name, value in record.items()} for record in expected]
