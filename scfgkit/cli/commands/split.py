"""`scfg split`."""

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from scfgkit.cli.edit_options import edit_options
from scfgkit.cli.grammar_options import conditions_in, grammar_argument
from scfgkit.cli.options import OUTPUT, assignments, given_encoding, seed_option
from scfgkit.experiments.edits import Editing
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


def _shares(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        train, validation, test = (float(part.strip().removesuffix("%")) for part in text.replace("/", ",").split(","))
    except ValueError:
        raise click.BadParameter(f"expected three numbers, such as 80,10,10, not {text!r}") from None
    return [train, validation, test]


def _held_out(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, object]:
    given = assignments(context, option, texts)
    if len(dict(given)) < len(given):
        raise click.BadParameter("two sets have one name; put all of a set's conditions in one pair of quotes")
    return {name: conditions_in(text) for name, text in given}


@click.command()
@grammar_argument
@click.option("-o", "--output", "folder", type=OUTPUT, metavar="DIR", required=True, help="The folder to write.")
@click.option("-n", "number", type=click.IntRange(1), metavar="N", default=10_000, help="Sentences in all [10,000].")
@seed_option
@click.option(
    "--shares", metavar="A,B,C", default="80,10,10", callback=_shares, help="Of train, validation and test [80,10,10]."
)
@click.option(
    "--hold-out",
    metavar="NAME=CONDITIONS",
    multiple=True,
    callback=_held_out,
    help="A further file, with these conditions in place of G's. Nothing that meets them is in the rest.",
)
@click.option("--held-out-size", type=click.IntRange(1), metavar="N", help="Sentences in each such file [as in test].")
@click.option("--unique", is_flag=True, help="Draw no sentence twice.")
@click.option("--negatives", is_flag=True, help="Label each sentence 1, and add a near miss labelled 0.")
@edit_options
@click.option("--format", "form", type=click.Choice(["jsonl", "text"]), default="jsonl", help="[jsonl]")
def split(
    grammar: "Grammar",
    folder: str,
    number: int,
    seed: int,
    shares: list[float],
    hold_out: dict[str, list[dict[str, str]]],
    held_out_size: int | None,
    unique: bool,
    negatives: bool,
    edits: int,
    kinds: tuple[str, ...],
    form: str,
) -> None:
    """Write train, validation and test files that share no sentence, each with the language's distribution.

    \b
    Examples:
      scfg split rohde-plaut/e --length 6.. -n 100000 -o corpus
      scfg split rohde-plaut/e --hold-out deep="--depth RC=3.." -o by-depth
      scfg split dyck --length 20..40 --hold-out long="--length 41..80" --negatives -o recognition
    """
    from scfgkit.experiments.split_folder import designed, write_split
    from scfgkit.grammar.grammar import build_of

    source = click.get_current_context().get_parameter_source
    if not negatives and {source("edits"), source("kinds")} != {ParameterSource.DEFAULT}:
        raise click.UsageError("--edits and --kind say how negative examples are made, so they need --negatives.")
    editing = Editing.checked(edits, kinds) if negatives else None
    design = designed(number, seed, shares, hold_out, held_out_size, unique, editing, form)
    with progress("Splitting", sum(design.sizes.values())) as advance:
        write_split(build_of(grammar), design, folder, given_encoding(), advance)
    note(f"Wrote {folder}: " + ", ".join(f"{name} {size:,}" for name, size in design.sizes.items()))
