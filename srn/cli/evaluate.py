"""`srn eval`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.memory_options import memory_options, note_drawn_rows, reader_of
from scfgkit.cli.options import INPUT, given_encoding, plot_option
from scfgkit.cli.output import open_output
from scfgkit.cli.scores import scores_as_dict, scores_as_text, scoring_options
from scfgkit.cli.surprisal_options import first_option
from scfgkit.plumbing.display import as_json, as_table
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.progress import counted, note, progress
from srn.cli.options import (
    SENTENCES,
    ModelOpener,
    corpus_of,
    model_options,
    model_progress,
    optional_grammar,
    warn_of_unused,
)
from srn.cli.shot_options import shot_options
from srn.training import TEST_SEED

if TYPE_CHECKING:
    from scfgkit import Grammar, Scores
    from scfgkit.plumbing.plot_file import PlotFile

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
    plot: "PlotFile | None",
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
    from scfgkit import score
    from scfgkit.scoring.contrasts import read_pairs
    from scfgkit.scoring.stimulus_files import read_stimuli
    from srn.evaluation.accuracy import Suite
    from srn.evaluation.pairs import accuracies, as_pairs_table, for_model
    from srn.evaluation.revisions import revision_curve
    from srn.evaluation.shots import evaluate_shots
    from srn.evaluation.suites import suite_accuracies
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
    reference: Any = grammar
    if grammar is not None and memory is not None:
        reference, open_model = reader_of(grammar, memory, draws, seed), replace(open_model, draws=draws, seed=seed)
    else:
        open_model = open_model.reading([model], memory, draws, seed)
    note_drawn_rows(draws)
    items = read_pairs(pairs, given_encoding(), first) if pairs else None
    suites = [Suite(read_stimuli(path, given_encoding(), regions=regions), formula) for path in suite]
    words, total = grammar.vocabulary if grammar else (), None if file else sentences
    corpus: Any = grammar and corpus_of(grammar, file, sentences, seed)
    corpus = list(corpus) if corpus and (is_curve or prompting) else corpus

    def evaluated(name: str) -> tuple[dict[str, Any], list[str]]:
        loaded = _open_masked(name, open_model, words) if masked else open_model(name, words)
        known = items and for_model(items, loaded, skip_unknown)
        results: dict[str, Any] = {}
        texts = []
        if grammar is not None and prompting:
            with model_progress(loaded, "Scoring sentences", len(corpus) * len(set(prompting["shots"]))):
                drawn = None if is_curve else plot
                curve = evaluate_shots(loaded, grammar, sentences=corpus, seed=seed, plot=drawn, **prompting)
            return {"shots": list(curve.rows())}, [curve.text()]
        if grammar is not None:
            if masked:
                scores = _score_masked(loaded, grammar, corpus, total, jobs)
            else:
                with model_progress(loaded, "Scoring sentences", total) as advance:
                    scores = score(
                        reference, counted(corpus, advance), loaded, blame=blame, extra_words=extra_words, jobs=jobs
                    )
            results |= scores_as_dict(scores)
            texts.append(scores_as_text(scores, by))
        if known:
            with model_progress(loaded, "Scoring pairs' sentences and prefixes"):
                results["pairs"] = groups = accuracies(loaded, known)
            texts.append(as_pairs_table(groups).text())
        if suites:
            with model_progress(loaded, "Scoring suites' sentences", sum(len(each.stimuli) for each in suites)):
                results |= suite_accuracies(loaded, suites)
            texts.append(_suites_as_text(results))
        return results, texts

    with open_output(output) as out:
        if is_curve:
            table = revision_curve(model, lambda name: _main_figures(evaluated(name)[0]), plot=plot)
            results, texts = {"revisions": list(table.rows())}, [table.text()]
        else:
            results, texts = evaluated(each_revision(model)[0])
        out.write(as_json(results) if style == "json" else "\n".join(texts))


def _main_figures(results: dict[str, Any]) -> dict[str, float | None]:
    """Those that a curve by step shows."""
    figures: dict[str, float | None] = {name: results[name] for name in ("divergence", "illegal") if name in results}
    figures |= {f"{cause}.illegal": amount for cause, amount in results.get("blame", {}).items()}
    figures |= {f"{group}.accuracy": row["accuracy"] for group, row in results.get("pairs", {}).items()}
    for number, each in enumerate(results.get("suites", ()), 1):
        name = f"{each['suite']}.accuracy"
        figures[f"{name}.{number}" if name in figures else name] = each["accuracy"]
    for row in results.get("shots", ()):
        figures |= {f"{row['shots']}-shot.{name}": row[name] for name in ("divergence", "accuracy") if name in row}
    return figures


def _open_masked(name: str, opener: ModelOpener, vocabulary: Sequence[str]) -> Any:
    from srn.pretrained.masked import MaskedModel

    return MaskedModel(name, vocabulary, opener.settings.get("prose"), opener.device or "cpu")


def _score_masked(
    model: Any, grammar: "Grammar", corpus: Iterable[Any], total: int | None, jobs: int | None
) -> "Scores":
    from scfgkit.scoring.masked import score_masked

    if model.long_words:
        note(
            f"Some words are several tokens ({listing(model.long_words, 5)}), so at each gap both the model and the "
            "grammar are told how many tokens fill it."
        )
    with progress("Scoring sentences", total) as advance:
        return score_masked(grammar, corpus, lambda closed: model.fill(closed, advance), jobs)


def _suites_as_text(results: dict[str, Any]) -> str:
    rows: list[tuple[Any, ...]] = [("suite", "items", "correct", "accuracy")]
    for each in results["suites"]:
        rows.append((each["suite"], each["items"], each["correct"], each["accuracy"]))
        if len(each["predictions"]) > 1:
            rows += [(f"  {one['formula']}", "", one["correct"], one["accuracy"]) for one in each["predictions"]]
    if len(results["suites"]) > 1:
        rows.append(("all", results["items"], results["correct"], results["accuracy"]))
    return as_table(rows)
