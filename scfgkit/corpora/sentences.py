"""Sentences as people give them: strings, sequences of words, and files with one a line."""

from collections.abc import Iterable, Iterator, Sequence

from scfgkit.corpora.records import Record, TextFile
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, extension
from scfgkit.plumbing.progress import note
from scfgkit.plumbing.text import normalise

Words = tuple[str, ...]
Sentence = str | Sequence[str]


def split(sentence: Sentence) -> Words:
    """The words of a string or a sequence, in NFC."""
    try:
        return tuple(normalise(sentence if isinstance(sentence, str) else " ".join(sentence)).split())
    except TypeError:
        raise ScfgError(f"a sentence is a string or a sequence of words, not {sentence!r:.60}") from None


def read_sentences(path: FilePath, encoding: str = "utf-8") -> Iterator[Words]:
    """The sentences of a file, or of standard input for "-", read as they are needed. Blank lines are skipped.

    The file has a sentence a line, or is CSV, TSV or JSON with a `sentence` column.
    """
    return (words for _, words in sentences_by_line(path, encoding))


def sentences_by_line(path: FilePath, encoding: str = "utf-8") -> Iterator[tuple[int, Words]]:
    """Each sentence with the number of its line or, in a table, with 0."""
    file = TextFile(path, encoding)
    if not file.has_column("sentence"):
        yield from numbered_lines(file)
        return
    if not (file.is_json or path == "-" or extension(path) in ("csv", "tsv")):
        note(f"warning: {path} is read as a table, by its column `sentence`; if that is meant, name it .tsv or .csv")
    yield from ((0, words) for _, words in rows_with_sentences(file))


def rows_with_sentences(file: TextFile) -> Iterator[tuple[Record, Words]]:
    is_told = False
    for record in file.records():
        if words := split(record.text("sentence")):
            yield record, words
        elif not is_told:
            is_told = True
            note(f"warning: {record.where}: this row has no sentence; it and any like it are left out")


def numbered_lines(file: TextFile) -> Iterator[tuple[int, Words]]:
    return ((number, words) for number, line in enumerate(file.lines, 1) if (words := split(line)))


def sentences_to_number(path: FilePath, encoding: str) -> Iterator[Words]:
    """For a table with a `sentence_id`. It says so if the numbers are not the lines'."""
    return (words for _, words in noting_blank_lines(sentences_by_line(path, encoding)))


def noting_blank_lines(sentences: Iterable[tuple[int, Words]]) -> Iterator[tuple[int, Words]]:
    """The same, with a warning if their numbers are not their lines'."""
    is_shifted = False
    for number, (line, words) in enumerate(sentences, 1):
        if line and line != number and not is_shifted:
            is_shifted = True
            note(f"warning: sentence_id does not count blank lines, so sentence {number:,} is on line {line:,}")
        yield line, words
