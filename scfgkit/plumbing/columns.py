"""Long columns of figures and words, and their text, which is made without a Python object for each cell."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

from scfgkit.plumbing import text_kernel
from scfgkit.plumbing.kernel_forms import STRIDE
from scfgkit.plumbing.text_kernel import DECIMALS, GROUP

# In this range `repr` uses no exponent, and the 15 digits at most are the shortest that name the float.
_LEAST_PLAIN, _PAST_PLAIN = 10 ** (DECIMALS - 4), 10**15
_WIDEST_NUMBER = 24
_SPACES_PAST_ASCII = re.compile(r"[^\S\0-\x7f]")
_STEPS_A_BYTE, _STEPS_A_CELL = 0.05, 0.2


@dataclass(frozen=True)
class CodedTexts:
    """A column whose cells are `texts[code]`."""

    texts: Sequence[str]
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[str]) -> "CodedTexts":
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
        return cls(list(numbers), codes)

    @classmethod
    def words_of(cls, text: str) -> "CodedTexts":
        """Each line break is a word too, and the text must end with one. It holds no NUL."""
        data = (text if text.isascii() else _SPACES_PAST_ASCII.sub(" ", text)).encode()
        size = len(data)
        slots, spans, codes = np.zeros(2 << size.bit_length(), np.int32), *np.empty((2, 2 * size), np.int32)
        arguments = np.frombuffer(data, np.uint8), slots, spans, codes
        if counts := text_kernel.number_words.if_ready(_STEPS_A_BYTE * size, *arguments):
            places = spans[: 2 * counts[1]].reshape(-1, 2).tolist()
            return cls([data[start:stop].decode() for start, stop in places], codes[: counts[0]])
        words = cls.of(text.replace("\n", " \0 ").split())
        return cls(["\n" if word == "\0" else word for word in words.texts], words.codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> "CodedTexts":
        return CodedTexts(self.texts, self.codes[rows])

    def tolist(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes.tolist()))


Column = np.ndarray | list[str] | CodedTexts


def rounded(column: Column) -> Column:
    return column.round(DECIMALS) if isinstance(column, np.ndarray) else column


def listed(column: Column) -> list:
    return column if isinstance(column, list) else column.tolist()


def delimited_rows(columns: Sequence[Column], delimiter: str, quoted: Callable[[str], str]) -> str:
    """A line for each row, with numbers as `repr` gives them once rounded. There must be a row."""
    columns = [CodedTexts.of(column) if isinstance(column, list) else column for column in columns]
    cells, has_point = np.empty((len(columns), len(columns[0])), np.int64), np.zeros(len(columns), bool)
    texts, room = [_groups()], cells.size * (1 + _WIDEST_NUMBER) + STRIDE
    for at, column in enumerate(columns):
        rest: slice | np.ndarray = slice(None)  # the cells that are to be texts
        if isinstance(column, np.ndarray) and column.dtype in (np.float64, np.int64):
            has_point[at] = column.dtype == np.float64
            if not len(rest := _fill(cells[at], column)):
                continue
        own, codes = _spelt(column[rest], quoted)  # type: ignore[index]
        cells[at, rest] = ~len(texts) - codes.astype(np.int64)
        texts += (encoded := [text.encode("utf-8", "surrogatepass") for text in own])
        room += int(np.fromiter(map(len, encoded), np.int64).take(codes).sum())
    bounds, output = np.cumsum([0, *map(len, texts)]), np.empty(room, np.uint8)
    arguments = cells, has_point, bounds, np.frombuffer(b"".join([*texts, bytes(STRIDE)]), np.uint8), ord(delimiter)
    if size := text_kernel.write_rows.if_ready(_STEPS_A_CELL * cells.size, *arguments, output):
        return str(output[:size].data, "utf-8", "surrogatepass")
    spelt = (CodedTexts(*_spelt(column, quoted)).tolist() for column in columns)
    return "\n".join(map(delimiter.join, zip(*spelt, strict=True))) + "\n"


def _fill(cells: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Gives the places of the numbers that the kernel cannot write."""
    if numbers.dtype == np.int64:
        cells[:] = numbers
        return np.flatnonzero((cells < 0) | (cells >= _PAST_PLAIN))
    with np.errstate(all="ignore"):
        cells[:] = scaled = np.rint(numbers * 10**DECIMALS)
    return np.flatnonzero(~((scaled < _PAST_PLAIN) & (scaled >= _LEAST_PLAIN) | (scaled == 0)))


def _spelt(column: Column, quoted: Callable[[str], str]) -> tuple[list[str], np.ndarray]:
    """Texts, and which of them each cell has. Printing numbers is slow, and most of them repeat; -0.0 is 0.0."""
    if isinstance(column, CodedTexts):
        return list(map(quoted, column.texts)), column.codes
    distinct, codes = np.unique(rounded(column), return_inverse=True)  # type: ignore[call-overload]
    return list(map(repr, (distinct + 0).tolist())), codes


@cache
def _groups() -> bytes:
    return (np.arange(GROUP)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8).tobytes()
