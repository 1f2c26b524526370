"""What training reads, and how a model goes from one language to another."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import scfgkit
import srn
from srn.cli import main
from srn.models import registry
from tests.srn.conftest import TORCH_LEARNERS
from tests.support import scfg


def notes_of(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stderr


class TestNegatives:
    @pytest.fixture(autouse=True)
    def split(self, folder):
        scfg("split", "oz", "-n", 50, "--negatives", "-o", "d")
        rows = list(map(json.loads, Path("d/train.jsonl").read_text().splitlines()))
        Path("good.txt").write_text("".join(f"{row['sentence']}\n" for row in rows if row["label"]))

    def test_training_leaves_them_out_and_says_how_many(self):
        told = notes_of("train", "oz", "--learner", "ngram", "--input", "d/train.jsonl", "-o", "a.npz")
        assert "Left out 40 of the rows" in told
        notes_of("train", "oz", "--learner", "ngram", "--input", "good.txt", "-o", "b.npz")
        np.testing.assert_equal(srn.load("a.npz").state(), srn.load("b.npz").state())
        assert "Left out 2 of" in notes_of("train", "oz", "--input", "d/train.jsonl", "-n", 3, "-o", "a.npz")

    def test_so_does_all_else_that_reads_a_corpus(self, srn_command):
        srn.SRN(scfgkit.load("oz").vocabulary, hidden=2).save("m.npz")
        for command in ("eval", "hidden"):
            labelled, good = (srn_command(command, "m.npz", "oz", "--input", f) for f in ("d/train.jsonl", "good.txt"))
            assert labelled == good
        srn_command("predict", "m.npz", "--input", "good.txt", "-o", "p.npz")
        assert scfg("score", "oz", "d/train.jsonl", "--predictions", "p.npz").stdout.startswith("40 sentences")

    def test_a_fit_does_not_explain_them_as_noise(self):
        Path("n.grammar").write_text('param noise = 0.5\nS -> "a" | "b" [noise]')
        Path("n.csv").write_text("sentence,label,fails_at\na,1,0\nb,0,1\na,1,0\nb,1,0\na,1,0\n")
        found = json.loads(scfg("fit", "n.grammar", "n.csv", "--vary", "noise", "--format", "json").stdout)
        assert found["params"]["noise"] == pytest.approx(0.25, abs=1e-3)

    def test_they_are_still_excluded_and_read_on_request(self):
        assert len(list(scfgkit.read_sentences("d/train.jsonl"))) == 80

    def test_a_label_of_someone_s_own_drops_nothing(self):
        Path("own.csv").write_text("sentence,label\ndog walks,0\ndog lives,1\n")
        told = notes_of("train", "oz", "--input", "own.csv", "--epochs", 1, "-o", "a.npz")
        assert "has rows with the label 0" in told
        assert "1 × 2 sentences" in told


def test_a_table_of_regions_is_not_taken_for_sentences(srn_command):
    srn.SRN(scfgkit.load("oz").vocabulary, hidden=2).save("m.npz")
    Path("r.tsv").write_text("item\tcondition\tregion\ttext\n1\ta\tsubject\tdog\n1\ta\tverb\twalks\n")
    for command in ("hidden m.npz oz", "train oz -o n.npz"):
        assert "region" in srn_command(*command.split(), "--input", "r.tsv", fails=1)


def test_a_repeated_option_is_used_whole_or_warned_of(folder):
    Path("a.txt").write_text("dog walks\n")
    options = ("--input", "a.txt", "--input", "a.txt", "--epochs", 5, "--epochs=1")
    warning, wrote = notes_of("train", "oz", *options, "-o", "a.npz").splitlines()
    assert warning == "warning: --epochs takes one value, and is given 2; only the last is used"
    assert "1 × 2 sentences" in wrote
    assert "--seed takes one value" in scfg("sample", "oz", "--seed", 1, "--seed", 2).stderr


OLD, NEW = ("a", "b", "c", "."), ("c", ".", "b", "z", "</s>")
NETWORKS = [("srn", {}), ("srn", {"embedding": 0, "bottleneck": 0})]
NETWORKS += [pytest.param(each.values[0], {}, marks=each.marks) for each in TORCH_LEARNERS]


@pytest.mark.parametrize(("name", "settings"), NETWORKS)
def test_shared_words_keep_their_weights_wherever_they_now_stand(name, settings):
    old = registry.find(name)(OLD, 3, **settings).fit(["b c", "a b c c"] * 5)
    new, fresh = srn.with_vocabulary(old, NEW), srn.with_vocabulary(old, NEW, "fresh")

    def odds(learner):
        row = learner.predict("b c b")
        return [row[word] / row[learner.vocabulary[-1]] for word in "bc"]

    assert odds(new) == pytest.approx(odds(old), rel=1e-4)
    assert odds(fresh) != pytest.approx(odds(old), rel=1e-2)
    untrained, before, after = type(old)(NEW, 3, **settings).state(), old.state(), fresh.state()
    for array in [array for array in after if array.endswith((".value", "_weights"))]:
        if after[array].shape == before[array].shape:
            np.testing.assert_equal(after[array], before[array])
        else:
            np.testing.assert_equal(after[array][-1], untrained[array][-1])


def test_resuming_on_another_grammar_says_what_was_kept(srn_command):
    for name, text in {"ab": 'S -> "a" "b"', "bc": 'end "."\nS -> "b" "c"', "b": 'end "."\nS -> "b"'}.items():
        Path(f"{name}.grammar").write_text(text)

    def resumed(grammar, model, *options):
        told = notes_of("train", f"{grammar}.grammar", "-n", 9, "--resume", model, *options, "-o", "next.npz")
        return told.splitlines()[0], srn.load("next.npz").vocabulary

    srn_command("train", "ab.grammar", "-n", 9, "-o", "ab.npz")
    kept = "Kept the inner weights, and the embeddings of the end marker and of the shared words (1: `b`)."
    assert resumed("bc", "ab.npz") == (f"{kept} New embeddings: 1. Dropped: 1.", ("b", "c", "."))
    assert resumed("b", "next.npz")[1] == ("b", "c", ".")
    assert "of no word. New embeddings: 2. Dropped: 3." in resumed("b", "next.npz", "--embeddings", "fresh")[0]
    srn_command("train", "ab.grammar", "-n", 9, "--learner", "ngram", "-o", "ab.npz")
    assert "cannot change its voc" in srn_command("train", "bc.grammar", "--resume", "ab.npz", "-o", "x.npz", fails=1)
