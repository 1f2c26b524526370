"""`srn closest`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.memory_options import check_memory, note_drawn_rows
from scfgkit.cli.options import INPUT, format_option, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.plumbing import limits
from scfgkit.plumbing.progress import progress
from srn.cli.options import ModelOpener, corpus_of, model_options
from srn.training import TEST_SEED

if TYPE_CHECKING:
    from scfgkit import Grammar

_SENTENCES = 500
_DRAWS = 100


@click.command(short_help="Say which window or decay a model is closest to.")
@click.argument("models", type=INPUT, metavar="MODEL...", nargs=-1, required=True)
@grammar_argument
@click.option(
    "--memory",
    "memories",
    metavar="M",
    multiple=True,
    callback=check_memory,
    help="Try this memory; give several [windows from 0 to 10, and decays from 0.7 to 0.02].",
)
@click.option(
    "--draws",
    type=click.IntRange(2, limits.MEMORIES),
    metavar="N",
    default=_DRAWS,
    help=f"Sample N memories where there are more than that [{_DRAWS}].",
)
@click.option(
    "-n", "--sentences", metavar="N", type=click.IntRange(1), help=f"Draw so many sentences from G [{_SENTENCES}]."
)
@click.option("--input", "file", type=INPUT, metavar="FILE", help="Score these sentences instead.")
@click.option(
    "--seed", metavar="S", type=click.IntRange(0), default=TEST_SEED, help=f"For the corpus and draws [{TEST_SEED}]."
)
@click.option("--extra-words", is_flag=True, help="Count the model's words that G lacks as illegal.")
@plot_option
@format_option("text", "tsv", "csv", "jsonl", "json", "parquet")
@output_option
@model_options
def closest(
    models: tuple[str, ...],
    grammar: "Grammar",
    memories: tuple[str, ...],
    draws: int,
    sentences: int | None,
    file: str | None,
    seed: int,
    extra_words: bool,
    plot: str | None,
    form: str,
    output: str | None,
    open_model: ModelOpener,
) -> None:
    """Score each MODEL against ideal readers of G who forget, and one who does not, and mark the least divergence.

    \b
    Examples:
      srn closest net.npz rohde-plaut/e --plot closest.png
      srn closest early.npz late.npz rohde-plaut/e --memory window=2 --memory window=3 --memory erase=0.1
    """
    from scfgkit import closest_memory

    loaded = {name: replace(open_model, draws=draws, seed=seed)(name, grammar.vocabulary) for name in models}
    count = sentences or (None if file else _SENTENCES)
    with progress("Scoring sentences", None if file else count) as advance:
        corpus = corpus_of(grammar, file, count, seed)
        options: dict[str, Any] = {"memories": memories} if memories else {}
        table = closest_memory(
            grammar, corpus, loaded, draws=draws, seed=seed, extra_words=extra_words, advance=advance, **options
        )
    with open_output(output) as out:
        if form == "text":
            out.write(table.text())
        else:
            table.write_to(out, form)
    if not memories or not all(memory.startswith("window=") for memory in memories):
        note_drawn_rows(draws)
    if plot:
        from srn.evaluation.curves import plot_closest

        plot_closest(plot, table)
