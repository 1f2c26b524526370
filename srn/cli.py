"""The `srn` command. Heavy modules are imported inside the commands, so that --help is quick."""

import functools
import json
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.common import (
    Command,
    Program,
    assignments,
    given_encoding,
    grammar_argument,
    note,
    open_output,
    output_option,
    progress,
)
from scfgkit.cli.display import bar_table
from scfgkit.cli.score import as_json, as_table, counted, scores_as_dict, scores_as_text, scoring_options
from scfgkit.errors import ScfgError, choices_hint, listing

if TYPE_CHECKING:
    from scfgkit import Grammar

_SENTENCES = 10_000
# Far from any seed that is likely to have drawn the training corpus.
_TEST_SEED = 1_000_003
_ROWS = 40

_SETTINGS = {
    "embedding": (int, "Units before the hidden layer; 0 leaves them out of the SRN [10]."),
    "hidden": (int, "Hidden units [70]."),
    "bottleneck": (int, "Units after the hidden layer; 0 leaves them out [10]."),
    "rate": (float, "The learning rate [0.004]."),
    "momentum": (float, "The momentum [0.9]."),
    "weight_range": (float, "Weights start within plus and minus this [1]."),
}

_sentences_option = click.option(
    "-n", "--sentences", metavar="N", type=click.IntRange(1), help=f"Draw so many sentences from G [{_SENTENCES:,}]."
)
_device_option = click.option("--device", metavar="NAME", help="Where a PyTorch learner runs, such as cuda [cpu].")
_trusted_option = click.option("--learner", metavar="MODULE:CLASS", help="The class of a model of your own.")
_encoding_option = click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the file [utf-8].")


def _setting_options(command: Command) -> Command:
    for name, (kind, text) in reversed(_SETTINGS.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=text)(command)
    return command


def _optional_grammar(command: Command) -> Command:
    """As `grammar_argument`, but the command is given None if G is left out."""
    with_grammar = grammar_argument(command)
    parameters = with_grammar.__click_params__  # type: ignore[attr-defined]
    for parameter in parameters:
        if parameter.name == "grammar":
            parameter.required, parameter.metavar = False, "[G]"

    @functools.wraps(with_grammar)
    def run(**options: Any) -> Any:
        from srn.registry import takes

        if options["grammar"] is not None:
            return with_grammar(**options)
        return command(**{name: value for name, value in options.items() if takes(command, name)})

    return run


def _corpus(grammar: "Grammar", file: str | None, count: int | None, seed: int) -> Iterator[tuple[str, ...]]:
    from scfgkit.formats.corpus import closed, read_sentences

    drawn = (
        islice(read_sentences(file, given_encoding()), count)
        if file
        else grammar.stream(count or _SENTENCES, seed=seed)
    )
    return closed(drawn, grammar.vocabulary[-1])


def _literal(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@click.group(cls=Program)
@click.version_option(package_name="scfgkit")
def main() -> None:
    """Train learners on artificial languages, score them exactly, and run whole studies.

    \b
    Examples:
      srn train rohde-plaut/e -o net.npz
      srn eval net.npz rohde-plaut/e
      srn predict net.npz "boy who chases girls"
      srn study rohde-plaut -o results
    """


@main.command(short_help="Train a learner on a grammar's sentences.")
@grammar_argument
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--learner", metavar="NAME", help="srn, ngram, prefix, lstm, gru, transformer or MODULE:CLASS [srn].")
@_sentences_option
@click.option("--input", "file", metavar="FILE", help="Train on these sentences; G gives only the vocabulary.")
@click.option("--epochs", metavar="N", type=click.IntRange(0), default=25, help="Passes through the corpus [25].")
@click.option(
    "--seed", metavar="S", type=click.IntRange(0), help="For the corpus and weights [0, or the resumed model's]."
)
@click.option("--resume", metavar="MODEL", help="Go on training this model.")
@_setting_options
@click.option(
    "--option",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="Any setting of the learner, such as output=sigmoid, memory=[3,4] or order=5.",
)
@_device_option
def train(
    grammar: "Grammar",
    output: str,
    learner: str | None,
    sentences: int | None,
    file: str | None,
    epochs: int,
    seed: int | None,
    resume: str | None,
    option: list[tuple[str, str]],
    device: str | None,
    **named: Any,
) -> None:
    """Train a learner on sentences of G, and save it. The defaults shown are the SRN's.

    \b
    Examples:
      srn train rohde-plaut/e --length ..16 -o net.npz
      srn train rohde-plaut/e --length ..16 --resume net.npz --rate 0.0003 --epochs 1 -o net.npz
      srn train rohde-plaut/e --count RC=..2 --learner lstm --epochs 8 -o lstm.npz
    """
    from scfgkit.files import atomic_write
    from srn import registry, storage
    from srn.protocol import encode

    settings = {name: value for name, value in named.items() if value is not None}
    settings |= {name: _literal(value) for name, value in option}
    if file and grammar._conditions:
        raise click.UsageError(
            "With --input, G gives only the vocabulary, so it takes no --length, --match or --count."
        )
    if resume:
        model = storage.load(resume, learner, device)
        seed = getattr(model, "seed", 0) if seed is None else seed
        if fixed := [name for name in settings if name in model.settings and not registry.takes(model.fit, name)]:
            raise ScfgError(f"{listing(fixed)} cannot change once a model is made")
        if model.vocabulary[-1] != grammar.vocabulary[-1]:
            raise ScfgError(f"{resume} ends its sentences with `{model.vocabulary[-1]}`, and the grammar does not")
    else:
        made = registry.find(learner or "srn")
        at_once = [name for name in settings if registry.takes(made, name) or not registry.takes(made.fit, name)]
        lasting = {name: settings.pop(name) for name in at_once} | ({"device": device} if device else {})
        model = registry.create(made, grammar.vocabulary, seed or 0, lasting)
    registry.check_fit(type(model), settings)
    corpus = list(_corpus(grammar, file, sentences, seed or 0))
    if not corpus:
        raise ScfgError(f"{file} holds no sentences")
    encode(corpus, model.vocabulary)
    # Opened first, so that a path that cannot be written wastes no training.
    with atomic_write(output, binary=True) as out, progress("Epochs", epochs) as advance:
        for _ in range(epochs):
            model.fit(corpus, epochs=1, **settings)
            advance(1)
        out.write(storage.model_bytes(model))
    note(f"Wrote {output}, after {epochs:,} × {len(corpus):,} sentences.")


@main.command("eval", short_help="Score a model against a grammar, or on minimal pairs.")
@click.argument("model")
@_optional_grammar
@_sentences_option
@click.option("--input", "file", metavar="FILE", help="Score these sentences instead.")
@click.option("--seed", metavar="S", type=click.IntRange(0), default=_TEST_SEED, help=f"For the corpus [{_TEST_SEED}].")
@click.option("--pairs", metavar="FILE", help="Give the accuracy on these minimal pairs, in BLiMP's JSON lines.")
@scoring_options
@_trusted_option
@_device_option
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
    from srn.pairs import accuracies, read_pairs
    from srn.storage import load

    loaded = load(model, learner, device)
    items = read_pairs(pairs, loaded.vocabulary, given_encoding()) if pairs else []
    results: dict[str, Any] = {}
    texts = []
    with open_output(output) as out:
        if grammar is not None:
            with progress("Scoring sentences", None if file else sentences or _SENTENCES) as advance:
                corpus = counted(_corpus(grammar, file, sentences, seed), advance)
                scores = score(grammar, corpus, loaded, blame=blame, extra_words=extra_words, jobs=jobs)
            results |= scores_as_dict(scores)
            texts.append(scores_as_text(scores, by))
        if items:
            results["pairs"] = groups = accuracies(loaded, items)
            rows = [(name, *("" if value is None else value for value in row.values())) for name, row in groups.items()]
            texts.append(as_table([("UID", *next(iter(groups.values()))), *rows]))
        out.write(as_json(results) if style == "json" else "\n".join(texts))


@main.command(short_help="Show what a model expects next.")
@click.argument("model")
@click.argument("prefix", nargs=-1)
@click.option("--top", metavar="K", type=click.IntRange(1), help=f"Only the K likeliest words [{_ROWS}; in JSON, all].")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", help="[text]")
@click.option("--input", "file", metavar="FILE", help="Predict every token of these sentences, into -o F.npz.")
@_encoding_option
@output_option
@_trusted_option
@_device_option
def predict(
    model: str,
    prefix: tuple[str, ...],
    top: int | None,
    style: str,
    file: str | None,
    encoding: str,
    output: str | None,
    learner: str | None,
    device: str | None,
) -> None:
    """Show what MODEL expects after PREFIX, or write a prediction file for `scfg score`.

    \b
    Examples:
      srn predict net.npz "boy who chases girls" --top 5
      srn predict net.npz --input test.txt -o predictions.npz
    """
    if file and (prefix or top or output in (None, "-")):
        raise click.UsageError("--input needs -o F.npz, and takes no PREFIX and no --top.")
    from srn.predicting import next_word, predict_file
    from srn.storage import load

    loaded = load(model, learner, device)
    if file:
        with progress("Predicting sentences") as advance:
            predict_file(loaded, file, encoding, str(output), advance)
        return
    ranked = sorted(next_word(loaded, " ".join(prefix)).items(), key=lambda item: -item[1])
    with open_output(output) as out:
        if style == "json":
            out.write(as_json({word: value for word, value in ranked[:top] if value}))
        else:
            bar_table(out, ("word", "output"), dict(ranked), top or _ROWS)


@main.command(short_help="Run a whole experiment, or go on with one.")
@click.argument("name", metavar="NAME|FILE.toml")
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder for the results.")
@click.option("--replications", metavar="N", type=click.IntRange(1, 100_000), help="Runs in each cell [the study's].")
@click.option("--condition", "conditions", metavar="C", multiple=True, help="Run only this condition; may be repeated.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Processes on this machine [all cores].")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@_device_option
@_encoding_option
def study(
    name: str,
    output: str,
    replications: int | None,
    conditions: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    device: str | None,
    encoding: str,
) -> None:
    """Run a bundled study or a study file. Given the same folder again, it does only the runs that are missing.

    \b
    Examples:
      srn study rohde-plaut -o results
      srn study rohde-plaut -o results --condition E --replications 3
      srn study mine.toml -o mine --scheduler tcp://127.0.0.1:8786
    """
    if jobs and scheduler:
        raise click.UsageError("--jobs is for this machine; with --scheduler, the cluster's workers set the pace.")
    from srn.study.conduct import conduct
    from srn.study.reading import read_study
    from srn.study.report import summary

    results = conduct(read_study(name, encoding), Path(output), replications, conditions, jobs, scheduler, device)
    with open_output(None) as out:
        out.write(as_table(summary(results)))
    note(f"The report is {Path(output, 'report.md')}.")


@main.command("list", short_help="List the learners and the bundled studies.")
def list_all() -> None:
    """List the learners and the bundled studies."""
    from srn.registry import installed
    from srn.study.reading import bundled_studies, read_study

    studies = [(name, read_study(str(path)).title) for name, path in bundled_studies().items()]
    with open_output(None) as out:
        out.write(f"Learners: {', '.join(installed())}\n\n{as_table(studies)}")


@main.command(short_help="Copy a bundled study, to change it.")
@click.argument("name")
@click.argument("folder", metavar="DIR", default=".")
def copy(name: str, folder: str) -> None:
    """Copy a bundled study, with the grammars of its test sets, into DIR.

    \b
    Example:
      srn copy weckerly-elman mine
      srn study mine/weckerly-elman.toml -o results
    """
    from srn.study.reading import bundled_studies, read_study

    if name not in (bundled := bundled_studies()):
        raise ScfgError(f"there is no bundled study `{name}`; {choices_hint(name, bundled, 'studies')}")
    sources = read_study(str(bundled[name])).files()
    if taken := [str(Path(folder, source.name)) for source in sources if Path(folder, source.name).exists()]:
        raise ScfgError(f"{listing(taken)} would be overwritten; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for source in sources:
        click.echo(shutil.copyfile(source, Path(folder, source.name)))
