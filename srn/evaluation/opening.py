"""A model as a Python caller gives it."""

import os
from collections.abc import Sequence
from typing import Any

from scfgkit import Grammar, Reader, ScfgError
from scfgkit.plumbing.files import FilePath
from srn.models import storage
from srn.models.protocol import Learner, TextModel
from srn.models.readers import named_reader

Model = Learner | TextModel | Grammar | Reader | FilePath


def opened(model: Model, vocabulary: Sequence[str] = ()) -> Any:
    """A pretrained model that is given by name predicts the words of `vocabulary`."""
    if isinstance(model, str | os.PathLike):
        return (not storage.is_pretrained(model) and named_reader(model)) or storage.opened(model, vocabulary)
    if isinstance(model, Grammar):
        return Reader(model)
    if not hasattr(model, "predict_corpus"):
        raise ScfgError(
            f'a model is a learner, a grammar or reader, the path of a model file or "hf:NAME", not {model!r:.60}'
        )
    return model
