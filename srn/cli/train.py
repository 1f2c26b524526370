"""`srn train`."""

import json
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument, has_conditions
from scfgkit.cli.options import INPUT, OUTPUT, Command, assignments, given_encoding
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.progress import note
from srn.cli.options import SENTENCES, device_option, sentences_option

if TYPE_CHECKING:
    from scfgkit import Grammar

_SETTINGS = {
    "embedding": (int, "Units before the hidden layer; 0 leaves them out of the SRN [10]."),
    "hidden": (int, "Hidden units [70]."),
    "bottleneck": (int, "Units after the hidden layer; 0 leaves them out [10]."),
    "rate": (float, "The learning rate [0.004]."),
    "momentum": (float, "The momentum [0.9]."),
    "weight_range": (float, "Weights start within plus and minus this [1]."),
    "positions": (str, "The transformer's: sinusoidal, learned, rotary, alibi or none [sinusoidal]."),
}


def _setting_options(command: Command) -> Command:
    for name, (kind, text) in reversed(_SETTINGS.items()):
        command = click.option(
            f"--{name.replace('_', '-')}", type=kind, metavar="KIND" if kind is str else "N", help=text
        )(command)
    return command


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
@click.option("--epochs", metavar="N", type=click.IntRange(0), default=25, help="Passes through the corpus [25].")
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
    epochs: int,
    seed: int | None,
    resume: str | None,
    embeddings: str | None,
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
    from scfgkit import read_sentences
    from scfgkit.corpora.vocabulary import Vocabulary
    from scfgkit.plumbing.files import atomic_write
    from srn.models import storage
    from srn.training.epochs import train as train_by_epochs

    settings = {name: value for name, value in named.items() if value is not None}
    settings |= {name: _literal(value) for name, value in option}
    if files and has_conditions():
        raise click.UsageError(
            "With --input, G gives only the vocabulary, so it takes no conditions, such as --length."
        )
    if embeddings and not resume:
        raise click.UsageError("--embeddings says what the model of --resume keeps.")
    start: dict[str, Any] = {"learner": learner or "srn", "device": device}
    if resume:
        start = {"learner": storage.load(resume, learner, device), "embeddings": embeddings}
    read = chain.from_iterable(read_sentences(file, given_encoding(), negatives=False) for file in files)
    corpus = list(Vocabulary(grammar.vocabulary).closed(islice(read, sentences)))
    if files and not corpus:
        raise ScfgError(f"{' and '.join(files)} holds no sentences")
    size = len(corpus) or sentences or SENTENCES
    # Opened first, so that a path that cannot be written wastes no training.
    with atomic_write(output, binary=True) as out:
        model = train_by_epochs(grammar, sentences=corpus or size, epochs=epochs, seed=seed, settings=settings, **start)
        out.write(storage.model_bytes(model))
    note(f"Wrote {output}, after {epochs:,} × {size:,} sentences.")
