"""What a user's own class returns is checked."""

import random

import pytest

import scfgkit
import srn
from tests import own_languages
from tests.own_languages import AnBnCn, Counts, OnlySampled
from tests.support import close, scfg


def changed(**members):
    return type("Mine", (AnBnCn,), members)


def predicting(row):
    return changed(begin=lambda _: type("Fixed", (Counts,), {"predict": lambda _: row})(0.7))


class Changing:
    def __init__(self):
        self.counts = Counts(0.7)

    def feed(self, word):
        self.counts = self.counts.feed(word)
        return self

    def predict(self):
        return self.counts.predict()


@pytest.mark.parametrize(
    ("language", "message"),
    [
        (changed(vocabulary=("a", "b", "c")), "`c`, is the end marker.*put `</s>` after it"),
        (changed(vocabulary=("</s>", "a", "b", "c")), "must come last"),
        (changed(vocabulary={"a", "b", "c", "</s>"}), "must be words in order"),
        (changed(vocabulary=("a", "a", "</s>")), "repeats `a`"),
        (changed(vocabulary=(0, 1, "</s>")), "a word is a string"),
        (changed(vocabulary=("a", "b", "</s>")), "`c` is not in its `vocabulary`"),
        (changed(sample=lambda _, n: []), r"must have sample\(self, n, seed=0\)"),
        (changed(sample=lambda _, n, seed: ["a"]), "asked for 32 sentences, and gave 1"),
        (changed(sample=lambda _, n, seed: ["abc"] * n), "`abc` is not in its `vocabulary`"),
        (changed(sample=lambda _, n, seed: ["a </s> b"] * n), "stand nowhere else"),
        (changed(sample=lambda _, n, seed: [random.choices("abc", k=9) for _ in range(n)]), "two answers for one seed"),
        (changed(sample=lambda _, n, seed: ["a " * k for k in range(n)]), "one answer for two seeds"),
        (predicting({"a": 0.5, "b": 0.4}), "at the start, `predict` gave probabilities that sum to 0.9, not 1"),
        (predicting({"a": 0.5, "<eos>": 0.5}), "'<eos>', which is not in its `vocabulary`"),
        (predicting({"a": 1.5, "b": -0.5}), "`b` the probability -0.5"),
        (predicting({"a": float("nan")}), "the probability nan"),
        (predicting([1, 0, 0, 0]), "must return a dict"),
        (predicting({"a": 1}), "after `a.*` `predict` forbids `b`"),
        (changed(begin=lambda _: Changing()), "`feed` changed its own state"),
        (changed(begin=lambda _: None), "`begin` must return a state"),
        (changed(__init__=lambda _, size: None), "missing a required argument: 'size'"),
        ("tests.own_languages:Counts", "cannot make"),
        ("tests.own_languages:random", "lacks `vocabulary`"),
        ("tests.own_languages:Nothing", "cannot load the language"),
    ],
)
def test_a_faulty_language_is_refused(language, message):
    with pytest.raises(scfgkit.ScfgError, match=message):
        scfgkit.load(language).predict()


def test_rows_that_are_not_the_samplers_earn_a_warning(caplog):
    scfgkit.load(AnBnCn).predict()
    assert not caplog.text
    scfgkit.load(changed(begin=lambda _: Counts(0.3))).predict()
    assert "gives `a` far more often than `predict` says" in caplog.text


def test_functions_take_the_object_itself():
    language, model = AnBnCn(), srn.NGram(AnBnCn.vocabulary)
    model.fit(language.sample(100))
    assert scfgkit.score(language, ["a a b b c c"], model).divergence > 0
    assert [list(words) for words in scfgkit.load(language).sample(5, 3)] == language.sample(5, 3)
    with pytest.raises(scfgkit.ScfgError, match=r"scoring needs exact .* no `begin\(\)`"):
        scfgkit.score(OnlySampled(), ["a b c"], model)


def test_commands_take_its_name():
    name = "tests.own_languages:AnBnCn"
    assert "0.25" in scfg("predict", name, "a a", "--set", "more=0.25", "--format", "json").stdout
    assert scfgkit.load(name, params={"more": 0.25}).predict("a") == close({"a": 0.25, "b": 0.75})
    assert "did you mean `more`" in scfg("sample", name, "--set", "mor=1", status=1).stderr
    assert "`relax` is only for a grammar" in scfg("sample", name, "--relax", "x", status=1).stderr
    assert "needs a plain SCFG, but" in scfg("compile", name, status=1).stderr
    assert "the rows agree" in scfg("check", name).stdout
    assert "as in own_languages:Name" in scfg("sample", own_languages.__file__, status=1).stderr


def test_batches_differ_even_if_each_sentence_has_its_own_seed():
    class Digits:
        vocabulary = (*"0123456789", "</s>")

        def sample(self, n, seed=0):
            return [random.Random(seed + number).choices("0123456789", k=12) for number in range(n)]

    assert len(set(scfgkit.load(Digits()).sample(1000))) == 1000


def test_a_state_is_fed_words_as_its_vocabulary_spells_them():
    word = "e\N{COMBINING ACUTE ACCENT}"

    class Once:
        vocabulary = (word, "</s>")

        def __init__(self, is_done=False):
            self.is_done = is_done

        def sample(self, n, seed=0):
            return [word] * n

        def begin(self):
            return self

        def feed(self, given):
            return Once(given == word)

        def predict(self):
            return {"</s>" if self.is_done else word: 1}

    assert scfgkit.load(Once()).log_probability(word) == 0
