"""The closest reader, in a study's report."""

import csv

import srn

STUDY = """
replications = 2
curve_sentences = 40
conditions.reber = { grammar = "reber" }
regimens.all = { stages = [{ sentences = 2000 }] }
learners.ngram = { settings = { order = 2 } }
[test_sets]
none = { sentences = 40, memory = "window=0" }
one = { sentences = 40, memory = "window=1" }
two = { sentences = 40, memory = "window=2" }
other = { sentences = 30, memory = "window=1" }
"""


def test_a_bigram_model_comes_closest_to_a_window_of_one(tmp_path):
    (tmp_path / "s.toml").write_text(STUDY)
    srn.run_study(tmp_path / "s.toml", tmp_path / "out", jobs=1)
    with open(tmp_path / "out/figures/closest.plotted.csv", encoding="utf-8-sig") as file:
        wins = {(row["epoch"], row["test_set"]): int(row["closest_in"]) for row in csv.DictReader(file)}
    assert wins == {(epoch, name): 0 for epoch in "01" for name in ("none", "one", "two")} | {
        ("0", "none"): 2,
        ("1", "one"): 2,
    }
    assert "| reber | all | ngram | 1 | one |" in (tmp_path / "out/report.md").read_text("utf-8")
