"""What the built-in learners share."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from scfgkit import ScfgError
from scfgkit.corpora.sentences import Sentence
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import whole_number
from scfgkit.plumbing.files import FilePath
from srn.models.predicting import next_word
from srn.models.storage import save


def number(name: str, value: Any, below: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < below:
        bound = "" if below == math.inf else f" and less than {below:g}"
        raise ScfgError(f"`{name}` must be a number, 0 or more{bound}, not {value!r}")
    return float(value)


def check_state(state: Mapping[str, np.ndarray], expected: Mapping[str, np.ndarray]) -> None:
    """Refuse a state whose arrays are not like those of `expected`."""
    for name, array in expected.items():
        if name not in state or state[name].shape != array.shape or state[name].dtype.kind != array.dtype.kind:
            raise ScfgError(f"the array `{name}` is missing, or does not fit the learner's settings")


class BuiltIn:
    """The conveniences that every built-in learner has beyond the protocol."""

    settings: dict[str, Any]

    def __init__(self, vocabulary: Iterable[str], seed: int) -> None:
        if isinstance(vocabulary, str) or not isinstance(vocabulary, Iterable):
            raise ScfgError("a learner takes a sequence of words, such as grammar.vocabulary")
        self._vocabulary = Vocabulary(vocabulary)
        self.vocabulary = self._vocabulary.words
        if not self.vocabulary:
            raise ScfgError("a vocabulary needs at least its last word, the end marker")
        self.seed = whole_number("seed", seed, most=2**63 - 1)

    def predict(self: Any, prefix: Sentence = "") -> dict[str, float]:
        """The output for each word, after `prefix`."""
        return next_word(self, prefix)

    def save(self: Any, path: FilePath) -> None:
        """Write a model file at `path`, for `srn.load`."""
        save(self, path)
