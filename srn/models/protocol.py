"""What the commands and studies ask of a learner."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from scfgkit.corpora.predictions import Predictions


@runtime_checkable
class Learner(Protocol):
    """A model of the next word, made as `Class(vocabulary, seed=seed, **settings)`.

    The last word of the vocabulary is the end marker. The commands and studies pass sentences as lists of tuples of
    words, each closed by it.
    """

    vocabulary: tuple[str, ...]
    settings: dict[str, Any]
    """The keywords, apart from the seed, that make such a learner again; JSON must be able to hold them."""

    def fit(self, sentences: Sequence[tuple[str, ...]], epochs: int = 1) -> Any:
        """Go on learning. A study stage's `fit` table arrives as further keywords."""

    def predict_corpus(self, sentences: Sequence[tuple[str, ...]]) -> Predictions:
        """A row before each token, from earlier tokens alone. The learner is left as it was."""

    def state(self) -> Mapping[str, np.ndarray]:
        """All that has been learnt, as arrays of numbers."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`, on a new learner with the same settings."""
