"""Model files: an .npz with a JSON header and the learner's state. Nothing in one is ever run."""

import io
import json
import os
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scfgkit import ScfgError
from scfgkit.corpora.archive import open_archive
from scfgkit.plumbing.errors import prefixing
from scfgkit.plumbing.files import FilePath, atomic_write
from srn.models import registry
from srn.models.history import History, history_of, history_text, read_history
from srn.models.protocol import Learner

FORMAT_VERSION = 1

_STATE, _HISTORY = "state.", "training"
_HEADER_TYPES = {"learner": str, "vocabulary": list, "seed": int, "settings": dict}


def model_bytes(learner: Learner) -> bytes:
    header = {
        "learner": registry.name_of(type(learner)),
        "vocabulary": list(learner.vocabulary),
        "seed": getattr(learner, "seed", 0),
        "settings": learner.settings,
    }
    arrays: dict[str, Any] = {_STATE + name: np.asarray(array) for name, array in learner.state().items()}
    for name, array in arrays.items():
        if array.dtype.hasobject:
            raise ScfgError(f"cannot save the learner: `{name}` holds Python objects, not numbers")
    try:
        text = json.dumps(header)
    except TypeError as error:
        raise ScfgError(f"cannot save the learner's settings: {error}") from None
    if history := history_of(learner):
        arrays[_HISTORY] = history_text(history)
    buffer = io.BytesIO()
    np.savez(buffer, format_version=FORMAT_VERSION, header=text, **arrays)
    return buffer.getvalue()


def save(learner: Learner, path: FilePath) -> None:
    """Write any `learner` to a model file at `path`.

    >>> srn.save(srn.NGram(["a", "."]), "model.npz")
    """
    with atomic_write(path, binary=True) as file:
        file.write(model_bytes(learner))


def is_pretrained(model: object) -> bool:
    return isinstance(model, str) and model.startswith(registry.PRETRAINED)


def load_pretrained(name: str, vocabulary: Sequence[str], settings: Mapping[str, Any], device: str | None) -> Any:
    model_class = pkgutil.resolve_name("srn.pretrained.causal:Pretrained")
    registry.check_keywords(model_class, settings, 2, f"the model `{name}`")
    return model_class(name, vocabulary, **{**settings, **({"device": device} if device else {})})


def opened(model: Any, vocabulary: Sequence[str] = ()) -> Any:
    """The model itself, or the one that a path or "hf:NAME" names. A pretrained one predicts the `vocabulary`."""
    if is_pretrained(model):
        return load_pretrained(model, vocabulary, {}, None)
    return load(model) if isinstance(model, str | os.PathLike) else model


def load(path: FilePath, learner: str | type | None = None, device: str | None = None) -> Learner:
    """The learner in the model file at `path`, ready to predict or to go on training; or the model "hf:NAME".

    A file cannot choose what is imported: for a class that is neither built in nor an installed entry point, pass it,
    or its `package.module:Class`, as `learner`. A PyTorch model is put on the `device`.

    >>> srn.NGram(["a", "."]).save("model.npz")
    >>> srn.load("model.npz").vocabulary
    ('a', '.')
    """
    if is_pretrained(path):
        return load_pretrained(str(path), (), {}, device)
    header, state, history = read_model(path)
    stored = header["learner"]
    if learner is None and stored not in registry.installed():
        raise ScfgError(
            f"{path} holds a `{stored}`, which is not an installed learner; "
            f"if you trust that code, name it with --learner (learner=)"
        )
    learner_class = learner if isinstance(learner, type) else registry.find(learner or stored)
    name = registry.name_of(learner_class)
    # A class of one's own may have moved since, but it cannot have become a built-in one.
    if name != stored and not (":" in stored and (":" in name or not learner_class.__module__.startswith("srn."))):
        raise ScfgError(f"{path} holds a `{stored}`, not a `{name}`")
    settings = header["settings"] | ({} if device is None else {"device": device})
    try:
        with prefixing(path):
            model = registry.create(learner_class, header["vocabulary"], header["seed"], settings)
            model.restore(state)
    except KeyError as error:
        raise ScfgError(f"{path} is damaged: it has no array {error}") from None
    if history:
        model.training_history = history
    return model


def read_model(path: FilePath) -> tuple[dict[str, Any], dict[str, np.ndarray], History]:
    """A file's header, state and history, with no learner made."""
    with open_archive(path, "model file") as archive:
        archive.check_version(FORMAT_VERSION)
        header = _read_header(archive.array("header").whole(), path)
        names = [name for name in archive.names if name.startswith(_STATE)]
        state = {name.removeprefix(_STATE): archive.array(name).whole() for name in names}
        history = read_history(str(archive.array(_HISTORY).whole()), path) if _HISTORY in archive.names else ()
    return header, state, history


def _read_header(array: np.ndarray, path: FilePath) -> dict[str, Any]:
    try:
        header = json.loads(array.item())
        whole = all(isinstance(header[key], kind) for key, kind in _HEADER_TYPES.items())
    except (ValueError, TypeError, KeyError, RecursionError):
        whole = False
    if not whole:
        raise ScfgError(f"{path} is damaged: its header does not describe a learner")
    return dict(header)
