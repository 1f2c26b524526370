"""What a memory keeps of the words so far, from its name or from a table."""

import os
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import sparse

from scfgkit.corpora.records import Record, TextFile
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.memory.chart import NO_TRACE
from scfgkit.plain.scfg import Array, runs
from scfgkit.plumbing.errors import ScfgError, check_type, did_you_mean, listing
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.ledger import will_read

BLANK = "_"

_KINDS = ("window", "erase", "delete", "decay")
_COLUMNS = ("word", "kept_as", "chance")
# Thirds that were written as decimals may pass 1 by this much, or fall short.
_ROUNDING = 1e-12

# For each word, the chance of each trace other than the word itself.
Changes = dict[int, dict[int, float]]


@dataclass(frozen=True, eq=False)
class Noise:
    """Words have their numbers in the vocabulary, and the number after those is any unknown word.

    A word's trace is a word, or `blank`, or NO_TRACE. Each word has a row of them, those with no chance last.
    """

    traces: Array
    chances: Array
    window: int | None = None
    decay: float | None = None

    @property
    def blank(self) -> int:
        return len(self.traces)

    def outcomes(self, words: Array, distances: Array) -> tuple[Array, Array]:
        """The rows for these words, so many places back."""
        traces, chances = self.traces[words], self.chances[words]
        if self.decay == 1:
            traces[distances > 1, 0], chances[:] = self.blank, (1, 0)
        elif self.decay is not None:
            log_kept = (distances - 1) * np.log1p(-self.decay)
            chances[:, 0], chances[:, 1] = np.maximum(np.exp(log_kept), 5e-324), -np.expm1(log_kept)
        return traces, chances

    def lost(self) -> Array:
        """The chance that each word of the vocabulary leaves no trace."""
        return (self.chances * (self.traces == NO_TRACE)).sum(axis=1)[:-1]

    def likelihoods(self) -> sparse.csr_matrix:
        """Traces x words of the vocabulary. Only the proportions within a row matter."""
        word, place = np.nonzero((self.traces != NO_TRACE) & (self.chances > 0))
        entries = self.chances[word, place], (self.traces[word, place], word)
        return sparse.csr_matrix(entries, (self.blank + 1, self.blank))[:, :-1]


def read_name(memory: FilePath) -> tuple[str, float]:
    """The kind of a memory, and its number. The path of a file is the kind "table"."""
    check_type("memory", memory, str | os.PathLike, 'text such as "window=3", or the path of a table')
    kind, is_named, value = (part.strip() for part in os.fspath(memory).partition("="))
    if not (is_named and kind in _KINDS):
        if os.path.exists(memory):
            return "table", 0
        hint = did_you_mean(kind, _KINDS) if is_named else ""
        raise ScfgError(
            f"the memory `{os.fspath(memory)}` is not a file, nor one of window=K, erase=E, delete=E and decay=D"
            + (hint and f"; {hint}")
        )
    if kind != "window":
        return kind, _chance(value, f"in the memory `{memory}`, the rate")
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise ScfgError(f"in the memory `{memory}`, the window must be a whole number of words, not `{value}`")
    return kind, int(value)


def read_noise(memory: FilePath, vocabulary: Vocabulary, encoding: str = "utf-8") -> Noise:
    size, (kind, number) = len(vocabulary), read_name(memory)
    if kind == "table":
        return Noise(*_rows(size, _read_table(memory, vocabulary, encoding)))
    if kind == "window":
        return Noise(*_rows(size, {}), window=int(number))
    # Under decay a blank says nothing of its word, so any even chance gives the likelihoods.
    change = {NO_TRACE if kind == "delete" else size + 1: 0.5 if kind == "decay" else number}
    changes = {word: change for word in range(size + 1) if word != size - 1}
    return Noise(*_rows(size, changes), decay=number if kind == "decay" else None)


def _chance(text: str, what: str) -> float:
    try:
        chance = float(Fraction(text)) if "/" in text else float(text)
    except (ValueError, ArithmeticError):
        chance = np.nan
    if not 0 <= chance <= 1:
        raise ScfgError(f"{what} must be a number from 0 to 1, such as 0.25, not `{text}`")
    return chance


def _rows(size: int, changes: Changes) -> tuple[Array, Array]:
    """What is left of 1 keeps a word."""
    rows = []
    for word in range(size + 1):
        others = {trace: chance for trace, chance in changes.get(word, {}).items() if chance and trace != word}
        rest = 1 - sum(others.values())
        if rest > (_ROUNDING if len(others) > 1 else 0):
            rows.append({word: rest} | others)
        else:
            rows.append({trace: chance / (1 - rest) for trace, chance in others.items()})
    counts = np.array([len(row) for row in rows])
    places = np.repeat(np.arange(size + 1), counts), runs(np.zeros_like(counts), counts)
    traces, chances = np.full((size + 1, counts.max()), NO_TRACE, np.int32), np.zeros((size + 1, counts.max()))
    traces[places] = [trace for row in rows for trace in row]
    chances[places] = [chance for row in rows for chance in row.values()]
    return traces, chances


def _read_table(path: FilePath, vocabulary: Vocabulary, encoding: str) -> Changes:
    will_read(path)
    file = TextFile(path, encoding)
    if missing := [column for column in _COLUMNS if not file.has_column(column)]:
        raise ScfgError(
            f"{file.name} has no column `{missing[0]}`: a memory table begins with the names `word`, `kept_as` and "
            f"`chance`, between tabs or, in a .csv, commas; this begins with {listing(file.columns, 5) or 'nothing'}"
        )
    changes: Changes = {}
    for record in file.records():
        word, kept_as = record.text("word"), record.text("kept_as")
        row = changes.setdefault(_word(record, "word", vocabulary), {})
        trace = {"": NO_TRACE, BLANK: len(vocabulary) + 1}.get(kept_as) or _word(record, "kept_as", vocabulary)
        if trace in row:
            raise ScfgError(f"{record.where}: an earlier row has this `word` and `kept_as` too; keep one of them")
        row[trace] = _chance(str(record.get("chance")), f"{record.where}: `chance`")
        if (total := sum(row.values())) > 1 + _ROUNDING:
            raise ScfgError(f"{record.where}: the chances of `{word}` sum to {total:.12g}, which is more than 1")
    if not changes:
        raise ScfgError(f"{file.name} has no rows")
    return changes


def _word(record: Record, column: str, vocabulary: Vocabulary) -> int:
    word = record.text(column)
    if word == vocabulary.end:
        raise ScfgError(f"{record.where}: `{word}` is the end marker, which is never among the words so far")
    if not word:
        raise ScfgError(f"{record.where}: `{column}` is empty")
    if word not in vocabulary:
        hint = did_you_mean(word, vocabulary.words)
        raise ScfgError(
            f"{record.where}: `{word}`, in `{column}`, is not a word of the grammar" + (hint and f"; {hint}")
        )
    return vocabulary.numbers[word]
