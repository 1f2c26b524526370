"""The `scfg` command. Its modules import the library only once a command runs, so that `--help` is instant."""

import click

from scfgkit import __version__
from scfgkit.cli.program import CommandGroup


@click.group(cls=CommandGroup, package="scfgkit.cli.commands")
@click.version_option(__version__, prog_name="scfgkit")
def main() -> None:
    """Corpora, test items and the exact next word, from one grammar.

    G is a .grammar, .pcfg, .cfg, .fcfg or .gr file, an earleyx rule file, or the name of a bundled grammar.

    \b
    Examples:
      scfg list
      scfg sample rohde-plaut/e -n 5
      scfg predict oz "dog that dorothy"
    """
