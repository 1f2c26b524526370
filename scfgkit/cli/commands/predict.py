"""`scfg predict`."""

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.memory_options import draws_seed_option, memory_options, note_drawn_rows, reader_of
from scfgkit.cli.options import INPUT, format_option, given_encoding, jobs_option, output_option, plot_option
from scfgkit.cli.output import open_output
from scfgkit.corpora.sentences import split
from scfgkit.plumbing.display import as_json, bar_table
from scfgkit.plumbing.errors import SentenceError
from scfgkit.plumbing.progress import note
from scfgkit.scoring.unknown_words import note_unknown_words

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.memory.reader import Reader

_ROWS = 40


@click.command()
@grammar_argument
@click.argument("prefix", nargs=-1)
@click.option("--then", "rest", metavar="REST", help="Give the one word before REST, which finishes the sentence.")
@click.option("--after", metavar="PATTERN", help='In place of PREFIX, as "... boy _": _ is a word, and ... any number.')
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
@click.option("--masked", is_flag=True, help="With --input: each token given all the others of its sentence.")
@memory_options
@draws_seed_option
@jobs_option
@output_option
def predict(
    grammar: "Grammar",
    prefix: tuple[str, ...],
    rest: str | None,
    after: str | None,
    top: int | None,
    form: str,
    plot: str | None,
    corpus: str | None,
    masked: bool,
    memory: str | None,
    draws: int | None,
    seed: int,
    jobs: int | None,
    output: str | None,
) -> None:
    """Give the exact distribution of the next word, or of a word in the middle.

    \b
    Examples:
      scfg predict oz "dog that dorothy"
      scfg predict rohde-plaut/e "boys who" --top 5 --format json
      scfg predict rohde-plaut/e "boys who" --then "dogs sing"
      scfg predict rohde-plaut/e --after "... who _"
      scfg predict rohde-plaut/e "boy who chases girls" --memory erase=0.2
      scfg predict rohde-plaut/e --input train.txt -o exact.npz
      scfg predict rohde-plaut/e --input test.txt --masked -o masked.npz
    """
    if after is not None and (prefix or rest is not None or corpus is not None or memory is not None):
        raise click.UsageError("--after gives the words so far, and takes no PREFIX, --then, --input or --memory")
    if memory is not None and (rest is not None or masked):
        raise click.UsageError("--memory is of the words before, and takes no --then or --masked")
    reader = reader_of(grammar, memory, draws, seed)
    if corpus is not None:
        has_format = click.get_current_context().get_parameter_source("form") is ParameterSource.COMMANDLINE
        if prefix or rest is not None or top or plot or (has_format and form != "text") or output in (None, "-"):
            raise click.UsageError("--input needs -o FILE.npz, and takes no PREFIX, --then, --top, --format or --plot")
        from scfgkit.scoring.exact_files import write_exact_rows

        write_exact_rows(reader or grammar, corpus, str(output), given_encoding(), masked, jobs)
        note_drawn_rows(draws)
        return
    if masked:
        raise click.UsageError("--masked needs --input FILE; for one word, give PREFIX and --then REST")
    note_unknown_words(grammar, (*prefix, rest or ""))
    if after is not None:
        from scfgkit.memory.after import predict_after

        distribution = predict_after(grammar, after)
    elif reader:
        distribution = reader.predict(prefix)
        _note_doubts(reader, prefix)
    else:
        distribution = grammar.predict(prefix) if rest is None else grammar.predict(prefix, then=rest)
    if plot:
        from scfgkit.grammar.plots import plot_next_word

        plot_next_word(plot, " ".join(split(after or prefix)), distribution, top, rest)
    with open_output(output) as file:
        if form == "json":
            file.write(as_json(dict(list(distribution.items())[:top]), indent=None))
        else:
            bar_table(file, ("word", "probability"), distribution, top or _ROWS)


def _note_doubts(reader: "Reader", prefix: tuple[str, ...]) -> None:
    try:
        reader.grammar.begin().feed(prefix)
    except SentenceError as error:
        note(f"warning: no sentence begins so, and only the memories that hide this count: {error}")
    if reader.draws and any((errors := reader.standard_errors(prefix)).values()):
        worst = max(errors, key=errors.__getitem__)
        note(f"From {reader.draws:,} draws. The largest standard error is {errors[worst]:.2g}, for `{worst}`.")
