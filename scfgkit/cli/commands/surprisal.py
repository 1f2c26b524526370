"""`scfg surprisal`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument
from scfgkit.cli.options import INPUT, given_encoding, jobs_option
from scfgkit.cli.surprisal_tables import as_sentences_of, surprisal_options, write_surprisals
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


@click.command()
@grammar_argument
@click.argument("corpus", type=INPUT, metavar="FILE")
@click.option(
    "--derivations", is_flag=True, help="Add the entropy over whole derivations after each word, and its fall."
)
@jobs_option
@surprisal_options
def surprisal(
    grammar: "Grammar", corpus: str, derivations: bool, input_encoding: str | None, jobs: int | None, **layout: Any
) -> None:
    """Give each token's surprisal, and the entropy before it, in bits, as TSV.

    FILE has a sentence a line; - is standard input. It may also be a table with a column `sentence`, a table of
    `item`, `condition`, `region` and `text`, minimal pairs, or a SyntaxGym suite. An impossible word gets inf, and the
    rest of its sentence nan.

    \b
    Examples:
      scfg surprisal rohde-plaut/e train.txt -o train.tsv
      scfg sample oz -n 3 | scfg surprisal oz -
      scfg surprisal rohde-plaut/e items.csv --by region --plot regions.png
    """
    from scfgkit.grammar.grammar import build_of
    from scfgkit.inference.reading import batches
    from scfgkit.scoring.exact_surprisals import ExactReader
    from scfgkit.scoring.region_tables import Measured
    from scfgkit.scoring.stimulus_files import read_stimuli

    names = ["surprisal", "entropy", *["derivation_entropy", "entropy_reduction"] * derivations]
    stimuli = as_sentences_of(grammar, read_stimuli(corpus, input_encoding or given_encoding()))
    reader = ExactReader(grammar, jobs)

    def measured() -> Iterator[Measured]:
        done = 0
        for batch in stimuli.batches(batches):
            exact = reader.read(batch)
            figures = [exact.surprisal, exact.entropy]
            if derivations:
                from scfgkit.inference.entropy import derivation_entropies

                figures += derivation_entropies(build_of(grammar).unmerged.engine, exact.sentences, jobs)
            yield Measured(batch, done, dict(zip(names, figures, strict=True)))
            done += len(batch)
            advance(len(batch))

    with progress("Sentences") as advance:
        write_surprisals(stimuli, measured(), names, **layout)
    for warning in reader.warnings():
        note(warning)
