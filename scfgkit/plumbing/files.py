"""Reading text and writing files, with errors that name the file."""

import codecs
import logging
import os
from collections.abc import Iterable

from scfgkit.plumbing import limits
from scfgkit.plumbing.drafts import FilePath as FilePath
from scfgkit.plumbing.drafts import atomic_write as atomic_write
from scfgkit.plumbing.drafts import written_together as written_together
from scfgkit.plumbing.errors import LimitError, ScfgError, listing
from scfgkit.plumbing.ledger import will_read
from scfgkit.plumbing.text import normalise

PARQUET_MARK = b"PAR1"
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


def not_text(where: str, encoding: str, start: bytes = b"") -> ScfgError:
    """`start` is how the file begins."""
    if start.startswith(PARQUET_MARK):
        return ScfgError(
            f"{where}: this is Parquet, which is read only as a table of sentences, pairs or stimuli, from a file "
            "named .parquet; here, give text"
        )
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
        raise not_text(f"{path}:{line}", encoding, data) from None
    if "\0" in text:
        raise not_text(f"{path}:1", encoding, data)
    return clean_text(text)


def clean_text(text: str) -> str:
    return normalise(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
