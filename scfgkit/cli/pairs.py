"""`scfg pairs`."""

import json
from typing import TYPE_CHECKING

import click

from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import exclude_option, excluded, output_option, seed_option
from scfgkit.console.output import open_output
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.option("--violate", metavar="NAME", required=True, help="The constraint that each bad sentence breaks.")
@click.option("--at", type=int, metavar="K", help="Change word K; -1 is the last before the end marker [any].")
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many pairs [10].")
@seed_option
@exclude_option
@output_option
def pairs(
    grammar: "Grammar",
    violate: str,
    at: int | None,
    number: int,
    seed: int,
    exclude: tuple[str, ...],
    output: str | None,
) -> None:
    """Make minimal pairs that differ in one word, as BLiMP's JSON lines. Conditions select the good sentences.

    \b
    Examples:
      scfg pairs rohde-plaut/e --violate agree -n 1000 -o agree.jsonl
      scfg pairs rohde-plaut/e --violate agree --count RC=2 --count Intransitive=1 --at -1
    """
    from scfgkit.experiments.pairs import generate_pairs

    with open_output(output) as file:
        lines = []  # held back, so that nothing is written if there are too few
        with progress("Making pairs", number) as advance:
            for pair in generate_pairs(grammar, violate, number, seed, excluded(exclude), at):
                lines.append(json.dumps(pair, ensure_ascii=False) + "\n")
                advance(1)
        file.writelines(lines)
