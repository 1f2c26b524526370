"""`scfg compile`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.files import extension

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar

_FORMAT_OF_EXTENSION = {"pcfg": "nltk", "cfg": "nltk", "gr": "gr"}


@click.command("compile")
@grammar_argument
@click.option(
    "--to", type=click.Choice(["grammar", "nltk", "gr", "tokenizer"]), help="The format [by the -o file's extension]."
)
@output_option
def compile_grammar(grammar: "Grammar", to: str | None, output: str | None) -> None:
    """Write the plain SCFG, which loads again and means the same; or a tokenizer of its words.

    The tokenizer is a folder, which Hugging Face's AutoTokenizer loads.

    \b
    Examples:
      scfg compile oz -o plain.grammar
      scfg compile rohde-plaut/e --length ..8 --to nltk -o short.pcfg
      scfg compile oz --to tokenizer -o oz-tokenizer
    """
    if to == "tokenizer":
        if output is None or output == "-":
            raise click.UsageError("a tokenizer is a folder of files; name it with -o DIR")
        grammar.save_tokenizer(output)
        return
    text = grammar.export(to or _FORMAT_OF_EXTENSION.get(extension(output), "grammar"))
    with open_output(output) as file:
        file.write(text)
