"""The lines of a text file of any size, read as they are needed."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice

from scfgkit.corpora.split_files import check_split
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.plumbing.files import FilePath, codec_name, not_text

_LINE_CHARACTERS = 50 * limits.SENTENCE_WORDS
_LINES_IN_A_BLOCK = 64


def file_name(path: FilePath) -> str:
    """For messages."""
    return "standard input" if path == "-" else str(path)


def read_lines(path: FilePath, encoding: str = "utf-8") -> Iterator[str]:
    """With their line ends. "-" is standard input."""
    return chain.from_iterable(_blocks(path, encoding))


def _blocks(path: FilePath, encoding: str) -> Iterator[list[str]]:
    """Lines are checked several at a time, once there have been many."""
    name, done = file_name(path), 0
    check_split(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            file = io.TextIOWrapper(stream, codec_name(encoding), errors="surrogateescape")
            lines = iter(partial(file.readline, _LINE_CHARACTERS), "")
            try:
                while block := list(islice(lines, min(1 + done // _LINES_IN_A_BLOCK, _LINES_IN_A_BLOCK))):
                    if _is_sound("".join(block)):
                        yield block
                    else:
                        yield from (
                            [_checked(line, f"{name}:{at}", encoding)] for at, line in enumerate(block, done + 1)
                        )
                    done += len(block)
            finally:
                file.detach()
    except UnicodeError:
        raise not_text(name, encoding) from None
    except OSError as error:
        raise ScfgError(f"cannot read {name}: {error.strerror}") from None


def _is_sound(text: str) -> bool:
    return len(text) < _LINE_CHARACTERS and "\0" not in text and (text.isascii() or _is_text(text))


def _checked(line: str, where: str, encoding: str) -> str:
    if len(line) == _LINE_CHARACTERS:
        raise LimitError(f"{where}: a line may have {_LINE_CHARACTERS:,} characters at most")
    if not _is_sound(line):
        raise not_text(where, encoding, line.encode(errors="replace"))
    return line


def _is_text(line: str) -> bool:
    """Whether no byte had to be escaped."""
    try:
        line.encode()
    except UnicodeError:
        return False
    return True
