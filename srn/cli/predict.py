"""`srn predict`."""

from typing import TYPE_CHECKING

import click

from scfgkit.cli.grammar_options import given_cut
from scfgkit.cli.memory_options import draws_seed_option, memory_options, note_drawn_rows
from scfgkit.cli.options import INPUT, format_option, given_encoding, output_option, warn_of_unused
from scfgkit.cli.output import open_output
from scfgkit.plumbing.display import as_json, bar_table
from srn.cli.options import ModelOpener, against_option, model_options

if TYPE_CHECKING:
    from scfgkit import Grammar

_ROWS = 40


@click.command(short_help="Show what a model expects next.")
@click.argument("model", type=INPUT)
@click.argument("prefix", nargs=-1)
@click.option("--top", metavar="K", type=click.IntRange(1), help=f"Only the K likeliest words [{_ROWS}; in JSON, all].")
@format_option("text", "json", name="style")
@click.option(
    "--input",
    "file",
    type=INPUT,
    metavar="FILE",
    help="Predict every token of these sentences, into -o F.npz or F.tsv.",
)
@output_option
@memory_options
@draws_seed_option
@model_options
@against_option
def predict(
    model: str,
    prefix: tuple[str, ...],
    top: int | None,
    style: str,
    file: str | None,
    output: str | None,
    memory: str | None,
    draws: int | None,
    seed: int,
    open_model: ModelOpener,
    grammar: "Grammar | None",
) -> None:
    """Show what MODEL expects after PREFIX, or write a prediction file for `scfg score`.

    MODEL is a model file, hf:NAME_OR_FOLDER, a grammar, or GRAMMAR@MEMORY.

    An hf: model predicts the words of --against G, or else any words.

    \b
    Examples:
      srn predict net.npz "boy who chases girls" --top 5
      srn predict net.npz --input test.txt -o predictions.npz
      srn predict hf:openai-community/gpt2 "The keys to the cabinet"
      srn predict hf:openai-community/gpt2 "boy who chases girls" --against rohde-plaut/e
    """
    from scfgkit.corpora.predictions import OTHER_WORDS
    from srn.models.predicting import predict_file, predict_next
    from srn.models.protocol import model_progress
    from srn.models.storage import is_pretrained

    if file and (prefix or top or output in (None, "-")):
        raise click.UsageError("--input needs -o F.npz or -o F.tsv, and takes no PREFIX and no --top.")
    if file and is_pretrained(model) and grammar is None:
        raise click.UsageError(
            "With --input, an hf: model needs --against G, for the words that its rows are to cover."
        )
    if grammar is not None and not is_pretrained(model):
        raise click.UsageError(f"--against gives an hf: model its words, but {model} has its own.")
    note_drawn_rows(draws)
    loaded = open_model.reading([model], memory, draws, seed)(model, grammar.vocabulary if grammar else ())
    if file:
        warn_of_unused("the extension of -o gives a prediction file its format", "--format")
        with model_progress(loaded, "Predicting sentences") as advance:
            predict_file(loaded, file, str(output), given_encoding(), advance, cut=given_cut())
        return
    row = predict_next(loaded, prefix, top or _ROWS)
    # The mass outside the vocabulary is no word, and is shown whatever the number of words.
    outside = {OTHER_WORDS: row.pop(OTHER_WORDS)} if OTHER_WORDS in row else {}
    with open_output(output) as out:
        if style == "json":
            out.write(as_json({word: value for word, value in list(row.items())[:top] if value} | outside))
        else:
            bar_table(out, ("word", "output"), row, top or _ROWS)
            out.writelines(f"{name}: {value:.6g}\n" for name, value in outside.items())
