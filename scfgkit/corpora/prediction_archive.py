"""Prediction files as .npz archives."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from scfgkit.corpora.archive import Archive, open_archive
from scfgkit.corpora.prediction_shapes import bad_offsets, check_indices, check_probabilities, pieces
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.plumbing.files import FilePath, atomic_write

FORMAT_VERSION = 1

_SENTENCES_IN_A_BLOCK = 1 << 16
_NUMBER = np.dtype("<f8")
_INDEX = np.dtype("<i8")


class Arrays(NamedTuple):
    """The fields of `Predictions`, not yet checked against each other."""

    vocabulary: tuple[str, ...]
    probabilities: np.ndarray
    offsets: np.ndarray
    tokens: np.ndarray | None
    normalised: bool
    masked: bool


def read_whole(path: FilePath) -> Arrays:
    with open_archive(path, "prediction file") as archive:
        vocabulary = _stored_vocabulary(archive, path)
        probabilities, offsets = (archive.array(name).whole() for name in ("probabilities", "offsets"))
        tokens = archive.array("tokens").whole() if "tokens" in archive.names else None
        with naming(path):
            return Arrays(vocabulary, probabilities, offsets, tokens, *_stored_flags(archive))


def read_pieces(path: FilePath) -> Iterator[Arrays]:
    with open_archive(path, "prediction file") as archive:
        vocabulary = _stored_vocabulary(archive, path)
        probabilities, offsets = archive.array("probabilities"), archive.array("offsets")
        tokens = archive.array("tokens") if "tokens" in archive.names else None
        with naming(path):
            check_probabilities(probabilities.shape, probabilities.dtype, len(vocabulary))
            rows, flags = probabilities.shape[0], _stored_flags(archive)
            check_indices("offsets", offsets.shape, offsets.dtype)
            if tokens:
                check_indices("tokens", tokens.shape, tokens.dtype, rows)
            bounds = offsets.take(min(1, offsets.shape[0])).astype(np.int64)
            if bounds.tolist() != [0]:
                raise bad_offsets(rows)
            for unread in range(offsets.shape[0] - 1, 0, -_SENTENCES_IN_A_BLOCK):
                bounds = np.append(bounds[-1], offsets.take(min(unread, _SENTENCES_IN_A_BLOCK)).astype(np.int64))
                if (np.diff(bounds) <= 0).any() or bounds[-1] > rows:
                    raise bad_offsets(rows)
                for piece in pieces(bounds, len(vocabulary)):
                    count = int(piece[-1] - piece[0])
                    ids = tokens.take(count) if tokens else None
                    yield Arrays(vocabulary, probabilities.take(count), piece - piece[0], ids, *flags)
            if bounds[-1] != rows:
                raise bad_offsets(rows)


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except ScfgError as error:
        raise ScfgError(error if str(error).startswith(str(path)) else f"{path}: {error}") from None


def _stored_vocabulary(archive: Archive, path: FilePath) -> tuple[str, ...]:
    archive.check_version(FORMAT_VERSION)
    words = archive.array("vocabulary").whole()
    with naming(path):
        if words.dtype.kind != "U" or words.ndim != 1:
            raise ScfgError(f"`vocabulary` must be a flat array of strings, not {words.dtype} of shape {words.shape}")
        return Vocabulary(words).words


def _stored_flags(archive: Archive) -> tuple[bool, bool]:
    def flag(name: str, default: bool) -> bool:
        stored = archive.array(name).whole() if name in archive.names else np.array(default)
        if stored.size != 1 or stored.dtype != bool:
            raise ScfgError(f"`{name}` must be one truth value")
        return bool(stored.item())

    return flag("normalised", True), flag("masked", False)


def write(path: FilePath, vocabulary: tuple[str, ...], batches: Iterable[Arrays], token_count: int) -> None:
    folder = _check_room(path, token_count, len(vocabulary))
    with (
        atomic_write(path, binary=True) as file,
        tempfile.TemporaryFile(dir=folder) as offsets,
        tempfile.TemporaryFile(dir=folder) as tokens,
        zipfile.ZipFile(file, "w") as archive,
    ):
        _write_small(archive, "format_version", FORMAT_VERSION)
        _write_small(archive, "vocabulary", vocabulary)
        written, normalised, masked = 0, True, False
        offsets.write(bytes(_INDEX.itemsize))
        with _member(archive, "probabilities", _NUMBER, (token_count, len(vocabulary))) as member:
            for batch in batches:
                for piece in pieces(batch.offsets, len(vocabulary)):
                    member.write(batch.probabilities[piece[0] : piece[-1]].astype(_NUMBER, copy=False).tobytes())
                offsets.write((batch.offsets[1:] + written).astype(_INDEX).tobytes())
                if batch.tokens is not None:
                    tokens.write(batch.tokens.astype(_INDEX).tobytes())
                written += len(batch.probabilities)
                normalised &= batch.normalised
                masked |= batch.masked
        if written != token_count:
            raise ScfgError(f"cannot write {path}: expected {token_count:,} rows, but was given {written:,}")
        _copy_indices(offsets, archive, "offsets")
        if tokens.tell() == token_count * _INDEX.itemsize:
            _copy_indices(tokens, archive, "tokens")
        if not normalised:
            _write_small(archive, "normalised", False)
        if masked:
            _write_small(archive, "masked", True)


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
