"""The lines of a text file of any size, read as they are needed."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext

from scfgkit.corpora.split_files import check_split
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.plumbing.files import FilePath, codec_name, not_text

_LINE_CHARACTERS = 50 * limits.SENTENCE_WORDS


def file_name(path: FilePath) -> str:
    """For messages."""
    return "standard input" if path == "-" else str(path)


def read_lines(path: FilePath, encoding: str = "utf-8") -> Iterator[str]:
    """With their line ends. "-" is standard input."""
    name = file_name(path)
    check_split(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            file = io.TextIOWrapper(stream, codec_name(encoding), errors="surrogateescape")
            try:
                for number, line in enumerate(iter(lambda: file.readline(_LINE_CHARACTERS), ""), 1):
                    if len(line) == _LINE_CHARACTERS:
                        raise LimitError(f"{name}:{number}: a line may have {_LINE_CHARACTERS:,} characters at most")
                    if "\0" in line or not (line.isascii() or _is_text(line)):
                        raise not_text(f"{name}:{number}", encoding)
                    yield line
            finally:
                file.detach()
    except UnicodeError:
        raise not_text(name, encoding) from None
    except OSError as error:
        raise ScfgError(f"cannot read {name}: {error.strerror}") from None


def _is_text(line: str) -> bool:
    """Whether no byte had to be escaped. Checking line by line lets the error name the line."""
    try:
        line.encode()
    except UnicodeError:
        return False
    return True
