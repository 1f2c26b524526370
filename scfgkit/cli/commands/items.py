"""`scfg items`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, format_option, given_encoding, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import as_json, write_records
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(1), metavar="N", required=True, help="How many items.")
@seed_option
@click.option("--no-repeat", metavar="TABLE", multiple=True, help="Use no row of this table in two items.")
@click.option("--uniform", is_flag=True, help="Make every derivation of a finite language equally likely.")
@click.option("--lists", is_flag=True, help="Write Latin-square presentation lists, shuffled by the seed.")
@click.option("--fillers", type=INPUT, metavar="FILE", help="With --lists: put these sentences between the items.")
@format_option("tsv", "csv", "jsonl", "json", "parquet", help="Without --lists, json is a SyntaxGym suite.")
@output_option
def items(
    grammar: "Grammar",
    number: int,
    seed: int,
    no_repeat: tuple[str, ...],
    uniform: bool,
    lists: bool,
    fillers: str | None,
    form: str,
    output: str | None,
) -> None:
    """Write a factorial design: each derivation is an item, and each output a condition, cut into regions.

    Each item is drawn by its probability among those left. With --no-repeat, the draw starts again, up to 20 times, if
    early items take rows that later ones need.

    A suite has no predictions, and one order of regions: one that a condition lacks is empty there, and regions that
    the conditions order differently are matched by position, as `a/b`.

    --lists writes a list for each condition, in which each item stands once, and no three in a row have one condition.
    Its columns are `list`, `trial`, `item`, `condition`, `sentence` and a `region_NAME` for each region. Each filler is
    in every list, with the condition `filler`: one between any two items while they last, and the rest spread evenly.

    \b
    Examples:
      scfg items attraction -n 12 --no-repeat Head -o items.tsv
      scfg items attraction -n 12 -o suite.json
      scfg items attraction -n 12 --lists --fillers fillers.txt -o lists.csv
    """
    from scfgkit.grammar.grammar import build_of
    from scfgkit.outputs.design import TABLE_COLUMNS
    from scfgkit.scoring.stimulus_files import read_stimuli

    if fillers and not lists:
        raise click.UsageError("--fillers go between the items of --lists; add that")
    padding = (
        [each.words for each in read_stimuli(fillers, given_encoding(), is_numbered=False).each] if fillers else []
    )
    if fillers and not padding:
        raise ScfgError(f"{fillers} holds no sentence to be a filler")
    design = grammar.design(number, seed, no_repeat=no_repeat, uniform=uniform)
    if lists and number % len(design.conditions):
        note(f"warning: {number:,} items do not divide among {len(design.conditions)} conditions, so lists are uneven")
    if 0 < len(padding) < number - 1:
        note(f"warning: it takes {number - 1:,} fillers to part all the items, and {fillers} has {len(padding):,}")
    with open_output(output) as file:
        if lists:
            trials = design.lists(seed, padding)
            write_records(file, form, list(trials[0]), trials)
        elif form == "json":
            file.write(as_json(design.suite(Path(build_of(grammar).source.file).stem)))
        else:
            write_records(file, form, TABLE_COLUMNS, design.rows())
