"""Telling what kind of file holds some stimuli, and reading those that have a sentence a line or a row."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from scfgkit.corpora.records import Record, Sheet, TextFile, TextSource
from scfgkit.corpora.sentences import (
    check_is_no_table,
    rows_with_sentences,
    split,
    starts_as_json,
    with_cuts_marked,
)
from scfgkit.plumbing.errors import ScfgError, choices_hint
from scfgkit.plumbing.files import extension
from scfgkit.scoring.line_stimuli import LineStimuli
from scfgkit.scoring.pair_files import MEMBERS, holds_a_grammar_s_pairs, pair_records
from scfgkit.scoring.row_tables import region_table, word_table
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion
from scfgkit.scoring.suites import read_suite

_NUMBERED_REGION = re.compile(r"region[ _.]?[0-9]+", re.IGNORECASE)


def read_stimuli(
    source: TextSource,
    encoding: str = "utf-8",
    is_numbered: bool = True,
    *,
    first: str | None = None,
    regions: str | Sequence[str] = (),
) -> Stimuli:
    """`first` is for pairs on alternating lines, and `regions` for a table with a column for each."""
    if isinstance(source, str | os.PathLike) and extension(source) in ("xlsx", "xls", "xlsm", "ods"):
        raise ScfgError(f"{source} is a workbook; save the sheet as CSV UTF-8, and give that file")
    if first is not None and regions:
        raise ScfgError("--first is for lines of text, and --regions for a table; give one or the other")
    file = TextFile(with_cuts_marked(source), encoding)
    if first is not None:
        return Stimuli(file.name, _pair_members(pair_records(file, first), {}, first), ("item", "condition"))
    if regions:
        return _wide_table(file, _chosen_columns(file, regions.split(",") if isinstance(regions, str) else regions))
    if file.columns and file.has_column("region") and file.has_column("text"):
        return region_table(file)
    if file.columns and file.has_column("zone") and file.has_column("word"):
        sheet = file.sheet("word")
        if not _has_a_sentence_a_row(sheet):
            return word_table(sheet)
        return _sentence_table(file, sheet.records())
    if file.has_column("sentence"):
        return _sentence_table(file, file.records())
    if file.has_column("sentence_good"):
        names = _carried_beside_pairs(file)
        members = _pair_members(file.records(), names)
        return Stimuli(file.name, members, ("item", "condition", *names), from_grammar=holds_a_grammar_s_pairs(file))
    if numbered := [name for name in file.columns if _NUMBERED_REGION.fullmatch(name) and file.has_column(name)]:
        return _wide_table(file, sorted(numbered, key=lambda name: int(re.sub(r"\D", "", name))))
    if starts_as_json(file):
        return read_suite("".join(file.lines), file.name)
    check_is_no_table(file)
    lines = LineStimuli(file, is_numbered)
    # A sentence from Python may hold any character, and so is not read in blocks.
    return Stimuli(file.name, lines if isinstance(source, str | os.PathLike) else iter(lines), are_lines=True)


def _has_a_sentence_a_row(sheet: Sheet) -> bool:
    """Beside a column `sentence`, `zone` and `word` may only point out its critical word."""
    if not sheet.column("sentence"):
        return False
    keys = [sheet.cells(name) for name in ("item", "condition", "sentence") if sheet.column(name)]
    return len(set(zip(*keys, strict=True))) == len(set(zip(*keys, sheet.cells("zone"), strict=True)))


def _fields(record: Record, columns: Iterable[str]) -> dict[str, str]:
    return {column: record.cell(column) for column in columns}


def _sentence_table(file: TextFile, records: Iterable[Record]) -> Stimuli:
    columns = tuple(column for column in file.columns if column and column.casefold() != "sentence")
    rows = rows_with_sentences(file, records)
    return Stimuli(
        file.name, (Stimulus(words, record.where, _fields(record, columns)) for record, words in rows), columns
    )


def _carried_beside_pairs(file: TextFile) -> dict[str, str]:
    """Each column's name in the output, and in the file."""
    rest = [name for name in file.columns if name.casefold() not in ("", "uid", "sentence_good", "sentence_bad")]
    names = (["UID"] if file.has_column("UID") else []) + rest
    return {f"input_{name}" if name.casefold() in ("item", "condition") else name: name for name in names}


def _pair_members(records: Iterable[Record], columns: dict[str, str], first: str = "good") -> Iterator[Stimulus]:
    for number, record in enumerate(records, 1):
        carried = {name: record.cell(column) for name, column in columns.items()}
        for condition in MEMBERS if first == "good" else MEMBERS[::-1]:
            if not (words := split(record.text(f"sentence_{condition}"))):
                raise ScfgError(f"{record.where}: `sentence_{condition}` is empty")
            yield Stimulus(words, record.where, {"item": str(number), "condition": condition} | carried)


def _chosen_columns(file: TextFile, patterns: Sequence[str]) -> list[str]:
    chosen: list[str] = []
    for pattern in map(str.strip, patterns):
        matches = [name for name in file.columns if name and fnmatchcase(name.casefold(), pattern.casefold())]
        if not (found := [pattern] if pattern and pattern in file.columns else matches):
            hint = choices_hint(pattern, filter(None, file.columns), "columns")
            raise ScfgError(f"{file.name} has no column `{pattern}` in its first line, to be a region; {hint}")
        chosen += found
    for twice in (name for name in chosen if chosen.count(name) > 1):
        raise ScfgError(f"the column `{twice}` is named as a region twice")
    return chosen


def _wide_table(file: TextFile, regions: list[str]) -> Stimuli:
    """A sentence a row, and a column for each region."""
    sheet = file.sheet(*regions)

    def stimulus(record: Record) -> Stimulus:
        parts = (StimulusRegion(name, at, split(record.fields[name])) for at, name in enumerate(regions, 1))
        if not (made := Stimulus.of(parts, record.where, record.fields)).words:
            raise ScfgError(f"{record.where}: every region of this row is empty")
        return made

    each = list(map(stimulus, sheet.records()))
    return Stimuli(file.name, each, tuple(sheet.columns), has_regions=True, across=tuple(regions), by="row")
