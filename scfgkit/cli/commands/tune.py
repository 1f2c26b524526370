"""`scfg tune`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import assignments, output_option
from scfgkit.cli.output import open_output
from scfgkit.cli.vary import read_spans

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


def _targets(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    given = assignments(context, option, texts)
    if len(dict(given)) < len(given):
        raise click.BadParameter("a figure can have only one target")
    try:
        return {name: float(value) for name, value in given}
    except ValueError:
        raise click.BadParameter("expected a number after `=`, as in mean_length=6") from None


@click.command()
@grammar_argument
@click.option("--vary", metavar="P[=LOW..HIGH]", multiple=True, required=True, help="A param to find.")
@click.option(
    "--target",
    "targets",
    metavar="FIGURE=VALUE",
    multiple=True,
    required=True,
    callback=_targets,
    help="mean_length, share:NAME (of sentences that use a nonterminal) or uses:NAME (in a sentence).",
)
@output_option
def tune(grammar: "Grammar", vary: tuple[str, ...], targets: dict[str, float], output: str | None) -> None:
    """Solve for the params that give exact figures. Give as many params as targets.

    A param is sought from 0 upward, for as long as the grammar loads, or in a range such as embed=0..0.3. If several
    values would do, one near the present value is given. A param that matters only as a whole number, such as a depth,
    is tried up to 100 unless it has a range, and cannot be varied along with others.

    \b
    Examples:
      scfg tune rohde-plaut/e --vary embed --target mean_length=5.75
      scfg tune oz --vary complex --vary embed --target share:RC=0.5 --target mean_length=6
    """
    from scfgkit.experiments.tuning import tune as solve

    solution = solve(grammar, read_spans(vary), targets)
    with open_output(output) as file:
        file.writelines(f"{name}={value:.12g}\n" for name, value in solution.items())
