"""A study's folder outlives a release, the files that it was made from, and the loss of its models."""

import json
import shutil
from dataclasses import MISSING, field, fields, make_dataclass
from pathlib import Path

import pytest

import srn
from srn.study import conduct, figures, plan, report, running
from srn.study.identity import described, digest
from tests.srn.conftest import STORED
from tests.srn.test_study import contents, rows

STUDY = """
replications = 2
curve_sentences = 0
save_models = true
figures = []
conditions.only.grammar = "own.grammar"
regimens.plain.stages = [{ sentences = 20 }]
test_sets.test.file = "items.txt"
"""


@pytest.fixture
def finished(srn_command):
    Path("mine.toml").write_text(STUDY)
    Path("own.grammar").write_text('S -> "a" S | "b"')
    Path("items.txt").write_text("a b\nb\n")
    srn_command("study", "mine.toml", "-o", "out", "--jobs", 1)
    return Path("out")


@pytest.fixture(params=["study-1-released", "study-2"])
def stored(request, folder, monkeypatch):
    """A copy of a stored folder, as a later release meets it."""
    for module in (conduct, running):
        monkeypatch.setattr(module, "version", lambda name: "9.9")
    shutil.copytree(STORED / request.param, "old")
    Path("items.txt").write_text("(1 1)\n(1 (2 2) 1)\n")
    shutil.copy("old/study.toml", "again.toml")
    return Path("old")


def test_a_stored_folder_gives_its_report_again_with_no_training(stored, srn_command, monkeypatch):
    table = (stored / "results.csv").read_text()
    (stored / "results.csv").unlink()
    Path("items.txt").unlink()
    monkeypatch.delattr(running, "Materials")
    assert "2 of 2" in srn_command("report", stored)
    assert (stored / "results.csv").read_text() == table
    assert "50 sentences" in (stored / "report.md").read_text(encoding="utf-8")


def test_a_stored_folder_goes_on_after_an_upgrade(stored, srn_command):
    old, lost = contents(stored), next(stored.glob("runs/*_2_*"))
    lost.unlink()
    assert "3 of 3" in srn_command("study", "again.toml", "-o", stored, "--replications", 3, "--jobs", 1)
    for path in (stored / "record.json", next(stored.glob("runs/*_1_*"))):
        assert path.read_bytes() == old[path]
    # The same seeds, corpora and arithmetic as the release that made the folder.
    before, after = json.loads(old[lost]), json.loads(lost.read_bytes())
    assert (after["seed"], after["corpus_seeds"]) == (before["seed"], before["corpus_seeds"])
    for name, test in before["tests"].items():
        assert after["tests"][name]["divergence"] == pytest.approx(test["divergence"], rel=1e-4)
    text = (stored / "report.md").read_text(encoding="utf-8")
    assert "scfgkit 0.1.0 and 9.9" in text
    assert "warning" not in text


def test_a_stored_study_by_steps_gives_its_curves_again_with_no_training(srn_command, monkeypatch):
    shutil.copytree(STORED / "study-2-steps", "old", ignore=shutil.ignore_patterns("curves.csv"))
    monkeypatch.delattr(running, "Materials")
    monkeypatch.setattr(report, "figure_bytes", lambda figure, plot: b"")
    assert "1 of 1" in srn_command("study", "old/study.toml", "-o", "old", "--replications", 1, "--jobs", 1)
    assert Path("old/curves.csv").read_text() == (STORED / "study-2-steps/curves.csv").read_text()


def test_runs_on_different_sentences_are_not_mixed_in_silence(folder, capsys):
    """This folder is from before the first release, whose seeds give other sentences."""
    shutil.copytree(STORED / "study-1", "old")
    Path("old/results.csv").unlink()
    srn.report_study("old")
    assert Path("old/results.csv").read_text() == (STORED / "study-1/results.csv").read_text()
    assert "warning" not in capsys.readouterr().err
    conduct.conduct(conduct.read_study("old/study.toml"), Path("old"), replications=3, processes=1)
    for text in (capsys.readouterr().err, Path("old/report.md").read_text(encoding="utf-8")):
        assert "the runs of dyck did not all have the same sentences" in text


def test_a_field_that_no_release_had_has_a_default():
    """Else it would enter the identity of every study, and no stored folder would match."""
    released = {
        plan.LanguagePlan: "grammar loading filters",
        plan.CorpusPlan: "language sentences unique uniform seed",
        plan.TrainingStage: "draw epochs fit",
        plan.Empirical: "pool extra",
        plan.SentenceFile: "name encoding",
        plan.Swap: "position read between",
        plan.Test: "draw unseen reference blame empirical file swap",
        plan.LearnerPlan: "type settings",
        plan.StudyCondition: "name language regimens learners cells tests show "
        "seed resample curve_sentences save_models",
    }
    for kind, names in released.items():
        assert [each.name for each in fields(kind) if each.default is each.default_factory is MISSING] == names.split()


def test_a_new_field_changes_an_identity_only_when_it_is_used():
    added = [("steps", int, 0), ("notes", list, field(default_factory=list))]
    later = make_dataclass("Later", added, bases=(plan.LanguagePlan,), frozen=True)
    values = ("dyck", {"params": {}, "relax": []}, {})
    # The hash that both releases wrote into their folders.
    assert later(*values).key[:8] == plan.LanguagePlan(*values).key[:8] == "8de52721"
    assert digest({"stages": [later(*values)]}) == digest({"stages": [plan.LanguagePlan(*values)]})
    assert described(later(*values, steps=5)) == described(plan.LanguagePlan(*values)) | {"steps": 5}


def test_a_stored_folder_still_refuses_another_study(stored, srn_command):
    Path("again.toml").write_text(Path("again.toml").read_text().replace("epochs = 2", "epochs = 3"))
    assert "differs in `conditions.dyck.regimens.plain`" in srn_command("study", "again.toml", "-o", stored, fails=1)


def test_another_stamp_on_the_same_rules_is_the_same_grammar(finished, srn_command, monkeypatch):
    monkeypatch.setattr("scfgkit.interchange.export.STAMP", "# a later stamp")
    assert "2 of 2" in srn_command("study", "mine.toml", "-o", "out")
    assert len(list(finished.glob("grammars/*"))) == 2


def test_lost_models_are_mentioned_and_made_again(finished, capsys):
    before = contents(finished)
    kept, lost = sorted(finished.glob("models/*"))
    inode = kept.stat().st_ino
    lost.unlink()
    conduct.report_again(finished)
    assert "lacks 1 of the runs' models" in capsys.readouterr().err
    conduct.conduct(conduct.read_study("mine.toml"), finished, processes=1)
    assert "1 are done again because their models are missing" in capsys.readouterr().err
    assert (lost.read_bytes(), kept.stat().st_ino) == (before[lost], inode)
    assert (finished / "results.csv").read_bytes() == before[finished / "results.csv"]


def test_a_report_needs_only_its_folder_and_follows_its_study_file(finished, srn_command):
    report = (finished / "report.md").read_bytes()
    for name in ("mine.toml", "own.grammar", "items.txt", "out/report.md"):
        Path(name).unlink()
    srn_command("report", finished)
    assert (finished / "report.md").read_bytes() == report
    (finished / "study.toml").write_text("keep_best = 0.5" + STUDY)
    assert "1 of 2" in srn_command("report", finished)
    assert len(rows(finished / "results.csv")) == 2
    (finished / "study.toml").write_text(STUDY.replace("20", "21"))
    assert "no longer describes" in srn_command("report", finished, fails=1)
    assert "not the folder of a study" in srn_command("report", ".", fails=1)


def test_a_report_that_fails_leaves_the_last_one_whole(finished, srn_command, monkeypatch):
    def fail(results):
        raise OSError(28, "No space left on device")

    before = contents(finished)
    monkeypatch.setattr(figures, "learning_curves", fail)
    assert "No space" in srn_command("study", "mine.toml", "-o", "out", "--replications", 3, "--jobs", 1, fails=1)
    after = contents(finished)
    assert before.items() < after.items()
    assert sorted(path.parent.name for path in after.keys() - before.keys()) == ["models", "runs"]


def test_a_changed_file_of_sentences_is_another_study(finished, srn_command):
    Path("items.txt").write_bytes(b"\xef\xbb\xbfa  b\r\n\r\nb")
    assert "2 of 2" in srn_command("study", "mine.toml", "-o", "out")
    Path("items.txt").write_text("a a b\nb\n")
    assert "differs in `test_sets.items.txt`" in srn_command("study", "mine.toml", "-o", "out", fails=1)
