"""`scfg enumerate`."""

from typing import TYPE_CHECKING

import click

from scfgkit.console.display import Delimited, probability_text
from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import output_option
from scfgkit.console.output import open_output
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_ENUMERATED_BY_DEFAULT = 1000


@click.command("enumerate")
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", help="How many at most [all, or 1,000 if endless].")
@output_option
def enumerate_sentences(grammar: "Grammar", number: int | None, output: str | None) -> None:
    """List sentences with their probabilities, shortest first, as TSV.

    \b
    Examples:
      scfg enumerate reber -n 20
      scfg enumerate oz --length ..4 -o short.tsv
    """
    from scfgkit.grammar.grammar import build_of
    from scfgkit.items.enumeration import enumerated
    from scfgkit.solvers.lengths import is_finite

    build = build_of(grammar)
    if number is None and not is_finite(build.engine.scfg):
        number = _ENUMERATED_BY_DEFAULT
        note(f"The language is infinite, so these are its first {number:,} sentences; give -n or --length for others.")
    table = Delimited(output)
    with open_output(output) as file, progress("Enumerating", number) as advance:
        file.write(table.header(["sentence", "probability"]))
        for words, log_probability in enumerated(build.engine, number, build.settings.max_rules):
            sentence = table.cell(" ".join(words) or grammar.vocabulary[-1])
            file.write(f"{sentence}{table.delimiter}{probability_text(log_probability)}\n")
            advance(1)
