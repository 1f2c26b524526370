"""The options and the output that `scfg surprisal` and `srn surprisal` share."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import IO, TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import given_cut
from scfgkit.cli.options import INPUT, Command, format_option, given_encoding, output_option, plot_option, stacked
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, write_records
from scfgkit.plumbing.parquet import write_parquet

if TYPE_CHECKING:
    from scfgkit.plumbing.columns import Column
    from scfgkit.scoring.measurements import Measurements
    from scfgkit.scoring.table_request import TableRequest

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


def surprisal_options(command: Command) -> Command:
    """The command receives `table`, a `TableRequest`, and `write`, which takes the `Measurements` and any `jobs`."""

    @functools.wraps(command)
    def run(form: str, output: str | None, **options: Any) -> Any:
        from scfgkit.scoring.table_request import TableRequest

        own = (field.name for field in fields(TableRequest) if field.name not in ("encoding", "cut"))
        table = TableRequest(encoding=given_encoding(), cut=given_cut(), **{name: options.pop(name) for name in own})
        return command(table=table, write=functools.partial(_write, table, form, output), **options)

    return stacked(*_OPTIONS)(run)


def _write(
    request: "TableRequest", form: str, output: str | None, measurements: "Measurements", jobs: int | None = None
) -> None:
    from scfgkit.plumbing.columns import listed, rounded
    from scfgkit.plumbing.threads import thread_count

    if form in ("tsv", "csv"):
        delimited = Delimited(form)
        table, texts = measurements.pieces(request, _as_text(delimited), min(thread_count(jobs), _MOST_THREADS))
        with open_output(output) as file:
            _write_texts(file, delimited.header(table.header), texts)
        return
    table, pieces = measurements.pieces(request, lambda columns: list(map(rounded, columns)))
    with open_output(output) as file:
        if form == "parquet":
            write_parquet(file, table.header, pieces)
            return
        rows = (row for columns in pieces for row in zip(*map(listed, columns), strict=True))
        write_records(file, form, table.header, (dict(zip(table.header, row, strict=True)) for row in rows))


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
