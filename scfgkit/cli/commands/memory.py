"""`scfg memory`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammars_argument
from scfgkit.cli.options import format_option, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing import limits

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command(short_help="Show how surprisal falls as a reader's window grows.")
@grammars_argument
@click.option(
    "--up-to", type=click.IntRange(0, limits.MEMORY_WORDS), metavar="K", default=4, help="The longest window [4]."
)
@plot_option
@format_option("tsv", "csv", "jsonl", "json", "parquet")
@output_option
def memory(grammars: dict[str, "Grammar"], up_to: int, plot: str | None, form: str, output: str | None) -> None:
    """Give the exact trade between memory and surprisal, in bits, for a reader of the last words alone.

    For each window: the mean surprisal of a token, the information that its farthest word adds, and the bound on
    memory, which sums window x information. The options apply to every G.

    \b
    Examples:
      scfg memory oz --up-to 5
      scfg memory rohde-plaut/a rohde-plaut/e --plot memory.png
    """
    from scfgkit import ResultTable, memory_curve

    curves = {name: memory_curve(grammar, up_to) for name, grammar in grammars.items()}
    table = ResultTable.from_rows(
        row | ({"grammar": name} if len(curves) > 1 else {}) for name, curve in curves.items() for row in curve.rows()
    )
    with open_output(output) as file:
        table.write_to(file, form)
    if plot:
        from scfgkit.memory.plots import plot_memory_curves

        plot_memory_curves(plot, curves, table)
