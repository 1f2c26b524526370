"""A masked row has seen the later words, so it is no prediction of the next."""

from pathlib import Path

import pytest

import scfgkit

GRAMMAR = scfgkit.loads('S -> "a" S | "b" S | "a"')
SENTENCES = ["a b a", "a"]
STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("name", ["p.npz", "p.csv", "p.jsonl"])
def test_a_file_remembers_that_it_is_masked_and_is_not_scored(name, tmp_path, caplog):
    GRAMMAR.predict_corpus(SENTENCES, masked=True).save(tmp_path / name)
    assert scfgkit.load_predictions(tmp_path / name).masked
    with pytest.raises(scfgkit.ScfgError, match="these predictions are masked"):
        scfgkit.score(GRAMMAR, SENTENCES, tmp_path / name)
    GRAMMAR.predict_corpus(SENTENCES).save(tmp_path / name)
    assert scfgkit.score(GRAMMAR, SENTENCES, tmp_path / name).divergence == pytest.approx(0)
    assert not caplog.text


def test_stored_files_open_and_one_from_before_the_mark_is_noticed(caplog):
    marked, unmarked = (
        scfgkit.load_predictions(STORED / f"predictions-1-{kind}.npz") for kind in ("masked", "unmarked")
    )
    assert (marked.masked, unmarked.masked) == (True, False)
    assert marked.probabilities == pytest.approx(unmarked.probabilities)
    table = scfgkit.load_predictions(STORED / "prediction-table-1-masked.tsv")
    assert table.masked
    assert table.probabilities == pytest.approx(marked.probabilities)
    scfgkit.score(GRAMMAR, SENTENCES, STORED / "predictions-1-unmarked.npz")
    assert "if they were written with --masked" in caplog.text
