"""What a language must have to stand where a grammar does."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable


@runtime_checkable
class Language(Protocol):
    """Any object with a `vocabulary` and `sample`, as a `Grammar` has them. It need not inherit from this.

    Those two are enough to train, split and make a tokenizer. A method `begin()`, which gives a `LanguageState`, adds
    exact prediction and scoring. `load` makes a `Grammar` of such an object, and checks all that it returns. A command
    or a study names it, or its class, as `package.module:Name`.

    >>> import random, scfgkit
    >>> class Doubled:
    ...     vocabulary = ("a", "b", "</s>")
    ...     def sample(self, n, seed=0):
    ...         rng = random.Random(seed)
    ...         return [2 * rng.choices("ab", k=2) for _ in range(n)]
    >>> scfgkit.load(Doubled()).sample(2)
    [('b', 'b', 'b', 'b'), ('a', 'a', 'a', 'a')]
    """

    @property
    def vocabulary(self) -> Sequence[str]:
        """The words, and last the end marker: `</s>`, or another with which every sample ends."""

    def sample(self, n: int, seed: int = 0) -> Iterable[str | Sequence[str]]:
        """`n` independent sentences, each a string or a sequence of words. One `seed` always gives the same."""


class LanguageState(Protocol):
    """The words of a sentence read so far, as a language's `begin()` and `feed` give them. It never changes.

    >>> class Coin:
    ...     def feed(self, word):
    ...         return self
    ...     def predict(self):
    ...         return {"heads": 0.5, "</s>": 0.5}
    """

    def feed(self, word: str, /) -> "LanguageState":
        """A new state. `word` is one that `predict` allows, and is never the end marker."""

    def predict(self) -> Mapping[str, float]:
        """The probability of each possible next word, or of the end marker. They sum to 1."""
