"""Rules with their probabilities, as arrays, and with nothing of where they came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Productions:
    """Nonterminals are numbered from 0, the start symbol. A negative symbol `s` is the leaf `~s`."""

    first_rule: Array  # (nonterminals + 1,) the rules are sorted by head
    first_symbol: Array  # (rules + 1,)
    symbols: Array  # the right sides, end to end
    probability: Array  # (rules,)

    @property
    def size(self) -> int:
        return len(self.first_rule) - 1

    @property
    def heads(self) -> Array:
        return np.repeat(np.arange(self.size), np.diff(self.first_rule))

    @property
    def lengths(self) -> Array:
        return np.diff(self.first_symbol)

    @property
    def owners(self) -> Array:
        """The rule of each entry of `symbols`."""
        return np.repeat(np.arange(len(self.probability)), self.lengths)

    def edges(self) -> tuple[Array, Array]:
        """A head and a child for each nonterminal on a right side."""
        inner = self.symbols >= 0
        return self.heads[self.owners[inner]], self.symbols[inner]

    def right_sides(self) -> list[list[int]]:
        symbols, bounds = self.symbols.tolist(), self.first_symbol.tolist()
        return [symbols[bounds[rule] : bounds[rule + 1]] for rule in range(len(bounds) - 1)]
