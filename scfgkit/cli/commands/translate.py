"""`scfg translate`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, format_option, numbered_corpus, output_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import write_records
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.argument("file", type=INPUT)
@click.option("--top", type=click.IntRange(1), metavar="K", default=1, help="How many derivations of each [1].")
@format_option("tsv", "csv", "jsonl", "json", "parquet")
@output_option
def translate(grammar: "Grammar", file: str, top: int, form: str, output: str | None) -> None:
    """Give the outputs of each sentence's likeliest derivation, and its share of the sentence's probability.

    FILE has a sentence a line, or a `sentence` column; - is standard input. A sentence outside the language has empty
    outputs and a share of 0.

    \b
    Examples:
      echo "jump twice after walk left" | scfg translate scan -
      scfg translate logical-forms sentences.txt --top 3 -o meanings.tsv
    """
    from scfgkit.experiments.listings import translated_records

    outside: list[int] = []
    with progress("Translating", None) as advance:
        records = translated_records(grammar, numbered_corpus(file), top, form in ("tsv", "csv"), outside, advance)
        with open_output(output) as written:
            write_records(written, form, ["sentence_id", "sentence", *grammar.outputs, "share"], records)
    if outside:
        count = "1 sentence is" if len(outside) == 1 else f"{len(outside):,} sentences are"
        note(f"warning: {count} outside the language, first sentence {outside[0]:,}; `scfg parse` says why")
