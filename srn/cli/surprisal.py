"""`srn surprisal`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from scfgkit.cli.memory_options import draws_seed_option, memory_options, note_drawn_rows
from scfgkit.cli.options import INPUT, jobs_option
from scfgkit.cli.surprisal_options import surprisal_options
from srn.cli.options import ModelOpener, against_option, model_options

if TYPE_CHECKING:
    from scfgkit import Grammar
    from scfgkit.scoring.table_request import TableRequest


@click.command(short_help="Give a model's surprisal at each word of some stimuli.")
@click.argument("models", type=INPUT, metavar="MODEL...", nargs=-1, required=True)
@click.argument("file", type=INPUT)
@surprisal_options
@memory_options
@draws_seed_option
@model_options
@against_option
@jobs_option
def surprisal(
    models: tuple[str, ...],
    file: str,
    memory: str | None,
    draws: int | None,
    seed: int,
    open_model: ModelOpener,
    grammar: "Grammar | None",
    jobs: int | None,
    table: "TableRequest",
    write: Callable[..., None],
) -> None:
    """Give each word's surprisal under each MODEL, and the entropy before it, in bits, as TSV.

    MODEL is a model file, hf:NAME_OR_FOLDER, a grammar, or GRAMMAR@MEMORY.

    FILE has a sentence a line; or is a table with a column `sentence`, or `item`, `condition`, `region` and `text`, or
    `item`, `zone` and `word`; or holds minimal pairs, or a SyntaxGym suite. Each text is read afresh.

    --against G adds the exact surprisal, the divergence in nats, the probability on illegal words and outside the
    vocabulary, and the grammatical prediction error; with --frequencies, also that error with targets by frequency.

    \b
    Examples:
      srn surprisal hf:openai-community/gpt2 stimuli.csv --by region --plot regions.png
      srn surprisal hf:openai-community/gpt2 reading-times.csv --spillover 2 --word-length -o joined.csv
      srn surprisal net.npz test.txt --against rohde-plaut/e -o test.tsv
      srn surprisal hf:openai-community/gpt2 net.npz agree.jsonl --against rohde-plaut/e --plot agree.png
    """
    from srn.evaluation.surprisal_tables import measurements
    from srn.models.protocol import model_progress

    note_drawn_rows(draws)
    openers = open_model.reading(models, memory, draws, seed).each(models, grammar.vocabulary if grammar else ())
    write(measurements(openers, table.read(file), table, grammar, jobs, len(openers) > 1, model_progress))
