"""`scfg pairs`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import exclude_option, excluded, format_option, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import write_records
from scfgkit.plumbing.progress import counted, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_COLUMNS = [
    *("sentence_good", "sentence_bad", "position"),
    *("one_prefix_prefix", "one_prefix_word_good", "one_prefix_word_bad"),
    *("UID", "simple_LM_method", "one_prefix_method", "pairID"),
]


@click.command()
@grammar_argument
@click.option("--violate", metavar="NAME", required=True, help="The constraint that each bad sentence breaks.")
@click.option("--at", type=int, metavar="K", help="Change word K; -1 is the last before the end marker [any].")
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many pairs [10].")
@seed_option
@exclude_option
@format_option("jsonl", "tsv", "csv", "json", "parquet")
@output_option
def pairs(
    grammar: "Grammar",
    violate: str,
    at: int | None,
    number: int,
    seed: int,
    exclude: tuple[str, ...],
    form: str,
    output: str | None,
) -> None:
    """Make minimal pairs that differ in one word, with BLiMP's fields. Conditions select the good sentences.

    The fields are `sentence_good`, `sentence_bad`, `UID` (the constraint), `pairID`, the changed word's `position` from
    1, `simple_LM_method` and `one_prefix_method`. Where that is true, there are also `one_prefix_prefix`,
    `one_prefix_word_good` and `one_prefix_word_bad`. If there are too few pairs, none is written.

    \b
    Examples:
      scfg pairs rohde-plaut/e --violate agree -n 1000 -o agree.jsonl
      scfg pairs rohde-plaut/e --violate agree --count RC=2 --count Intransitive=1 --at -1
    """
    from scfgkit.experiments.pairs import generate_pairs

    with open_output(output) as file:
        # All are made first, so that nothing is written if there are too few.
        with progress("Making pairs", number) as advance:
            made = list(counted(generate_pairs(grammar, violate, number, seed, excluded(exclude), at), advance))
        write_records(file, form, _COLUMNS, made)
