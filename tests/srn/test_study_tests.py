"""Test sets from files, twins, particular words, fresh corpora and pretrained learners."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import scfgkit
import srn
from srn.models.storage import load_pretrained
from srn.study.conduct import conduct
from srn.study.plan import DesignCell, Run, Swap
from srn.study.reading import read_study
from srn.study.twins import Twins
from tests import own_languages
from tests.srn.test_study import rows
from tests.srn.tiny_models import causal_model, needs_hf

GRAMMAR = """
end "."
S -> "dog" Place Place "runs" | "dogs" Place Place "run"
Place -> "up" | "down" | "café"
"""
STUDY = """
replications = 3
resample = true
curve_sentences = 0
save_models = true
figures = []
conditions.toy = { grammar = "toy.grammar", show = ["dog up up runs"] }
regimens.plain.stages = [{ sentences = 12 }]
learners.srn.settings.hidden = 6
learners.ngram = {}
test_sets.drawn = { sentences = 40, swap = { read = 3, between = [["dog"], ["dogs"]] } }
test_sets.given = { file = "items.csv", file_encoding = "cp1252" }
test_sets.new = { file = "items.csv", file_encoding = "cp1252", unseen = true }
anova = [
  { learner = "srn", test_sets = ["drawn", "given"], by_position = true },
  { learners = ["srn", "ngram"], test_sets = ["drawn", "given"], each = ["test_set"], measure = "illegal" },
]
next_word = [{ after = "dog up", words = ["up", "run"] }]
"""
ALL = [" ".join(words[:-1]) for words, _ in scfgkit.loads(GRAMMAR).enumerate()]


def run_study(home, text=STUDY, items=ALL):
    (home / "toy.grammar").write_text(GRAMMAR, encoding="utf-8")
    (home / "toy.toml").write_text(text, encoding="utf-8")
    (home / "items.csv").write_text("item;sentence\n" + "".join(f"1;{item}\n" for item in items), encoding="cp1252")
    return conduct(read_study(str(home / "toy.toml")), home / "out", processes=1)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """The results, the folder, and each replication's record with its network."""
    home = tmp_path_factory.mktemp("tests")
    results = run_study(home)
    nets = [srn.load(next(home.glob(f"out/models/*_srn_{number}_*"))) for number in (1, 2, 3)]
    records = [results.runs[Run("toy", "plain", "srn", number)] for number in (1, 2, 3)]
    return results, home / "out", list(zip(records, nets, strict=True))


def test_a_file_is_scored_whole_or_without_what_that_replication_has_seen(done):
    grammar, corpora = scfgkit.loads(GRAMMAR), set()
    for record, net in done[2]:
        corpus = grammar.sample(12, record["corpus_seeds"]["regimens.plain.stages[1]"])
        np.testing.assert_equal(net.state(), srn.SRN(grammar.vocabulary, record["seed"], hidden=6).fit(corpus).state())
        new = [item for item in ALL if (*item.split(), ".") not in corpus]
        for name, sentences in {"given": ALL, "new": new}.items():
            assert record["tests"][name]["divergence"] == pytest.approx(
                scfgkit.score(grammar, sentences, net).divergence
            )
        corpora.add(tuple(corpus))
    assert len(corpora) == 3


def test_a_sentence_outside_the_language_is_named_before_any_run(tmp_path):
    with pytest.raises(scfgkit.ScfgError, match=r"test_sets.given: sentence 2.*`run`"):
        run_study(tmp_path, items=["dog up up runs", "dog up up run"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("key", ["as", "output"])
def test_an_output_can_be_the_language(tmp_path, key):
    (tmp_path / "turned.grammar").write_text('outputs back\nS -> a:"a" b:"b" => back: b a')
    study = f"""
        conditions.back = {{ grammar = "turned.grammar", {key} = "back" }}
        regimens.plain.stages = [{{ sentences = 5 }}]
        learners.prefix = {{}}
        test_sets.given.file = "items.csv"
    """
    (record,) = run_study(tmp_path, study, items=["b a"]).runs.values()
    assert record["tests"]["given"]["divergence"] == pytest.approx(0)


OWN = """
    figures = []
    curve_sentences = 0
    conditions.own = { grammar = "%s" }
    regimens.plain.stages = [{ sentences = 30 }]
    learners.ngram = {}
    test_sets.test = { sentences = 20, reference = "condition" }
"""


def test_a_language_in_python_beside_the_study_is_scored_and_known_by_what_it_does(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(own_languages.__file__, tmp_path / "beside_a_study.py")
    (record,) = run_study(tmp_path, OWN % "beside_a_study:AnBnCn").runs.values()
    language, seeds = scfgkit.load(own_languages.AnBnCn), record["corpus_seeds"]
    model = srn.NGram(language.vocabulary).fit(language.sample(30, seeds["regimens.plain.stages[1]"]))
    scores = scfgkit.score(language, language.sample(20, seeds["test_sets.test"]), model)
    by_length = {int(row["length"]): float(row["divergence"]) for row in rows(tmp_path / "out/lengths.csv")}
    assert by_length == pytest.approx({length: means.divergence for length, means in scores.by_length.items()})
    assert (tmp_path / "out/figures/lengths.png").is_file()
    monkeypatch.setattr(sys.modules["beside_a_study"].OnlySampled.__init__, "__defaults__", (0.7001,))
    with pytest.raises(scfgkit.ScfgError, match=r"different study.*grammars"):
        run_study(tmp_path, OWN % "beside_a_study:AnBnCn")


def test_a_language_that_can_only_be_sampled_is_refused_as_a_test_set(tmp_path):
    with pytest.raises(scfgkit.ScfgError, match=r"test_sets.test: .*no `begin\(\)`"):
        run_study(tmp_path, OWN % "tests.own_languages:OnlySampled")


def test_twins_are_compared_while_both_are_grammatical(done):
    record, net = done[2][0]
    drawn = scfgkit.loads(GRAMMAR).sample(40, record["corpus_seeds"]["test_sets.drawn"])
    tails = {" ".join(words[1:]) for words in drawn}
    distances = [
        np.linalg.norm(net.states_after([f"dog {tail}"]) - net.states_after([f"dogs {tail}"]), axis=1) for tail in tails
    ]
    test = record["tests"]["drawn"]
    assert [(row["position"], row["pairs"]) for row in test["twins"]] == [(n, len(tails)) for n in (1, 2, 3)]
    assert [row["separation"] for row in test["twins"]] == pytest.approx(np.mean(distances, axis=0)[:3], rel=1e-5)
    assert test["separation"] == test["twins"][2]["separation"]
    assert {row["learner"] for row in rows(done[1] / "twins.csv")} == {"srn"}


def test_the_probe_of_twins_finds_the_word_only_where_it_is_kept():
    class Memory:
        """Its state is the lengths of its last few words."""

        def __init__(self, span):
            self.span = span

        def states_after(self, sentences):
            padded = [[0] * self.span + [len(word) for word in words] for words in sentences]
            return np.array([row[at - self.span : at] for row in padded for at in range(self.span + 1, len(row) + 1)])

    grammar = scfgkit.loads(GRAMMAR)
    twins = Twins(grammar, grammar.sample(99), Swap(1, 3, [["dog"], ["dogs"]]))
    for span, expected in {2: (0, 0.5), 3: (1, 1)}.items():
        measures = twins.measures(Memory(span))
        assert (measures["separation"], measures["swap_accuracy"]) == expected
    with pytest.raises(scfgkit.ScfgError, match="only 0 distinct pairs"):
        Twins(grammar, grammar.sample(99), Swap(1, 4, [["dog"], ["dogs"]]))


def test_the_report_pairs_the_test_sets_and_sums_particular_words(done):
    results, out, runs = done
    report = (out / "report.md").read_text(encoding="utf-8")
    samples = (results.sample(DesignCell("toy", "plain", "srn", name), "divergence") for name in ("drawn", "given"))
    paired = stats.ttest_rel(*samples)
    assert f"| test set | F(1, 2) = {paired.statistic**2:.4g} | {paired.pvalue:.2g} |" in report
    apart = stats.ttest_ind(
        *(results.sample(DesignCell("toy", "plain", name, "given"), "illegal") for name in ("srn", "ngram"))
    )
    assert f"| given | learner | F(1, 4) = {apart.statistic**2:.4g} | {apart.pvalue:.2g} |" in report
    outputs = [net.predict("dog up")["up"] + net.predict("dog up")["run"] for _, net in runs]
    assert f"| srn | dog up | up, run | 0.3333 | {np.mean(outputs):.4g} ± " in report


@needs_hf
def test_a_pretrained_model_is_scored_once_as_it_is(tmp_path):
    grammar = scfgkit.loads(GRAMMAR)
    name = causal_model(tmp_path / "tiny/step5", grammar.vocabulary)
    study = """
        replications = 3
        save_models = true
        figures = []
        conditions.toy = { grammar = "toy.grammar", show = ["dog up up runs"] }
        learners.tiny.type = "hf:tiny@step5"
        [test_sets.given]
        file = "items.csv"
        file_encoding = "cp1252"
        empirical = {}
        swap = { read = 3, between = [["dog"], ["dogs"]] }
    """
    results = run_study(tmp_path, study)
    assert list(results.runs) == [Run("toy", "pretrained", "tiny", 1)]
    test = results.runs[Run("toy", "pretrained", "tiny", 1)]["tests"]["given"]
    scores = scfgkit.score(grammar, ALL, load_pretrained(name, grammar.vocabulary, {}, None), extra_words=True)
    assert test["divergence"] == pytest.approx(scores.divergence, rel=1e-4)
    # The file is the whole language, so its frequencies are the exact answers.
    assert test["empirical_city_block"] == pytest.approx(scores.city_block, rel=1e-4)
    assert test["empirical_category_cosine"] == pytest.approx(scores.over_categories.cosine, rel=1e-4)
    assert test["separation"] > 0
    assert not Path(tmp_path, "out/models").exists()
