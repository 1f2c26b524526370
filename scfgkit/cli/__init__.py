"""The `scfg` command. Its modules import the library only once a command runs, so that `--help` is instant."""

import click

from scfgkit import __version__
from scfgkit.cli.check import check
from scfgkit.cli.common import Program
from scfgkit.cli.grammars import compile_grammar, list_grammars, tune
from scfgkit.cli.predict import parse, predict, surprisal
from scfgkit.cli.sample import enumerate_sentences, pairs, sample
from scfgkit.cli.score import score

_COMMANDS = [list_grammars, check, compile_grammar, sample, enumerate_sentences, predict, surprisal, parse, tune, pairs]


@click.group(cls=Program, commands=[*_COMMANDS, score])
@click.version_option(__version__, prog_name="scfgkit")
def main() -> None:
    """Corpora, test items and the exact next word, from one grammar.

    G is a .grammar, .pcfg, .cfg or .gr file, or the name of a bundled grammar.

    \b
    Examples:
      scfg list
      scfg sample rohde-plaut/e -n 5
      scfg predict oz "dog that dorothy"
    """
