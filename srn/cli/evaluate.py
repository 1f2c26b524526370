"""`srn eval`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.memory_options import memory_options, note_drawn_rows
from scfgkit.cli.options import INPUT, given_encoding, plot_option, warn_of_unused
from scfgkit.cli.output import open_output
from scfgkit.cli.scores import scores_as_dict, scores_as_text, scoring_options
from scfgkit.cli.surprisal_options import first_option
from scfgkit.plumbing.display import as_json, as_table
from srn.cli.options import (
    SENTENCES,
    ModelOpener,
    corpus_of,
    model_options,
    optional_grammar,
)
from srn.cli.shot_options import shot_options
from srn.training import TEST_SEED

if TYPE_CHECKING:
    from scfgkit import Grammar
    from srn.evaluation.battery import Findings

_SENTENCES_FOR_PRETRAINED, _SENTENCES_FOR_SHOTS = 1_000, 100


@click.command("eval", short_help="Score a model against a grammar, on minimal pairs or on a suite.")
@click.argument("model", type=INPUT)
@optional_grammar
@click.option(
    "-n",
    "--sentences",
    metavar="N",
    type=click.IntRange(1),
    help=f"Draw so many from G [{SENTENCES:,}; hf: {_SENTENCES_FOR_PRETRAINED:,}; --shots: {_SENTENCES_FOR_SHOTS}].",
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
@click.option("--regions", metavar="A,B,...", default="", help="The suite has a sentence a row, in these columns.")
@shot_options
@plot_option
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
    regions: str,
    prompting: dict[str, Any],
    plot: str | None,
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
    hf:NAME@REVISION is one revision, and several, between commas, give a curve by step.

    For suites, JSON has `items`, `correct` and `accuracy` over all, and under `suites` the same for each, with the
    `failed` items, the number `undefined`, and the accuracy of each of the `predictions`.

    \b
    Examples:
      srn eval net.npz rohde-plaut/e --blame --by position
      srn eval net.npz rohde-plaut/e --input test.txt --format json
      srn eval net.npz --pairs agreement.jsonl
      srn eval rohde-plaut/e@window=3 --pairs agreement.jsonl
      srn eval hf:openai-community/gpt2 --suite center_embed.json --subwords sum
      srn eval hf:distilbert/distilbert-base-uncased rohde-plaut/e --masked
      srn eval hf:openai-community/gpt2 oz --shots 0,1,4,16 --plot shots.png
      srn eval hf:runs@checkpoint-500,checkpoint-1000 --pairs agreement.jsonl --plot steps.png
    """
    if masked and (blame or memory or open_model.settings.keys() - {"prose"}):
        raise click.UsageError("--masked takes none of --blame, --memory, --subwords and --start-token.")
    if prompting and (masked or pairs or suite or blame or by or memory or draws or extra_words):
        raise click.UsageError(
            "--shots takes none of --masked, --pairs, --suite, --blame, --by, --memory, --draws and --extra-words."
        )
    if grammar is None and not (pairs or suite):
        raise click.UsageError("Missing argument 'G'; only --pairs and --suite can do without it.")
    if grammar is None and (file or blame or by or sentences):
        raise click.UsageError("Missing argument 'G', which -n, --input, --blame and --by need.")
    if (first or skip_unknown) and not pairs:
        raise click.UsageError("--first and --skip-unknown are for --pairs FILE.")
    if (formula or regions) and not suite:
        raise click.UsageError(f"--{'formula' if formula else 'regions'} needs --suite FILE, for the items.")
    if grammar is None or masked:
        warn_of_unused("no next-word rows are compared with a grammar's", "--extra-words")
    from scfgkit import Reader
    from scfgkit.scoring.contrasts import read_pairs
    from scfgkit.scoring.stimulus_files import read_stimuli
    from srn.evaluation.accuracy import Suite
    from srn.evaluation.battery import Battery
    from srn.evaluation.revisions import revision_curve
    from srn.models.revisions import each_revision
    from srn.models.storage import is_pretrained

    if masked and not is_pretrained(model):
        raise click.UsageError(
            "--masked is for a masked model from Hugging Face, as in hf:google-bert/bert-base-cased."
        )
    is_curve = len(each_revision(model)) > 1
    if plot and not (prompting or is_curve):
        raise click.UsageError("--plot draws a curve, by --shots or by the revisions of hf:NAME@ONE,ANOTHER.")
    if is_curve and (by or "answers" in prompting):
        raise click.UsageError("--by and --answers are for one revision at a time.")
    if not (sentences or file):
        sentences = (
            _SENTENCES_FOR_SHOTS if prompting else _SENTENCES_FOR_PRETRAINED if is_pretrained(model) else SENTENCES
        )
    reader = Reader(grammar, memory, draws=draws, seed=seed, encoding=given_encoding()) if grammar and memory else None
    open_model = replace(open_model, masked=masked, draws=draws, seed=seed)
    open_model = open_model if reader else open_model.reading([model], memory, draws, seed)
    note_drawn_rows(draws)
    corpus = corpus_of(grammar, file, sentences, seed) if grammar else ()
    battery = Battery(
        pairs=read_pairs(pairs, given_encoding(), first) if pairs else None,
        skip_unknown=skip_unknown,
        suites=[Suite(read_stimuli(path, given_encoding(), regions=regions), formula) for path in suite],
        grammar=grammar,
        reader=reader,
        sentences=list(corpus) if is_curve or prompting else corpus,
        count=None if file else sentences,
        scoring={"blame": blame, "extra_words": extra_words, "jobs": jobs},
        prompting=prompting and prompting | {"seed": seed, "plot": None if is_curve else plot},
    )

    def findings(name: str) -> "Findings":
        return battery.given_to(open_model(name, grammar.vocabulary if grammar else ()))

    with open_output(output) as out:
        if is_curve:
            curve = revision_curve(model, lambda name: findings(name).main_figures(), plot=plot)
            out.write(as_json({"revisions": list(curve.rows())}) if style == "json" else curve.text())
        else:
            found = findings(each_revision(model)[0])
            out.write(_as_json(found) if style == "json" else _as_text(found, by))


def _as_json(found: "Findings") -> str:
    if found.shots:
        return as_json({"shots": list(found.shots.rows())})
    scores = scores_as_dict(found.scores) if found.scores else {}
    return as_json(scores | ({"pairs": found.pairs} if found.pairs else {}) | dict(found.suites))


def _as_text(found: "Findings", by: Sequence[str]) -> str:
    from srn.evaluation.pairs import as_pairs_table

    texts = (
        found.shots and found.shots.text(),
        found.scores and scores_as_text(found.scores, by),
        found.pairs and as_pairs_table(found.pairs).text(),
        found.suites and _suites_as_text(found.suites),
    )
    return "\n".join(str(text) for text in texts if text)


def _suites_as_text(results: Mapping[str, Any]) -> str:
    rows: list[tuple[Any, ...]] = [("suite", "items", "correct", "accuracy")]
    for each in results["suites"]:
        rows.append((each["suite"], each["items"], each["correct"], each["accuracy"]))
        if len(each["predictions"]) > 1:
            rows += [(f"  {one['formula']}", "", one["correct"], one["accuracy"]) for one in each["predictions"]]
    if len(results["suites"]) > 1:
        rows.append(("all", results["items"], results["correct"], results["accuracy"]))
    return as_table(rows)
