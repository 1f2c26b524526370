"""Why a word is illegal: the smallest set of constraints whose relaxation would allow it."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import ClassVar
from weakref import WeakKeyDictionary, proxy

import numpy as np

from scfgkit import limits
from scfgkit.core.scfg import Array
from scfgkit.errors import LimitError, ScfgError, SentenceError
from scfgkit.formats.corpus import Words
from scfgkit.grammar import Grammar

STRUCTURE = "structure"
CONDITION = "condition"


def relaxed(grammar: Grammar, constraints: Sequence[str]) -> Grammar:
    """Only what it allows matters, so it may as well be conditioned on ending."""
    try:
        return grammar._recompiled(relax=(*grammar._settings.relax, *constraints), finite=True)
    except ScfgError as error:
        raise ScfgError(f"the grammar fails with {' and '.join(constraints)} relaxed:\n{error}") from None


class Blame:
    """A cause reads "a + b" if both must be relaxed, and "a or b" if either would do.

    Conditions are set aside when a constraint is relaxed, since a word could then meet them by breaking it later.
    """

    _cache: ClassVar["WeakKeyDictionary[Grammar, Blame]"] = WeakKeyDictionary()

    def __init__(self, grammar: Grammar) -> None:
        if len(grammar.constraints) > limits.BLAMED_CONSTRAINTS:
            raise LimitError(
                f"blame tries every set of constraints, so it is limited to {limits.BLAMED_CONSTRAINTS}, "
                f"and this grammar has {len(grammar.constraints)}"
            )
        self._grammar = grammar
        self._relaxed: dict[tuple[str, ...], Grammar] = {}

    @classmethod
    def of(cls, grammar: Grammar) -> "Blame":
        if grammar not in cls._cache:
            cls._cache[grammar] = cls(proxy(grammar))
        return cls._cache[grammar]

    def causes(self, sentences: Sequence[Words], exact: Array) -> tuple[list[str], Array]:
        """The names of the causes, and for each cell of the exact rows the index of its cause, or -1 if it is legal."""
        names = [STRUCTURE]
        labels = np.where(exact > 0, -1, 0).astype(np.int32)
        if self._grammar._conditions:
            labels[(labels == 0) & self._allowed((), sentences)] = len(names)
            names.append(CONDITION)
        if not self._grammar.constraints:
            return names, labels
        unexplained = (labels == 0) & self._allowed(self._grammar.constraints, sentences)
        for sets in self._sets_by_size():
            if not unexplained.any():
                break
            for constraints in sets:
                cells = unexplained & self._allowed(constraints, sentences)
                earlier, which = np.unique(labels[cells], return_inverse=True)
                labels[cells] = len(names) + which
                cause = " + ".join(constraints)
                names += [f"{names[label]} or {cause}" if label else cause for label in earlier.tolist()]
            unexplained &= labels == 0
        return names, labels

    def cause(self, words: Words) -> str:
        """The cause for the last of these words, the others being a possible prefix."""
        if self._grammar.constraints and self._allows(self._grammar.constraints, words):
            for sets in self._sets_by_size():
                if enough := [" + ".join(each) for each in sets if self._allows(each, words)]:
                    return " or ".join(enough)
        return STRUCTURE

    def _sets_by_size(self) -> Iterator[Iterator[tuple[str, ...]]]:
        constraints = self._grammar.constraints
        return (combinations(constraints, size) for size in range(1, len(constraints) + 1))

    def _without(self, constraints: tuple[str, ...]) -> Grammar:
        if constraints not in self._relaxed:
            self._relaxed[constraints] = relaxed(self._grammar._unconditioned(), constraints)
        return self._relaxed[constraints]

    def _allowed(self, constraints: tuple[str, ...], sentences: Sequence[Words]) -> Array:
        engine = self._without(constraints)._engine
        columns = np.array([engine.word_ids.get(word, -1) for word in self._grammar.vocabulary])
        return (engine.read(sentences, rows=True)[0].rows > 0)[:, columns] & (columns >= 0)

    def _allows(self, constraints: tuple[str, ...], words: Words) -> bool:
        return _possible(self._without(constraints), words)


def _possible(grammar: Grammar, prefix: Words) -> bool:
    return bool(np.isfinite(grammar._engine.read([prefix])[0].log_probabilities).all())


def explain_failure(grammar: Grammar, words: Words, position: int) -> SentenceError:
    """The error for a sentence whose first impossible word is at this index."""
    prefix = words[: position + 1]
    if grammar._conditions and _possible(grammar._unconditioned(), prefix):
        why = f"the condition {' and '.join(map(str, grammar._conditions))}"
    else:
        try:
            cause = Blame.of(grammar).cause(prefix)
            why = "its structure, which no constraint decides" if cause == STRUCTURE else f"`{cause}`"
            why = "its spelling" if cause == STRUCTURE and prefix[-1] not in grammar.vocabulary else why
        except ScfgError as error:
            why = f"a cause that cannot be found ({error})"
    return grammar._engine.failure(words, position, f"the sentence fails at word {position + 1} on {why}\n")
