"""What the commands and studies ask of a learner, and the helpers that the built-in ones share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from scfgkit.errors import ScfgError, SentenceError, choices_hint, did_you_mean, whole_number
from scfgkit.evaluation.metrics import token_ids
from scfgkit.files import FilePath
from scfgkit.formats.corpus import Sentence, closed, respelling
from scfgkit.formats.predictions import Predictions, checked_vocabulary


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


class Corpus(NamedTuple):
    """Sentences as places in a vocabulary, end markers included."""

    tokens: np.ndarray
    offsets: np.ndarray

    def sentences(self) -> list[list[int]]:
        tokens, offsets = self.tokens.tolist(), self.offsets.tolist()
        return [tokens[start:stop] for start, stop in pairwise(offsets)]


def encode(sentences: Iterable[Sentence], vocabulary: Sequence[str], before: int = 0) -> Corpus:
    """`before` is the number of earlier sentences, for messages."""
    end = vocabulary[-1]
    # Splitting words again would cost a third of an epoch of the SRN, so sentences that are ready are taken as such.
    ready = isinstance(sentences, list) and all(type(words) is tuple and words[-1:] == (end,) for words in sentences)
    corpus: Any = sentences if ready else list(closed(sentences, end))
    try:
        tokens = token_ids(corpus, vocabulary)
    except (KeyError, TypeError):
        if ready:
            return encode(iter(sentences), vocabulary, before)
        known = set(vocabulary)
        number, words = next((number, words) for number, words in enumerate(corpus, 1) if not known.issuperset(words))
        position, word = next((position, word) for position, word in enumerate(words, 1) if word not in known)
        hint = respelling(words, vocabulary) or did_you_mean(word, vocabulary)
        raise SentenceError(
            f"sentence {before + number:,}, word {position}: `{word}` is not in the learner's vocabulary"
            + (hint and f"; {hint}")
        ) from None
    return Corpus(tokens, np.append(0, np.flatnonzero(tokens == len(vocabulary) - 1) + 1))


def number(name: str, value: Any, below: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < below:
        bound = "" if below == math.inf else f" and less than {below:g}"
        raise ScfgError(f"`{name}` must be a number, 0 or more{bound}, not {value!r}")
    return float(value)


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise ScfgError(f"`{name}` cannot be {value!r}; {choices_hint(str(value), choices, 'choices')}")
    return str(value)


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
        self.vocabulary = checked_vocabulary(vocabulary)
        if not self.vocabulary:
            raise ScfgError("a vocabulary needs at least its last word, the end marker")
        self.seed = whole_number("seed", seed, most=2**63 - 1)

    def predict(self: Any, prefix: Sentence = "") -> dict[str, float]:
        """The output for each word, after `prefix`."""
        from srn.predicting import next_word

        return next_word(self, prefix)

    def save(self: Any, path: FilePath) -> None:
        """Write a model file, for `srn.load`."""
        from srn.storage import save

        save(self, path)
