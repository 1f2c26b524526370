"""`srn eval`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.memory_options import memory_options, note_drawn_rows, reader_of
from scfgkit.cli.options import INPUT, given_encoding
from scfgkit.cli.output import open_output
from scfgkit.cli.scores import scores_as_dict, scores_as_text, scoring_options
from scfgkit.cli.surprisal_options import first_option
from scfgkit.plumbing.display import as_json, as_table
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.progress import counted, note, progress
from srn.cli.options import (
    SENTENCES,
    TEST_SEED,
    ModelOpener,
    corpus_of,
    model_options,
    model_progress,
    optional_grammar,
)

if TYPE_CHECKING:
    from scfgkit import Grammar, Scores

_SENTENCES_FOR_PRETRAINED = 1_000


@click.command("eval", short_help="Score a model against a grammar, on minimal pairs or on a suite.")
@click.argument("model", type=INPUT)
@optional_grammar
@click.option(
    "-n",
    "--sentences",
    metavar="N",
    type=click.IntRange(1),
    help=f"Draw so many sentences from G [{SENTENCES:,}; for hf: models, {_SENTENCES_FOR_PRETRAINED:,}].",
)
@click.option("--input", "file", type=INPUT, metavar="FILE", help="Score these sentences instead.")
@click.option(
    "--seed", metavar="S", type=click.IntRange(0), default=TEST_SEED, help=f"For the corpus and --draws [{TEST_SEED}]."
)
@click.option("--masked", is_flag=True, help="Score a masked hf: model on each word, given all the others.")
@click.option("--pairs", type=INPUT, metavar="FILE", help="Give the accuracy on these minimal pairs.")
@first_option
@click.option("--skip-unknown", is_flag=True, help="Leave out and count the pairs with a word that MODEL lacks.")
@click.option("--suite", type=INPUT, metavar="FILE", multiple=True, help="Give the accuracy on this SyntaxGym suite.")
@click.option(
    "--formula", metavar="TEXT", multiple=True, help='In place of the suite\'s own, as "(2;%bad%) > (2;%good%)".'
)
@memory_options
@scoring_options
@model_options
def evaluate(
    model: str,
    grammar: "Grammar | None",
    sentences: int | None,
    file: str | None,
    seed: int,
    masked: bool,
    pairs: str | None,
    first: str | None,
    skip_unknown: bool,
    suite: tuple[str, ...],
    formula: tuple[str, ...],
    memory: str | None,
    draws: int | None,
    blame: bool,
    extra_words: bool,
    by: tuple[str, ...],
    style: str,
    jobs: int | None,
    output: str | None,
    open_model: ModelOpener,
) -> None:
    """Score MODEL against the exact predictions of G. With --pairs or --suite, G may be left out.

    MODEL is a model file, hf:NAME_OR_FOLDER, a grammar, or GRAMMAR@MEMORY. --memory is G's, if G is given.

    \b
    Examples:
      srn eval net.npz rohde-plaut/e --blame --by position
      srn eval net.npz rohde-plaut/e --input test.txt --format json
      srn eval net.npz --pairs agreement.jsonl
      srn eval rohde-plaut/e@window=3 --pairs agreement.jsonl
      srn eval hf:openai-community/gpt2 --suite center_embed.json --subwords sum
      srn eval hf:distilbert/distilbert-base-uncased rohde-plaut/e --masked
    """
    if masked and (pairs or suite or blame or memory or open_model.settings.keys() - {"prose"}):
        raise click.UsageError(
            "--masked takes none of --pairs, --suite, --blame, --memory, --subwords and --start-token."
        )
    if grammar is None and not (pairs or suite):
        raise click.UsageError("Missing argument 'G'; only --pairs and --suite can do without it.")
    if grammar is None and (file or blame or by or sentences):
        raise click.UsageError("Missing argument 'G', which -n, --input, --blame and --by need.")
    if (first or skip_unknown) and not pairs:
        raise click.UsageError("--first and --skip-unknown are for --pairs FILE.")
    if formula and not suite:
        raise click.UsageError("--formula needs --suite FILE, for the items.")
    from scfgkit import score
    from scfgkit.scoring.accuracy import Suite
    from scfgkit.scoring.stimulus_files import read_stimuli
    from srn.evaluation.pairs import accuracies, as_pairs_table, for_model, read_pairs
    from srn.evaluation.suites import suite_accuracies
    from srn.models.storage import is_pretrained

    if masked and not is_pretrained(model):
        raise click.UsageError(
            "--masked is for a masked model from Hugging Face, as in hf:google-bert/bert-base-cased."
        )
    if not (sentences or file):
        sentences = _SENTENCES_FOR_PRETRAINED if is_pretrained(model) else SENTENCES
    reference: Any = grammar
    if grammar is not None and memory is not None:
        reference, open_model = reader_of(grammar, memory, draws, seed), replace(open_model, draws=draws, seed=seed)
    else:
        open_model = open_model.reading([model], memory, draws, seed)
    note_drawn_rows(draws)
    items = read_pairs(pairs, given_encoding(), first) if pairs else None
    suites = [Suite(read_stimuli(path, given_encoding()), formula) for path in suite]
    loaded: Any = None if masked else open_model(model, grammar.vocabulary if grammar else ())
    items = items and for_model(items, loaded, skip_unknown)
    results: dict[str, Any] = {}
    texts = []
    with open_output(output) as out:
        if grammar is not None:
            corpus, total = corpus_of(grammar, file, sentences, seed), None if file else sentences
            if masked:
                scores = _score_masked(model, open_model, grammar, corpus, total, jobs)
            else:
                with model_progress(loaded, "Scoring sentences", total) as advance:
                    scores = score(
                        reference, counted(corpus, advance), loaded, blame=blame, extra_words=extra_words, jobs=jobs
                    )
            results |= scores_as_dict(scores)
            texts.append(scores_as_text(scores, by))
        if items:
            with model_progress(loaded, "Scoring pairs' sentences and prefixes"):
                results["pairs"] = groups = accuracies(loaded, items)
            texts.append(as_pairs_table(groups).text())
        if suites:
            with model_progress(loaded, "Scoring suites' sentences", sum(len(each.stimuli) for each in suites)):
                results |= suite_accuracies(loaded, suites)
            texts.append(_suites_as_text(results))
        out.write(as_json(results) if style == "json" else "\n".join(texts))


def _score_masked(
    name: str, opener: ModelOpener, grammar: "Grammar", corpus: Iterable[Any], total: int | None, jobs: int | None
) -> "Scores":
    from srn.evaluation.masked import score_masked
    from srn.pretrained.masked import MaskedModel

    model = MaskedModel(name, grammar.vocabulary, opener.settings.get("prose"), opener.device or "cpu")
    if model.long_words:
        note(
            f"Some words are several tokens ({listing(model.long_words, 5)}), so at each gap both the model and the "
            "grammar are told how many tokens fill it."
        )
    with progress("Scoring sentences", total) as advance:
        return score_masked(grammar, corpus, model, jobs, advance)


def _suites_as_text(results: dict[str, Any]) -> str:
    rows: list[tuple[Any, ...]] = [("suite", "items", "correct", "accuracy")]
    for each in results["suites"]:
        rows.append((each["suite"], each["items"], each["correct"], each["accuracy"]))
        if len(each["predictions"]) > 1:
            rows += [(f"  {one['formula']}", "", one["correct"], one["accuracy"]) for one in each["predictions"]]
    if len(results["suites"]) > 1:
        rows.append(("all", results["items"], results["correct"], results["accuracy"]))
    return as_table(rows)
