import collections
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scfgkit.corpora import prediction_archive, prediction_shapes
from scfgkit.corpora.predictions import Predictions, in_pieces, load_predictions, read_predictions, write_predictions
from scfgkit.plumbing.errors import LimitError, ScfgError

STORED = Path(__file__).parent.parent / "stored" / "predictions-1.npz"
ARRAYS = {
    "vocabulary": ["a", '=é"', "."],
    "probabilities": [[0.5, 0.25, 0.25], [0, 0, 1], [0.125, 0.125, 0.75]],
    "offsets": [0, 2, 3],
    "tokens": [0, 2, 2],
}
READERS = [load_predictions, lambda path: next(iter(list(read_predictions(path))))]


def contents(predictions):
    return {name: np.asarray(getattr(predictions, name)).tolist() for name in ARRAYS}


@pytest.mark.parametrize("read", READERS)
def test_a_file_of_the_first_format_opens(read):
    assert contents(read(STORED)) == ARRAYS


def test_numpy_reads_what_is_saved(tmp_path):
    Predictions(**ARRAYS).save(tmp_path / "p.npz")
    with np.load(tmp_path / "p.npz") as saved:
        assert {name: saved[name].tolist() for name in saved} == ARRAYS | {"format_version": 1}


def test_a_file_remembers_that_its_rows_are_not_normalised(tmp_path):
    Predictions(**ARRAYS, normalised=False).save(tmp_path / "p.npz")
    assert [read(tmp_path / "p.npz").normalised for read in READERS] == [False, False]


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=12),
    st.sampled_from(["C", "F"]),
    st.sampled_from(["<f2", ">f4", "<f8"]),
)
def test_pieces_add_up_to_the_whole(tmp_path_factory, lengths, order, dtype):
    folder, offsets = tmp_path_factory.mktemp("pieces"), np.cumsum([0, *lengths])
    rows = np.arange(offsets[-1] * 2).reshape(-1, 2).astype(dtype, order=order)
    np.savez_compressed(folder / "in.npz", vocabulary=["a", "."], probabilities=rows, offsets=offsets.astype(np.uint32))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prediction_shapes, "_CELLS_IN_A_PIECE", 4 * 16)
        patch.setattr(prediction_archive, "_SENTENCES_IN_A_BLOCK", 5)
        pieces = list(read_predictions(folder / "in.npz"))
        write_predictions(folder / "out.npz", ["a", "."], in_pieces(load_predictions(folder / "in.npz")), len(rows))
    assert all(len(piece.probabilities) <= 4 or len(piece.offsets) == 2 for piece in pieces)
    assert np.concatenate([np.diff(piece.offsets) for piece in pieces]).tolist() == lengths
    np.testing.assert_array_equal(np.concatenate([piece.probabilities for piece in pieces]), rows)
    again = load_predictions(folder / "out.npz")
    np.testing.assert_equal((again.probabilities, again.offsets, again.tokens), (rows, offsets, None))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "format 2.*upgrade"),
        ({"offsets": None}, "no array `offsets`"),
        ({"offsets": [0, 2]}, "`offsets` must start at 0"),
        ({"offsets": [1, 3]}, "`offsets` must start at 0"),
        ({"offsets": [0, 2, 2, 3]}, "`offsets` must start at 0"),
        ({"offsets": [0.0, 3.0]}, "whole numbers"),
        ({"tokens": [0, 1]}, "`tokens` has 2 entries"),
        ({"tokens": [0, 1, 3]}, "positions in `vocabulary`"),
        ({"vocabulary": ["a", "."]}, r"shape is \(3, 3\)"),
        ({"vocabulary": ["é", "e\u0301", "."]}, "repeats `é`"),
        ({"vocabulary": [1, 2, 3]}, "array of strings"),
        ({"vocabulary": np.array(["a", "b", "."], object)}, "Python objects"),
    ],
)
def test_a_malformed_file_is_explained(tmp_path, read, changes, message):
    np.savez(tmp_path / "p.npz", **{name: value for name, value in (ARRAYS | changes).items() if value is not None})
    with pytest.raises(ScfgError, match=rf"p\.npz.*{message}"):
        read(tmp_path / "p.npz")


@pytest.mark.parametrize("read", READERS)
def test_damage_to_any_byte_never_changes_a_probability_in_silence(tmp_path, read):
    whole, outcomes = STORED.read_bytes(), collections.Counter()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :]):
            (tmp_path / "p.npz").write_bytes(damaged)
            try:
                outcomes[read(tmp_path / "p.npz").probabilities.tolist() == ARRAYS["probabilities"]] += 1
            except ScfgError:
                outcomes["refused"] += 1
    assert outcomes[False] == 0
    assert outcomes["refused"] > len(whole)


def test_a_file_too_large_for_the_disk_is_refused_before_any_work(tmp_path):
    tokens = shutil.disk_usage(tmp_path).total
    with pytest.raises(LimitError, match=r"would take [\d,.]+ GB"):
        write_predictions(tmp_path / "p.npz", ["a", "."], map(pytest.fail, ["a batch was asked for"]), tokens)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space"), ScfgError), (None, ScfgError)],
)
def test_a_failed_write_leaves_the_earlier_file(tmp_path, fault, raised):
    def batches():
        yield Predictions(**ARRAYS)
        if fault:
            raise fault

    (tmp_path / "p.npz").write_bytes(b"earlier")
    with pytest.raises(raised):
        write_predictions(tmp_path / "p.npz", ARRAYS["vocabulary"], batches(), 6)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
