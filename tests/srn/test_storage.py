import json
import shutil
import sys

import numpy as np
import pytest

import scfgkit
import srn
from scfgkit import ScfgError
from tests.srn.conftest import BUILT_IN, STORED, needs_torch

POSITIONS = [pytest.param(f"transformer-{kind}", marks=needs_torch) for kind in ("learned", "rotary", "alibi", "none")]


def altered(path, header=None, **arrays):
    with np.load(STORED / "srn-1.npz") as stored:
        contents = {**stored, "header": json.dumps(json.loads(stored["header"].item()) | (header or {})), **arrays}
    np.savez(path, **{name: array for name, array in contents.items() if array is not None})
    return path


@pytest.mark.parametrize("name", [*BUILT_IN, "srn-by-sentence", *POSITIONS])
def test_a_file_of_the_first_format_predicts_and_learns_as_it_did(name):
    before, after = json.loads((STORED / "models-1.json").read_text())[name]
    learner = srn.load(STORED / f"{name}-1.npz")
    assert learner.predict("a") == pytest.approx(before, abs=1e-4)
    assert learner.fit(["a a"]).predict("a") == pytest.approx(after, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "format 2.*upgrade"),
        ({"state.context": None}, "`context` is missing"),
        ({"state.context": np.array([None])}, "Python objects"),
        ({"header": {"settings": {"hidden": 5}}}, "does not fit"),
        ({"header": {"settings": {"hiden": 5}}}, "no setting `hiden`"),
        ({"header": {"vocabulary": None}}, "damaged"),
        ({"header": {"learner": "ngram", "settings": {}}}, "no array 'tokens'"),
    ],
)
def test_a_malformed_model_is_explained(tmp_path, changes, message):
    with pytest.raises(ScfgError, match=rf"m\.npz.*{message}"):
        srn.load(altered(tmp_path / "m.npz", **changes))


def test_other_files_are_not_taken_for_models(tmp_path):
    (tmp_path / "cut.npz").write_bytes((STORED / "srn-1.npz").read_bytes()[:-40])
    for path in (tmp_path / "cut.npz", STORED / "predictions-1.npz"):
        with pytest.raises(ScfgError, match="not a model file"):
            srn.load(path)
    with pytest.raises(ScfgError, match="holds a `srn`, not a `ngram`"):
        srn.load(STORED / "srn-1.npz", "ngram")


def test_a_file_cannot_choose_what_is_imported(folder):
    sys.path.append(str(folder))
    with pytest.raises(ScfgError, match="--learner"):
        srn.load(altered(folder / "m.npz", {"learner": "bigram:Bigram"}))
    assert "bigram" not in sys.modules


def test_a_stored_checkpoint_is_taken_up(tmp_path, caplog):
    grammar, checkpoint = scfgkit.loads('S -> "a" S | "b" S | "a"'), shutil.copy(STORED / "checkpoint-1.npz", tmp_path)
    settings = {"hidden": 2, "embedding": 0, "bottleneck": 0}
    options = {"steps": 2, "batch": 2, "log_every": 1, "test_size": 2, "settings": settings}
    caplog.set_level("INFO", "scfgkit")
    resumed = srn.train_by_steps(grammar, checkpoint=checkpoint, **options)
    assert "Going on from step 1" in caplog.text
    assert resumed.predict("a") == pytest.approx(srn.train_by_steps(grammar, **options).predict("a"), abs=1e-6)
