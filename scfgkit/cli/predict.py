"""`scfg predict`."""

import json
import tempfile
from typing import TYPE_CHECKING

import click

from scfgkit.console.display import bar_table
from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import INPUT, format_option, given_encoding, jobs_option, output_option, plot_option
from scfgkit.console.output import open_output
from scfgkit.corpora.sentences import read_sentences, split
from scfgkit.plumbing.progress import progress

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scfgkit.corpora.predictions import Predictions
    from scfgkit.grammar.grammar import Grammar

_ROWS = 40


@click.command()
@grammar_argument
@click.argument("prefix", nargs=-1)
@click.option("--top", type=click.IntRange(1), metavar="K", help=f"Only the K likeliest words [{_ROWS}; in JSON, all].")
@format_option("text", "json")
@plot_option
@click.option(
    "--input",
    "corpus",
    type=INPUT,
    metavar="FILE",
    help="Predict every token of these sentences, into -o F.npz or F.tsv.",
)
@jobs_option
@output_option
def predict(
    grammar: "Grammar",
    prefix: tuple[str, ...],
    top: int | None,
    form: str,
    plot: str | None,
    corpus: str | None,
    jobs: int | None,
    output: str | None,
) -> None:
    """Give the exact distribution of the next word.

    \b
    Examples:
      scfg predict oz "dog that dorothy"
      scfg predict rohde-plaut/e "boys who" --top 5 --format json
      scfg predict rohde-plaut/e --input train.txt -o exact.npz
    """
    if corpus is not None:
        if prefix or top or plot or form != "text" or output in (None, "-"):
            raise click.UsageError("--input needs -o FILE.npz, and takes no PREFIX, --top, --format or --plot")
        _write_prediction_file(grammar, corpus, str(output), jobs)
        return
    distribution = grammar.predict(prefix)
    if plot:
        from scfgkit.console.plots import plot_next_word

        plot_next_word(plot, " ".join(split(prefix)), distribution, top)
    with open_output(output) as file:
        if form == "json":
            file.write(json.dumps(dict(list(distribution.items())[:top]), ensure_ascii=False) + "\n")
        else:
            bar_table(file, ("word", "probability"), distribution, top or _ROWS)


def _write_prediction_file(grammar: "Grammar", corpus: str, path: str, jobs: int | None) -> None:
    from scfgkit.corpora.predictions import write_predictions
    from scfgkit.grammar.grammar import build_of

    vocabulary = build_of(grammar).engine.vocabulary
    # The size must be known first, and the corpus may be a pipe, which can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as copy:
        tokens = 0
        for words in vocabulary.closed(read_sentences(corpus, given_encoding())):
            copy.write(" ".join(words) + "\n")
            tokens += len(words)
        copy.seek(0)
        with progress("Predicting", tokens) as advance:

            def batches() -> "Iterator[Predictions]":
                for batch in grammar.predict_batches(copy, jobs):
                    yield batch
                    advance(len(batch.probabilities))

            write_predictions(path, grammar.vocabulary, batches(), tokens)
