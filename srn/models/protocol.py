"""What the commands and studies ask of a learner."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, runtime_checkable

import numpy as np

from scfgkit import Predictions
from scfgkit.plumbing.progress import progress


@runtime_checkable
class Learner(Protocol):
    """A model of the next word, made as `Class(vocabulary, seed=seed, **settings)`.

    The last word of the vocabulary is the end marker. The commands and studies pass sentences as lists of tuples of
    words, each closed by it.

    For `srn hidden`, it may also have `states_after(sentences, layer=None)`: tokens x units, where row t is the state
    after token t, and each sentence is read afresh.

    If no row depends on an earlier sentence, it may say `reads_afresh = True`, and `srn.sample` then asks in batches.

    For training by steps, it may have `fit_batch(sentences)`, which takes the keywords of `fit`, makes one update and
    gives the batch's mean loss in nats. Without that, each batch is an epoch of `fit`.

    To change its vocabulary, it may have `inherit(state, words, old_words)`, which is called on a new learner with the
    `state` of the old one. It takes all that belongs to no single word, and for `words[i]` what `old_words[i]` had.

    >>> sorted(srn.NGram(["a", "."]).settings)
    ['order']
    """

    vocabulary: tuple[str, ...]
    settings: dict[str, object]
    """The keywords, apart from the seed, that make such a learner again; JSON must be able to hold them."""

    def fit(self, sentences: Sequence[tuple[str, ...]], epochs: int = 1) -> object:
        """Go on learning from the `sentences`, for so many `epochs`. A study stage's `fit` table adds keywords."""

    def predict_corpus(self, sentences: Sequence[tuple[str, ...]]) -> Predictions:
        """A row before each token of the `sentences`, from earlier tokens alone. The learner is left as it was."""

    def state(self) -> Mapping[str, np.ndarray]:
        """All that has been learnt, as arrays of numbers."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`, on a new learner with the same settings."""


@runtime_checkable
class TextModel(Protocol):
    """A model that can read any text, and not only the words of its vocabulary, which may be empty."""

    vocabulary: tuple[str, ...]
    advance: Callable[[int], None]
    """Is told of sentences as they are read, since that is slow."""

    def predict_corpus(self, sentences: Sequence[tuple[str, ...]]) -> Predictions:
        """As a learner's, with a last column for the mass outside the vocabulary."""

    def predict(self, prefix: str, top: int) -> dict[str, float]:
        """The next word. Without a vocabulary, the `top` likeliest."""

    def read(
        self, sentences: Sequence[tuple[str, ...]], from_grammar: bool, quietly: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """A surprisal and an entropy for each word, in bits."""


@contextmanager
def model_progress(model: object, label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """As `progress`. A pretrained model is slow, so it moves the bar itself, and the caller's reports are dropped."""
    with progress(label, total) as advance:
        if not isinstance(model, TextModel):
            yield advance
            return
        silent, model.advance = model.advance, advance
        try:
            yield silent
        finally:
            model.advance = silent
