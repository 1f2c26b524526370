"""The partition function: the total weight of each nonterminal's finite derivations (Nederhof & Satta, 2008).

It is the least solution of x = Σ weight · x · x. Components are solved children first, by Newton's method (Etessami &
Yannakakis, 2009), and in logarithms or in rescaled variables, so that nothing underflows. A solution that rounding may
have spoilt is an error.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.plain.binary import Binary, at, source_of
from scfgkit.plain.graphs import Components, grouped
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, located, too_improbable
from scfgkit.plain.scfg import NOTHING, Array, log_sums, runs, sums
from scfgkit.plumbing.errors import ScfgError

if TYPE_CHECKING:  # importing it is a third of a short run, and most empty rules need no solver
    from scipy import sparse

_NEWTON_STEPS = 300
_CONVERGED = 1e-14
# By how much a system may magnify rounding errors of 1e-16 before it is steadied, and before it is refused.
_SHAKY = 1e4
_UNUSABLE = 1e7
_SETBACK = 1e-3


def imprecise(source: RuleSource | None = None) -> ScfgError:
    message = (
        "the grammar is so close to running for ever that this cannot be computed to 9 digits; "
        "make its recursion a little less likely"
    )
    return ScfgError(located(source, message))


def factorise(matrix: "sparse.spmatrix", pivoting: bool = False) -> Callable[[Array], Array]:
    """A solver for the matrix. I - J needs no pivoting, and without it small entries keep their relative accuracy."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    try:
        return splu(sparse.csc_matrix(matrix), "MMD_AT_PLUS_A", diag_pivot_thresh=0.1 if pivoting else 0).solve
    except RuntimeError:  # exactly singular
        return lambda right_side: np.full(len(right_side), np.nan)


class _System:
    """x = f(x) for some variables. A child that is not among them has the index -1, and counts as 1."""

    def __init__(self, size: int, head: Array, left: Array, right: Array, weight: Array) -> None:
        self.size, self.head, self.left, self.right, self.weight = size, head, left, right, weight

    def residual(self, x: Array) -> Array:
        padded = np.append(x, 1.0)
        return sums(self.head, self.weight * padded[self.left] * padded[self.right], self.size) - x

    def matrix(self, x: Array) -> "sparse.csr_matrix":
        """I - J, where J is the Jacobian of f."""
        from scipy import sparse

        padded, diagonal = np.append(x, 1.0), np.arange(self.size)
        rows = np.concatenate([diagonal, self.head, self.head])
        columns = np.concatenate([diagonal, self.left, self.right])
        entries = np.concatenate(
            [np.ones(self.size), -self.weight * padded[self.right], -self.weight * padded[self.left]]
        )
        real = columns >= 0
        return sparse.csr_matrix((entries[real], (rows[real], columns[real])), shape=(self.size, self.size))


def _newton(
    x: Array, residual: Callable[[Array], Array], matrix: Callable[[Array], "sparse.spmatrix"], pivoting: bool = False
) -> tuple[Array, Array]:
    """The solution, and by how much each variable's relative error magnifies that of the equations."""
    previous = np.inf
    for _ in range(_NEWTON_STEPS):
        solve = factorise(matrix(x), pivoting)
        step = solve(residual(x))
        size = np.max(np.abs(step) / x)
        if not np.isfinite(size) or np.any(x + step <= 0):
            break
        if size < _CONVERGED or 0.9 * previous < size < 1e-6:
            return x + step if size < _CONVERGED else x, np.maximum(np.abs(solve(x)) / x, size / 1e-16)
        x, previous = x + step, size
    return x, np.full(len(x), np.inf)


def log_partition(
    rules: Binary, groups: Array | None = None, strict: bool = True, components: Components | None = None
) -> Array:
    """The log of each nonterminal's partition function; a leaf's is 1. A nonterminal either has no rules or can end.

    The values of nonterminals with the same number in `groups` (-1 for none) are known to sum to 1. A critical
    grammar has a double root, which Newton's method finds to 8 digits only; those sums give the rest.
    """
    components = components or Components(rules.size, *rules.edges())
    levels = components.levels()
    log_z = np.append(np.full(rules.size, -np.inf), 0.0)
    ordered, first = rules.by_head()
    counts = np.diff(first)
    local = np.full(rules.size + 1, -1)
    # A nonterminal without rules has a stage of its own, the last.
    count = 2 * int(levels.max()) + 3
    stages = np.where(counts, 2 * levels + components.cyclic, count - 1)
    for stage, nodes in enumerate(grouped(stages, count)):
        if not len(nodes) or stage == count - 1:
            continue
        chosen = slice(first[nodes[0]], first[nodes[0] + 1]) if len(nodes) == 1 else runs(first[nodes], counts[nodes])
        left, right = (np.maximum(side[chosen], -1, dtype=np.intp) for side in (ordered.left, ordered.right))
        head, log_weight = np.arange(len(nodes)).repeat(counts[nodes]), ordered.log_weight[chosen]
        for _ in range(len(nodes)):
            log_z[nodes] = log_sums(head, log_weight + log_z[left] + log_z[right], len(nodes))
            if np.isfinite(log_z[nodes]).all():
                break
        if stage % 2:
            # The estimates so far are the unit of each variable.
            local[nodes] = np.arange(len(nodes))
            weight = np.exp(log_weight + log_z[left] + log_z[right] - log_z[nodes][head])
            system = _System(len(nodes), head, local[left], local[right], weight)
            local[nodes] = -1
            x, magnified = _newton(np.ones(len(nodes)), system.residual, system.matrix)
            if groups is not None and magnified.max() > _SHAKY:
                x, magnified = _steadied(system, x, magnified > _SHAKY, nodes, log_z[:-1], groups)
            if strict and not magnified.max() <= _UNUSABLE:
                raise imprecise(source_of(rules, nodes[magnified.argmax()]))
            log_z[nodes] += np.log(x)
    return log_z[:-1]


def _steadied(
    system: _System, x: Array, shaky: Array, nodes: Array, log_z: Array, groups: Array
) -> tuple[Array, Array]:
    """Solves again, with the sum of each group in place of the equation of its largest shaky member."""
    from scipy import sparse

    unit, others = np.exp(log_z[nodes]), np.exp(log_z)
    others[nodes] = 0
    unsolved = set(groups[np.isinf(log_z)].tolist())
    largest = {int(groups[nodes[member]]): member for member in np.argsort(unit * x).tolist() if shaky[member]}
    rows = {group: member for group, member in largest.items() if group >= 0 and group not in unsolved}
    members = [member for member, group in enumerate(groups[nodes].tolist()) if group in rows]
    replaced = [rows[group] for group in groups[nodes[members]].tolist()]
    totals = sparse.csr_matrix((unit[members], (replaced, members)), shape=(system.size, system.size))
    wanted, kept = np.zeros(system.size), np.ones(system.size)
    wanted[list(rows.values())] = 1 - np.bincount(groups + 1, others)[[group + 1 for group in rows]]
    kept[list(rows.values())] = 0
    return _newton(
        x,
        lambda x: kept * system.residual(x) + wanted - totals @ x,
        lambda x: sparse.diags(kept) @ system.matrix(x) + totals,
        pivoting=True,
    )


def chances(rules: Binary, possible: Array, certain: Array, leaf: float) -> tuple[Array, Array, Array]:
    """The chance that each nonterminal ends, with no leaf on the way if `leaf` is 0, and the chance that it does not.

    The rules must be probabilities. Whichever of the two chances is the smaller is solved for directly, without
    subtraction. The third result bounds their absolute error.
    """
    unknown = possible & ~certain
    yes, no, error = certain.astype(float), (~certain).astype(float), np.zeros(rules.size)
    if not unknown.any():
        return yes, no, error
    rules = rules.select(unknown[rules.head])
    useful = rules.select(at(possible, rules.left, leaf, 1) & at(possible, rules.right, leaf, 1))
    left, right = (np.where(at(unknown, side, 0, 0), side, NOTHING) for side in (useful.left, useful.right))
    yes[unknown] = np.minimum(np.exp(log_partition(useful._replace(left=left, right=right), strict=False)[unknown]), 1)
    if yes[unknown].min() < SMALLEST_PROBABILITY:
        raise too_improbable(source_of(rules, np.flatnonzero(unknown)[yes[unknown].argmin()]))
    # Near a double root that estimate may lie past the least solution, from where Newton's method finds the other.
    yes[unknown] *= 1 - _SETBACK
    no = 1 - yes
    local = np.append(np.cumsum(unknown) - 1, -1)
    system = _System(int(unknown.sum()), local[useful.head], local[left], local[right], np.exp(useful.log_weight))
    for _ in range(_NEWTON_STEPS):
        fails = at(no, rules.left, 1 - leaf, 0) + at(yes, rules.left, leaf, 1) * at(no, rules.right, 1 - leaf, 0)
        surplus = (no - sums(rules.head, np.exp(rules.log_weight) * fails, rules.size))[unknown]
        x, y = yes[unknown], no[unknown]
        solve = factorise(system.matrix(x)) if max(left.max(), right.max()) >= 0 else np.copy
        step = solve(np.where(x < y, system.residual(x), surplus))
        if not np.isfinite(step).all():
            return yes, no, np.where(unknown, np.inf, 0)
        x, y = np.clip(x + step, 0, 1), np.clip(y - step, 0, 1)
        yes[unknown], no[unknown] = np.where(x < y, x, 1 - y), np.where(x < y, 1 - x, y)
        noise = 1e-16 * np.abs(solve(np.minimum(x, y)))
        error[unknown] = np.abs(step) + noise
        if np.all(np.abs(step) <= 10 * noise):
            break
    return yes, no, error


def check_precision(values: Array, error: Array, rules: Binary | None = None) -> None:
    for nonterminal in np.flatnonzero(~(error <= 1e-16 * _UNUSABLE * values))[:1].tolist():
        raise imprecise(rules and source_of(rules, nonterminal))
