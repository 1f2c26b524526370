"""The grammar as a branching process: whether it ends, and how often each symbol is expected to occur."""

from functools import cached_property

import numpy as np
from scipy import sparse

from scfgkit.plain.binary import assemble, at, binarise
from scfgkit.plain.graphs import Components, grouped, reachable
from scfgkit.plain.scfg import Array, Scfg, sums
from scfgkit.plumbing import limits
from scfgkit.solvers.closure import path_sums
from scfgkit.solvers.partition import chances, check_precision, factorise, imprecise

# A component whose rate of growth is within this of 1 is critical: probabilities such as 1/3 are rounded.
_CRITICAL_MARGIN = 1e-12
_QUICK_STEPS = 40
# A sparse solve loses a digit for each tenfold in the number of steps that a component is expected to take.
_MANY_STEPS = 1e5


class Branching:
    """`escape[A]` is the chance that A is not among its own children; `offspring` holds the other expected children.

    Keeping the two apart spares the subtraction 1 - p, which would lose digits when p is near 1.
    """

    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        self._heads, self._children = scfg.edges()
        self._components = Components(scfg.size, self._heads, self._children)
        self._rules = rules = scfg.owners[scfg.symbols >= 0]
        selves = np.flatnonzero(self._heads == self._children)
        renewing, firsts = np.unique(rules[selves], return_index=True)
        expected, leaving = scfg.probability[rules], scfg.probability.copy()
        expected[selves[firsts]] = leaving[renewing] = 0
        self._escape = sums(scfg.heads, leaving, scfg.size)
        self._offspring = sparse.csr_matrix((expected, (self._heads, self._children)), shape=(scfg.size, scfg.size))
        # Only a component in which some rule has two children can fail to shrink.
        forks = np.bincount(rules[self._components.inside], minlength=len(scfg.probability)) > 1
        self.critical, self.supercritical = np.zeros((2, scfg.size), dtype=bool)
        if forks.any():
            self._classify(np.flatnonzero(np.isin(self._components.of, self._components.of[scfg.heads[forks]])))

    def _classify(self, nodes: Array) -> None:
        component = self._components.of[nodes]
        offspring = self._offspring[nodes][:, nodes].tocoo()
        inside = component[offspring.row] == component[offspring.col]
        rates = offspring.data / self._escape[nodes][offspring.row]
        growth = sparse.csr_matrix(
            (rates[inside], (offspring.row[inside], offspring.col[inside])), shape=offspring.shape
        )
        # A positive vector that the matrix shrinks proves a rate below 1, and most components show one quickly.
        vector = np.ones(len(nodes))
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(_QUICK_STEPS):
                vector = 1 + growth @ vector
            doubtful = np.unique(component[~(growth @ vector < (1 - 1e-6) * vector)])
        for each in doubtful:
            members = np.flatnonzero(component == each)
            block = growth[members][:, members]
            if _is_critical(block) and len(members) <= limits.LEFT_RECURSIVE_GROUP:
                # A cycle that is seldom left brings any rate near 1.
                block = sparse.csr_matrix(self._lines(nodes[members])[1])
            elif _is_critical(block):
                self._check_lines_are_short(nodes[members])
            if not _rate_below(block, 1 - _CRITICAL_MARGIN):
                kind = self.critical if _rate_below(block, 1 + _CRITICAL_MARGIN) else self.supercritical
                kind[nodes[members]] = True

    def _descent(self, members: Array) -> tuple[sparse.csr_matrix, sparse.csr_matrix, Array]:
        """Within a component: the chances of each first child, the expected later children, and the chance of none."""
        scfg, shape = self.scfg, (len(members), len(members))
        edges = np.flatnonzero(self._components.inside & np.isin(self._heads, members))
        rules = self._rules[edges]
        rows, columns = members.searchsorted(self._heads[edges]), members.searchsorted(self._children[edges])
        is_first = np.diff(rules, prepend=-1) > 0
        first, later = (
            sparse.csr_matrix((scfg.probability[rules[which]], (rows[which], columns[which])), shape=shape)
            for which in (is_first, ~is_first)
        )
        childless = scfg.probability.copy()
        childless[rules] = 0
        return first, later, sums(scfg.heads, childless, scfg.size)[members]

    def _lines(self, members: Array) -> tuple[Array, Array]:
        """Along a line of first children: the expected visits to each member, and the new lines started at each."""
        first, later, childless = self._descent(members)
        with np.errstate(all="ignore"):
            visits = path_sums(first.toarray(), childless)
        if not np.isfinite(visits).all():
            raise imprecise()
        return visits, visits @ later

    def _check_lines_are_short(self, members: Array) -> None:
        steps = factorise(sparse.identity(len(members)) - self._descent(members)[0])(np.ones(len(members)))
        if not np.all((steps > 0) & (steps < 1e-9 / _CRITICAL_MARGIN)):
            raise imprecise()

    def _uses_within(self, nodes: Array, by_child: sparse.csr_matrix, arriving: Array) -> Array:
        """For whole components that do not lead to one another."""
        solve = factorise(sparse.diags(self._escape[nodes]) - by_child)
        uses, steps = solve(arriving), solve(np.ones(len(nodes))) * self._escape[nodes]
        component = self._components.of[nodes]
        for each in np.unique(component[~((steps > 0) & (steps < _MANY_STEPS))]):
            members = np.flatnonzero(component == each)
            if len(members) <= limits.LEFT_RECURSIVE_GROUP:
                visits, started = self._lines(nodes[members])
                uses[members] = factorise(np.identity(len(members)) - started.T)(arriving[members]) @ visits
            elif not np.all((steps[members] > 0) & (steps[members] < 100 * _MANY_STEPS)):
                raise imprecise()
        return uses

    @cached_property
    def uses(self) -> Array:
        """The expected number of each nonterminal in a derivation, which may be infinite."""
        size, endless = self.scfg.size, np.flatnonzero(self.critical | self.supercritical)
        infinite = reachable(size, self._heads, self._children, endless)
        levels = self._components.levels()
        depths = levels.max() - levels
        uses = np.zeros(size)
        by_child = self._offspring.T.tocsr()
        for nodes in grouped(depths, int(depths.max()) + 1):
            nodes = nodes[~infinite[nodes]]
            rows = by_child[nodes]
            arriving = (nodes == 0) + rows @ uses
            if self._components.cyclic[nodes].any():
                uses[nodes] = self._uses_within(nodes, rows[:, nodes], arriving)
            else:
                uses[nodes] = arriving
        uses[infinite] = np.inf
        return uses

    @cached_property
    def word_counts(self) -> Array:
        """The expected number of each word of the vocabulary in a sentence; the end marker has 1."""
        scfg = self.scfg
        leaves = scfg.symbols < 0
        rules = scfg.owners[leaves]
        expected = self.uses[scfg.heads[rules]] * scfg.probability[rules]
        counts = sums(scfg.leaf_word[~scfg.symbols[leaves]], expected, len(scfg.vocabulary))
        counts[-1] = 1
        return counts

    @property
    def mean_length(self) -> float:
        return float(self.word_counts[:-1].sum() + self.scfg.prints_end)

    def _ending(self) -> tuple[Array, Array, Array]:
        rules = binarise(self.scfg)
        heads, children = rules.edges()
        at_risk = reachable(rules.size, children, heads, np.flatnonzero(self.supercritical))
        return chances(rules, np.ones(rules.size, dtype=bool), ~at_risk, leaf=1)

    def mass_lost(self) -> float | None:
        """None if it is not known to four digits."""
        _, lost, error = self._ending()
        return float(lost[0]) if error[0] < 1e-4 * lost[0] else None

    def conditioned_on_ending(self) -> Scfg:
        ends, _, error = self._ending()
        check_precision(ends, error)
        rules, log_ends = binarise(self.scfg), np.log(ends)
        log_weight = rules.log_weight + at(log_ends, rules.left, 0, 0) + at(log_ends, rules.right, 0, 0)
        return assemble(self.scfg, rules._replace(log_weight=log_weight), 0)


def _is_critical(growth: sparse.csr_matrix) -> bool:
    return not _rate_below(growth, 1 - _CRITICAL_MARGIN) and _rate_below(growth, 1 + _CRITICAL_MARGIN)


def _rate_below(growth: sparse.csr_matrix, bound: float) -> bool:
    """For a matrix with no negative entry, bound · I - M has a positive inverse exactly when its radius is below."""
    size = growth.shape[0]
    return bool(np.all(factorise(bound * sparse.identity(size) - growth)(np.ones(size)) > 0))
