"""How long the sentences of a grammar are. Lengths here leave the end marker out."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scfgkit.plain.binary import binarise, source_of
from scfgkit.plain.closure import Closure, closure
from scfgkit.plain.empties import without_empty_rules
from scfgkit.plain.graphs import Components
from scfgkit.plain.scfg import NOTHING, Array, Scfg, runs, sums

_COVERAGE = 0.9999
_LONGEST = 1000
_PRODUCTS = 100_000_000


def is_recursive(scfg: Scfg) -> bool:
    return bool(Components(scfg.size, *scfg.edges()).cyclic.any())


def is_finite(scfg: Scfg) -> bool:
    """Whether the language is finite, which it can be despite cycles that add no word."""
    scfg = without_empty_rules(scfg)
    on_cycle = scfg.owners[scfg.symbols >= 0][Components(scfg.size, *scfg.edges()).inside]
    return not np.any(scfg.lengths[on_cycle] > 1)


def _solver(paths: Closure) -> Callable[[Array], Array]:
    """What values become by flowing along every path. With the cycles summed, the system is triangular."""
    from scipy import sparse  # here, since plain sampling imports this file
    from scipy.sparse.linalg import splu

    size, widths = len(paths.rank), np.maximum(paths.group_size, 1)
    entries = np.ones(widths.sum())
    entries[np.repeat(paths.group_size > 0, widths)] = paths.blocks
    cycles = sparse.csr_matrix((entries, runs(paths.group_first, widths), np.cumsum([0, *widths])), (size, size)).T
    edges = sparse.csr_matrix((paths.edge_weight, paths.rank[paths.edge_target], paths.first_edge), (size, size)).T
    system = splu(sparse.csc_matrix(sparse.identity(size) - cycles @ edges), "NATURAL", 0)
    return lambda values: system.solve(cycles @ values[paths.order])[paths.rank]


def length_distribution(scfg: Scfg) -> Array:
    """The probability of each length from 0, until nearly all the probability is covered or the work grows large."""
    rules = binarise(without_empty_rules(scfg))
    size, weight = rules.size, np.exp(rules.log_weight)
    is_pair = rules.right != NOTHING
    is_unit = ~is_pair & (rules.left >= 0)
    is_word = ~is_pair & (rules.left < NOTHING)
    escape = sums(rules.head[~is_unit], weight[~is_unit], size)
    units = rules.head[is_unit], rules.left[is_unit], weight[is_unit]
    through_units = _solver(closure(size, *units, escape, True, partial(source_of, rules)))
    head, weight_of_pair = rules.head[is_pair], weight[is_pair]
    left, right = np.maximum(rules.left[is_pair], -1), np.maximum(rules.right[is_pair], -1)
    longest = int(min(_LONGEST, (2 * _PRODUCTS / max(len(head), 1)) ** 0.5 + 1, _PRODUCTS / size / 4 + 1))
    inner = np.zeros((longest + 1, size + 1))  # weights by length and nonterminal; the last column is any word
    inner[0, 0], inner[1, -1] = weight[rules.left == NOTHING].sum(), 1
    for length in range(1, longest + 1):
        joined = np.zeros(len(head))
        for part in range(1, length):
            joined += inner[part, left] * inner[length - part, right]
        arriving = (
            sums(head, weight_of_pair * joined, size)
            if length > 1
            else sums(rules.head[is_word], weight[is_word], size)
        )
        inner[length, :-1] = through_units(arriving)
        if inner[: length + 1, 0].sum() >= _COVERAGE:
            break
    return inner[: length + 1, 0].copy()
