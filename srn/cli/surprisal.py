"""`srn surprisal`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.options import INPUT, given_encoding, jobs_option
from scfgkit.cli.surprisal_tables import as_sentences_of, surprisal_options, write_surprisals
from scfgkit.plumbing.progress import note
from srn.cli.options import ModelOpener, against_option, model_options, model_progress

if TYPE_CHECKING:
    from scfgkit import Grammar


@click.command(short_help="Give a model's surprisal at each word of some stimuli.")
@click.argument("models", type=INPUT, metavar="MODEL...", nargs=-1, required=True)
@click.argument("file", type=INPUT)
@surprisal_options
@model_options
@against_option
@jobs_option
def surprisal(
    models: tuple[str, ...],
    file: str,
    input_encoding: str | None,
    open_model: ModelOpener,
    grammar: "Grammar | None",
    jobs: int | None,
    **layout: Any,
) -> None:
    """Give each word's surprisal under each MODEL, and the entropy before it, in bits, as TSV.

    MODEL is a model file, or hf:NAME_OR_FOLDER. FILE has a sentence a line, or is a table with a column `sentence`, a
    table of `item`, `condition`, `region` and `text`, minimal pairs, or a SyntaxGym suite. Each is read afresh.

    --against G adds the exact surprisal, the divergence in nats, the probability on illegal words and outside the
    vocabulary, and the grammatical prediction error.

    \b
    Examples:
      srn surprisal hf:openai-community/gpt2 stimuli.csv --by region --plot regions.png
      srn surprisal net.npz test.txt --against rohde-plaut/e -o test.tsv
      srn surprisal hf:openai-community/gpt2 net.npz agree.jsonl --against rohde-plaut/e --plot agree.png
    """
    from scfgkit.corpora.vocabulary import Vocabulary
    from scfgkit.scoring.region_tables import Measured
    from scfgkit.scoring.stimulus_files import read_stimuli
    from srn.evaluation.surprisals import COMPARISONS, FIGURES, GrammarComparison, measured
    from srn.models.storage import is_pretrained

    models = tuple(dict.fromkeys(models))
    stimuli = read_stimuli(file, input_encoding or given_encoding())
    if grammar:
        stimuli = as_sentences_of(grammar, stimuli)
    if len(models) > 1:
        stimuli = stimuli.listed()

    def batches() -> Iterator[Measured]:
        for name in models:
            # Beside a pretrained model, the options for that are not meant for a learner.
            is_spared = any(map(is_pretrained, models)) and not is_pretrained(name)
            opener = replace(open_model, device=None, settings={}) if is_spared else open_model
            model = opener(name, grammar.vocabulary if grammar else ())
            closed = stimuli if grammar or not model.vocabulary else stimuli.closed(Vocabulary(model.vocabulary))
            comparison = GrammarComparison(grammar, jobs) if grammar else None
            total = len(stimuli.each) if isinstance(stimuli.each, list) else None
            with model_progress(model, "Sentences", total) as advance:
                for batch in measured(model, name, closed, comparison):
                    yield batch
                    advance(len(batch.stimuli))
        for warning in comparison.reader.warnings() if comparison else ():
            note(warning)

    write_surprisals(stimuli, batches(), FIGURES + COMPARISONS * bool(grammar), len(models) > 1, **layout)
