"""`srn train`."""

import json
from typing import TYPE_CHECKING, Any

import click

from scfgkit.cli.grammar_options import grammar_argument, has_conditions
from scfgkit.cli.options import INPUT, OUTPUT, Command, assignments
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.progress import note, progress
from srn.cli.options import corpus_of, device_option, sentences_option

if TYPE_CHECKING:
    from scfgkit import Grammar

_SETTINGS = {
    "embedding": (int, "Units before the hidden layer; 0 leaves them out of the SRN [10]."),
    "hidden": (int, "Hidden units [70]."),
    "bottleneck": (int, "Units after the hidden layer; 0 leaves them out [10]."),
    "rate": (float, "The learning rate [0.004]."),
    "momentum": (float, "The momentum [0.9]."),
    "weight_range": (float, "Weights start within plus and minus this [1]."),
}


def _setting_options(command: Command) -> Command:
    for name, (kind, text) in reversed(_SETTINGS.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=text)(command)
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
    "--input", "file", type=INPUT, metavar="FILE", help="Train on these sentences; G gives only the vocabulary."
)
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
@device_option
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
    from scfgkit.corpora.vocabulary import Vocabulary
    from scfgkit.plumbing.files import atomic_write
    from srn.models import registry, storage

    settings = {name: value for name, value in named.items() if value is not None}
    settings |= {name: _literal(value) for name, value in option}
    if file and has_conditions():
        raise click.UsageError(
            "With --input, G gives only the vocabulary, so it takes no conditions, such as --length."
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
    corpus = list(corpus_of(grammar, file, sentences, seed or 0))
    if not corpus:
        raise ScfgError(f"{file} holds no sentences")
    Vocabulary(model.vocabulary).encode_for_learner(corpus)
    # Opened first, so that a path that cannot be written wastes no training.
    with atomic_write(output, binary=True) as out, progress("Epochs", epochs) as advance:
        for _ in range(epochs):
            model.fit(corpus, epochs=1, **settings)
            advance(1)
        out.write(storage.model_bytes(model))
    note(f"Wrote {output}, after {epochs:,} × {len(corpus):,} sentences.")
