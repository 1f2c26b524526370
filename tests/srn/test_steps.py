"""Training by steps on fresh samples."""

import copy
import csv
import math
from pathlib import Path

import numpy as np
import pytest

import scfgkit
import srn
from srn.models import registry
from srn.training import schedule
from tests.srn.conftest import STORED

# Each token is `a` or the end, so the entropy of every row is that of one coin.
COIN = 'S -> "a" S [0.75] | ""'
COIN_ENTROPY = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25))
SMALL = ("--steps", 6, "--batch", 4, "--log-every", 2, "--test-size", 10)
NETWORKS = [("lstm", {}), ("gru", {})]
NETWORKS += [("transformer", {"positions": kind}) for kind in ("sinusoidal", "learned", "rotary", "alibi", "none")]


class Recorder(srn.NGram):
    """Keeps each batch and its rate."""

    def __init__(self, vocabulary):
        super().__init__(vocabulary)
        self.settings["rate"], self.calls = 2.0, []

    def fit_batch(self, sentences, rate):
        self.calls.append((sentences, rate))
        return len(self.calls)


def stop_after(monkeypatch, kind, method, calls):
    original, made = getattr(kind, method), []

    def interrupted(self, sentences, rate=None, **options):
        if len(made) == calls:
            monkeypatch.undo()
            raise KeyboardInterrupt
        made.append(1)
        return original(self, sentences, rate=rate, **options)

    monkeypatch.setattr(kind, method, interrupted)


@pytest.mark.parametrize(
    ("decay", "rest"), [("cosine", [2, 1.5, 0.5]), ("linear", [2, 4 / 3, 2 / 3]), ("none", [2, 2, 2])]
)
def test_each_step_has_new_sentences_and_its_rate(decay, rest):
    oz = scfgkit.load("oz")
    learner = srn.train_by_steps(oz, Recorder(oz.vocabulary), steps=5, batch=7, warmup=2, decay=decay, test_size=3)
    batches, rates = zip(*learner.calls, strict=True)
    assert rates == pytest.approx([1, 2, *rest])
    assert (len({tuple(batch) for batch in batches}), set(map(len, batches))) == (5, {7})
    srn.train_by_steps(oz, learner, steps=2, batch=7, log_every=2, test_size=3)
    assert learner.calls[5][0] not in batches
    sizes, last = [sum(map(len, batch)) for batch, _ in learner.calls], list(srn.training_log(learner).rows())[-1]
    assert (last["run"], last["step"], last["words"]) == (2, 7, sum(sizes))
    assert last["training_loss"] == pytest.approx(np.average([6, 7], weights=sizes[5:]))


def test_batches_are_the_same_from_wherever_a_run_is_taken_up(monkeypatch):
    monkeypatch.setattr(schedule, "_STEPS_IN_A_BLOCK", 3)

    def taken(done):
        fresh = schedule.batches(scfgkit.load("oz"), 4, (0, 0), done)
        return [next(fresh) for _ in range(done, 8)]

    whole = taken(0)
    assert whole[0] != whole[3]
    assert all(taken(done) == whole[done:] for done in (2, 3, 7))


def test_the_loss_falls_to_the_exact_entropy():
    coin = scfgkit.loads(COIN)
    tests = {"long": coin.given("9..12"), "given": ["a a"]}
    table = srn.training_log(srn.train_by_steps(coin, steps=60, batch=50, log_every=60, tests=tests, test_size=30))
    assert table["entropy"] == pytest.approx([COIN_ENTROPY] * 6)
    assert np.subtract(table["loss"], table["entropy"]) == pytest.approx(table["divergence"])
    assert 0 < table["divergence"][3] < 0.005 < table["divergence"][0]


def test_cut_texts_of_a_lazy_grammar_teach_no_end():
    endless = scfgkit.loads('lazy Run\nS -> Run(0)\nRun(n) -> "a" Run(n + 1) | "" [1e-9]').given(cut=5)
    by_steps = srn.train_by_steps(endless, "prefix", steps=1, batch=2, test_size=2)
    assert srn.training_log(by_steps)["words"] == [0, 10]
    for learner in (by_steps, srn.train(endless, "prefix", sentences=2)):
        assert (learner.predict("a a a a")["a"], learner.predict("a a a a a")["a"]) == (1, 0.5)


def test_a_language_that_can_only_be_sampled_has_a_loss_and_no_more(tmp_path):
    class Twice:
        vocabulary = ("a", "</s>")

        def sample(self, n, seed=0):
            return [("a", "a")] * n

    learner = srn.train_by_steps(Twice(), "prefix", steps=2, batch=1)
    table = srn.training_log(learner)
    assert (table["loss"], set(table["entropy"] + table["divergence"])) == ([pytest.approx(math.log(2)), 0, 0], {None})
    assert learner.state()["counts"].tolist() == [2]
    assert len(srn.training_figure(learner).axes) == 1


@pytest.mark.parametrize(("name", "settings"), NETWORKS)
def test_a_killed_run_resumes_to_the_same_weights(name, settings, device, tmp_path, monkeypatch):
    options = {"steps": 6, "batch": 4, "log_every": 2, "test_size": 5, "settings": settings | {"hidden": 8}}
    dyck, checkpoint = scfgkit.load("dyck"), tmp_path / "c.npz"
    whole = srn.train_by_steps(dyck, name, device=device, **options)
    stop_after(monkeypatch, type(whole), "fit_batch", 3)
    with pytest.raises(KeyboardInterrupt):
        srn.train_by_steps(dyck, name, device=device, checkpoint=checkpoint, **options)
    assert srn.training_log(checkpoint)["step"] == [0, 2]
    stop_after(monkeypatch, type(whole), "fit_batch", 4)
    resumed = srn.train_by_steps(dyck, name, device=device, checkpoint=checkpoint, **options)
    # A GPU does not always add in the same order.
    assert srn.training_log(resumed)["loss"] == pytest.approx(srn.training_log(whole)["loss"], rel=1e-4)
    if device == "cpu":
        np.testing.assert_equal(resumed.state(), whole.state())


@pytest.mark.parametrize(("name", "settings"), NETWORKS[::4])
@pytest.mark.parametrize("least_saving", [1, 100], ids=["in groups", "whole"])
def test_a_step_is_an_epoch_of_one_batch(name, settings, device, least_saving):
    batch = [(".",), ("a", "b", "a", "."), scfgkit.Unfinished(("b", "a"))]
    stepped = registry.find(name)(["a", "b", "."], device=device, **settings)
    stepped._least_saving = least_saving
    fitted, before = copy.deepcopy(stepped), stepped.predict_corpus(batch)
    loss = float(stepped.fit_batch(batch, rate=0.01))
    assert loss == pytest.approx(-np.log(before.probabilities[range(7), before.tokens]).mean(), rel=1e-3)
    rows = [each.predict_corpus(batch).probabilities for each in (stepped, fitted.fit(batch, rate=0.01))]
    np.testing.assert_allclose(*rows, atol=1e-3)
    assert np.abs(rows[0] - before.probabilities).max() > 0.01


def test_one_language_after_another_stays_on_its_device(device):
    options = {"steps": 2, "batch": 3, "test_size": 3}
    first = srn.train_by_steps(scfgkit.load("dyck"), "transformer", device=device, **options)
    second = srn.train_by_steps(oz := scfgkit.load("oz"), first, **options)
    assert (second.vocabulary, second.device) == (oz.vocabulary, device)
    assert srn.training_log(second)["step"] == [0, 1, 2, 0, 1, 2]
    assert srn.training_figure(second).axes[0].lines[0].get_ydata().tolist() == srn.training_log(second)["loss"][3:]


def test_the_same_command_goes_on_and_another_is_refused(srn_command, monkeypatch):
    command = ("train", "dyck", "--length", "..6", *SMALL, "--test", "long=--length 10..12", "-o")
    srn_command(*command, "whole.npz")
    Path("m.npz").write_text("earlier")
    with pytest.MonkeyPatch.context() as patch:
        stop_after(patch, srn.SRN, "fit", 5)
        assert "goes on from m.checkpoint.npz" in srn_command(*command, "m.npz", fails=130)
    assert Path("m.npz").read_text() == "earlier"
    for change in (("--rate", 0.1), ("--seed", 1), ("--warmup", 1), ("--length", "..4"), ("--hidden", 3)):
        assert "holds a run with another" in srn_command(*command, "m.npz", *change, fails=1)
    srn_command(*command, "m.npz")
    assert Path("m.npz").read_bytes() == Path("whole.npz").read_bytes()
    assert not Path("m.checkpoint.npz").exists()

    srn_command("report", "m.npz", "whole.npz", "--plot", "p.svg", "-o", "log.tsv")
    rows = list(csv.DictReader(Path("log.tsv").read_text().splitlines(), delimiter="\t"))
    assert [row["model"] for row in rows] == ["m"] * 8 + ["whole"] * 8
    dyck = scfgkit.load("dyck")
    longer = dyck.given("10..12").sample(10, 1_000_003)
    assert float(rows[7]["divergence"]) == pytest.approx(scfgkit.score(dyck, longer, srn.load("m.npz")).divergence)
    assert "exact entropy" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--warmup", 3], 2, "--warmup needs --steps"),
        ([*SMALL, "--epochs", 1], 2, "takes no --input, -n or --epochs"),
        ([*SMALL, "--warmup", 7], 1, "`warmup` can be 6 at most"),
        ([*SMALL, "--test", "x=--lenght 3"], 2, "expected conditions"),
        ([*SMALL, "--test", "x=absent.txt"], 1, "cannot read absent.txt"),
        ([*SMALL, "--test", "x=bad.txt"], 1, "in the test set `x`: sentence 1"),
        ([*SMALL, "--test", "test=bad.txt"], 1, "another name"),
    ],
)
def test_a_mistake_is_named_before_any_training(srn_command, options, status, message):
    Path("bad.txt").write_text("walks dog\n")
    assert message in srn_command("train", "oz", *options, "-o", "m.npz", fails=status)
    assert not list(Path().glob("*.npz"))


def test_a_stored_log_opens_and_a_damaged_one_is_refused(srn_command):
    assert srn.training_log(STORED / "trained-by-steps-1.npz")["step"] == [0, 1, 2]
    assert "not trained by steps" in srn_command("report", STORED / "srn-1.npz", fails=1)
    arrays = dict(np.load(STORED / "trained-by-steps-1.npz"))
    for old, new, message in [('"version": 1', '"version": 2', "newer"), ("null", '"x"', "damaged")]:
        np.savez("m.npz", **arrays | {"training": str(arrays["training"]).replace(old, new)})
        assert message in srn_command("report", "m.npz", fails=1)
