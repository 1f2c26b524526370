"""Sentences as people give them: strings, sequences of words, and files with one a line."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from scfgkit.corpora.records import Record, TextFile
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, extension
from scfgkit.plumbing.progress import note
from scfgkit.plumbing.text import normalise

Words = tuple[str, ...]
Sentence = str | Sequence[str]

UNFINISHED = "unfinished"  # the column that says which texts of a table were cut off


class Unfinished(tuple[str, ...]):
    """The words of a text that was cut off. Nothing is trained on, or scored for, an end after them.

    `Grammar.given(cut=N)` samples these, and `read_sentences` gives one for a row with 1 in a column `unfinished`.

    >>> import scfgkit
    >>> grammar = scfgkit.loads('S -> "a" "b"')
    >>> grammar.log_probability(scfgkit.Unfinished(["a"])), grammar.log_probability(["a"])
    (0.0, -inf)
    """

    __slots__ = ()


class LinePart(tuple[str, ...]):
    """A sentence that shares its `line` with others, and begins at the word `start` of it.

    A grammar or a learner takes it as any sentence. A pretrained model reads the line, which may give examples first.
    """

    line: Words
    start: int

    @classmethod
    def of(cls, line: Words, start: int, stop: int) -> "LinePart":
        part = cls(line[start:stop])
        part.line, part.start = line, start
        return part


def in_line(sentence: Words) -> tuple[Words, int]:
    """The line that holds a sentence, and the number of words before it there."""
    return (sentence.line, sentence.start) if isinstance(sentence, LinePart) else (sentence, 0)


def split(sentence: Sentence) -> Words:
    """The words of a string or a sequence, in NFC."""
    try:
        return tuple(normalise(sentence if isinstance(sentence, str) else " ".join(sentence)).split())
    except TypeError:
        raise ScfgError(f"a sentence is a string or a sequence of words, not {sentence!r:.60}") from None


def read_sentences(path: FilePath, encoding: str = "utf-8", *, negatives: bool = True) -> Iterator[Words]:
    """The sentences of the file at `path`, or of standard input for "-", in this `encoding`, read as they are needed.

    The file has a sentence a line, or is CSV, TSV or JSON with a `sentence` column. Blank lines are skipped. Without
    `negatives`, the rows that `scfg negatives` or `scfg split --negatives` labelled 0 are left out, with a note of how
    many.

    >>> scfgkit.write_sample(scfgkit.loads('S -> "a" "b"'), "corpus.csv", 2)
    >>> list(scfgkit.read_sentences("corpus.csv"))
    [('a', 'b'), ('a', 'b')]
    """
    return (words for _, words in sentences_by_line(path, encoding, negatives))


def sentences_by_line(path: FilePath, encoding: str = "utf-8", negatives: bool = True) -> Iterator[tuple[int, Words]]:
    """Each sentence with the number of its line or, in a table, with 0."""
    file = TextFile(path, encoding)
    if not file.has_column("sentence"):
        yield from numbered_lines(file)
        return
    if not (file.is_json or path == "-" or extension(path) in ("csv", "tsv")):
        note(f"warning: {path} is read as a table, by its column `sentence`; if that is meant, name it .tsv or .csv")
    rows = rows_with_sentences(file)
    yield from ((0, words) for _, words in (rows if negatives else _positives(file, rows)))


def _positives(file: TextFile, rows: Iterable[tuple[Record, Words]]) -> Iterator[tuple[Record, Words]]:
    """In a table of someone's own, a label 0 may mean anything, so such rows stay, with a warning."""
    are_ours, zeros = file.has_column("fails_at"), 0
    with suppress(GeneratorExit):  # a reader that stops early is told too
        for record, words in rows:
            is_zero = record.get("label") in (0, "0", "0.0")
            zeros += is_zero
            if not (is_zero and are_ours):
                yield record, words
    if zeros and are_ours:
        note(f"Left out {zeros:,} of the rows of {file.name}: negative examples, with the label 0.")
    elif zeros:
        note(f"warning: {file.name} has rows with the label 0 ({zeros:,}), which are read as sentences like the rest")


def rows_with_sentences(file: TextFile) -> Iterator[tuple[Record, Words]]:
    is_told, has_marks = False, file.has_column(UNFINISHED)
    for record in file.records():
        if words := split(record.text("sentence")):
            yield record, Unfinished(words) if has_marks and _is_unfinished(record) else words
        elif not is_told:
            is_told = True
            note(f"warning: {record.where}: this row has no sentence; it and any like it are left out")


def _is_unfinished(record: Record) -> bool:
    mark = str(record.get(UNFINISHED)).strip().casefold()
    if mark not in ("0", "0.0", "false", "", "none", "1", "1.0", "true"):
        raise ScfgError(f"{record.where}: `{UNFINISHED}` must be 1 (cut off) or 0, not `{mark:.40}`")
    return mark in ("1", "1.0", "true")


def numbered_lines(file: TextFile) -> Iterator[tuple[int, Words]]:
    return ((number, words) for number, line in enumerate(file.lines, 1) if (words := split(line)))


def sentences_to_number(path: FilePath, encoding: str, *, negatives: bool = True) -> Iterator[Words]:
    """For a table with a `sentence_id`. It says so if the numbers are not the lines'."""
    return (words for _, words in noting_blank_lines(sentences_by_line(path, encoding, negatives)))


def noting_blank_lines(sentences: Iterable[tuple[int, Words]]) -> Iterator[tuple[int, Words]]:
    """The same, with a warning if their numbers are not their lines'."""
    is_shifted = False
    for number, (line, words) in enumerate(sentences, 1):
        if line and line != number and not is_shifted:
            is_shifted = True
            note(f"warning: sentence_id does not count blank lines, so sentence {number:,} is on line {line:,}")
        yield line, words
