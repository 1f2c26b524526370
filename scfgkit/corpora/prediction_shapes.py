"""The shapes that the arrays of predictions must have, and the pieces in which they are worked on."""

from collections.abc import Iterable, Iterator

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.batches import filled
from scfgkit.plumbing.errors import ScfgError

_CELLS_IN_A_PIECE = 1 << 20


def check_probabilities(shape: tuple[int, ...], dtype: np.dtype, words: int) -> None:
    if dtype.kind not in "fiu":
        raise ScfgError(f"`probabilities` must hold numbers, not {dtype}")
    if len(shape) != 2 or shape[1] != words:
        raise ScfgError(
            f"`probabilities` must have a row for each token and a column for each of the {words:,} words "
            f"of `vocabulary`, but its shape is {shape}"
        )


def check_indices(name: str, shape: tuple[int, ...], dtype: np.dtype, rows: int | None = None) -> None:
    if dtype.kind not in "iu" or len(shape) != 1:
        raise ScfgError(f"`{name}` must be a flat array of whole numbers, not {dtype} of shape {shape}")
    if rows is not None and shape[0] != rows:
        raise ScfgError(f"`{name}` has {shape[0]:,} entries, but `probabilities` has {rows:,} rows")


def bad_offsets(rows: int) -> ScfgError:
    return ScfgError(f"`offsets` must start at 0, rise with each sentence, and end at the number of rows, {rows:,}")


def rows_in_a_piece(words: int) -> int:
    """How many rows of this width are worth holding in memory at once."""
    return max(1, _CELLS_IN_A_PIECE // max(words, 16))


def in_batches(corpus: Iterable[Words], words: int) -> Iterator[list[Words]]:
    """The sentences, in lists whose predictions over so many `words` are small enough to hold."""
    return filled(corpus, rows_in_a_piece(words))


def pieces(offsets: np.ndarray, words: int) -> Iterator[np.ndarray]:
    """Stretches of `offsets` of about `rows_in_a_piece` rows. Each starts with the last entry of the one before."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + rows_in_a_piece(words), "right")) - 1)
        yield offsets[first : last + 1]
        first = last
