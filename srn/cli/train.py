"""`srn train`."""

import json
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument, has_conditions, without_conditions
from scfgkit.cli.options import INPUT, OUTPUT, assignments, given_encoding, stacked
from scfgkit.plumbing.progress import note
from srn.cli import step_options
from srn.cli.options import SENTENCES, device_option, sentences_option

if TYPE_CHECKING:
    from scfgkit import Grammar

_EPOCHS = 25
_SETTINGS = {
    "embedding": (int, "Units before the hidden layer; 0 leaves them out of the SRN [10]."),
    "hidden": (int, "Hidden units [70]."),
    "bottleneck": (int, "Units after the hidden layer; 0 leaves them out [10]."),
    "rate": (float, "The learning rate [0.004]."),
    "momentum": (float, "The momentum [0.9]."),
    "weight_range": (float, "Weights start within plus and minus this [1]."),
    "positions": (str, "The transformer's: sinusoidal, learned, rotary, alibi or none [sinusoidal]."),
}
_setting_options = stacked(
    *(
        click.option(f"--{name.replace('_', '-')}", type=kind, metavar="KIND" if kind is str else "N", help=text)
        for name, (kind, text) in _SETTINGS.items()
    )
)


def _literal(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@click.command(short_help="Train a learner on a grammar's sentences.")
@grammar_argument
@click.option("-o", "--output", type=OUTPUT, metavar="MODEL", required=True, help="The model file to write.")
@click.option("--learner", metavar="NAME", help="srn, ngram, prefix, lstm, gru, transformer or MODULE:CLASS [srn].")
@sentences_option
@click.option(
    "--input",
    "files",
    type=INPUT,
    metavar="FILE",
    multiple=True,
    help="Train on these sentences; G gives only the vocabulary.",
)
@click.option("--epochs", metavar="N", type=click.IntRange(0), help=f"Passes through the corpus [{_EPOCHS}].")
@step_options.step_options
@click.option(
    "--seed", metavar="S", type=click.IntRange(0), help="For the corpus and weights [0, or the resumed model's]."
)
@click.option("--resume", metavar="MODEL", help="Go on training this model, which may have learnt another language.")
@click.option(
    "--embeddings",
    type=click.Choice(["shared", "fresh"]),
    help="Give that model G's words: those that it has keep their embeddings, or none do [shared, if it lacks any].",
)
@_setting_options
@click.option(
    "--option",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="Any setting of the learner, such as output=sigmoid, memory=[3,4] or order=5.",
)
@device_option
def train(
    grammar: "Grammar",
    output: str,
    learner: str | None,
    sentences: int | None,
    files: tuple[str, ...],
    epochs: int | None,
    seed: int | None,
    resume: str | None,
    embeddings: str | None,
    option: list[tuple[str, str]],
    device: str | None,
    **named: Any,
) -> None:
    """Train a learner on sentences of G, and save it. The defaults shown are the SRN's.

    With --steps, a run that is stopped leaves MODEL.checkpoint.npz, and the same command goes on from there.

    \b
    Examples:
      srn train rohde-plaut/e --length ..16 -o net.npz
      srn train rohde-plaut/e --length ..16 --resume net.npz --rate 0.0003 --epochs 1 -o net.npz
      srn train rohde-plaut/e --count RC=..2 --learner lstm --epochs 8 -o lstm.npz
      srn train dyck --length ..20 --learner transformer --steps 2000 --test long="--length 22..40" -o dyck.npz
    """
    from srn.training.files import resumed, training_corpus, write_by_epochs, write_by_steps

    stepping = {name: value for name in step_options.NAMES if (value := named.pop(name)) not in (None, [])}
    settings = {name: value for name, value in named.items() if value is not None}
    settings |= {name: _literal(value) for name, value in option}
    if "steps" in stepping and (files or sentences or epochs is not None):
        raise click.UsageError("--steps draws new sentences for each batch, so it takes no --input, -n or --epochs.")
    if "steps" not in stepping and (unused := [name for name in stepping if name != "batch"]):
        raise click.UsageError(f"--{unused[0].replace('_', '-')} needs --steps.")
    if files and has_conditions():
        raise click.UsageError(
            "With --input, G gives only the vocabulary, so it takes no conditions, such as --length."
        )
    if embeddings and not resume:
        raise click.UsageError("--embeddings says what the model of --resume keeps.")
    start: dict[str, Any] = {"learner": learner or "srn", "device": device}
    if resume:
        start = {"learner": resumed(resume, learner, device), "embeddings": embeddings}
    if "steps" in stepping:
        whole = without_conditions(grammar)
        tests = step_options.test_sets(whole, stepping.pop("test", ()))
        write_by_steps(grammar, output, tests=tests, reference=whole, seed=seed, settings=settings, **stepping, **start)
        note(f"Wrote {output}, after {stepping['steps']:,} steps. `srn report {output} --plot FILE` draws its log.")
        return
    corpus = training_corpus(grammar, files, given_encoding(), sentences) if files else []
    size, epochs = len(corpus) or sentences or SENTENCES, _EPOCHS if epochs is None else epochs
    settings |= stepping
    write_by_epochs(grammar, output, sentences=corpus or size, epochs=epochs, seed=seed, settings=settings, **start)
    note(f"Wrote {output}, after {epochs:,} × {size:,} sentences.")
