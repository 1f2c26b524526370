"""Surprisals, for one sentence and for a stream of them."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.notebook import ROWS_SHOWN, data_frame, html_table

if TYPE_CHECKING:
    import pandas

_COLUMNS = ("sentence_id", "token_id", "token", "surprisal", "entropy")


class Surprisals(NamedTuple):
    """One sentence with its end marker, and two figures in bits for each of its words."""

    words: tuple[str, ...]
    surprisal: Array
    entropy: Array

    def to_frame(self) -> "pandas.DataFrame":
        """A pandas frame, with a row for each token."""
        return data_frame([row[1:] for row in _rows([self])], columns=_COLUMNS[1:])

    def _repr_html_(self) -> str:
        return html_table(_COLUMNS[2:], (row[2:] for row in _rows([self])), bars=1)


def _rows(sentences: Iterable[Surprisals]) -> Iterator[tuple[Any, ...]]:
    for number, (words, surprisal, entropy) in enumerate(sentences, 1):
        for position, cells in enumerate(zip(words, surprisal.tolist(), entropy.tolist(), strict=True), 1):
            yield number, position, *cells


class SurprisalStream(Generator[Surprisals, None, None]):
    """`Surprisals` for each sentence in turn. Showing it, or making its frame, uses none of them up."""

    def __init__(self, sentences: Generator[Surprisals, None, None]) -> None:
        self._unread = sentences
        self._read_ahead: deque[Surprisals] = deque()

    def send(self, value: None) -> Surprisals:
        return self._read_ahead.popleft() if self._read_ahead else next(self._unread)

    def throw(self, *error: Any) -> Surprisals:
        self._read_ahead.clear()
        return self._unread.throw(*error)

    def to_frame(self) -> "pandas.DataFrame":
        """The table of `scfg surprisal`."""
        self._read_ahead.extend(self._unread)
        return data_frame(list(_rows(self._read_ahead)), columns=_COLUMNS)

    def _repr_html_(self) -> str:
        self._read_ahead.extend(islice(self._unread, max(0, ROWS_SHOWN + 1 - len(self._read_ahead))))
        return html_table(_COLUMNS, _rows(self._read_ahead), bars=3)
