"""The mean matrix of a grammar's branching process: whether derivations end, and what they are expected to hold."""

import numpy as np
from scipy import sparse

from scfgkit.plain.closure import SourceOf, nowhere, path_sums
from scfgkit.plain.graphs import Components, grouped, reachable
from scfgkit.plain.partition import factorise, imprecise
from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array, sums
from scfgkit.plumbing import limits

# A component whose spectral radius is within this of 1 is critical: probabilities such as 1/3 are rounded.
_CRITICAL_MARGIN = 1e-12
_QUICK_STEPS = 40
# A sparse solve loses a digit for each tenfold in the number of steps that a component is expected to take.
_MANY_STEPS = 1e5


class MeanMatrix:
    """The expected number of each nonterminal among the children of each: `offspring`, but for one child like its head.

    `escape[A]` is the chance that A has no such child. Keeping the two apart spares the subtraction 1 - p, which would
    lose digits when p is near 1. A component is critical if its spectral radius is 1, and supercritical if it is more.
    """

    def __init__(self, rules: Productions, source_of: SourceOf = nowhere) -> None:
        self._rules, self._source_of = rules, source_of
        self._heads, self._children = rules.edges()
        self._components = Components(rules.size, self._heads, self._children)
        self._owners = owners = rules.owners[rules.symbols >= 0]
        selves = np.flatnonzero(self._heads == self._children)
        renewing, firsts = np.unique(owners[selves], return_index=True)
        expected, leaving = rules.probability[owners], rules.probability.copy()
        expected[selves[firsts]] = leaving[renewing] = 0
        self._escape = sums(rules.heads, leaving, rules.size)
        self._offspring = sparse.csr_matrix((expected, (self._heads, self._children)), shape=(rules.size, rules.size))
        # Only a component in which some rule has two children can fail to shrink.
        forks = np.bincount(owners[self._components.inside], minlength=len(rules.probability)) > 1
        self.critical, self.supercritical = np.zeros((2, rules.size), dtype=bool)
        if forks.any():
            self._classify(np.flatnonzero(np.isin(self._components.of, self._components.of[rules.heads[forks]])))

    def _classify(self, nodes: Array) -> None:
        component = self._components.of[nodes]
        offspring = self._offspring[nodes][:, nodes].tocoo()
        inside = component[offspring.row] == component[offspring.col]
        rates = offspring.data / self._escape[nodes][offspring.row]
        growth = sparse.csr_matrix(
            (rates[inside], (offspring.row[inside], offspring.col[inside])), shape=offspring.shape
        )
        # A positive vector that the matrix shrinks proves a radius below 1, and most components show one quickly.
        vector = np.ones(len(nodes))
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(_QUICK_STEPS):
                vector = 1 + growth @ vector
            doubtful = np.unique(component[~(growth @ vector < (1 - 1e-6) * vector)])
        for each in doubtful:
            members = np.flatnonzero(component == each)
            block = growth[members][:, members]
            if _is_critical(block) and len(members) <= limits.LEFT_RECURSIVE_GROUP:
                # A cycle that is seldom left brings any radius near 1.
                block = sparse.csr_matrix(self._lines(nodes[members])[1])
            elif _is_critical(block):
                self._check_lines_are_short(nodes[members])
            if not _radius_below(block, 1 - _CRITICAL_MARGIN):
                kind = self.critical if _radius_below(block, 1 + _CRITICAL_MARGIN) else self.supercritical
                kind[nodes[members]] = True

    def _descent(self, members: Array) -> tuple[sparse.csr_matrix, sparse.csr_matrix, Array]:
        """Within a component: the chances of each first child, the expected later children, and the chance of none."""
        rules, shape = self._rules, (len(members), len(members))
        edges = np.flatnonzero(self._components.inside & np.isin(self._heads, members))
        owners = self._owners[edges]
        rows, columns = members.searchsorted(self._heads[edges]), members.searchsorted(self._children[edges])
        is_first = np.diff(owners, prepend=-1) > 0
        first, later = (
            sparse.csr_matrix((rules.probability[owners[which]], (rows[which], columns[which])), shape=shape)
            for which in (is_first, ~is_first)
        )
        childless = rules.probability.copy()
        childless[owners] = 0
        return first, later, sums(rules.heads, childless, rules.size)[members]

    def _lines(self, members: Array) -> tuple[Array, Array]:
        """Along a line of first children: the expected visits to each member, and the new lines started at each."""
        first, later, childless = self._descent(members)
        with np.errstate(all="ignore"):
            visits = path_sums(first.toarray(), childless)
        if not np.isfinite(visits).all():
            raise imprecise(self._source_of(members[0]))
        return visits, visits @ later

    def _check_lines_are_short(self, members: Array) -> None:
        steps = factorise(sparse.identity(len(members)) - self._descent(members)[0])(np.ones(len(members)))
        if not np.all((steps > 0) & (steps < 1e-9 / _CRITICAL_MARGIN)):
            raise imprecise(self._source_of(members[0]))

    def expected_uses(self, roots: Array) -> Array:
        """The expected number of each nonterminal in derivations from so many of each. It may be infinite."""
        size, endless = self._rules.size, self.critical | self.supercritical
        endless &= reachable(size, self._heads, self._children, np.flatnonzero(roots))
        infinite = reachable(size, self._heads, self._children, np.flatnonzero(endless))
        uses = self._solved(roots, infinite | self.critical | self.supercritical, downward=True)
        return np.where(infinite, np.inf, uses)

    def expected_totals(self, values: Array) -> Array:
        """For each nonterminal, the expected sum of the values over its derivation. Any recursion must add some."""
        endless = np.flatnonzero(self.critical | self.supercritical | np.isinf(values))
        infinite = reachable(self._rules.size, self._children, self._heads, endless)
        return np.where(infinite, np.inf, self._solved(values, infinite, downward=False))

    def _solved(self, given: Array, skipped: Array, downward: bool) -> Array:
        """x = given + x M if `downward`, and else x = given + M x, a level of components at a time."""
        levels = self._components.levels()
        stages = levels.max() - levels if downward else levels
        matrix = self._offspring.T.tocsr() if downward else self._offspring
        solution = np.zeros(len(given))
        for nodes in grouped(stages, int(levels.max()) + 1):
            nodes = nodes[~skipped[nodes]]
            rows = matrix[nodes]
            solution[nodes] = given[nodes] + rows @ solution
            if len(cyclic := np.flatnonzero(self._components.cyclic[nodes])):
                nodes = nodes[cyclic]
                solution[nodes] = self._solved_within(nodes, rows[cyclic][:, nodes], solution[nodes], downward)
        return solution

    def _solved_within(self, nodes: Array, matrix: sparse.csr_matrix, given: Array, downward: bool) -> Array:
        """For whole components that do not lead to one another."""
        solve = factorise(sparse.diags(self._escape[nodes]) - matrix)
        solution = solve(given)
        steps = solve(np.ones(len(nodes))) * self._escape[nodes] if downward else solve(self._escape[nodes])
        component = self._components.of[nodes]
        for each in np.unique(component[~((steps > 0) & (steps < _MANY_STEPS))]):
            members = np.flatnonzero(component == each)
            if len(members) <= limits.LEFT_RECURSIVE_GROUP:
                visits, started = self._lines(nodes[members])
                lines = np.identity(len(members)) - started
                if downward:
                    solution[members] = factorise(lines.T)(given[members]) @ visits
                else:
                    solution[members] = factorise(lines)(visits @ given[members])
            elif not np.all((steps[members] > 0) & (steps[members] < 100 * _MANY_STEPS)):
                raise imprecise(self._source_of(nodes[members[0]]))
        return solution


def _is_critical(growth: sparse.csr_matrix) -> bool:
    return not _radius_below(growth, 1 - _CRITICAL_MARGIN) and _radius_below(growth, 1 + _CRITICAL_MARGIN)


def _radius_below(growth: sparse.csr_matrix, bound: float) -> bool:
    """For a matrix with no negative entry, bound · I - M has a positive inverse exactly when its radius is below."""
    size = growth.shape[0]
    return bool(np.all(factorise(bound * sparse.identity(size) - growth)(np.ones(size)) > 0))
