"""Tables with a row for each region or each word. Where several people read one text, it is one stimulus."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

import numpy as np

from scfgkit.corpora.records import Sheet, TextFile
from scfgkit.corpora.sentences import KINDS_OF_TABLE, split
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.progress import note
from scfgkit.scoring.stimuli import InputRows, Stimuli, Stimulus, StimulusRegion, warn_of_case

Rows = list[int]

_READER = re.compile(r"(participant|subject|subj|worker|reader)[ _.-]?(id|nr|no|number)?", re.IGNORECASE)
_ZONE = re.compile(r"([0-9]{1,9})(\.0+)?")


def region_table(file: TextFile) -> Stimuli:
    """The rows of an item and a condition are one stimulus, wherever they stand."""
    table = _RegionRows(file.sheet("text"), "region", "text")
    stimuli = table.stimuli(table.arranged)
    if len(table.keys) == 1 and (unsure := list(filter(table.may_name_conditions, stimuli.region_columns))):
        note(
            f"warning: {file.name}: the rows of an item are read as one sentence, though `{unsure[0]}` changes among "
            "them; if it names conditions, call it `condition`"
        )
    _check_regions(list(stimuli.each))
    return stimuli


def word_table(sheet: Sheet) -> Stimuli:
    """The zones of an item and a condition are one stimulus, in the order of their numbers."""
    table = _WordRows(sheet, "zone", "word")
    return table.stimuli(table.arranged, by="row")


class _TableRows:
    def __init__(self, sheet: Sheet, part: str, text: str) -> None:
        if not sheet.column("item"):
            raise ScfgError(f"{sheet.name} has no column `item`; {KINDS_OF_TABLE}")
        self.sheet, self.names, self.texts = sheet, sheet.cells(part), sheet.cells(text)
        self.keys = ("item", "condition") if sheet.column("condition") else ("item",)
        self.others = [name for name in sheet.columns if name and name.casefold() not in (*self.keys, part, text)]
        self.readers = [name for name in self.others if _READER.fullmatch(name)]
        self.parting = dict.fromkeys(self.readers)
        self._told: set[str] = set()
        self.refuse_empty(*self.keys, part)
        self.groups: dict[tuple[str, ...], Rows] = defaultdict(list)
        for row, labels in enumerate(zip(*map(sheet.cells, self.keys), strict=True)):
            self.groups[labels].append(row)

    def refuse_empty(self, *columns: str) -> None:
        for column in (column for column in columns if "" in self.sheet.cells(column)):
            where = self.sheet.where(self.sheet.cells(column).index(""))
            raise ScfgError(f"{where}: `{column}` is empty; fill it in on every row, with no merged cells")

    def warn_once(self, kind: str, row: int, message: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            note(f"warning: {self.sheet.where(row)}: {message}")

    def differing(self, one: int, other: int) -> str:
        """For a message about two rows."""
        names = [name for name in self.others if self.sheet.columns[name][one] != self.sheet.columns[name][other]]
        return f" (the two rows differ in {listing(names, 4)})" if names else ""

    def stimuli(self, arranged: Callable[[Rows], tuple[Rows, Iterable[tuple[int, int]]]], by: str = "token") -> Stimuli:
        """`arranged` gives the rows that spell out a group's text, and each of its rows with a place among those."""
        cells, groups, words_of = self.sheet.columns, self.groups.values(), cache(split)
        varying = tuple(name for name in self.others if any(len({cells[name][at] for at in g}) > 1 for g in groups))
        constant = [name for name in self.others if name not in varying]
        stimuli, owners, places = [], [0] * len(self.names), [0] * len(self.names)
        for number, (labels, rows) in enumerate(self.groups.items()):
            text, placed = arranged(rows)
            for row, place in placed:
                owners[row], places[row] = number, place
            are_numbers = all(self.names[row].isdecimal() and len(self.names[row]) < 10 for row in text)
            regions = (
                StimulusRegion(self.names[row], int(self.names[row]) if are_numbers else at, words_of(self.texts[row]))
                for at, row in enumerate(text, 1)
            )
            fields = dict(zip(self.keys, labels, strict=True)) | {name: cells[name][rows[0]] for name in constant}
            stimuli.append(Stimulus.of(regions, self.sheet.where(rows[0]), fields))
        for at, key in enumerate(self.keys):
            warn_of_case((labels[at] for labels in self.groups), f"{key}s")
        given = InputRows(cells, np.array(owners, np.int64), np.array(places, np.int64), tuple(self.parting))
        return Stimuli(self.sheet.name, stimuli, (*self.keys, *constant), varying, has_regions=True, rows=given, by=by)


class _WordRows(_TableRows):
    def __init__(self, sheet: Sheet, part: str, text: str) -> None:
        super().__init__(sheet, part, text)
        self.refuse_empty(text)
        self._numbers = {}
        for zone in dict.fromkeys(self.names):
            if not (match := _ZONE.fullmatch(zone)):
                where = sheet.where(self.names.index(zone))
                raise ScfgError(f"{where}: `zone` is the word's place in its item, a whole number, not `{zone:.40}`")
            self._numbers[zone] = int(match[1])

    def arranged(self, rows: Rows) -> tuple[Rows, Iterable[tuple[int, int]]]:
        zones, first = [self._numbers[self.names[row]] for row in rows], dict[int, int]()
        for row, zone in zip(rows, zones, strict=True):
            if self.texts[earlier := first.setdefault(zone, row)] != self.texts[row]:
                raise ScfgError(
                    f"{self.sheet.where(row)}: zone {zone} of this item is `{self.texts[row]:.40}`, but it was "
                    f"`{self.texts[earlier]:.40}` at {self.sheet.where(earlier)}{self.differing(earlier, row)}; "
                    "spell them alike or, if these are two texts, give each its own `item` or `condition`"
                )
        order = sorted(first)
        for before, zone in ((before, zone) for before, zone in pairwise([0, *order]) if zone > before + 1):
            self.warn_once(
                "gap",
                first[zone],
                f"this item has no zone {before + 1}, so the model reads zone {zone} without it; give every word a "
                "row, and drop rows afterwards",
            )
        places = {zone: place for place, zone in enumerate(order)}
        return [first[zone] for zone in order], zip(rows, map(places.__getitem__, zones), strict=True)


class _RegionRows(_TableRows):
    """A region's name that comes again is another person's reading, if a column says so, or else a later region."""

    def arranged(self, rows: Rows) -> tuple[Rows, Iterable[tuple[int, int]]]:
        readings = self._parted(rows, self.readers) if self._repeats(rows) else [rows]
        text = max(readings, key=len)
        for reading in (reading for reading in readings if self._places(reading, text) is None):
            raise self._unlike(reading, text, self.readers)
        if self._repeats(text):
            readings = self._parted_further(rows, text) or readings
            text = max(readings, key=len)
        if len(readings) == 1:
            self._refuse_restart(rows)
        self._warn_of_echo(text)
        return text, (pair for each in readings for pair in zip(each, self._places(each, text) or (), strict=True))

    def may_name_conditions(self, column: str) -> bool:
        """A label of regions mostly changes from row to row."""
        cells = self.sheet.columns[column]
        runs = (len(list(run)) for rows in self.groups.values() for _, run in groupby(rows, cells.__getitem__))
        return column not in self.parting and (column.casefold().startswith("cond") or min(runs) > 1)

    def _repeats(self, rows: Rows) -> bool:
        return len({self.names[row] for row in rows}) < len(rows)

    def _said(self, rows: Rows) -> Iterator[tuple[str, str]]:
        return ((self.names[row], self.texts[row]) for row in rows)

    def _parted(self, rows: Rows, columns: Sequence[str]) -> list[Rows]:
        parts, cells = defaultdict(list), [self.sheet.columns[name] for name in columns]
        for row in rows:
            parts[tuple(column[row] for column in cells)].append(row)
        return list(parts.values())

    def _places(self, reading: Rows, text: Rows) -> list[int] | None:
        """Where the rows of a reading stand in the text, if they do. Some may have been dropped, as outliers are."""
        rest = enumerate(self._said(text))
        places = [next((at for at, there in rest if there == said), -1) for said in self._said(reading)]
        return None if -1 in places else places

    def _parted_further(self, rows: Rows, text: Rows) -> list[Rows] | None:
        """By a column whose name tells nothing, and which must therefore give the very same text in each part."""
        doubtful = []
        for column in (name for name in self.others if name not in self.readers):
            if len(self._parted(text, [column])) == 1:
                continue
            parts = self._parted(rows, [*self.readers, column])
            if len({tuple(self._said(part)) for part in parts}) == 1:
                self.parting[column] = None
                self.warn_once(column, rows[0], f"this text comes once for each `{column}`, and is read once")
                return parts
            if min(map(len, parts)) > 1:
                doubtful.append((column, parts))
        for column, parts in doubtful:
            longest = max(parts, key=len)
            if all(self._places(part, longest) for part in parts):
                raise self._unlike(min(parts, key=len), longest, [column])
            if sum(self.names[part[0]] == self.names[rows[0]] for part in parts) > 1:
                again = f"the regions start again where `{column}` changes, but are read as one text"
                self.warn_once(column, parts[1][0], f"{again}; if not, call that column `condition` or `participant`")
        return None

    def _unlike(self, reading: Rows, text: Rows, columns: Sequence[str]) -> ScfgError:
        one, other = (" ".join(filter(None, (self.texts[row] for row in rows))) for rows in (reading, text))
        mend = "give each text its own `item` or `condition`, and keep all its regions, in order"
        if columns != self.readers:
            mend = "if that column names people, call it `participant`; if not, give the regions different names"
        return ScfgError(
            f"{self.sheet.where(reading[0])}: this item and condition read `{one:.80}` here, but `{other:.80}` for "
            f"another {listing(columns)}, at {self.sheet.where(text[0])}; {mend}"
        )

    def _refuse_restart(self, rows: Rows) -> None:
        """A sentence may have two regions of one name, but it does not start again."""
        first = {self.names[rows[0]]: rows[0]}
        for previous, row in pairwise(rows):
            name = self.names[row]
            earlier = first.setdefault(name, row)
            if earlier != row and (row > previous + 1 or (earlier == rows[0] and name.isdecimal())):
                raise ScfgError(
                    f"{self.sheet.where(row)}: this item and condition had a region `{name}` already, at "
                    f"{self.sheet.where(earlier)}{self.differing(earlier, row)}; give each item its own name, or say "
                    "who read it in a column `participant`"
                )

    def _warn_of_echo(self, text: Rows) -> None:
        said = list(self._said(text))
        period = said.index(said[0], 1) if said[0] in said[1:] else 0
        if period > 1 and not len(said) % period and said[period:] == said[:-period]:
            self.warn_once(
                "echo",
                text[period],
                "the same regions and words come again, and are read as going on from the first; if they are "
                "another reading, say whose in a column `participant`",
            )


def _check_regions(stimuli: list[Stimulus]) -> None:
    for stimulus in stimuli:
        if not stimulus.words:
            raise ScfgError(f"{stimulus.where}: every region of this item and condition is empty")
    for stimulus in stimuli:
        if (numbers := [region.number for region in stimulus.regions]) != sorted(numbers):
            note(f"warning: {stimulus.where}: regions are read in the order of their rows, and not of their numbers")
            break
    warn_of_case((region.name for stimulus in stimuli for region in stimulus.regions), "regions")
    # A misspelt item or condition cuts a sentence in two, so that one has none of the regions of the next.
    for one, other in pairwise(stimuli):
        if {region.name for region in one.regions}.isdisjoint(region.name for region in other.regions):
            note(
                f"warning: the sentences at {one.where} and {other.where} share no region; if they are one sentence, "
                "spell their item and condition alike"
            )
            break
