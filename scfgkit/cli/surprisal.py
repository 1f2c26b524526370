"""`scfg surprisal`."""

from itertools import chain
from typing import TYPE_CHECKING

import click

from scfgkit.console.display import Delimited
from scfgkit.console.grammar_options import grammar_argument
from scfgkit.console.options import INPUT, jobs_option, numbered_corpus, output_option
from scfgkit.console.output import open_output
from scfgkit.plumbing.progress import note, progress

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar
    from scfgkit.plain.scfg import Array

_DECIMALS = 12


@click.command()
@grammar_argument
@click.argument("corpus", type=INPUT, metavar="FILE")
@jobs_option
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

    from scfgkit.engine.failure import failure
    from scfgkit.engine.reading import surprisal_batches
    from scfgkit.grammar.grammar import build_of

    engine, table = build_of(grammar).engine, Delimited(output)
    header = table.header(["sentence_id", "token_id", "token", "surprisal", "entropy"])
    done = impossible = 0
    first_failure = None
    batches = surprisal_batches(engine, numbered_corpus(corpus), jobs)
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
                first_failure = failure(engine, batch[number], at, f"sentence {done + number + 1:,}: ")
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
