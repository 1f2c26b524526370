"""`scfg compile`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import output_option
from scfgkit.console.output import open_output

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_FORMAT_OF_SUFFIX = {".pcfg": "nltk", ".cfg": "nltk", ".gr": "gr"}


@click.command("compile")
@grammar_argument
@click.option("--to", type=click.Choice(["grammar", "nltk", "gr"]), help="The format [by the -o file's extension].")
@output_option
def compile_grammar(grammar: "Grammar", to: str | None, output: str | None) -> None:
    """Write the plain SCFG, which loads again and means the same.

    \b
    Examples:
      scfg compile oz -o plain.grammar
      scfg compile rohde-plaut/e --length ..8 --to nltk -o short.pcfg
    """
    text = grammar.export(to or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "grammar"))
    with open_output(output) as file:
        file.write(text)
