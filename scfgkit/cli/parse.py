"""`scfg parse`."""

import json
from typing import TYPE_CHECKING

import click

from scfgkit.console.display import probability_text
from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import format_option, output_option
from scfgkit.console.output import open_output

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.argument("sentence", nargs=-1, required=True)
@format_option("text", "json")
@output_option
def parse(grammar: "Grammar", sentence: tuple[str, ...], form: str, output: str | None) -> None:
    """Give a sentence's probability and its best tree, or say which word fails and on which constraint.

    \b
    Examples:
      scfg parse rohde-plaut/e "boys who sing walk"
      scfg parse oz "dog that dorothy loves bites witch" --format json
    """
    from math import exp

    tree, whole, best = grammar.parse(sentence)
    with open_output(output) as file:
        if form == "json":
            record = {
                "probability": exp(whole),
                "log_probability": whole,
                "tree": str(tree),
                "tree_log_probability": best,
            }
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
        else:
            share = f" (this tree has {100 * exp(best - whole):.4g}% of it)" if whole - best > 1e-9 else ""
            file.write(f"probability {probability_text(whole)}{share}\n\n{tree}\n\n{tree.drawing()}\n")
