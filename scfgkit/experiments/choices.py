"""The choices among alternatives that a corpus shows, and the weights that make those choices likeliest.

A *context* is a nonterminal with its arguments. It chooses among those of its head's alternatives that can end in a
sentence there, by weights that it shares with the head's other contexts: Luce's model of choice.
"""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, sums

_MOST_ROUNDS = 2_000
# For an alternative that some context needs, though it loses wherever it has a rival.
LEAST_WEIGHT = 1e-12


class Choices(NamedTuple):
    """An entry for each alternative that is open in each context."""

    context: Array
    slot: Array
    counts: Array

    def of_context(self, values: Array) -> Array:
        """For each entry, the sum over its context."""
        return np.bincount(self.context, values)[self.context]

    def exposure(self, weights: Array) -> Array:
        """For each slot, how often it would be chosen over a rival, for each unit of its weight."""
        rate = self.of_context(self.counts) / self.of_context(weights[self.slot])
        return sums(self.slot, rate * self.has_rival, len(weights))

    @property
    def has_rival(self) -> Array:
        return np.bincount(self.context)[self.context] > 1

    def gradient(self, weights: Array) -> Array:
        """Of the log likelihood of the counts, by the log of each weight."""
        return sums(self.slot, self.counts * self.has_rival, len(weights)) - weights * self.exposure(weights)

    def best_weights(self, weights: Array, heads: Array) -> Array:
        """By minorise-maximise rounds; one is enough if a head's contexts all have the same alternatives.

        A slot that never has a rival keeps its weight, and the others of its head keep their sum.
        """
        wins, is_informed = sums(self.slot, self.counts * self.has_rival, len(weights)), self.exposure(weights) > 0
        is_used = sums(self.slot, self.counts, len(weights)) > 0
        slots, best = np.flatnonzero(is_informed), weights.copy()
        total = np.bincount(heads[slots], weights[slots])[heads[slots]]
        for _ in range(_MOST_ROUNDS):
            ratio = wins[slots] / self.exposure(best)[slots]
            ratio /= np.bincount(heads[slots], ratio)[heads[slots]]
            before, best[slots] = best[slots], total * np.maximum(ratio, LEAST_WEIGHT)
            if np.allclose(best[slots], before, rtol=1e-12, atol=0):
                break
        return np.where(is_informed & ~is_used, 0, best)
