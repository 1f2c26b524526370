"""Tables for people and for programs."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import IO, Any

from scfgkit.plumbing.parquet import write_parquet
from scfgkit.plumbing.text import printable, spreadsheet_cell

TABLE_FORMS = ("tsv", "csv", "jsonl", "json", "parquet")
_BAR_WIDTH = 32


def _width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii() and text.isprintable():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def bar_table(file: IO[str], heading: tuple[str, str], values: Mapping[str, float], most: int | None = None) -> None:
    """A line for each name, with its value and a bar."""
    shown = {printable(name): value for name, value in list(values.items())[:most]}
    width = max(map(_width, [heading[0], *shown]))
    peak = max((value for value in shown.values() if value < float("inf")), default=1.0) or 1.0
    file.write(f"{heading[0]:{width}}  {heading[1]}\n")
    for name, value in shown.items():
        full, eighths = divmod(round(8 * _BAR_WIDTH * min(value / peak, 1)), 8)
        bar = "█" * full + " ▏▎▍▌▋▊▉"[eighths]
        file.write(f"{name}{' ' * (width - _width(name))}  {value:<11.6g}  {bar}".rstrip() + "\n")
    if len(values) > len(shown):
        file.write(f"… and {len(values) - len(shown):,} more, {sum(list(values.values())[most:]):.6g} in all\n")


class Delimited:
    """TSV for programs, with text as it is; or CSV that is safe in a spreadsheet."""

    def __init__(self, form: str) -> None:
        self._for_spreadsheet = form == "csv"
        self.delimiter = "," if self._for_spreadsheet else "\t"
        self.cell = lru_cache(maxsize=1 << 16)(self._cell)

    def header(self, names: Iterable[str]) -> str:
        # The mark tells Excel that the file is UTF-8.
        return ("\ufeff" if self._for_spreadsheet else "") + self.row(names)

    def row(self, cells: Iterable[object]) -> str:
        """Anything but text is written as `str` gives it, so a negative number stays a number."""
        return self.delimiter.join(self.cell(cell) if isinstance(cell, str) else str(cell) for cell in cells) + "\n"

    def _cell(self, text: str) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.delimiter).writerow([spreadsheet_cell(text) if self._for_spreadsheet else text])
        return line.getvalue().removesuffix("\r\n") if text else ""


def write_records(file: IO[str], form: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> None:
    """In any of the TABLE_FORMS. Parquet waits for the last, since any record may settle the type of a column."""
    if form != "parquet":
        file.writelines(record_lines(form, columns, records))
        return
    cells: list[list[Any]] = [[] for _ in columns]
    for record in records:
        for name, column in zip(columns, cells, strict=True):
            column.append(record.get(name))
    write_parquet(file, columns, [cells])


def record_lines(form: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Records as "tsv", "csv", "jsonl" or "json". In a table, a field that a record lacks is empty."""
    if form in ("tsv", "csv"):
        table = Delimited(form)
        yield table.header(columns)
        yield from (table.row(record.get(column, "") for column in columns) for record in records)
        return
    texts = (json.dumps(_strict(dict(record)), ensure_ascii=False) for record in records)
    if form == "jsonl":
        yield from (f"{text}\n" for text in texts)
    else:
        yield "["
        yield from (f"{',' * bool(number)}\n{text}" for number, text in enumerate(texts))
        yield "\n]\n"


def probability_text(log_probability: float) -> str:
    """To 12 digits, even where a float would underflow."""
    from decimal import MIN_EMIN, Context, Decimal

    if log_probability > -700:
        return f"{math.exp(log_probability):.12g}"
    return f"{Context(prec=9, Emin=MIN_EMIN).exp(Decimal(log_probability)):g}"


def _strict(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(results: dict[str, Any], indent: int | None = 2) -> str:
    return json.dumps(_strict(results), ensure_ascii=False, indent=indent) + "\n"


def as_table(rows: Sequence[Sequence[object]]) -> str:
    """Rows in aligned columns."""
    cells = [[f"{cell:.5g}" if isinstance(cell, float) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "".join("  ".join(row).rstrip() + "\n" for row in padded)
