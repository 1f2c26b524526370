"""`scfg score`."""

from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.memory_options import draws_seed_option, memory_options, note_drawn_rows, reader_of
from scfgkit.cli.options import INPUT, given_encoding
from scfgkit.cli.output import open_output
from scfgkit.cli.scores import scores_as_dict, scores_as_text, scoring_options
from scfgkit.plumbing.display import as_json
from scfgkit.plumbing.progress import counted, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command(short_help="Measure a model's distance from the exact distribution.")
@grammar_argument
@click.argument("file", type=INPUT)
@click.option("--predictions", type=INPUT, metavar="F.npz", required=True, help="The model's prediction file for FILE.")
@click.option("--unnormalised", is_flag=True, help="Accept rows that do not sum to 1, such as sigmoid outputs.")
@memory_options
@draws_seed_option
@scoring_options
def score(
    grammar: "Grammar",
    file: str,
    predictions: str,
    unnormalised: bool,
    memory: str | None,
    draws: int | None,
    seed: int,
    by: tuple[str, ...],
    style: str,
    output: str | None,
    **options: Any,
) -> None:
    """Measure how far any model's predictions for the sentences of FILE are from the exact ones.

    A token's category is that of the word that came, and a length counts the end marker only if G declares one. Blame
    calls the --extra-words `unknown word`. In JSON, an infinite figure is null.

    \b
    Examples:
      scfg score rohde-plaut/e test.txt --predictions model.npz
      scfg score rohde-plaut/e test.txt --predictions model.npz --blame --by position
    """
    from scfgkit.corpora.sentences import read_sentences
    from scfgkit.scoring import scorer

    reader = reader_of(grammar, memory, draws, seed)
    with open_output(output) as out:
        with progress("Scoring sentences") as advance:
            sentences = counted(read_sentences(file, given_encoding(), negatives=False), advance)
            scores = scorer.score(reader or grammar, sentences, predictions, normalised=not unnormalised, **options)
        out.write(as_json(scores_as_dict(scores)) if style == "json" else scores_as_text(scores, by))
    note_drawn_rows(draws)
