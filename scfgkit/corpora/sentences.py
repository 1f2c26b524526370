"""Sentences as people give them: strings, sequences of words, and files with one a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from scfgkit.corpora.lines import file_name
from scfgkit.corpora.records import PUNCTUATION_AS_A_WORD, Record, TextFile, TextSource
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.progress import note
from scfgkit.plumbing.text import normalise

Words = tuple[str, ...]
Sentence = str | Sequence[str]

KINDS_OF_TABLE = (
    "a table needs a column `sentence`, or the columns `item`, `condition`, `region` and `text`, or `item`, `zone` and "
    "`word`; or name the columns that hold its regions with --regions (in a study or Python, `regions`)"
)
_STIMULI = {
    ("region", "text"): "a table of regions",
    ("zone", "word"): "a table of words",
    ("region1",): "a table of regions",
    ("sentence_good",): "a file of pairs",
}
_JSON_OBJECT = re.compile(r'^\s{0,200}\{\s*"[^"\n]*"\s*:', re.MULTILINE)
_LINES_OF_TITLE = 8
_TRUTHS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}

UNFINISHED = "unfinished"  # the column that says which texts of a table were cut off


class Unfinished(tuple[str, ...]):
    """The words of a text that was cut off. Nothing is trained on, or scored for, an end after them.

    `Grammar.given(cut=N)` samples these, and `read_sentences` gives one for a row with 1 in a column `unfinished`.

    >>> import scfgkit
    >>> grammar = scfgkit.loads('S -> "a" "b"')
    >>> grammar.log_probability(scfgkit.Unfinished(["a"])), grammar.log_probability(["a"])
    (0.0, -inf)
    """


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
    return getattr(sentence, "line", sentence), getattr(sentence, "start", 0)


def cut_off(sentence: Words, count: int) -> Unfinished:
    """Its first words, which keep their place in the line."""
    text, (line, start) = Unfinished(sentence[:count]), in_line(sentence)
    if start:
        vars(text).update(line=line, start=start)
    return text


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
    yield from sentences_of(TextFile(path, encoding), negatives)


def with_cuts_marked(source: TextSource) -> TextSource:
    """Sentences from Python as a table's rows, if any is unfinished, since lines could not show that."""
    given: Any = list(source) if isinstance(source, Iterator) else source
    if isinstance(given, list | tuple) and Unfinished in map(type, given):
        return [{"sentence": " ".join(split(each)), UNFINISHED: int(type(each) is Unfinished)} for each in given]
    return given


def sentences_of(file: TextFile, negatives: bool = True) -> Iterator[tuple[int, Words]]:
    if not file.has_column("sentence"):
        _check_holds_no_stimuli(file)
        yield from numbered_lines(file)
        return
    if not (file.is_json or file.name == file_name("-") or file.extension in ("csv", "tsv")):
        note(f"warning: {file.name} is read as a table, by its column `sentence`; if so meant, name it .tsv or .csv")
    rows = rows_with_sentences(file)
    yield from ((0, words) for _, words in (rows if negatives else _positives(file, rows)))


def _check_holds_no_stimuli(file: TextFile) -> None:
    """Read as lines, their item numbers and conditions would be words."""
    kinds = (kind for columns, kind in _STIMULI.items() if file.columns and all(map(file.has_column, columns)))
    if kind := next(kinds, None) or (file.extension == "json" and starts_as_json(file) and "a suite or other JSON"):
        raise ScfgError(
            f"{file.name} is {kind}, but this takes a sentence a line, or a table with a column `sentence`; "
            f"`scfg surprisal G {file.name} --by sentence -o sentences.tsv` makes one"
        )
    check_is_no_table(file, "a table needs a column `sentence` here")


def starts_as_json(file: TextFile) -> bool:
    start = "".join(file.start(_LINES_OF_TITLE))
    return bool((_JSON_OBJECT.search if file.extension == "json" else _JSON_OBJECT.match)(start))


def check_is_no_table(file: TextFile, needs: str = KINDS_OF_TABLE) -> None:
    """A model that takes any text would read a header, and the commas after it, without complaint."""
    if file.is_parquet:
        raise ScfgError(f"{file.name} has the columns {listing(file.columns)}, but {needs}")
    is_named_as_one = file.extension in ("csv", "tsv")
    for number, line in enumerate(file.start(_LINES_OF_TITLE), 1):
        cells = {cell.strip('" \n').casefold() for cell in re.split("[\t,;]", line)}
        has_words = PUNCTUATION_AS_A_WORD.search(line) or any(" " in cell for cell in cells)
        is_cut = is_named_as_one or (len(cells) > 1 and not has_words)
        if is_cut and any(cells.issuperset(columns) for columns in [("sentence",), ("word", "count"), *_STIMULI]):
            raise ScfgError(f"{file.name}:{number}: this looks like the header; remove the lines above it")
    named = [column for column in file.columns if column]
    if len(named) > 1 and any(map(file.has_column, ("item", "condition", "region", "text", "zone"))):
        raise ScfgError(f"{file.name} has the columns {listing(named)}, but {needs}")
    if len(named) > 1 and is_named_as_one:
        note(f"warning: {file.name} is read as a sentence a line, its first line too; {needs}")


def _positives(file: TextFile, rows: Iterable[tuple[Record, Words]]) -> Iterator[tuple[Record, Words]]:
    """In a table of someone's own, a label 0 may mean anything, so such rows stay, with a warning."""
    are_ours, zeros = file.has_column("fails_at"), 0
    with suppress(GeneratorExit):  # a reader that stops early is told too
        for record, words in rows:
            is_zero = (label := truth_of(record.cell("label"))) is False
            if label is None and are_ours and file.has_column("label"):
                raise ScfgError(f"{record.where}: `label` must be 1 or, for a negative example, 0")
            zeros += is_zero
            if not (is_zero and are_ours):
                yield record, words
    if zeros and are_ours:
        note(f"Left out {zeros:,} of the rows of {file.name}: negative examples, with the label 0.")
    elif zeros:
        note(f"warning: {file.name} has rows with the label 0 ({zeros:,}), which are read as sentences like the rest")


def rows_with_sentences(file: TextFile, records: Iterable[Record] | None = None) -> Iterator[tuple[Record, Words]]:
    is_told, has_marks = False, file.has_column(UNFINISHED)
    for record in records or file.records():
        if words := split(record.text("sentence")):
            yield record, Unfinished(words) if has_marks and _is_unfinished(record) else words
        elif not is_told:
            is_told = True
            note(f"warning: {record.where}: this row has no sentence; it and any like it are left out")


def _is_unfinished(record: Record) -> bool:
    mark = record.cell(UNFINISHED).strip()
    if (is_cut := truth_of(mark or "0")) is None:
        raise ScfgError(f"{record.where}: `{UNFINISHED}` must be 1 (cut off) or 0, not `{mark:.40}`")
    return is_cut


def truth_of(cell: str) -> bool | None:
    """A 1 or a 0, as pandas, R or a spreadsheet may have saved it again. None for anything else."""
    return _TRUTHS.get(cell.strip().casefold())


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
            note_blank_lines(number, line)
        yield line, words


def note_blank_lines(number: int, line: int) -> None:
    note(f"warning: sentence_id does not count blank lines, so sentence {number:,} is on line {line:,}")
