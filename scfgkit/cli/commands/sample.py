"""`scfg sample`."""

from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import exclude_option, excluded, format_option, output_option, seed_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.option("-n", "number", type=click.IntRange(0), metavar="N", default=10, help="How many sentences [10].")
@seed_option
@click.option("--unique", is_flag=True, help="Draw no sentence twice.")
@click.option("--uniform", is_flag=True, help="Make every derivation of a finite language equally likely.")
@exclude_option
@click.option("--arguments", is_flag=True, help="Show each nonterminal's arguments in its tree, as NP(boy,sg).")
@format_option(
    "text", "tree", "tsv", "csv", "jsonl", "json", "parquet", help="Tables and JSON hold the grammar's outputs too."
)
@output_option
def sample(
    grammar: "Grammar",
    number: int,
    seed: int,
    unique: bool,
    uniform: bool,
    exclude: tuple[str, ...],
    arguments: bool,
    form: str,
    output: str | None,
) -> None:
    """Draw sentences, one a line. A seed always gives the same ones, and a larger -n only adds to them.

    --unique and --exclude keep the odds among the sentences that remain, so the sample is longer than the language;
    `scfg split` keeps its distribution. Asking for more than exist is an error. The sentences are the same in every
    format, unless those options rule out nearly all the probability. --uniform needs finitely many derivations, each
    being one run of choices of alternatives and rows.

    JSON has `sentence`, each output, `words`, `tree`, the sentence's natural `log_probability`, and each word's
    `depths` (the nonterminals above it) and `categories` (its table, else the nonterminal whose only child it is, else
    the word). In a tree, a bracket or backslash in a word gets a backslash before it.

    \b
    Examples:
      scfg sample rohde-plaut/e -n 10000 --seed 1 -o train.txt
      scfg sample rohde-plaut/e --count RC=3 --unique --exclude train.txt
      scfg sample oz --length 6 --uniform --format tree --arguments
      scfg sample dyck --length 100.. --cut 64 -o texts.jsonl
      scfg sample scan -n 1000 -o commands.tsv
    """
    from scfgkit.experiments.sample_files import write_sample

    if arguments and form not in ("tree", "jsonl", "json"):
        raise click.UsageError("--arguments shows in trees; add --format tree, jsonl or json")
    options: dict[str, Any] = {"unique": unique, "uniform": uniform, "exclude": excluded(exclude)}
    with open_output(output) as file, progress("Sampling", number) as advance:
        write_sample(grammar, file, number, seed, format=form, arguments=arguments, advance=advance, **options)
