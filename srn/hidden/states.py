"""A learner's states over a corpus, and their geometry."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scfgkit import Reader, ScfgError
from scfgkit.corpora.sentences import Words


def states_after(learner: Any, sentences: Sequence[Words], layer: str | int | None) -> np.ndarray:
    """Tokens x units, from any learner that has states. The sentences have their end markers."""
    name = type(learner).__name__
    if isinstance(learner, Reader):
        raise ScfgError("a grammar has no hidden states; the model must be a network, such as `srn train` writes")
    if not hasattr(learner, "states_after"):
        raise ScfgError(f"the learner `{name}` has no hidden states: it lacks the method `states_after`")
    states = np.asarray(learner.states_after(sentences) if layer is None else learner.states_after(sentences, layer))
    tokens = sum(map(len, sentences))
    if states.ndim != 2 or len(states) != tokens or not np.isfinite(states).all():
        raise ScfgError(
            f"`states_after` of `{name}` must give a row of finite numbers for each of the {tokens:,} tokens, end "
            f"markers included; it gave an array of shape {states.shape}"
        )
    return states


class PrincipalComponents(NamedTuple):
    """Principal components, largest first: `axes` is units x components, and `shares` are of the variance."""

    centre: np.ndarray
    axes: np.ndarray
    shares: np.ndarray

    def project(self, states: np.ndarray) -> np.ndarray:
        return (states - self.centre) @ self.axes


def principal_components(states: np.ndarray) -> PrincipalComponents:
    centre = states.mean(axis=0, dtype=np.float64)
    centred = states - centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = variances[::-1].clip(0), axes[:, ::-1]
    # An axis has no direction of its own, so choose one that does not depend on the machine.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return PrincipalComponents(centre, axes, variances / (variances.sum() or 1))


def mean_states(states: np.ndarray, words: Sequence[str], most: int) -> dict[str, np.ndarray]:
    """The mean state after each of the `most` commonest words."""
    every = np.array(words)
    return {word: states[every == word].mean(axis=0) for word, _ in Counter(words).most_common(most)}
