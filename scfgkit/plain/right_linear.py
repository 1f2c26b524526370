"""A plain SCFG for a weighted automaton over words."""

from collections.abc import Sequence

import numpy as np

from scfgkit.plain.binary import Binary, assemble
from scfgkit.plain.scfg import NOTHING, Label, Scfg

# A state, a word's number, the state after it, and a log weight. The end marker's target is not looked at.
Arc = tuple[int, int, int, float]


def right_linear(vocabulary: tuple[str, ...], prints_end: bool, arcs: Sequence[Arc]) -> Scfg:
    """It starts in state 0, and each state's weights are scaled to sum to 1. A tree is an `S` over the words."""
    state, word, target, log_weight = map(np.array, zip(*arcs, strict=True))
    ends, nothing = word == len(vocabulary) - 1, np.zeros(0, np.int32)
    label_ids = np.append(0, np.full(int(state.max()), -1))
    sides = np.where(ends, NOTHING, ~(word + 1)), np.where(ends, NOTHING, target)
    only_words = Scfg(
        *(nothing, nothing, nothing, nothing, nothing, nothing),
        labels=(Label("S", "S"),),
        leaf_word=np.arange(-1, len(vocabulary) - 1, dtype=np.int32),
        leaf_table=("",) * len(vocabulary),
        vocabulary=vocabulary,
        prints_end=prints_end,
        origin=nothing,
        sources=(),
    )
    return assemble(only_words, Binary(state, *sides, log_weight, np.zeros(len(state)), label_ids), 0)
