"""How long a network remembers a word: the distance between its states for sentences that differ only there."""

from typing import Any

import numpy as np

from scfgkit import Grammar, ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import choices_hint
from srn.hidden.probe import FOLDS, deal, held_out_accuracy
from srn.hidden.states import states_after
from srn.study.plan import Swap


class Twins:
    """The distinct pairs that a swap makes of a test set. A pair counts for as long as both are grammatical."""

    def __init__(self, grammar: Grammar, sentences: list[Words], swap: Swap) -> None:
        self._swap = swap
        words = grammar.vocabulary[:-1]
        for word in (*swap.between[0], *swap.between[1]):
            if word not in words:
                raise ScfgError(f"`{word}` is not a word of the grammar; {choices_hint(word, words, 'words')}")
        at = swap.position - 1
        partners = {word: pair for pair in zip(*swap.between, strict=True) for word in pair}
        pairs = dict.fromkeys(
            tuple((*sentence[:at], word, *sentence[at + 1 :]) for word in partners[sentence[at]])
            for sentence in sentences
            if at < len(sentence) and sentence[at] in partners
        )
        self._sides = [[pair[side] for pair in pairs] for side in (0, 1)]
        legal = [[np.isfinite(each.surprisal).sum() for each in grammar.surprisals(side, 1)] for side in self._sides]
        self._legal = np.min(legal, axis=0) if pairs else np.zeros(0, int)
        self._starts = np.cumsum([0, *map(len, self._sides[0])])[:-1]
        self._read = self._legal >= swap.read
        # Pairs that differ only after the word that is read have the same states there, so they must share a fold.
        prefixes = np.array([" ".join(sentence[: swap.read]) for sentence in self._sides[0]])[self._read]
        if (distinct := len(set(prefixes))) < FOLDS:
            raise ScfgError(
                f"only {distinct} distinct pairs have a word of `between` at position {swap.position} and are "
                f"grammatical up to position {swap.read}; {FOLDS} are needed"
            )
        self._folds = deal(prefixes, np.random.default_rng(0))

    def measures(self, learner: Any) -> dict[str, Any]:
        """Nothing, for a learner that has no hidden states."""
        if not hasattr(learner, "states_after"):
            return {}
        first, second = (states_after(learner, side, None) for side in self._sides)
        distances = np.linalg.norm(first.astype(np.float64) - second, axis=1)
        by_position = []
        for position in range(self._swap.position, int(self._legal.max()) + 1):
            rows = self._starts[self._legal >= position] + position - 1
            by_position.append({"position": position, "pairs": len(rows), "separation": distances[rows].mean()})
        rows = self._starts[self._read] + self._swap.read - 1
        states, sides = np.vstack([first[rows], second[rows]]), np.repeat([0, 1], len(rows))
        return {
            "separation": distances[rows].mean(),
            "swap_accuracy": held_out_accuracy(states, sides, np.tile(self._folds, 2)),
            "twins": by_position,
        }
