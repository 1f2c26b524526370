"""Between our columns and an editor's. Ours count the code points of a line in NFC, from 1; the line may not be."""

from bisect import bisect_right

from scfgkit.plumbing.text import normalise


def _cleaned_length(raw: str) -> int:
    return len(normalise(raw.removeprefix("\ufeff")))


def raw_index(raw_line: str, column: int) -> int:
    """Where a column is in the line as it was typed, in code points from 0."""
    if raw_line.isascii():
        return min(column - 1, len(raw_line))
    prefixes = range(len(raw_line) + 1)
    return bisect_right(prefixes, column - 1, key=lambda stop: _cleaned_length(raw_line[:stop])) - 1


def column_at(raw_line: str, index: int) -> int:
    """The reverse of `raw_index`."""
    return _cleaned_length(raw_line[:index]) + 1


def utf16_span(raw_line: str, column: int, width: int) -> tuple[int, int]:
    """Start and stop from 0, in the units of JavaScript's strings."""
    start, stop = (raw_line[: raw_index(raw_line, each)] for each in (column, column + width))
    return len(start.encode("utf-16-le", "replace")) // 2, len(stop.encode("utf-16-le", "replace")) // 2
