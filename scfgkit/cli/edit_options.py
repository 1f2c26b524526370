"""The options that say how a negative example is made."""

import click

from scfgkit.cli.options import Command
from scfgkit.experiments.edits import ALL_KINDS, KINDS


def edit_options(command: Command) -> Command:
    command = click.option(
        "--kind",
        "kinds",
        type=click.Choice(ALL_KINDS),
        multiple=True,
        default=KINDS,
        help="Make only such edits [replace, swap and move].",
    )(command)
    return click.option(
        "--edits", type=click.IntRange(1), metavar="K", default=1, help="How many edits make a near miss [1]."
    )(command)
