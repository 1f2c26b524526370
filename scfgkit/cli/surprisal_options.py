"""The options and the output that `scfg surprisal` and `srn surprisal` share."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import IO, TYPE_CHECKING, Any

import click

from scfgkit.cli.options import Command, format_option, given_encoding, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, record_lines

if TYPE_CHECKING:
    from scfgkit.plumbing.plot_file import PlotFile
    from scfgkit.scoring.measurements import Measurements
    from scfgkit.scoring.region_tables import Column
    from scfgkit.scoring.stimuli import Stimuli

_DECIMALS = 12
first_option = click.option(
    "--first", type=click.Choice(["good", "bad"]), help="FILE has pairs on alternating lines, with this one first."
)
_OPTIONS = [
    first_option,
    click.option(
        "--by",
        type=click.Choice(["token", "region", "sentence"]),
        default="token",
        help="Sum the figures over each region or sentence [token].",
    ),
    click.option("--input-encoding", metavar="NAME", help="The encoding of FILE alone [that of --encoding]."),
    plot_option,
    format_option("tsv", "csv", "jsonl", "json"),
    output_option,
]


@dataclass(frozen=True)
class TableOptions:
    """How the stimuli are to be read, and their figures written."""

    input_encoding: str | None
    first: str | None
    by: str
    plot: "PlotFile | None"
    form: str
    output: str | None

    def read(self, file: str) -> "Stimuli":
        from scfgkit.scoring.stimulus_files import read_stimuli

        return read_stimuli(file, self.input_encoding or given_encoding(), first=self.first)

    def write(self, measurements: "Measurements") -> None:
        header, pieces = measurements.pieces(self.by, self.plot)
        with open_output(self.output) as file:
            if self.form in ("tsv", "csv"):
                _write_delimited(file, Delimited(None, self.form), header, pieces)
            else:
                file.writelines(record_lines(self.form, header, _records(header, pieces)))


def surprisal_options(command: Command) -> Command:
    """The command receives `table`, a `TableOptions`."""

    @functools.wraps(command)
    def run(**options: Any) -> Any:
        table = TableOptions(**{field.name: options.pop(field.name) for field in fields(TableOptions)})
        return command(table=table, **options)

    for option in reversed(_OPTIONS):
        run = option(run)  # type: ignore[assignment]
    return run


def _write_delimited(file: IO[str], table: Delimited, names: list[str], pieces: Iterable[list["Column"]]) -> None:
    # The header waits for the first rows, so that an early error leaves no output.
    header = table.header(names)
    for columns in pieces:
        cells = (map(table.cell, column) if isinstance(column, list) else _texts(column) for column in columns)
        file.write(header + "\n".join(map(table.delimiter.join, zip(*cells, strict=True))) + "\n")
        file.flush()  # before any warning about the rows
        header = ""
    file.write(header)


def _texts(numbers: Any) -> list[str]:
    """Printing numbers is the slow part, and most of them repeat."""
    import numpy as np

    distinct, which = np.unique(numbers.round(_DECIMALS), return_inverse=True)
    return list(np.array(list(map(repr, distinct.tolist())), dtype=object)[which])


def _records(names: list[str], pieces: Iterable[list[Any]]) -> Iterator[dict[str, Any]]:
    for columns in pieces:
        cells = (column if isinstance(column, list) else column.round(_DECIMALS).tolist() for column in columns)
        yield from (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))
