"""`srn surprisal`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import given_cut
from scfgkit.cli.memory_options import draws_seed_option, memory_options, note_drawn_rows
from scfgkit.cli.options import INPUT, jobs_option
from scfgkit.cli.surprisal_options import TableOptions, surprisal_options
from srn.cli.options import ModelOpener, against_option, model_options, model_progress

if TYPE_CHECKING:
    from scfgkit import Grammar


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
    table: TableOptions,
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
    from srn.models.revisions import each_revision
    from srn.models.storage import is_pretrained

    note_drawn_rows(draws)
    open_model = open_model.reading(models, memory, draws, seed)

    def opener(name: str) -> Callable[[], Any]:
        # Beside a pretrained model, the options for that are not meant for a learner.
        is_spared = any(map(is_pretrained, models)) and not is_pretrained(name)
        chosen = replace(open_model, device=None, settings={}) if is_spared else open_model
        return lambda: chosen(name, grammar.vocabulary if grammar else ())

    openers = {name: opener(name) for model in models for name in each_revision(model)}
    read, is_several = table.read(file), len(openers) > 1
    table.write(measurements(openers, read, grammar, table.counted, given_cut(), jobs, is_several, model_progress))
