"""Files of records with named fields: CSV and TSV, as programs and spreadsheets save them, and JSON."""

import csv
import json
import os
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from scfgkit.corpora.lines import file_name, read_lines
from scfgkit.plumbing.display import Delimited
from scfgkit.plumbing.errors import ScfgError, did_you_mean
from scfgkit.plumbing.files import FilePath, extension
from scfgkit.plumbing.parquet import is_parquet, parquet_rows
from scfgkit.plumbing.text import from_spreadsheet, normalise

_DECLARED_DELIMITER = re.compile(r"sep=([^\"\s]|\t)\s*")
# In a corpus, punctuation is a word, and so has a space before it.
PUNCTUATION_AS_A_WORD = re.compile(" [,;]")
_LINES_BEFORE_HEADER = 100
_CELL_CHARACTERS = 2**31 - 1

# A file, or what it would hold: its lines, or its rows.
TextSource = FilePath | Iterable[str | Sequence[str]] | Iterable[Mapping[str, object]]


class Record(NamedTuple):
    where: str  # the file and the line, for messages
    fields: dict[str, Any]  # from a table, all text

    def get(self, column: str) -> Any:
        """The field of that name, or else of that name in another case, or else None."""
        if column in self.fields:
            return self.fields[column]
        return next((value for name, value in self.fields.items() if name.casefold() == column.casefold()), None)

    def cell(self, column: str) -> str:
        """The field as a table would hold it: text, which is empty if the field is missing."""
        value = self.get(column)
        if isinstance(value, str):
            return value
        return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)

    def text(self, column: str) -> str:
        value = self.get(column)
        if value is None:
            hint = did_you_mean(column, self.fields).replace("did you mean", "; is it", 1)
            raise ScfgError(f"{self.where}: there is no `{column}` here{hint}")
        if not isinstance(value, str):
            raise ScfgError(f"{self.where}: `{column}` must be text, not {self.cell(column):.40}")
        return value


class Sheet(NamedTuple):
    """A whole table, by column, which takes far less memory than its records would."""

    name: str
    columns: dict[str, list[str]]
    places: Sequence[int | str]  # each row's line, or its whole place

    def column(self, name: str) -> str | None:
        """As the file spells it."""
        return name if name in self.columns else next((each for each in self.columns if each.casefold() == name), None)

    def cells(self, name: str) -> list[str]:
        return self.columns[self.column(name) or name]

    def where(self, row: int) -> str:
        place = self.places[row]
        return place if isinstance(place, str) else f"{self.name}:{place}"

    def records(self) -> Iterator[Record]:
        for row, cells in enumerate(zip(*self.columns.values(), strict=True)):
            yield Record(self.where(row), dict(zip(self.columns, cells, strict=True)))


def _lines_or_rows(source: Any) -> tuple[Iterator[str], list[dict[str, Any]] | None]:
    if hasattr(source, "to_dict"):  # a pandas frame, whose missing cells are nan
        source = source.astype(object).where(source.notna(), "").to_dict("records")
    elif hasattr(source, "rows"):
        source = source.rows()
    try:
        given = list(source)
        if given and all(isinstance(row, Mapping) for row in given):
            return iter(()), [{str(name): cell for name, cell in row.items()} for row in given]
        return iter([(line if isinstance(line, str) else " ".join(line)) + "\n" for line in given]), None
    except TypeError:
        raise ScfgError(f"expected a file's path, a list of sentences or a table's rows, not {source!r:.60}") from None


class TextFile:
    """A file that may hold records. Its start says how, since a pipe has no name. It can be read once, in one way."""

    def __init__(self, source: TextSource, encoding: str = "utf-8") -> None:
        self.is_parquet = False
        if isinstance(source, str | os.PathLike):
            self.name, self.extension = file_name(source), extension(source)
            rest, rows = read_lines(source, encoding), None
            if is_parquet(source):  # it is read as the same table in TSV would be
                self.is_parquet, self.extension, rest = True, "tsv", map(Delimited("tsv").row, parquet_rows(source))
        else:
            self.name, self.extension = "the input", ""
            rest, rows = _lines_or_rows(source)
        start, declared = [], None
        for line in islice(rest, _LINES_BEFORE_HEADER):
            start.append(line)
            if match := _DECLARED_DELIMITER.fullmatch(line):
                declared = match[1]
            elif line.strip(" \t\n,;"):
                break
        self.lines: Iterator[str] = chain(start, rest)
        self._skipped = max(0, len(start) - 1)
        header = start[-1] if start else ""
        self._has_loose_punctuation = bool(PUNCTUATION_AS_A_WORD.search(header))
        self._delimiter = declared or self._likely_delimiter(header)
        self._array = self._read_array() if self.extension == "json" and header.lstrip().startswith("[") else rows
        self.is_json = self._array is not None or header.lstrip().startswith("{")
        self.columns = list(self._array[0]) if self._array else self._columns(header)

    def _read_array(self) -> list[dict[str, Any]] | None:
        """None if the file is no JSON array of objects: a sentence may start with a bracket too."""
        lines = list(self.lines)
        self.lines = iter(lines)
        try:
            objects = json.loads("".join(lines), strict=False)
        except (ValueError, RecursionError):
            return None
        return objects if all(isinstance(fields, dict) for fields in objects) else None

    def _likely_delimiter(self, header: str) -> str:
        if self.extension == "tsv" or "\t" in header.strip():
            return "\t"
        return max(",;", key=re.sub('"[^"]*"', "", header).count)

    def _columns(self, header: str) -> list[str]:
        try:
            if self.is_json:
                return list(json.loads(header, strict=False))
            return [self._cell(name) for name in next(csv.reader([header], delimiter=self._delimiter), [])]
        except (ValueError, RecursionError, csv.Error):
            return []

    def _cell(self, text: str) -> str:
        return normalise((text if self._delimiter == "\t" else from_spreadsheet(text)).strip())

    def has_column(self, name: str) -> bool:
        """Whether the first line is a header with this name in it, in any case, and not a sentence with this word."""
        is_header = self.is_json or self.extension in ("csv", "tsv") or len(self.columns) > 1
        if self._delimiter != "\t" and self.extension != "csv" and not self.is_json:
            is_header &= not (self._has_loose_punctuation or any(" " in column for column in self.columns))
        return self._array == [] or (is_header and name.casefold() in map(str.casefold, self.columns))

    def records(self) -> Iterator[Record]:
        if self._array is not None:
            return (Record(f"{self.name}, object {at}", fields) for at, fields in enumerate(self._array, 1))
        return self._objects() if self.is_json else self._rows()

    def sheet(self, *needed: str) -> Sheet:
        """With the unnamed column of row numbers, if there is one. Each JSON object must have the `needed` fields."""
        if self.is_json:
            records = list(self.records())
            for record, name in ((each, name) for each in records for name in needed if each.get(name) is None):
                record.text(name)
            names = {name.casefold(): name for record in records[::-1] for name in list(record.fields)[::-1]}
            order = dict.fromkeys(names[name.casefold()] for record in records for name in record.fields)
            columns = {name: [normalise(record.cell(name)) for record in records] for name in order}
            return Sheet(self.name, columns, [record.where for record in records])
        lines, every = array("q"), list[str]()
        for line, cells in self._cells():
            lines.append(line)
            every += cells[: len(self.columns)]
        kept = [(at, name) for at, name in enumerate(self.columns) if name or not at]
        return Sheet(self.name, {name: every[at :: len(self.columns)] for at, name in kept}, lines)

    def start(self, count: int) -> list[str]:
        """The first lines, which are left to be read."""
        lines = list(islice(self.lines, count))
        self.lines = chain(lines, self.lines)
        return lines

    def _objects(self) -> Iterator[Record]:
        for number, line in enumerate(self.lines, 1):
            if line.strip():
                where = f"{self.name}:{number}"
                try:
                    fields = json.loads(line.strip(), strict=False)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise ScfgError(f"{where}: expected one JSON object a line: {cause}") from None
                if not isinstance(fields, dict):
                    raise ScfgError(f"{where}: expected one JSON object a line")
                yield Record(where, fields)

    def _rows(self) -> Iterator[Record]:
        named = [(position, name) for position, name in enumerate(self.columns) if name]
        for line, cells in self._cells():
            yield Record(f"{self.name}:{line}", {name: cells[position] for position, name in named})

    def _cells(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, with its line."""
        named = [name for name in self.columns if name]
        # Most cells repeat, and are then cleaned and stored once.
        cleaned, width = lru_cache(maxsize=1 << 16)(self._cell), len(self.columns)
        unnamed = {position for position, name in enumerate(self.columns) if position and not name}
        line = self._skipped + 1
        if len(names := set(named)) < len(named):
            twice = next(name for name in self.columns if name in names and self.columns.count(name) > 1)
            raise ScfgError(f"{self.name}:{line}: two columns are named `{twice}`")
        csv.field_size_limit(_CELL_CHARACTERS)
        reader = csv.reader(islice(self.lines, line, None), delimiter=self._delimiter, strict=True)
        first = line
        try:
            for row in reader:
                at, line = line + 1, first + reader.line_num
                cells = list(map(cleaned, row))
                # pandas and R leave the column of row numbers unnamed.
                if any(cells[width:]) or (unnamed and any(cells[each] for each in unnamed if each < len(cells))):
                    raise ScfgError(
                        f"{self.name}:{at}: this row has a cell that no column is named for; "
                        f"put a cell that holds `{self._delimiter}` in double quotes"
                    )
                if len(named) > 1 and cells == self.columns:
                    raise ScfgError(f"{self.name}:{at}: this row repeats the header; remove it")
                if any(cells):
                    yield at, cells + [""] * (width - len(cells))
        except csv.Error:
            raise ScfgError(
                f"{self.name}:{line + 1}: a quote in this row is not closed at the end of its cell; write a cell "
                'that starts with " inside double quotes, with its own quotes doubled'
            ) from None
