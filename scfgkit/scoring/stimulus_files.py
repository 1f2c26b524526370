"""Reading stimuli: a sentence a line, a table of sentences, a table of regions, minimal pairs, or a SyntaxGym suite."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise

from scfgkit.corpora.records import PUNCTUATION_AS_A_WORD, Record, TextFile, TextSource
from scfgkit.corpora.sentences import noting_blank_lines, numbered_lines, rows_with_sentences, split
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.files import extension
from scfgkit.plumbing.progress import note
from scfgkit.scoring.pair_files import MEMBERS, holds_a_grammar_s_pairs, pair_records
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion, stimulus_of, warn_of_case
from scfgkit.scoring.suites import read_suite

_REGION_COLUMNS = ("item", "condition", "region", "text")
_KINDS = "a table needs a column `sentence`, or the columns `item`, `condition`, `region` and `text`"
_JSON_OBJECT = re.compile(r'^\s{0,200}\{\s*"[^"\n]*"\s*:', re.MULTILINE)
_LINES_OF_TITLE = 8


def read_stimuli(
    source: TextSource, encoding: str = "utf-8", is_numbered: bool = True, *, first: str | None = None
) -> Stimuli:
    """`first` is for pairs on alternating lines."""
    if isinstance(source, str | os.PathLike) and extension(source) in ("xlsx", "xls", "xlsm", "ods"):
        raise ScfgError(f"{source} is a workbook; save the sheet as CSV UTF-8, and give that file")
    file = TextFile(source, encoding)
    if first is not None:
        return Stimuli(file.name, _pair_members(pair_records(file, first), (), first), ("item", "condition"))
    if file.has_column("region") and file.has_column("text") and file.columns:
        return _region_table(file)
    if file.has_column("sentence"):
        columns = tuple(column for column in file.columns if column and column.casefold() != "sentence")
        return Stimuli(file.name, _sentence_rows(file, columns), columns)
    if file.has_column("sentence_good"):
        columns = ("item", "condition", *["UID"] * file.has_column("UID"))
        members = _pair_members(file.records(), columns[2:])
        return Stimuli(file.name, members, columns, from_grammar=holds_a_grammar_s_pairs(file))
    start = list(islice(file.lines, _LINES_OF_TITLE))
    file.lines = chain(start, file.lines)
    if (_JSON_OBJECT.search if file.extension == "json" else _JSON_OBJECT.match)("".join(start)):
        return read_suite("".join(file.lines), file.name)
    _check_is_no_table(file, start, file.extension)
    name, lines = file.name, noting_blank_lines(numbered_lines(file)) if is_numbered else numbered_lines(file)
    return Stimuli(name, (Stimulus(words, f"{name}:{line}", {}) for line, words in lines), are_lines=True)


def _check_is_no_table(file: TextFile, start: list[str], kind: str) -> None:
    """A model that takes any text would score a header, and the commas after it, without complaint."""
    for number, line in enumerate(start, 1):
        cells = [cell.strip('" \n').casefold() for cell in re.split("[\t,;]", line)]
        has_words = PUNCTUATION_AS_A_WORD.search(line) or any(" " in cell for cell in cells)
        is_cut = kind in ("csv", "tsv") or (len(cells) > 1 and not has_words)
        if is_cut and ("sentence" in cells or {"region", "text"} <= set(cells)):
            raise ScfgError(f"{file.name}:{number}: this looks like the header; remove the lines above it")
    named = [column for column in file.columns if column]
    if len(named) > 1 and any(map(file.has_column, _REGION_COLUMNS)):
        raise ScfgError(f"{file.name} has the columns {listing(named)}, but {_KINDS}")
    if len(named) > 1 and kind in ("csv", "tsv"):
        note(f"warning: {file.name} is read as a sentence a line, its first line too; {_KINDS}")


def _fields(record: Record, columns: tuple[str, ...]) -> dict[str, str]:
    return {column: record.cell(column) for column in columns}


def _sentence_rows(file: TextFile, columns: tuple[str, ...]) -> Iterator[Stimulus]:
    return (Stimulus(words, record.where, _fields(record, columns)) for record, words in rows_with_sentences(file))


def _pair_members(records: Iterable[Record], columns: tuple[str, ...], first: str = "good") -> Iterator[Stimulus]:
    for number, record in enumerate(records, 1):
        for condition in MEMBERS if first == "good" else MEMBERS[::-1]:
            if not (words := split(record.text(f"sentence_{condition}"))):
                raise ScfgError(f"{record.where}: `sentence_{condition}` is empty")
            yield Stimulus(
                words, record.where, {"item": str(number), "condition": condition} | _fields(record, columns)
            )


def _region_table(file: TextFile) -> Stimuli:
    """The rows of an item and a condition are one stimulus, wherever they stand."""
    if not file.has_column("item"):
        raise ScfgError(f"{file.name} has no column `item`; {_KINDS}")
    keys = ("item", "condition") if file.has_column("condition") else ("item",)
    others = tuple(column for column in file.columns if column and column.casefold() not in _REGION_COLUMNS)
    groups: dict[tuple[str, ...], list[Record]] = {}
    previous = None
    for record in file.records():
        *labels, region = cells = _fields(record, (*keys, "region")).values()
        for column, cell in zip((*keys, "region"), cells, strict=True):
            if not cell:
                raise ScfgError(f"{record.where}: `{column}` is empty; fill it in on every row, with no merged cells")
        rows = groups.setdefault(tuple(labels), [])
        # A sentence may have two regions of one name, but it does not start again.
        for earlier in rows[:1] if labels == previous else rows:
            if earlier.cell("region") == region and (labels != previous or region.isdecimal()):
                raise ScfgError(
                    f"{record.where}: this item and condition had a region `{region}` already, at {earlier.where}; "
                    "give each item its own name"
                )
        rows.append(record)
        previous = labels
    varying = tuple(
        column for column in others if any(len({row.cell(column) for row in rows}) > 1 for rows in groups.values())
    )
    if len(keys) == 1 and (unsure := [column for column in varying if _may_name_conditions(column, groups.values())]):
        note(
            f"warning: {file.name}: the rows of an item are read as one sentence, though `{unsure[0]}` changes among "
            "them; if it names conditions, call it `condition`"
        )
    columns = (*keys, *(column for column in others if column not in varying))
    stimuli = [
        stimulus_of(_regions(rows, varying), rows[0].where, _fields(rows[0], columns)) for rows in groups.values()
    ]
    _check_regions(stimuli)
    return Stimuli(file.name, stimuli, columns, varying, has_regions=True)


def _may_name_conditions(column: str, items: Iterable[list[Record]]) -> bool:
    """A label of regions mostly changes from row to row."""
    runs = (len(list(run)) for rows in items for _, run in groupby(rows, lambda row: row.get(column)))
    return column.casefold().startswith("cond") or min(runs) > 1


def _check_regions(stimuli: list[Stimulus]) -> None:
    for stimulus in stimuli:
        if not stimulus.words:
            raise ScfgError(f"{stimulus.where}: every region of this item and condition is empty")
    for stimulus in stimuli:
        if (numbers := [region.number for region in stimulus.regions]) != sorted(numbers):
            note(f"warning: {stimulus.where}: regions are read in the order of their rows, and not of their numbers")
            break
    warn_of_case((stimulus.fields.get("condition", "") for stimulus in stimuli), "conditions")
    warn_of_case((region.name for stimulus in stimuli for region in stimulus.regions), "regions")
    # A misspelt item or condition cuts a sentence in two, so that one has none of the regions of the next.
    for one, other in pairwise(stimuli):
        if {region.name for region in one.regions}.isdisjoint(region.name for region in other.regions):
            note(
                f"warning: the sentences at {one.where} and {other.where} share no region; if they are one sentence, "
                "spell their item and condition alike"
            )
            break


def _regions(rows: list[Record], columns: tuple[str, ...]) -> Iterator[StimulusRegion]:
    names = [row.cell("region") for row in rows]
    are_numbers = all(name.isdecimal() and len(name) < 10 for name in names)
    for position, (name, row) in enumerate(zip(names, rows, strict=True), 1):
        yield StimulusRegion(
            name, int(name) if are_numbers else position, split(row.text("text")), _fields(row, columns)
        )
