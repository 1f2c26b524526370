"""`scfg enumerate`."""

from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import format_option, output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import write_records
from scfgkit.plumbing.progress import counted, note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_ENUMERATED_BY_DEFAULT = 1000
_IF_LAZY = 100  # every prefix is tried, so they come far more slowly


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
    from scfgkit.experiments.listings import enumerated_records
    from scfgkit.grammar.grammar import build_of
    from scfgkit.outputs.enumeration import has_last_sentence

    build = build_of(grammar)
    if number is None and not has_last_sentence(build.any_engine):
        number, be = (_IF_LAZY, "may be") if build.compiled.lazy else (_ENUMERATED_BY_DEFAULT, "is")
        note(
            f"The language {be} infinite, so these are its first {number:,} sentences; give -n or --length for others."
        )
    records = enumerated_records(grammar, number, form in ("tsv", "csv"))
    first = list(islice(records, 1))  # an error should come before the header
    with open_output(output) as file, progress("Enumerating", number) as advance:
        columns = ["sentence", *build.shown_outputs, "probability", *(["log_probability"] if form == "parquet" else [])]
        write_records(file, form, columns, counted(chain(first, records), advance))
