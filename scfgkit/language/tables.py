"""Tables, from rows between bars and from CSV or TSV files."""

import csv
import io
import re
from collections.abc import Sequence
from fractions import Fraction

from scfgkit.language.tree import Name
from scfgkit.language.values import BadValue, Cell, Row, Table, as_number, text_of
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at

_Line = tuple[list[str], Place]

BAR = re.compile(r"(?<!\\)\|")
_MARKDOWN_RULE = re.compile(r":?-+:?")
_TOTAL = re.compile(r"((grand )?totals?|sum)?:?", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?[0-9]*([.,])[0-9]+(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def inline_table(name: Name, rows: Sequence[Place], warnings: list[Diagnostic]) -> Table:
    if not rows:
        raise error_at(name.place, f"table `{name.text}` has no header", "name its columns on the next line: | word |")
    header = _between_bars(rows[0])
    lines = [(_between_bars(place, len(header)), place) for place in rows[1:]]
    # One padded hyphen is a word, as in a table of operators.
    if lines and all(map(_MARKDOWN_RULE.fullmatch, lines[0][0])) and lines[0][1].source_line.split() != ["|", "-", "|"]:
        del lines[0]
    for cells, place in lines:
        if len(cells) > 1 and not any(cells):
            warnings.append(Diagnostic(place, "this empty row counts as a row", "use a blank line as a gap", "warning"))
    return _table(name.text, (header, rows[0]), lines, "|", warnings)


def _between_bars(place: Place, columns: int | None = None) -> list[str]:
    _, *cells, tail = BAR.split(place.source_line)
    comments = [at for at, cell in enumerate(cells) if cell.lstrip().startswith("#") and columns in (None, at)]
    is_closed = not tail.strip() or tail.lstrip().startswith("#")
    if comments and comments[-1] and tail.strip() and (columns or not is_closed):  # a comment that holds a bar
        cells = cells[: comments[-1]]
    elif not cells or not is_closed:
        raise error_at(place, "this row does not end with a bar", "write a row as | a | b |")
    return [text_of(cell.replace("\\|", "|")) for cell in cells]


def delimited_table(name: str, text: str, file: str, warnings: list[Diagnostic]) -> Table:
    source_lines = text.split("\n")
    first = next((line for line in source_lines if line.strip()), "")
    declared = re.fullmatch(r"sep=([^\"\s]|\t)\s*", first)
    delimiter = declared[1] if declared else _delimiter(source_lines, first, file)
    reader = csv.reader(io.StringIO(f"{text}\n"), delimiter=delimiter, skipinitialspace=True)
    lines: list[_Line] = []
    start = 0
    try:
        for cells in reader:
            line = source_lines[start]
            place = Place(file, start + 1, 1, line, len(line))
            start = reader.line_num
            joined = "".join(cells)
            if "\n" in joined and any("\n" in cell and (delimiter in cell or cell[-1] == "\n") for cell in cells):
                raise error_at(place, "a quote on this line is not closed", 'write a cell that holds a " as """"')
            if joined.strip():
                lines.append((list(map(text_of, cells)), place))
            elif line.strip() == delimiter and len(lines) > bool(declared) and len(lines[bool(declared)][0]) == 1:
                raise error_at(place, "this could be a word or an empty row", f'write "{delimiter}", or delete it')
    except csv.Error as error:
        raise error_at(Place(file, start + 1, 1, source_lines[start]), f"this is not a CSV row: {error}") from None
    lines = lines[1:] if declared else lines
    if not lines:
        raise error_at(Place(file, 1, 1, ""), "this file is empty", "its first line should name the columns")
    _refuse_title(lines)
    header, *rows = _without_empty_columns(lines)
    for cells, place in rows:
        if cells == header[0] and len(cells) > 1:
            raise error_at(place, "this row repeats the header", "delete it")
    return _table(name, header, rows, delimiter, warnings)


def _delimiter(source_lines: list[str], header: str, file: str) -> str:
    """A header may hold another mark as text, as in `word;freq, per million`, so the rows have a say."""
    marks = [mark for mark in "\t;," if mark in re.sub('"[^"]*"', "", header).strip()]
    is_tsv = file.lower().endswith(".tsv")
    if len(marks) < 2 or (is_tsv and "\t" in marks):
        return marks[0] if marks else "\t" if is_tsv else ","
    unquoted = [re.sub('"[^"]*"', "", line) for line in source_lines if line.strip()]
    fitting = [mark for mark in marks if len({line.count(mark) for line in unquoted}) == 1]
    if fitting == [";", ","]:
        place = Place(file, source_lines.index(header) + 1, 1, header, len(header))
        message = "it is unclear whether commas or semicolons part the columns"
        raise error_at(place, message, "add a first line that says which: `sep=;` or `sep=,`")
    return fitting[0] if fitting else max(marks, key=header.count)


def _refuse_title(lines: list[_Line]) -> None:
    (header, place), *rows = lines
    if sum(map(bool, header)) > 1 or not rows:
        return
    wide = [sum(map(bool, cells)) > 1 or bool(re.search(r"\S[;\t]+\S", at.source_line)) for cells, at in rows]
    if 2 * sum(wide) > len(rows):
        raise error_at(place, "this looks like a title above the header", "the first line must name the columns")


def _without_empty_columns(lines: list[_Line]) -> list[_Line]:
    """Spreadsheets save the unused columns beside a table, and people leave a delimiter at the end of a line."""
    header = lines[0][0]
    if all(header) and all(len(cells) == len(header) for cells, _ in lines):
        return lines
    used = {position for cells, _ in lines for position, cell in enumerate(cells) if cell}
    return [([cell for position, cell in enumerate(cells) if position in used], place) for cells, place in lines]


def _table(name: str, header: _Line, lines: list[_Line], delimiter: str, warnings: list[Diagnostic]) -> Table:
    columns, header_place = header
    table = Table(name, columns, header_place)
    errors = []
    for position, column in enumerate(columns):
        if not column:
            errors.append(Diagnostic(header_place, f"column {position + 1} has no name"))
        elif table.columns[column] != position:
            errors.append(Diagnostic(header_place, f"two columns are named `{column}`"))
        elif column.lower() in ("weight", "weights") and "weight" not in columns:
            hint = "only a column named exactly `weight` does"
            warnings.append(Diagnostic(header_place, f"column `{column}` does not weight the rows", hint, "warning"))
    for rank, (cells, place) in enumerate(lines, 1):
        if len(cells) != len(columns):
            message = f"this row has {len(cells)} cell{'s' * (len(cells) != 1)}, but the header has {len(columns)}"
            errors.append(Diagnostic(place, message, "every row needs a cell, if only an empty one, for each column"))
        table.rows.append(Row(table, rank, tuple([Cell.of(cell, name) for cell in cells]), place))
    if errors:
        raise GrammarError(*errors)
    for column in columns:
        _read_decimal_marks(table.column(column), delimiter)
    if _ends_in_total(table):
        message = "this looks like a row of totals, but it counts as a word"
        warnings.append(Diagnostic(table.rows[-1].place, message, "delete it", "warning"))
    return table


def _ends_in_total(table: Table) -> bool:
    if "weight" not in table.columns or len(table.rows) < 3 or not _TOTAL.fullmatch(table.rows[-1].cells[0]):
        return False
    try:
        *weights, last = (Fraction(as_number(cell)) for cell in table.column("weight"))
    except BadValue:
        return False
    return last > 0 and 100 * abs(sum(weights, Fraction()) - last) <= last


def _read_decimal_marks(cells: list[Cell], delimiter: str) -> None:
    """Let `1,5` be a number. `1,500` and `1.500` are settled by the rest of the column, or else by the delimiter."""
    decimals = [(cell, match[1]) for cell in cells if (match := _DECIMAL.fullmatch(cell))]
    marks = {mark for cell, mark in decimals if not _THOUSANDS.fullmatch(cell)} or {"," if delimiter == ";" else "."}
    for cell, mark in decimals:
        if _THOUSANDS.fullmatch(cell) and marks != {mark}:
            cell.numeral = ""
        elif mark == ",":
            cell.numeral = cell.replace(",", ".")
