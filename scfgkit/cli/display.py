"""Tables for people and for programs."""

import csv
import io
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import IO

from scfgkit.text import printable, spreadsheet_cell

_BAR_WIDTH = 32


def bar_table(file: IO[str], heading: tuple[str, str], values: Mapping[str, float], most: int | None = None) -> None:
    """A line for each name, with its value and a bar."""
    from rich.cells import cell_len

    shown = {printable(name): value for name, value in list(values.items())[:most]}
    width = max(map(cell_len, [heading[0], *shown]))
    peak = max((value for value in shown.values() if value < float("inf")), default=1.0) or 1.0
    file.write(f"{heading[0]:{width}}  {heading[1]}\n")
    for name, value in shown.items():
        full, eighths = divmod(round(8 * _BAR_WIDTH * min(value / peak, 1)), 8)
        bar = "█" * full + " ▏▎▍▌▋▊▉"[eighths]
        file.write(f"{name}{' ' * (width - cell_len(name))}  {value:<11.6g}  {bar}".rstrip() + "\n")
    if len(values) > len(shown):
        file.write(f"… and {len(values) - len(shown):,} more, {sum(list(values.values())[most:]):.6g} in all\n")


class Delimited:
    """TSV for programs, with text as it is; or, for a file named .csv, CSV that is safe in a spreadsheet."""

    def __init__(self, path: str | None) -> None:
        self._for_spreadsheet = (path or "").lower().endswith(".csv")
        self.delimiter = "," if self._for_spreadsheet else "\t"
        self.cell = lru_cache(maxsize=1 << 16)(self._cell)

    def header(self, names: Iterable[str]) -> str:
        # The mark tells Excel that the file is UTF-8.
        return "\ufeff" * self._for_spreadsheet + self.delimiter.join(names) + "\n"

    def _cell(self, text: str) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.delimiter).writerow([spreadsheet_cell(text) if self._for_spreadsheet else text])
        return line.getvalue().removesuffix("\r\n")


def probability_text(log_probability: float) -> str:
    """To 12 digits, even where a float would underflow."""
    from decimal import MIN_EMIN, Context, Decimal
    from math import exp

    if log_probability > -700:
        return f"{exp(log_probability):.12g}"
    return f"{Context(prec=9, Emin=MIN_EMIN).exp(Decimal(log_probability)):g}"
