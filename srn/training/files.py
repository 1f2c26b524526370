"""Training from files and into them, as `srn train` does."""

import os
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from scfgkit import Grammar, ScfgError, read_sentences
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.files import atomic_write
from scfgkit.plumbing.ledger import will_write
from scfgkit.plumbing.progress import note
from srn.models import storage
from srn.models.history import history_of
from srn.models.protocol import Learner


def resumed(path: str, learner: str | None, device: str | None) -> Learner:
    """The model that a new run is to start from."""
    if not os.path.exists(path) and os.path.exists(_checkpoint_name(path)):
        raise ScfgError(
            f"the run for {path} has not finished; to go on with it, give its command again, with no --resume"
        )
    model = storage.load(path, learner, device)
    if any(run.done < run.steps for run in history_of(model)[-1:]):
        note(f"warning: {path} is a checkpoint; this starts a new run, and its own command would finish it")
    return model


def training_corpus(grammar: Grammar, files: Sequence[str], encoding: str, most: int | None) -> list[Words]:
    read = chain.from_iterable(read_sentences(file, encoding, negatives=False) for file in files)
    if not (corpus := list(grammar.closed(islice(read, most)))):
        raise ScfgError(f"{' and '.join(files)} holds no sentences")
    return corpus


def write_by_epochs(grammar: Grammar, output: str, **options: Any) -> None:
    from srn.training.epochs import train

    # Opened first, so that a path that cannot be written wastes no training.
    with atomic_write(output, binary=True) as out:
        out.write(storage.model_bytes(train(grammar, **options)))


def write_by_steps(grammar: Grammar, output: str, **options: Any) -> None:
    """The checkpoint is a file of its own, so that a model under the name asked for is always a finished one."""
    from srn.training.steps import train_by_steps

    is_device = os.path.exists(output) and not (os.path.isfile(output) or os.path.isdir(output))
    if checkpoint := None if is_device else _checkpoint_name(output):
        will_write(checkpoint)
    try:
        storage.save(train_by_steps(grammar, checkpoint=checkpoint, **options), output)
    except KeyboardInterrupt:
        if checkpoint and os.path.exists(checkpoint):
            note(f"The same command goes on from {checkpoint}.")
        raise
    if checkpoint:
        os.remove(checkpoint)


def _checkpoint_name(model: str) -> str:
    return f"{model.removesuffix('.npz')}.checkpoint.npz"
