"""`srn eval`."""

from typing import TYPE_CHECKING, Any

import click

from scfgkit.console.display import as_json, as_table
from scfgkit.console.options import INPUT, given_encoding
from scfgkit.console.output import open_output
from scfgkit.console.scores import scores_as_dict, scores_as_text, scoring_options
from scfgkit.plumbing.progress import counted, progress
from srn.cli.options import SENTENCES, corpus_of, device_option, optional_grammar, sentences_option, trusted_option

if TYPE_CHECKING:
    from scfgkit import Grammar

# Far from any seed that is likely to have drawn the training corpus.
_TEST_SEED = 1_000_003


@click.command("eval", short_help="Score a model against a grammar, or on minimal pairs.")
@click.argument("model", type=INPUT)
@optional_grammar
@sentences_option
@click.option("--input", "file", type=INPUT, metavar="FILE", help="Score these sentences instead.")
@click.option("--seed", metavar="S", type=click.IntRange(0), default=_TEST_SEED, help=f"For the corpus [{_TEST_SEED}].")
@click.option(
    "--pairs", type=INPUT, metavar="FILE", help="Give the accuracy on these minimal pairs, in BLiMP's JSON lines."
)
@scoring_options
@trusted_option
@device_option
def evaluate(
    model: str,
    grammar: "Grammar | None",
    sentences: int | None,
    file: str | None,
    seed: int,
    pairs: str | None,
    blame: bool,
    extra_words: bool,
    by: tuple[str, ...],
    style: str,
    jobs: int | None,
    output: str | None,
    learner: str | None,
    device: str | None,
) -> None:
    """Score MODEL against the exact predictions of G. With --pairs, G may be left out.

    \b
    Examples:
      srn eval net.npz rohde-plaut/e --blame --by position
      srn eval net.npz rohde-plaut/e --input test.txt --format json
      srn eval net.npz --pairs agreement.jsonl
    """
    if grammar is None and (not pairs or file or blame or by or sentences):
        raise click.UsageError("Missing argument 'G'; only --pairs can do without it.")
    from scfgkit import score
    from srn.evaluation.pairs import accuracies, read_pairs
    from srn.models.storage import load

    loaded = load(model, learner, device)
    items = read_pairs(pairs, loaded.vocabulary, given_encoding()) if pairs else []
    results: dict[str, Any] = {}
    texts = []
    with open_output(output) as out:
        if grammar is not None:
            with progress("Scoring sentences", None if file else sentences or SENTENCES) as advance:
                corpus = counted(corpus_of(grammar, file, sentences, seed), advance)
                scores = score(grammar, corpus, loaded, blame=blame, extra_words=extra_words, jobs=jobs)
            results |= scores_as_dict(scores)
            texts.append(scores_as_text(scores, by))
        if items:
            results["pairs"] = groups = accuracies(loaded, items)
            rows = [(name, *("" if value is None else value for value in row.values())) for name, row in groups.items()]
            texts.append(as_table([("UID", *next(iter(groups.values()))), *rows]))
        out.write(as_json(results) if style == "json" else "\n".join(texts))
