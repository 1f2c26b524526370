"""`scfg surprisal`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.memory_options import draws_seed_option, memory_options, reader_of
from scfgkit.cli.options import INPUT, jobs_option
from scfgkit.cli.surprisal_options import surprisal_options
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.scoring.table_request import TableRequest


@click.command()
@grammar_argument
@click.argument("corpus", type=INPUT, metavar="FILE")
@click.option(
    "--derivations", is_flag=True, help="Add the entropy over whole derivations after each word, and its fall."
)
@memory_options
@draws_seed_option
@jobs_option
@surprisal_options
def surprisal(
    grammar: "Grammar",
    corpus: str,
    derivations: bool,
    memory: str | None,
    draws: int | None,
    seed: int,
    jobs: int | None,
    table: "TableRequest",
    write: Callable[..., None],
) -> None:
    """Give each token's surprisal, and the entropy before it, in bits, as TSV.

    FILE has a sentence a line; - is standard input. It may also be a table with a column `sentence`, or `item`,
    `condition`, `region` and `text`, or `item`, `zone` and `word`; or hold minimal pairs, or a SyntaxGym suite. An
    impossible word gets inf, and the rest of its sentence nan.

    \b
    Examples:
      scfg surprisal rohde-plaut/e train.txt -o train.tsv
      scfg sample oz -n 3 | scfg surprisal oz -
      scfg surprisal rohde-plaut/e items.csv --by region --plot regions.png
      scfg surprisal rohde-plaut/e train.txt --memory erase=0.2 --draws 100
    """
    from scfgkit.scoring.exact_surprisals import exact_measurements

    reader = reader_of(grammar, memory, draws, seed)
    with progress("Sentences") as advance:
        write(exact_measurements(reader or grammar, table.read(corpus), derivations, jobs, advance), jobs)
