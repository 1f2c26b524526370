"""One set of checks, run on every kind of language."""

import json
import math
import pickle
from collections import Counter
from functools import cache
from itertools import islice

import numpy as np
import pytest

import scfgkit
import srn
from tests.own_languages import AnBnCn, OnlySampled
from tests.support import close

NESTED = 'S -> "a" S "b" [0.6] | "a" "c" "b" | "c" S [0.1]'
COPIED = 'outputs copy\nS -> W => copy: W "mid" W\nW -> "a" | "b" | "a" W | "b" W'
RARE = 'S -> A | "c" S [0.9]\nA -> "a" | "b" | "a" A [0.001]'
LAZY = 'lazy W\nS -> "a" W(["a"])\nW(seen) -> {w} W(seen + [w]) [0.6] for w in "a c" | "c" {seen} "b"'

READ = {
    "plain": lambda: scfgkit.loads(NESTED),
    "declared end": lambda: scfgkit.loads(f'end "."\n{NESTED}'),
    "conditioned": lambda: scfgkit.loads(NESTED).given(length="4..30"),
    "lazy": lambda: scfgkit.loads(LAZY),
    "lazy, up to a length": lambda: scfgkit.loads(f'end "."\n{LAZY}').given(length="..12"),
    "python": lambda: scfgkit.load(AnBnCn),
    "python, by name": lambda: scfgkit.load("tests.own_languages:AnBnCn", params={"more": 0.8}),
}
SAMPLED = {
    "copying output": lambda: scfgkit.loads(COPIED, output="copy"),
    "great length": lambda: scfgkit.loads(RARE).given(length="..400"),
    "python, only sampled": lambda: scfgkit.load(OnlySampled()),
}


@cache
def language(kind):
    return (READ | SAMPLED)[kind]()


every_kind = pytest.mark.parametrize("kind", READ | SAMPLED)
every_read = pytest.mark.parametrize("kind", READ)


@every_kind
def test_samples_are_seeded_and_made_of_the_vocabulary(kind):
    grammar = language(kind)
    assert isinstance(grammar, scfgkit.Language)
    sentences = grammar.sample(300, seed=4)
    assert sentences[:7] == grammar.sample(7, seed=4) != grammar.sample(7, seed=5)
    assert sentences == list(islice(grammar.stream(seed=4), 300))
    assert {word for words in sentences for word in words} | {grammar.vocabulary[-1]} == set(grammar.vocabulary)
    assert pickle.loads(pickle.dumps(grammar)).sample(7, seed=4) == sentences[:7]


@every_kind
def test_distinct_samples(kind):
    grammar = language(kind)
    (first,) = grammar.sample(1)
    sentences = grammar.sample(6, unique=True, exclude=[first])
    assert len({first, *sentences}) == 7


@every_kind
def test_it_trains_splits_and_makes_a_tokenizer(kind, tmp_path):
    grammar = language(kind)
    model = srn.NGram(grammar.vocabulary)
    model.fit(grammar.sample(50))
    assert model.predict_corpus(grammar.sample(3)).vocabulary == grammar.vocabulary
    scfgkit.split(grammar, tmp_path / "split", 20, shares=(1, 0, 1), format="text")
    train, test = ((tmp_path / "split" / name).read_text().splitlines() for name in ("train.txt", "test.txt"))
    assert len(train) == len(test) == 10
    assert not set(train) & set(test)
    grammar.save_tokenizer(tmp_path)
    ids = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    assert tuple(ids)[: len(grammar.vocabulary) - 1] == grammar.vocabulary[:-1]


@every_read
def test_every_way_to_read_agrees(kind):
    grammar = language(kind)
    sentences = grammar.sample(6)
    exact, token = grammar.predict_corpus(sentences), 0
    assert exact.probabilities.sum(axis=1) == close(1)
    for sentence, figures in zip(sentences, grammar.surprisals(sentences), strict=True):
        state = grammar.begin()
        for word, surprisal, entropy in zip(*figures, strict=True):
            row = state.predict()
            assert [row[each] for each in grammar.vocabulary] == close(exact.probabilities[token].tolist())
            assert 2**-surprisal == close(row[word])
            assert entropy == pytest.approx(-sum(p * math.log2(p) for p in row.values()), abs=1e-9)
            state, token = state.feed(word), token + 1
        assert state.log_probability == close(grammar.log_probability(sentence))
    assert scfgkit.score(grammar, sentences, exact, blame=True).divergence == pytest.approx(0, abs=1e-9)


@every_read
def test_samples_come_as_often_as_the_rows_say(kind):
    grammar, draws = language(kind), 2000
    for words, count in Counter(grammar.sample(draws)).most_common(3):
        expected = draws * math.exp(grammar.log_probability(words))
        assert abs(count - expected) < 4.5 * math.sqrt(expected)


@every_read
def test_impossible_words_and_near_misses(kind):
    grammar = language(kind)
    with pytest.raises(scfgkit.SentenceError, match="word 2, `zebra`, is not in the vocabulary"):
        grammar.predict("a zebra")
    (figures,) = grammar.surprisals(["b a"])
    assert np.isinf(figures.surprisal[0])
    assert np.isnan(figures.surprisal[1:]).all()
    for record in scfgkit.negative_examples(grammar, 5):
        assert math.isfinite(grammar.log_probability(record["sentence"])) == record["label"]


@pytest.mark.parametrize("kind", SAMPLED)
def test_what_it_lacks_is_refused_with_the_cause(kind):
    grammar = language(kind)
    jobs = [grammar.predict, grammar.statistics, grammar.export, lambda: grammar.parse("a")]
    for job in [*jobs, lambda: scfgkit.score(grammar, ["a"], srn.NGram(grammar.vocabulary))]:
        with pytest.raises(scfgkit.ScfgError, match=r"no plain SCFG|cannot be built|can only be sampled"):
            job()


def test_the_words_of_an_output_are_those_that_reach_it():
    text = 'outputs o\nS -> A B => o: A A\nA -> {x} for x in ["p", "q"] => o: {x ~ "!"}\nB -> "b"'
    assert scfgkit.loads(text, output="o").vocabulary == ("p!", "q!", "</s>")


def test_words_made_of_positions_are_no_vocabulary_but_are_sampled():
    grammar = scfgkit.loads('outputs o\nS -> a:"a" S => o: {position(a)} S\nS -> "b"', output="o")
    assert not hasattr(grammar, "vocabulary")
    assert len(set(grammar.sample(3, unique=True, exclude=["b"]))) == 3
    with pytest.raises(scfgkit.GrammarError, match="no fixed vocabulary: these words depend on a position"):
        _ = grammar.vocabulary
