"""The options and the output that `scfg surprisal` and `srn surprisal` share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

import click

from scfgkit.cli.options import Command, format_option, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import Delimited, record_lines

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.scoring.region_tables import Column, Measured
    from scfgkit.scoring.stimuli import Stimuli

_DECIMALS = 12
_OPTIONS = [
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


def surprisal_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def as_sentences_of(grammar: "Grammar", stimuli: "Stimuli") -> "Stimuli":
    """Closed by the grammar's end marker, with a note of any words that it reads as classes."""
    from dataclasses import replace
    from itertools import tee

    from scfgkit.cli.unknown_words import noting_unknown_words
    from scfgkit.grammar.grammar import build_of

    one, other = tee(stimuli.each)
    noted = noting_unknown_words(grammar, (stimulus.words for stimulus in other))
    each = (stimulus for stimulus, _ in zip(one, noted, strict=True))
    return replace(stimuli, each=each, from_grammar=True).closed(build_of(grammar).vocabulary)


def write_surprisals(
    stimuli: "Stimuli",
    batches: Iterable["Measured"],
    figures: Sequence[str],
    names_models: bool = False,
    *,
    by: str,
    plot: str | None,
    form: str,
    output: str | None,
) -> None:
    """The table, a batch at a time, and then the picture."""
    from scfgkit.scoring.region_tables import SurprisalTable

    table = SurprisalTable(stimuli, by, figures, names_models)
    if plot:
        from scfgkit.cli.surprisal_plots import SurprisalPlot

        picture = SurprisalPlot(stimuli)
        batches = picture.gathering(batches)
    pieces = map(table.columns, batches)
    with open_output(output) as file:
        if form in ("tsv", "csv"):
            _write_delimited(file, Delimited(None, form), table.header, pieces)
        else:
            file.writelines(record_lines(form, table.header, _records(table.header, pieces)))
        file.flush()  # before any warning about the rows
    if plot:
        picture.save(plot)


def _write_delimited(file: IO[str], table: Delimited, names: list[str], pieces: Iterable[list["Column"]]) -> None:
    # The header waits for the first rows, so that an early error leaves no output.
    header = table.header(names)
    for columns in pieces:
        cells = (map(table.cell, column) if isinstance(column, list) else _texts(column) for column in columns)
        file.write(header + "\n".join(map(table.delimiter.join, zip(*cells, strict=True))) + "\n")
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
