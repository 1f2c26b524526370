"""Reading .npz files as data: nothing is unpickled, large arrays come in pieces, and damage is an error."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath

# What zipfile, zlib and NumPy's header parser raise on damaged bytes.
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def _reporting_damage(where: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ScfgError(f"{where} is damaged: {error}") from None


class StoredArray:
    """One array of an archive, read from its first row onward."""

    def __init__(self, stream: IO[bytes], size: int, where: str) -> None:
        self._stream = stream
        self._where = where
        first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        self.shape, self._by_column, self.dtype = read_header(stream)
        if self.dtype.hasobject:
            raise ScfgError(f"{where} holds Python objects, which are never loaded; save plain numbers or strings")
        if min(self.shape, default=0) < 0 or math.prod(self.shape) * self.dtype.itemsize != size - stream.tell():
            raise ValueError("its size does not match its shape")
        self._unread: np.ndarray | None = None

    def whole(self) -> np.ndarray:
        return self._read(self.shape)

    def take(self, rows: int) -> np.ndarray:
        """The next rows."""
        if not self._by_column:
            return self._read((rows, *self.shape[1:]))
        # A transposed array is stored a column at a time, so no row is complete before the end.
        unread = self.whole() if self._unread is None else self._unread
        self._unread = unread[rows:]
        return unread[:rows]

    def _read(self, shape: tuple[int, ...]) -> np.ndarray:
        with _reporting_damage(self._where):
            data = bytearray(self._stream.read(math.prod(shape) * self.dtype.itemsize))
            return np.frombuffer(data, self.dtype).reshape(shape, order="F" if self._by_column else "C")


class Archive:
    """An open .npz file."""

    def __init__(self, file: zipfile.ZipFile, path: FilePath, kind: str) -> None:
        self._file = file
        self._path = path
        self._kind = kind
        self.names = [name.removesuffix(".npy") for name in file.namelist() if name.endswith(".npy")]

    def array(self, name: str) -> StoredArray:
        if name not in self.names:
            raise ScfgError(f"{self._path} is not a {self._kind}: it has no array `{name}`")
        where = f"{self._path}: the array `{name}`"
        with _reporting_damage(where):
            member = self._file.getinfo(f"{name}.npy")
            return StoredArray(self._file.open(member), member.file_size, where)

    def check_version(self, newest: int) -> None:
        """Refuse a file from a later release. One without a stamp is of the first version."""
        if "format_version" not in self.names:
            return
        version = self.array("format_version").whole()
        if version.size != 1 or version.dtype.kind not in "iu":
            raise ScfgError(f"{self._path}: `format_version` must be one whole number")
        if version.item() > newest:
            raise ScfgError(
                f"{self._path} is a {self._kind} of format {version.item()}, and this release reads up to {newest}; "
                "upgrade scfgkit"
            )


@contextmanager
def open_archive(path: FilePath, kind: str) -> Iterator[Archive]:
    """Open `path`, which messages will call a `kind`, such as "model file"."""
    try:
        file = zipfile.ZipFile(path)
    except OSError as error:
        raise ScfgError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE:
        raise ScfgError(f"{path} is not a {kind}: it is damaged, or is no .npz archive") from None
    with file:
        yield Archive(file, path, kind)
