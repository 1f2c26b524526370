"""Stimuli in studies, and ideal readers."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import scfgkit
import srn
from srn.study import report
from srn.study.materials import load_grammar
from srn.study.reading import read_study
from srn.study.sources import Sources
from tests.srn.conftest import STORED
from tests.srn.test_study import contents, rows

GRAMMAR = """
outputs good, bad
S -> subject:{n} place:Place verb:{"runs" if n == "dog" else "run"}  for n in ["dog", "dogs"]
  => bad: subject place verb:{"run" if n == "dog" else "runs"}
Place -> "up" | "far up"
"""
STUDY = """
replications = 3
curve_sentences = 0
save_models = "epochs"
figures = []
conditions.toy.grammar = "toy.grammar"
regimens.plain.stages = [{ sentences = 60, epochs = 2 }]
learners.srn.settings = { hidden = 6, rate = 0.1 }
learners.reader = { type = "grammar", settings = { memory = "erase=0.5" } }
test_sets.test.sentences = 5
"""
SMALL_STUDY = STUDY.replace("learners.reader", "# learners.reader")
STIMULI = """
[stimuli.given]
file = "items.csv"
epochs = [0, 2]
formulas = ["(verb;%bad%) > (verb;%good%)", "(end;%bad%) > 0.5"]

[stimuli.drawn]
items = 4
measure = "gpe_frequency"
"""
ITEMS = """item,condition,region,text,epoch
1,good,subject,dog up,x
1,good,verb,runs,x
1,bad,subject,dog up,x
1,bad,verb,run,x
2,good,subject,dogs far up,=y
2,good,verb,run,=y
2,bad,subject,dogs far up,=y
2,bad,verb,runs,=y
"""


def study(home, text, table="stimuli", **options):
    (home / "toy.grammar").write_text(GRAMMAR)
    (home / "toy.toml").write_text(text)
    if not (home / "items.csv").exists():
        (home / "items.csv").write_text(ITEMS)
    return srn.run_study(home / "toy.toml", home / "out", table=table, **options)


def where(table, **cells):
    return [row for row in table.rows() if cells.items() <= row.items()]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    home = tmp_path_factory.mktemp("stimuli")
    return home, study(home, STUDY + STIMULI)


@pytest.fixture
def undrawn(monkeypatch):
    """Rendering is most of a small study's time."""
    monkeypatch.setattr(report, "figure_bytes", lambda figure, plot: b"")


def networks(home, epoch):
    """Trained again, by hand."""
    grammar = scfgkit.loads(GRAMMAR)
    for path in sorted(home.glob("out/runs/*_srn_*")):
        record = json.loads(path.read_text())
        corpus = grammar.sample(60, record["corpus_seeds"]["regimens.plain.stages[1]"])
        yield srn.SRN(grammar.vocabulary, record["seed"], hidden=6, rate=0.1).fit(corpus, epoch), corpus


def bits(model, prefix, word):
    return -np.log2(model.predict(prefix)[word])


def test_each_run_is_scored_on_each_region_after_each_epoch(done):
    home, table = done
    assert len(where(table, stimuli="given")) == len(rows(home / "out/stimuli.csv")) - len(
        where(table, stimuli="drawn")
    )
    assert len(where(table, stimuli="given")) == (3 * 3 + 1) * 2 * 2 * 3
    for epoch in range(3):
        found = where(table, stimuli="given", learner="srn", epoch=epoch, item="2", item_condition="bad", region="verb")
        expected = [bits(net, "dogs far up", "runs") for net, _ in networks(home, epoch)]
        assert [row["surprisal"] for row in found] == pytest.approx(expected)
        assert {(row["text"], row["exact_surprisal"], row["input_epoch"]) for row in found} == {("runs", np.inf, "=y")}
    # Half of the time the subject is erased, and then either verb will do.
    (row,) = where(table, stimuli="given", regimen="ideal", item="1", item_condition="good", region="verb")
    assert row["surprisal"] == pytest.approx(
        scfgkit.Reader(scfgkit.loads(GRAMMAR), "erase=0.5").surprisals(["dog up runs"])["surprisal"][2]
    )


def test_a_rate_is_a_mean_over_the_words_and_takes_the_frequencies_of_training(done):
    home, table = done
    net, corpus = next(networks(home, 2))
    counts, errors = Counter(word for words in corpus for word in words), []
    for prefix, legal in {"": ["dog", "dogs"], "dog": ["up", "far"]}.items():
        outputs = net.predict(prefix)
        hits = sum(outputs[word] for word in legal)
        targets = {word: counts[word] / sum(map(counts.get, legal)) for word in legal}
        errors.append(1 - hits / (1 + sum(max(0, targets[word] - outputs[word]) for word in legal)))
    row = where(table, stimuli="given", learner="srn", replication=1, epoch=2, item="1", region="subject")[0]
    assert row["gpe_frequency"] == pytest.approx(np.mean(errors))


def test_the_figure_and_the_verdicts_are_over_runs(done):
    out, nets = done[0] / "out", [net for net, _ in networks(done[0], 2)]
    good, bad = (
        np.array([[bits(net, "dog up", one), bits(net, "dogs far up", other)] for net in nets])
        for one, other in [("runs", "run"), ("run", "runs")]
    )
    plotted = rows(next(out.glob("figures/stimuli_given_*.plotted.csv")))
    assert {(row["learner"], row["epoch"]) for row in plotted} == {("srn", "0"), ("srn", "2"), ("reader", "")}
    (row,) = [row for row in plotted if (row["epoch"], row["item_condition"], row["region"]) == ("2", "bad", "verb")]
    interval = stats.ttest_1samp(bad.mean(axis=1), 0).confidence_interval()
    assert [float(row[name]) for name in ("mean", "low", "high")] == pytest.approx([bad.mean(), *interval])
    verdicts = [row for row in rows(out / "formulas.csv") if (row["learner"], row["epoch"]) == ("srn", "2")]
    assert [float(row["accuracy"]) for row in verdicts[::3]] == (bad > good).mean(axis=1).tolist()
    ends = [sum(bits(net, text, "</s>") > 0.5 for text in ("dog up run", "dogs far up runs")) for net in nets]
    assert [int(row["correct"]) for row in verdicts[1::3]] == ends
    assert f"| srn | 2 | (verb;%bad%) \\> (verb;%good%) | {(bad > good).mean():.4g}" in (out / "report.md").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(("kept", "epochs"), [('"epochs"', {0, 1, 2}), ("true", {2}), ("false", {0, 1, 2})])
def test_stimuli_can_be_added_to_a_finished_study(done, tmp_path, monkeypatch, undrawn, kept, epochs):
    text = STUDY.replace('"epochs"', kept)
    study(tmp_path, text, "results", replications=1)
    results = (tmp_path / "out/results.csv").read_text()
    if kept != "false":
        monkeypatch.setattr(srn.SRN, "fit", lambda self, corpus, epochs: corpus and pytest.fail("trained"))
    added = study(tmp_path, text + STIMULI.replace("[0, 2]", "[2]"), replications=1)
    expected = [row for row in where(done[1], replication=1) if row["epoch"] in epochs or row["learner"] == "reader"]
    np.testing.assert_equal(list(added.rows()), expected)
    assert (tmp_path / "out/results.csv").read_text() == results


@pytest.mark.parametrize(
    "pairs",
    [
        "sentence_good,sentence_bad\ndog up runs,dog up\n",
        "sentence,label,pair,edits,fails_at\ndog up runs,1,1,,0\ndog up,0,1,delete 3,3\n",
    ],
)
def test_changed_stimuli_are_scored_afresh_and_a_report_needs_only_the_folder(done, tmp_path, undrawn, pairs):
    shutil.copytree(done[0], tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path / "out/runs")
    (tmp_path / "items.csv").write_text(pairs)
    table = study(tmp_path, STUDY + '[stimuli.given]\nfile = "items.csv"', "formulas")
    verdicts = [
        bits(net, "dog up", "runs") + bits(net, "dog up runs", "</s>") < bits(net, "dog up", "</s>")
        for net, _ in networks(tmp_path, 2)
    ]
    assert [row["accuracy"] for row in where(table, learner="srn", epoch=2)] == verdicts
    assert all(path.read_bytes() == text for path, text in before.items() if "srn" in path.name)
    (tmp_path / "items.csv").unlink()
    assert srn.report_study(tmp_path / "out", table="formulas") == table
    (tmp_path / "out/study.toml").write_text(STUDY + "[stimuli.more]\nitems = 2")
    with pytest.raises(scfgkit.ScfgError, match="not yet got the stimuli `more`"):
        srn.report_study(tmp_path / "out")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(verb;%bad%)", "(verbs;%bad%)", "stimuli.given: .*region `verbs`"),
        ("[0, 2]", "[0, 3]", "stimuli.given: `epochs` can be 2 at most"),
        ("items = 4", "seed = 4", "give a `file`"),
        ("epochs = [0, 2]", "items = 2", "leave out `items`"),
        ("gpe_frequency", "gpe_frequncy", "did you mean `gpe_frequency`"),
        ("items = 4", 'file = "toy.toml"', "toy.toml:2: `replications` is not in the learner's vocabulary"),
        ("erase=0.5", "erase=1.5", "learners.reader"),
        ("sentences = 5", 'file = "items.csv"', "test_sets.test: .*region"),
    ],
)
def test_a_fault_is_named_before_any_training(tmp_path, old, new, message):
    text = (STUDY + STIMULI).replace("test.sentences = 5", "test = { sentences = 5 }").replace(old, new)
    with pytest.raises(scfgkit.ScfgError, match=message):
        study(tmp_path, text)
    assert not (tmp_path / "out").exists()


def test_a_reader_can_give_a_test_set_its_answers_and_its_table_is_part_of_the_study(tmp_path, undrawn):
    (tmp_path / "noise.csv").write_text("word,kept_as,chance\ndog,dogs,0.25\n")
    text = STUDY + 'test_sets.same = { sentences = 5, memory = "erase=0.5" }\n'
    text += 'test_sets.other = { sentences = 5, memory = "noise.csv" }'
    same, other = where(study(tmp_path, text, "results", replications=1), learner="reader")[1:]
    assert same["divergence"] == pytest.approx(0, abs=1e-12)
    assert (other["divergence"] > 0.01, other["perplexity"]) == (True, same["perplexity"])
    (tmp_path / "noise.csv").write_text("word,kept_as,chance\ndog,dogs,0.5\n")
    with pytest.raises(scfgkit.ScfgError, match=r"differs in `test_sets.noise.csv`"):
        study(tmp_path, text)


def test_texts_that_are_cut_get_no_end_marker(tmp_path, undrawn):
    text = """
        conditions.toy.grammar = "toy.grammar"
        regimens.plain.stages = [{ sentences = 20, cut = 2 }]
        learners.ngram = {}
        test_sets.test = { sentences = 5, cut = 2 }
    """
    assert study(tmp_path, text, "curves")["words"] == [0, 40]
    assert rows(tmp_path / "out/results.csv")[0]["tokens"] == "10"


def test_stored_stimuli_give_their_tables_again(tmp_path, undrawn):
    shutil.copytree(STORED / "study-2-stimuli", tmp_path / "old")
    srn.report_study(tmp_path / "old")
    for name in ("stimuli.csv", "formulas.csv"):
        assert Path(tmp_path, "old", name).read_text() == (STORED / "study-2-stimuli" / name).read_text()


@pytest.mark.parametrize(("name", "ungrammatical"), [("relative-clauses", set()), ("missing-verb", {"missing"})])
def test_the_items_of_a_bundled_study_are_in_its_languages_unless_they_are_meant_not_to_be(name, ungrammatical):
    sources = Sources(plan := read_study(name))
    assert not sources.warnings
    for stimuli, found in sources.stimuli:
        grammar = load_grammar(plan.conditions[stimuli.condition].language, plan.path.parent)
        outside = (each for each in found.closed.each if grammar.log_probability(each.words) == -np.inf)
        assert {each.fields["condition"] for each in outside} == ungrammatical


def test_a_lazy_grammar_is_scored_by_length_and_known_by_its_file(tmp_path, undrawn):
    rules = """
        lazy As
        S -> As([])
        As(owed) -> "a" As(owed + ["b"]) [0.5] | {owed}
    """
    (tmp_path / "lazy.grammar").write_text(rules)
    text = """
        curve_sentences = 0
        conditions.lazy.grammar = "lazy.grammar"
        regimens.short.stages = [{ sentences = 40, length = "..4" }]
        learners.ngram = {}
        learners.grammar = {}
        test_sets.test = { sentences = 20, length = "4..", reference = "condition" }
    """
    table = study(tmp_path, text, "lengths")
    assert {row["divergence"] > 1e-9 for row in where(table, learner="grammar")} == {False}
    assert {row["divergence"] > 0.01 for row in where(table, learner="ngram")} == {True}
    assert len(where(table, learner="ngram")) > 1
    (tmp_path / "lazy.grammar").write_text(rules.replace("0.5", "0.5 if len(owed) < 99 else 0.4"))
    with pytest.raises(scfgkit.ScfgError, match=r"different study.*grammars"):
        study(tmp_path, text)


def test_no_epoch_is_lost_or_left_out_in_silence(tmp_path, undrawn, capsys):
    def epochs(text, name):
        table = study(tmp_path, text, replications=1)
        return {row["epoch"] for row in where(table, learner="srn", stimuli=name)}

    text = SMALL_STUDY.replace('"epochs"', "true") + '[stimuli.given]\nfile = "items.csv"\n'
    before = where(study(tmp_path, text, replications=1), item="1")
    record = (tmp_path / "out/record.json").read_bytes()
    (tmp_path / "items.csv").write_text(ITEMS + "3,good,subject,dogs up,z\n3,good,verb,run,z\n")
    np.testing.assert_equal(where(study(tmp_path, text, replications=1), item="1"), before)

    text += "[stimuli.more]\nitems = 1\n"
    assert epochs(text, "more") == {2}
    (tmp_path / "out/study.toml").write_text(text + "epochs = [1, 2]")
    srn.report_study(tmp_path / "out")
    assert "at the epochs 1, which are left out" in capsys.readouterr().err
    assert epochs(text + "epochs = [1, 2]", "more") == {0, 1, 2}

    assert epochs(text.replace("true", '"epochs"') + "[stimuli.last]\nitems = 3", "last") == {0, 1, 2}
    assert len(list(tmp_path.glob("out/models/**/*.npz"))) == 3
    assert (tmp_path / "out/record.json").read_bytes() == record


def test_a_formula_without_the_end_is_warned_of_once(tmp_path, undrawn, capsys, caplog):
    (tmp_path / "items.csv").write_text("item,condition,sentence\n1,whole,dog up runs\n1,short,dog up\n")
    stimuli = '[stimuli.given]\nfile = "items.csv"\nformulas = ["(*;%short%) > (*;%whole%)"]'
    study(tmp_path, SMALL_STUDY + 'conditions.twin.grammar = "toy.grammar"\n' + stimuli, replications=1)
    assert (capsys.readouterr().err + caplog.text).count("does not count the end") == 1


@pytest.mark.parametrize(("names", "good", "bad"), [("Pair,Label", "1.0", "0.0"), ("Item,Condition", "good", "bad")])
def test_a_table_of_one_s_own_holds_pairs_and_keeps_its_negative_numbers(tmp_path, names, good, bad):
    (tmp_path / "items.csv").write_text(f"sentence,{names},z\ndog up run,a,{bad},-1.5\ndog up runs,a,{good},-x\n")
    text = 'conditions.toy.grammar = "toy.grammar"\nlearners.grammar = {}\ntest_sets.test.sentences = 5\nfigures = []\n'
    assert study(tmp_path, f'{text}stimuli.own.file = "items.csv"', "formulas")["accuracy"] == [1.0]
    lines = (tmp_path / "out/stimuli.csv").read_text().splitlines()
    assert {line.rpartition(",")[2] for line in lines} == {"z", "-1.5", "'-x"}


@pytest.mark.parametrize(
    ("key", "listed", "table"),
    [
        ("stimuli", "drawn", "{ items = 2 }"),
        ("test_sets", "test", "{}"),
        ("learners", "srn", '{ type = "ngram" }'),
        ("regimens", "plain", "{ stages = [{}] }"),
    ],
)
def test_a_table_that_no_condition_uses_earns_a_warning(tmp_path, key, listed, table):
    (tmp_path / "toy.grammar").write_text(GRAMMAR)
    text = f"{SMALL_STUDY}stimuli.drawn.items = 2\n{key}.idle = {table}\n"
    (tmp_path / "all.toml").write_text(text)
    (tmp_path / "some.toml").write_text(f'{text}conditions.toy.{key} = ["{listed}"]')
    assert not Sources(read_study(str(tmp_path / "all.toml"))).warnings
    (warning,) = Sources(read_study(str(tmp_path / "some.toml"))).warnings
    assert f"no condition uses [{key}.idle]" in warning


def test_items_with_words_of_their_own_are_refused_with_advice_that_works(tmp_path, undrawn):
    text = (
        SMALL_STUDY.replace('"toy.grammar"', '"attraction"').replace("replications = 3", "") + "stimuli.x.items = 2\n"
    )
    with pytest.raises(scfgkit.ScfgError, match=r'which lack `are`, `\w+s`.*as = "OUTPUT"'):
        study(tmp_path, text)
    table = study(tmp_path, text + 'test_sets.words = { sentences = 5, as = "clash_bad" }')
    verbs = where(table, item_condition="clash_bad", region="verb", epoch=2)
    assert [(row["text"], 0 < row["surprisal"] < np.inf) for row in verbs] == [("are", True)] * 2


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [("", "", "For a study, .*scfg compile"), ("sentences = 5", 'length = "3.."', 'reference = "condition"')],
)
def test_a_lazy_grammar_is_refused_with_advice_that_a_study_can_take(tmp_path, old, new, advice):
    (tmp_path / "lazy.grammar").write_text('lazy A\nS -> A(1)\nA(n) -> "a" A(n + 1) | "b"')
    with pytest.raises(scfgkit.ScfgError, match=advice):
        study(tmp_path, STUDY.replace('"toy.grammar"', '"lazy.grammar"').replace(old, new))
