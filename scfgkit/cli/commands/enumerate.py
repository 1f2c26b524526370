"""`scfg enumerate`."""

from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import format_option, output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import write_records
from scfgkit.plumbing.progress import counted, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command("enumerate")
@grammar_argument
@click.option(
    "-n", "number", type=click.IntRange(0), metavar="N", help="How many at most [all; 1,000 if endless, 100 if lazy]."
)
@format_option("tsv", "csv", "jsonl", "json", "parquet")
@output_option
def enumerate_sentences(grammar: "Grammar", number: int | None, form: str, output: str | None) -> None:
    """List sentences with their probabilities, shortest first. With outputs, each distinct combination has a row.

    \b
    Examples:
      scfg enumerate reber -n 20
      scfg enumerate oz --length ..4 -o short.tsv
      scfg enumerate scan -o scan.jsonl
    """
    from scfgkit.experiments.listings import enumerated_columns, enumerated_records, usual_number

    number = usual_number(grammar) if number is None else number
    records = enumerated_records(grammar, number, form in ("tsv", "csv"))
    first = list(islice(records, 1))  # an error should come before the header
    with open_output(output) as file, progress("Enumerating", number) as advance:
        write_records(file, form, enumerated_columns(grammar, form), counted(chain(first, records), advance))
