"""`scfg negatives`."""

from itertools import chain
from typing import TYPE_CHECKING

import click

from scfgkit.cli.edit_options import edit_options
from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import (
    INPUT,
    exclude_option,
    excluded,
    format_option,
    given_encoding,
    output_option,
    seed_option,
)
from scfgkit.cli.output import open_output
from scfgkit.corpora.sentences import read_sentences
from scfgkit.experiments.edits import Editing
from scfgkit.plumbing.display import write_records
from scfgkit.plumbing.progress import counted, note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many pairs [10].")
@seed_option
@edit_options
@click.option("--unique", is_flag=True, help="Give no sentence and no near miss twice.")
@exclude_option
@click.option(
    "--balance",
    "training",
    type=INPUT,
    metavar="TRAINING_FILE",
    help="Match the labels on length, and on chunk strength in these strings. Nothing is repeated.",
)
@format_option("tsv", "csv", "jsonl", "json", "parquet")
@output_option
def negatives(
    grammar: "Grammar",
    number: int,
    seed: int,
    edits: int,
    kinds: tuple[str, ...],
    unique: bool,
    exclude: tuple[str, ...],
    training: str | None,
    form: str,
    output: str | None,
) -> None:
    """Label sentences 1, and near misses 0. Each near miss is proved to be outside the language.

    Conditions select the sentences alone. A sentence and its near miss share a `pair` number; `edits` gives each edit
    with its positions, from 1; and `fails_at` is the first word that cannot stand where it does, which may be the end
    marker. Swaps and moves keep the words, and only insertions and deletions change the length.

    \b
    Examples:
      scfg negatives dyck --length 10..40 -n 1000 -o recognition.tsv
      scfg negatives rohde-plaut/e --edits 2 --kind swap --kind move
      scfg negatives reber --balance training.txt -n 25 -o test.csv
    """
    from scfgkit.experiments.negatives import LABEL_COLUMNS, labelled_pairs

    if training is not None:
        from scfgkit.experiments.balance import balanced_negatives

        studied = read_sentences(training, given_encoding(), negatives=False)
        found = balanced_negatives(grammar, studied, number, seed, edits=edits, kinds=kinds, exclude=excluded(exclude))
        with open_output(output) as file:
            found.items.write_to(file, form)
        note(found.balance.text().rstrip())
        return
    pairs = labelled_pairs(grammar, number, seed, Editing.checked(edits, kinds), unique, excluded(exclude))
    with open_output(output) as file, progress("Making pairs", number) as advance:
        write_records(file, form, ["sentence", *LABEL_COLUMNS], chain.from_iterable(counted(pairs, advance)))
