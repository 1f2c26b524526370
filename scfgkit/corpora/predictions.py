"""Next-word predictions for a corpus, in memory and in files."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from scfgkit.corpora import prediction_table
from scfgkit.corpora.archive import Archive, open_archive
from scfgkit.corpora.prediction_table import SentenceRows
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.plumbing.files import FilePath, atomic_write, extension, warn_of_other_format
from scfgkit.plumbing.notebook import data_frame, html_table

FORMAT_VERSION = 1

_CELLS_IN_A_PIECE = 1 << 20
_SENTENCES_IN_A_BLOCK = 1 << 16
_NUMBER = np.dtype("<f8")
_INDEX = np.dtype("<i8")


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model expects before each token of a corpus, end markers included.

    `probabilities` is tokens x vocabulary. `offsets` says where each sentence starts, and then the total.
    `tokens`, if given, is the column of the word that really came, and lets a wrong corpus be noticed.
    `normalised` is false for rows that are not meant to sum to 1, such as the outputs of sigmoid units.
    """

    vocabulary: tuple[str, ...]
    probabilities: np.ndarray
    offsets: np.ndarray
    tokens: np.ndarray | None = None
    normalised: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "vocabulary", tuple(self.vocabulary))
        object.__setattr__(self, "probabilities", _array(self.probabilities, "probabilities"))
        object.__setattr__(self, "offsets", _array(self.offsets, "offsets"))
        _check_probabilities(self.probabilities.shape, self.probabilities.dtype, len(self.vocabulary))
        rows = len(self.probabilities)
        _check_indices("offsets", self.offsets.shape, self.offsets.dtype)
        offsets = self.offsets.astype(np.int64, copy=False)
        object.__setattr__(self, "offsets", offsets)
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != rows or (np.diff(offsets) <= 0).any():
            raise _bad_offsets(rows)
        if self.tokens is not None:
            tokens = _array(self.tokens, "tokens")
            object.__setattr__(self, "tokens", tokens)
            _check_indices("tokens", tokens.shape, tokens.dtype, rows)
            if rows and not 0 <= tokens.min() <= tokens.max() < len(self.vocabulary):
                raise ScfgError(f"`tokens` must be positions in `vocabulary`, from 0 to {len(self.vocabulary) - 1}")

    def to_frame(self) -> Any:
        """A column for each word. The index is `sentence_id` and `token_id`, both from 1."""
        frame = data_frame(self.probabilities, columns=self.vocabulary)
        sentence = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        position = np.arange(len(sentence)) - self.offsets[sentence]
        return frame.set_index([sentence + 1, position + 1]).rename_axis(["sentence_id", "token_id"])

    def _repr_html_(self) -> str:
        def likeliest(row: np.ndarray) -> str:
            best = np.argsort(-row.astype(float), kind="stable")[:5]
            return ", ".join(f"{self.vocabulary[word]} {row[word]:.3g}" for word in best if row[word])

        rows = (
            ("" if self.tokens is None else self.vocabulary[self.tokens[at]], likeliest(row))
            for at, row in enumerate(self.probabilities)
        )
        caption = f"{len(self.probabilities):,} tokens × {len(self.vocabulary):,} words"
        return html_table(("token", "likeliest before it"), rows, caption)

    def save(self, path: FilePath) -> None:
        """Write a prediction file: a table if the name ends in .tsv, .csv or .jsonl, and else an .npz archive."""
        write_predictions(path, self.vocabulary, [self], len(self.probabilities))


def _array(value: object, name: str) -> np.ndarray:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ScfgError(f"`{name}` must be an array: {error}") from None


def _check_probabilities(shape: tuple[int, ...], dtype: np.dtype, words: int) -> None:
    if dtype.kind not in "fiu":
        raise ScfgError(f"`probabilities` must hold numbers, not {dtype}")
    if len(shape) != 2 or shape[1] != words:
        raise ScfgError(
            f"`probabilities` must have a row for each token and a column for each of the {words:,} words "
            f"of `vocabulary`, but its shape is {shape}"
        )


def _check_indices(name: str, shape: tuple[int, ...], dtype: np.dtype, rows: int | None = None) -> None:
    if dtype.kind not in "iu" or len(shape) != 1:
        raise ScfgError(f"`{name}` must be a flat array of whole numbers, not {dtype} of shape {shape}")
    if rows is not None and shape[0] != rows:
        raise ScfgError(f"`{name}` has {shape[0]:,} entries, but `probabilities` has {rows:,} rows")


def _bad_offsets(rows: int) -> ScfgError:
    return ScfgError(f"`offsets` must start at 0, rise with each sentence, and end at the number of rows, {rows:,}")


def load_predictions(path: FilePath) -> Predictions:
    """A whole prediction file. To score one, pass its path to `score`, which reads it in pieces."""
    if prediction_table.is_table(path):
        vocabulary, sentences = prediction_table.read_table(path)
        return _joined(vocabulary, list(sentences))
    with open_archive(path, "prediction file") as archive:
        vocabulary = _stored_vocabulary(archive, path)
        probabilities, offsets = (archive.array(name).whole() for name in ("probabilities", "offsets"))
        tokens = archive.array("tokens").whole() if "tokens" in archive.names else None
        with _naming(path):
            return Predictions(vocabulary, probabilities, offsets, tokens, _stored_as_normalised(archive))


def read_predictions(path: FilePath) -> Iterator[Predictions]:
    """A prediction file in pieces of whole sentences."""
    return _read_table(path) if prediction_table.is_table(path) else _read_archive(path)


def _read_table(path: FilePath) -> Iterator[Predictions]:
    vocabulary, sentences = prediction_table.read_table(path)
    piece, rows = [], 0
    for sentence in sentences:
        piece.append(sentence)
        if (rows := rows + len(sentence.probabilities)) >= rows_in_a_piece(len(vocabulary)):
            yield _joined(vocabulary, piece)
            piece, rows = [], 0
    if piece:
        yield _joined(vocabulary, piece)


def _joined(vocabulary: tuple[str, ...], sentences: list[SentenceRows]) -> Predictions:
    rows = [sentence.probabilities for sentence in sentences]
    tokens = [sentence.tokens for sentence in sentences if sentence.tokens is not None]
    return Predictions(
        vocabulary,
        np.concatenate([np.empty((0, len(vocabulary))), *rows]),
        np.cumsum([0, *map(len, rows)]),
        np.concatenate([np.empty(0, np.int64), *tokens]) if len(tokens) == len(rows) else None,
        all(sentence.normalised for sentence in sentences),
    )


def _by_sentence(batch: Predictions) -> Iterator[SentenceRows]:
    for start, stop in pairwise(batch.offsets.tolist()):
        tokens = None if batch.tokens is None else batch.tokens[start:stop]
        yield SentenceRows(batch.probabilities[start:stop], tokens, bool(batch.normalised))


def _read_archive(path: FilePath) -> Iterator[Predictions]:
    with open_archive(path, "prediction file") as archive:
        vocabulary = _stored_vocabulary(archive, path)
        probabilities, offsets = archive.array("probabilities"), archive.array("offsets")
        tokens = archive.array("tokens") if "tokens" in archive.names else None
        with _naming(path):
            _check_probabilities(probabilities.shape, probabilities.dtype, len(vocabulary))
            rows, normalised = probabilities.shape[0], _stored_as_normalised(archive)
            _check_indices("offsets", offsets.shape, offsets.dtype)
            if tokens:
                _check_indices("tokens", tokens.shape, tokens.dtype, rows)
            bounds = offsets.take(min(1, offsets.shape[0])).astype(np.int64)
            if bounds.tolist() != [0]:
                raise _bad_offsets(rows)
            for unread in range(offsets.shape[0] - 1, 0, -_SENTENCES_IN_A_BLOCK):
                bounds = np.append(bounds[-1], offsets.take(min(unread, _SENTENCES_IN_A_BLOCK)).astype(np.int64))
                if (np.diff(bounds) <= 0).any() or bounds[-1] > rows:
                    raise _bad_offsets(rows)
                for piece in _pieces(bounds, len(vocabulary)):
                    count = int(piece[-1] - piece[0])
                    ids = tokens.take(count) if tokens else None
                    yield Predictions(vocabulary, probabilities.take(count), piece - piece[0], ids, normalised)
            if bounds[-1] != rows:
                raise _bad_offsets(rows)


def in_pieces(predictions: Predictions) -> Iterator[Predictions]:
    """The same predictions, in views of whole sentences that are small enough to work on."""
    for piece in _pieces(predictions.offsets, len(predictions.vocabulary)):
        rows = slice(piece[0], piece[-1])
        tokens = None if predictions.tokens is None else predictions.tokens[rows]
        yield replace(
            predictions, probabilities=predictions.probabilities[rows], offsets=piece - piece[0], tokens=tokens
        )


def rows_in_a_piece(words: int) -> int:
    """How many rows of this width are worth holding in memory at once."""
    return max(1, _CELLS_IN_A_PIECE // max(words, 16))


def _pieces(offsets: np.ndarray, words: int) -> Iterator[np.ndarray]:
    """Stretches of `offsets` of about `rows_in_a_piece` rows. Each starts with the last entry of the one before."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + rows_in_a_piece(words), "right")) - 1)
        yield offsets[first : last + 1]
        first = last


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except ScfgError as error:
        raise ScfgError(error if str(error).startswith(str(path)) else f"{path}: {error}") from None


def _stored_vocabulary(archive: Archive, path: FilePath) -> tuple[str, ...]:
    archive.check_version(FORMAT_VERSION)
    words = archive.array("vocabulary").whole()
    with _naming(path):
        if words.dtype.kind != "U" or words.ndim != 1:
            raise ScfgError(f"`vocabulary` must be a flat array of strings, not {words.dtype} of shape {words.shape}")
        return Vocabulary(words).words


def _stored_as_normalised(archive: Archive) -> bool:
    flag = archive.array("normalised").whole() if "normalised" in archive.names else np.array(True)
    if flag.size != 1 or flag.dtype != bool:
        raise ScfgError("`normalised` must be one truth value")
    return bool(flag.item())


def write_predictions(
    path: FilePath, vocabulary: Sequence[str], batches: Iterable[Predictions], token_count: int
) -> None:
    """Write batches, of `token_count` rows in all, as one prediction file. Only one batch is held at a time."""
    vocabulary = tuple(vocabulary)
    batches = _sharing(vocabulary, batches, path)
    if extension(path) in prediction_table.EXTENSIONS:
        prediction_table.write_table(path, vocabulary, (rows for batch in batches for rows in _by_sentence(batch)))
    else:
        _write_archive(path, vocabulary, batches, token_count)


def _sharing(vocabulary: tuple[str, ...], batches: Iterable[Predictions], path: FilePath) -> Iterator[Predictions]:
    for batch in batches:
        if batch.vocabulary != vocabulary:
            raise ScfgError(f"cannot write {path}: the batches do not share one vocabulary")
        yield batch


def _write_archive(
    path: FilePath, vocabulary: tuple[str, ...], batches: Iterable[Predictions], token_count: int
) -> None:
    warn_of_other_format(path, "npz", ("npz", *prediction_table.EXTENSIONS))
    folder = _check_room(path, token_count, len(vocabulary))
    with (
        atomic_write(path, binary=True) as file,
        tempfile.TemporaryFile(dir=folder) as offsets,
        tempfile.TemporaryFile(dir=folder) as tokens,
        zipfile.ZipFile(file, "w") as archive,
    ):
        _write_small(archive, "format_version", FORMAT_VERSION)
        _write_small(archive, "vocabulary", vocabulary)
        written, normalised = 0, True
        offsets.write(bytes(_INDEX.itemsize))
        with _member(archive, "probabilities", _NUMBER, (token_count, len(vocabulary))) as member:
            for batch in batches:
                for piece in in_pieces(batch):
                    member.write(piece.probabilities.astype(_NUMBER, copy=False).tobytes())
                offsets.write((batch.offsets[1:] + written).astype(_INDEX).tobytes())
                if batch.tokens is not None:
                    tokens.write(batch.tokens.astype(_INDEX).tobytes())
                written += len(batch.probabilities)
                normalised &= batch.normalised
        if written != token_count:
            raise ScfgError(f"cannot write {path}: expected {token_count:,} rows, but was given {written:,}")
        _copy_indices(offsets, archive, "offsets")
        if tokens.tell() == token_count * _INDEX.itemsize:
            _copy_indices(tokens, archive, "tokens")
        if not normalised:
            _write_small(archive, "normalised", False)


def _check_room(path: FilePath, token_count: int, words: int) -> Path | None:
    """The folder that the file will be in, once it is known to have room; None for a pipe or a device."""
    target = Path(path)
    if target.exists() and not target.is_file():
        return None
    folder = target.resolve().parent
    size = token_count * (words * _NUMBER.itemsize + _INDEX.itemsize)
    if folder.is_dir() and size > (free := shutil.disk_usage(folder).free):
        raise LimitError(
            f"{path} would take {_in_units(size)} ({token_count:,} tokens x {words:,} words), "
            f"but its disk has {_in_units(free)} free"
        )
    return folder


def _in_units(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


@contextmanager
def _member(archive: zipfile.ZipFile, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> Iterator[IO[bytes]]:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
        np.lib.format.write_array_header_1_0(member, header)
        yield member


def _write_small(archive: zipfile.ZipFile, name: str, value: object) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array(member, np.array(value), allow_pickle=False)


def _copy_indices(spooled: IO[bytes], archive: zipfile.ZipFile, name: str) -> None:
    with _member(archive, name, _INDEX, (spooled.tell() // _INDEX.itemsize,)) as member:
        spooled.seek(0)
        shutil.copyfileobj(spooled, member)
