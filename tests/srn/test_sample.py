"""Drawing text from learners, and judging it."""

import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

import scfgkit
import srn
from scfgkit import Unfinished
from srn.models import registry
from tests.scoring.stimulus_support import table
from tests.srn.conftest import BUILT_IN, needs_torch

GRAMMAR = """
end "."
table Noun
  | word | number |
  | dog  | sg     |
  | cats | pl     |
table Verb
  | word | number |
  | runs | sg     |
  | run  | pl     |
constraint agree(n, v) = n.number == v.number
S -> {n} VP(n)  for n in Noun
VP(n) -> V(n) | V(n) "and" VP(n) [0.25]
V(n) -> {v}  for v in Verb where agree(n, v)
"""
VOCABULARY = ("a", "b", "c", ".")


def slow_sample(learner, number, seed, temperature, prefix, most):
    random, words = np.random.default_rng([seed, number]), []
    while len(words) <= most and "." not in words:
        totals = np.cumsum(np.array(list(learner.predict([*prefix, *words]).values())) ** (1 / temperature))
        words.append(VOCABULARY[totals.searchsorted(random.random() * totals[-1])])
    return (*prefix, *(words if "." in words else words[:most]))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_learner_writes_by_its_own_rows(name):
    learner = registry.find(name)(VOCABULARY).fit(["a b", "b a c a", "b c c c c c", "b"])
    texts = srn.sample(learner, 8, 3, temperature=1.5, prefix="b", max_words=3)
    assert texts == [slow_sample(learner, number, 3, 1.5, ["b"], 3) for number in range(8)]
    assert [type(text) is Unfinished for text in texts] == [text[-1] != "." for text in texts]


def test_a_torch_learner_writes_on_any_device(device, folder):
    srn.LSTM(VOCABULARY).fit(["a b", "b a c"]).save("net.npz")
    texts = srn.sample(srn.load("net.npz", device=device), 5, max_words=4)
    assert texts == [slow_sample(srn.load("net.npz"), number, 0, 1, [], 4) for number in range(5)]


@needs_torch
def test_a_text_is_cut_off_where_learned_positions_end():
    texts = srn.sample(srn.Transformer(VOCABULARY, positions="learned", max_length=4), 20, prefix="a")
    assert {len(text) for text in texts if type(text) is Unfinished} == {3}


def test_a_temperature_sharpens_each_row():
    grammar = scfgkit.loads('S -> "a" [0.75] | "b"')
    assert Counter(srn.sample(grammar, 2000, temperature=0.5))["a",] == pytest.approx(1800, abs=45)
    assert set(srn.sample(grammar, 20, temperature=0)) == {("a",)}
    with pytest.raises(scfgkit.ScfgError, match="must be a number, 0 or more"):
        srn.sample(grammar, temperature=float("nan"))


@pytest.mark.parametrize("lazy", ["", "lazy VP\n"])
def test_each_text_has_its_first_illegal_word_and_the_cause(lazy):
    texts = ["dog runs", "dog runs", "cats run and runs", "dog dog", "dog purrs", "dog", Unfinished(["dog", "runs"])]
    found = scfgkit.judge(scfgkit.loads(lazy + GRAMMAR), texts)
    assert found.texts["fails_at"] == [None, None, 4, 2, 2, 2, None]
    assert found.texts["illegal_word"][2:6] == ["runs", "dog", "purrs", "."]
    assert found.texts["cause"] == [None, None, "agree", "structure", "unknown word", "structure", "cut off"]
    assert found.grammatical == 2 / 7
    assert found.interval == pytest.approx(tuple(binomtest(2, 7).proportion_ci(method="wilson")))
    profile = dict(zip(found.comparison["measure"], found.comparison["texts"], strict=True))
    assert [profile[name] for name in ("mean length", "repeated texts", "repeated words")] == pytest.approx(
        [3, 1 / 7, 1 / 15]
    )


def test_conditions_cuts_and_a_prefix_apply_to_the_language_too():
    grammar = scfgkit.loads(GRAMMAR)
    assert scfgkit.judge(grammar.given(length="..3"), ["dog runs and runs"]).causes == {"condition": 1}
    cut = scfgkit.judge(grammar.given(cut=3), ["dog runs and run", Unfinished(["dog", "runs", "and"]), "dog run"])
    assert cut.texts["grammatical"] == [1, 1, 0]
    means = [
        scfgkit.judge(grammar, ["dog runs and runs"] * 600, prefix=prefix).comparison["language"][0]
        for prefix in ("", "cats run . dog runs and")
    ]
    assert means == pytest.approx([grammar.mean_length, grammar.mean_length + 2], abs=0.2)


def test_a_python_language_judges_texts_if_it_predicts():
    class One:
        vocabulary = ("a", "b", ".")

        def sample(self, n, seed=0):
            return [("a", ".")] * n

    class Predicted(One):
        def begin(self):
            last = SimpleNamespace(feed=lambda word: None, predict=lambda: {".": 1.0})
            return SimpleNamespace(feed=lambda word: last, predict=lambda: {"a": 1.0})

    found = scfgkit.judge(Predicted(), ["a", "a b"])
    assert (found.texts["fails_at"], found.causes) == ([None, 2], {"structure": 1})
    with pytest.raises(scfgkit.ScfgError, match="judging texts needs exact next-word probabilities"):
        scfgkit.judge(One(), ["a"])


def test_the_command_writes_what_other_commands_read(srn_command):
    Path("g.grammar").write_text(GRAMMAR)
    grammar = scfgkit.loads(GRAMMAR)
    learner = srn.NGram(grammar.vocabulary, order=2).fit(grammar.sample(200))
    learner.save("net.npz")
    texts = srn.sample(learner, 50, max_words=4)
    options = ("sample", "net.npz", "-n", 50, "--max-words", 4)
    assert srn_command(*options).splitlines() == list(map(" ".join, texts))
    report = srn_command(*options, "--against", "g.grammar", "-o", "judged.tsv")
    read = list(scfgkit.read_sentences("judged.tsv"))
    assert (read, list(map(type, read))) == (texts, list(map(type, texts)))
    right = sum(type(text) is tuple and grammar.log_probability(text) > -np.inf for text in texts)
    assert f"{right} of 50 are grammatical" in report
    assert "agree" in {row["cause"] for row in table(Path("judged.tsv").read_text("utf-8-sig"))}
    assert json.loads(srn_command(*options, "--against", "g.grammar", "--format", "json"))["grammatical"] == right / 50
    assert "did you mean `dog`" in srn_command("sample", "net.npz", "--prefix", "dgo", fails=1)
    assert "but the grammar with `</s>`" in srn_command("sample", "net.npz", "--against", "dyck", fails=1)
