"""Reading text and writing files, with errors that name the file."""

import codecs
import logging
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, listing
from scfgkit.plumbing.ledger import will_read
from scfgkit.plumbing.text import normalise

FilePath = str | os.PathLike[str]

_LARGE_FILE_BYTES = 50_000_000
_WELL_KNOWN = {"csv", "gz", "json", "jsonl", "npy", "npz", "parquet", "pdf", "png", "svg", "tsv", "xlsx", "zip"}


def extension(path: FilePath | None) -> str:
    """In lower case, without the dot."""
    return os.path.splitext(path or "")[1][1:].lower()


def warn_of_other_format(path: FilePath, written: str, forms: Iterable[str]) -> None:
    """Say so if the name promises a well-known format that is not the one to be written."""
    if extension(path) in _WELL_KNOWN - {written}:
        logging.getLogger("scfgkit").warning(
            f"warning: {path} is written as {written}, not as {extension(path)}; the formats are {listing(forms)}"
        )


def codec_name(encoding: str) -> str:
    """The codec for `encoding`; for UTF-8, the one that skips a byte-order mark."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ScfgError(f"unknown encoding `{encoding}`; try utf-8, utf-16, latin-1 or cp1252") from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


def not_text(where: str, encoding: str) -> ScfgError:
    return ScfgError(
        f"{where}: this is not {encoding.upper()} text; save the file as UTF-8, or name its encoding "
        "with --encoding (such as latin-1, cp1252 or utf-16)"
    )


def read_text(path: FilePath, encoding: str = "utf-8") -> str:
    """A whole file of modest size, in NFC, with plain line ends."""
    will_read(os.path.join(os.curdir, path) if path == "-" else path)
    try:
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ScfgError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(data) > limits.FILE_BYTES:
        raise LimitError(f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes")
    try:
        text = data.decode(codec_name(encoding))
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise not_text(f"{path}:{line}", encoding) from None
    if "\0" in text:
        raise not_text(f"{path}:1", encoding)
    return clean_text(text)


def clean_text(text: str) -> str:
    return normalise(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


@contextmanager
def atomic_write(path: FilePath, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once the block has ended without error."""
    options: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must be written to, not replaced.
            with open(path, **options) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            with open(draft, **options) as file:
                yield file
                file.flush()
                # A power cut must not cost an earlier file. A large new one is not worth the wait for the disk.
                if target.exists() or file.tell() < _LARGE_FILE_BYTES:
                    os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScfgError(f"cannot write {path}: {error.strerror or error}") from None
