"""Copies of nonterminals that know what stands above them, for conditions that ask about that."""

import numpy as np

from scfgkit.plain.binary import Binary
from scfgkit.plain.graphs import reachable
from scfgkit.plain.scfg import Array, Scfg


def of_source(scfg: Scfg, rules: Binary, name: str) -> Array:
    """Which nonterminals of the rules stand for the source's nonterminal of that name."""
    return np.array([*(label.source == name for label in scfg.labels), False])[rules.label_ids]


def copied_below(rules: Binary, ancestors: Array) -> tuple[Binary, Array]:
    """The same grammar with copies for all that stands below the `ancestors`, and which nonterminals are copies."""
    both = rules.plus(rules._replace(head=rules.head + rules.size))
    is_copy = np.arange(both.size) >= rules.size
    descends = (np.tile(ancestors, 2) | is_copy)[both.head]
    left, right = (side + rules.size * (descends & (side >= 0)) for side in (both.left, both.right))
    both = both._replace(left=left, right=right)
    kept = reachable(both.size, *both.edges(), np.array([0]))
    both, number = both.select(kept[both.head]), np.cumsum(kept) - 1
    left, right = (np.where(side >= 0, number[np.maximum(side, 0)], side) for side in (both.left, both.right))
    return both._replace(head=number[both.head], left=left, right=right, label_ids=both.label_ids[kept]), is_copy[kept]
