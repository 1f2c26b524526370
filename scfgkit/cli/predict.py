"""`scfg predict`, `surprisal` and `parse`."""

import json
import tempfile
from itertools import chain
from typing import TYPE_CHECKING

import click

from scfgkit.cli.common import given_encoding, grammar_argument, note, open_output, output_option, progress
from scfgkit.cli.display import Delimited, bar_table, probability_text
from scfgkit.formats.corpus import closed, read_sentences, split

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scfgkit.core.scfg import Array
    from scfgkit.formats.predictions import Predictions
    from scfgkit.grammar import Grammar

_ROWS = 40
_DECIMALS = 12

_jobs_option = click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many cores to use [all].")
_format_option = click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="[text]")


@click.command()
@grammar_argument
@click.argument("prefix", nargs=-1)
@click.option("--top", type=click.IntRange(1), metavar="K", help=f"Only the K likeliest words [{_ROWS}; in JSON, all].")
@_format_option
@click.option("--plot", metavar="FILE", help="Draw the distribution, as .png, .svg or .pdf.")
@click.option("--input", "corpus", metavar="FILE", help="Predict every token of these sentences, into an .npz file.")
@_jobs_option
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
        from scfgkit.cli.plots import plot_next_word

        plot_next_word(plot, " ".join(split(prefix)), distribution, top)
    with open_output(output) as file:
        if form == "json":
            file.write(json.dumps(dict(list(distribution.items())[:top]), ensure_ascii=False) + "\n")
        else:
            bar_table(file, ("word", "probability"), distribution, top or _ROWS)


def _write_prediction_file(grammar: "Grammar", corpus: str, path: str, jobs: int | None) -> None:
    from scfgkit.formats.predictions import write_predictions

    # The size must be known first, and the corpus may be a pipe, which can be read only once.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as copy:
        tokens = 0
        for words in closed(read_sentences(corpus, given_encoding()), grammar.vocabulary[-1]):
            copy.write(" ".join(words) + "\n")
            tokens += len(words)
        copy.seek(0)
        with progress("Predicting", tokens) as advance:

            def batches() -> "Iterator[Predictions]":
                for batch in grammar.predict_batches(copy, jobs):
                    yield batch
                    advance(len(batch.probabilities))

            write_predictions(path, grammar.vocabulary, batches(), tokens)


@click.command()
@grammar_argument
@click.argument("corpus", metavar="FILE")
@_jobs_option
@output_option
def surprisal(grammar: "Grammar", corpus: str, jobs: int | None, output: str | None) -> None:
    """Give each token's surprisal, and the entropy before it, in bits, as TSV.

    FILE has a sentence a line; - is standard input. An impossible word gets inf, and the rest of its sentence nan.

    \b
    Examples:
      scfg surprisal rohde-plaut/e train.txt -o train.tsv
      scfg sample oz -n 3 | scfg surprisal oz -
    """
    import numpy as np

    table = Delimited(output)
    header = table.header(["sentence_id", "token_id", "token", "surprisal", "entropy"])
    done = impossible = 0
    first_failure = None
    batches = grammar._surprisal_batches(read_sentences(corpus, given_encoding()), jobs)
    with open_output(output) as file, progress("Sentences") as advance:
        for batch, offsets, surprisals, entropies in batches:
            sentence = np.repeat(np.arange(len(batch)), np.diff(offsets))
            position = np.arange(offsets[-1]) - offsets[sentence]
            words = map(table.cell, chain.from_iterable(batch))
            columns = _texts(done + sentence + 1), _texts(position + 1), words, _texts(surprisals), _texts(entropies)
            file.write(header + "\n".join(map(table.delimiter.join, zip(*columns, strict=True))) + "\n")
            failures = np.flatnonzero(np.isinf(surprisals))
            if failures.size and not first_failure:
                number, at = int(sentence[failures[0]]), int(position[failures[0]])
                first_failure = grammar._engine.failure(batch[number], at, f"sentence {done + number + 1:,}: ")
            header, done, impossible = "", done + len(batch), impossible + failures.size
            advance(len(batch))
        file.write(header)
    if impossible:
        verb = "is" if impossible == 1 else "are"
        note(f"warning: {impossible:,} of {done:,} sentences {verb} not in the language. The first is {first_failure}")


def _texts(numbers: "Array") -> list[str]:
    """Printing numbers is the slow part, and most of them repeat."""
    import numpy as np

    distinct, which = np.unique(numbers.round(_DECIMALS), return_inverse=True)
    return list(np.array(list(map(repr, distinct.tolist())), dtype=object)[which])


@click.command()
@grammar_argument
@click.argument("sentence", nargs=-1, required=True)
@_format_option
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
