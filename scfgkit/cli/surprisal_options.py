"""The options and the output that `scfg surprisal` and `srn surprisal` share."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import IO, TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import given_cut
from scfgkit.cli.options import INPUT, Command, format_option, given_encoding, output_option, plot_option, stacked
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, write_records
from scfgkit.plumbing.parquet import write_parquet

if TYPE_CHECKING:
    from scfgkit.plumbing.columns import Column
    from scfgkit.plumbing.plot_file import PlotFile
    from scfgkit.scoring.frequencies import Frequencies
    from scfgkit.scoring.measurements import Measurements
    from scfgkit.scoring.stimuli import Stimuli

# More would only wait for the figures.
_MOST_THREADS = 3
first_option = click.option(
    "--first", type=click.Choice(["good", "bad"]), help="FILE has pairs on alternating lines, with this one first."
)
_OPTIONS: list[Command] = [
    first_option,
    click.option(
        "--regions", metavar="A,B,...", default="", help="FILE has a sentence a row, in these columns; * is a wildcard."
    ),
    click.option(
        "--by",
        type=click.Choice(["token", "region", "sentence", "row"]),
        help="What a row is; `row` is the input's own [token; for a word a row or a region a column, row].",
    ),
    click.option("--mean", is_flag=True, help="Average over a region's or a sentence's words, and do not sum."),
    click.option(
        "--spillover", type=click.IntRange(0), metavar="K", default=0, help="Add the figures of the K words before."
    ),
    click.option("--word-length", is_flag=True, help="Add `length`, in characters."),
    click.option(
        "--frequencies",
        type=INPUT,
        metavar="FILE",
        help="Add `log_frequency`, from a corpus or a table of `word` and `count`.",
    ),
    click.option("--input-encoding", metavar="NAME", help="The encoding of FILE alone [that of --encoding]."),
    plot_option,
    click.option("--measure", metavar="COLUMN", default="surprisal", help="The figure to draw [surprisal]."),
    click.option(
        "--panels",
        type=click.Choice(["model", "condition", "none"]),
        default="model",
        help="Draw a panel for each of these, with the rest on one set of axes [model].",
    ),
    format_option("tsv", "csv", "jsonl", "json", "parquet"),
    output_option,
]


@dataclass(frozen=True)
class TableOptions:
    """How the stimuli are to be read, and their figures written."""

    input_encoding: str | None
    first: str | None
    regions: str
    by: str | None
    mean: bool
    spillover: int
    word_length: bool
    frequencies: str | None
    plot: "PlotFile | None"
    measure: str
    panels: str
    form: str
    output: str | None

    def read(self, file: str) -> "Stimuli":
        from scfgkit.scoring.stimulus_files import read_stimuli

        return read_stimuli(file, self.input_encoding or given_encoding(), first=self.first, regions=self.regions)

    @functools.cached_property
    def counted(self) -> "Frequencies | None":
        from scfgkit.scoring.frequencies import read_frequencies

        return read_frequencies(self.frequencies, given_encoding(), given_cut()) if self.frequencies else None

    def write(self, measurements: "Measurements", jobs: int | None = None) -> None:
        from scfgkit.plumbing.columns import listed, rounded
        from scfgkit.plumbing.threads import thread_count
        from scfgkit.scoring.measurements import PlotRequest
        from scfgkit.scoring.region_tables import TableLayout

        layout = TableLayout(self.mean, self.spillover, self.word_length, self.counted)
        request = self.by, layout, PlotRequest(self.plot, self.measure, self.panels)
        if self.form in ("tsv", "csv"):
            delimited = Delimited(None, self.form)
            table, texts = measurements.pieces(*request, _as_text(delimited), min(thread_count(jobs), _MOST_THREADS))
            with open_output(self.output) as file:
                _write_texts(file, delimited.header(table.header), texts)
            return
        table, pieces = measurements.pieces(*request, lambda columns: list(map(rounded, columns)))
        with open_output(self.output) as file:
            if self.form == "parquet":
                write_parquet(file, table.header, pieces)
                return
            rows = (row for columns in pieces for row in zip(*map(listed, columns), strict=True))
            records = (dict(zip(table.header, row, strict=True)) for row in rows)
            write_records(file, self.form, table.header, records)


def surprisal_options(command: Command) -> Command:
    """The command receives `table`, a `TableOptions`."""

    @functools.wraps(command)
    def run(**options: Any) -> Any:
        table = TableOptions(**{field.name: options.pop(field.name) for field in fields(TableOptions)})
        return command(table=table, **options)

    return stacked(*_OPTIONS)(run)


def _as_text(table: Delimited) -> Callable[[list["Column"]], str]:
    from scfgkit.plumbing.columns import delimited_rows
    from scfgkit.plumbing.text import NUMBER

    # The input's negative numbers are no formulas, and a regression needs them as they are.
    cell = functools.lru_cache(1 << 16)(lambda text: text if NUMBER.fullmatch(text) else table.cell(text))
    return lambda columns: delimited_rows(columns, table.delimiter, cell)


def _write_texts(file: IO[str], header: str, texts: Iterable[str]) -> None:
    """The header waits for the first rows, so that an early error leaves no output."""
    for text in texts:
        file.write(header + text)
        file.flush()  # before any warning about the rows
        header = ""
    file.write(header)
