"""The grammar as a branching process: whether it ends, and how often each symbol is expected to occur."""

from functools import cached_property

import numpy as np
from scipy import sparse

from scfgkit.core.binary import assemble, at, binarise
from scfgkit.core.graphs import Components, grouped, reachable
from scfgkit.core.masses import chances, check_precision, factorise
from scfgkit.core.scfg import Array, Scfg, sums

# A component whose rate of growth is within this of 1 is critical: probabilities such as 1/3 are rounded.
_CRITICAL_MARGIN = 1e-12
_QUICK_STEPS = 40


class Branching:
    """`leaves[A]` is the chance that A is not among its own children; `bears` holds the other expected children.

    Keeping the two apart spares the subtraction 1 - p, which would lose digits when p is near 1.
    """

    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        self._heads, self._children = scfg.edges()
        self._components = Components(scfg.size, self._heads, self._children)
        rules = scfg.owners[scfg.symbols >= 0]
        selves = np.flatnonzero(self._heads == self._children)
        renewing, firsts = np.unique(rules[selves], return_index=True)
        expected, leaving = scfg.probability[rules], scfg.probability.copy()
        expected[selves[firsts]] = leaving[renewing] = 0
        self._leaves = sums(scfg.heads, leaving, scfg.size)
        self._bears = sparse.csr_matrix((expected, (self._heads, self._children)), shape=(scfg.size, scfg.size))
        # Only a component in which some rule has two children can fail to shrink.
        forks = np.bincount(rules[self._components.inside], minlength=len(scfg.probability)) > 1
        self.critical, self.supercritical = np.zeros((2, scfg.size), dtype=bool)
        if forks.any():
            self._classify(np.flatnonzero(np.isin(self._components.of, self._components.of[scfg.heads[forks]])))

    def _classify(self, nodes: Array) -> None:
        component = self._components.of[nodes]
        bears = self._bears[nodes][:, nodes].tocoo()
        inside = component[bears.row] == component[bears.col]
        rates = bears.data / self._leaves[nodes][bears.row]
        growth = sparse.csr_matrix((rates[inside], (bears.row[inside], bears.col[inside])), shape=bears.shape)
        # A positive vector that the matrix shrinks proves a rate below 1, and most components show one quickly.
        vector = np.ones(len(nodes))
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(_QUICK_STEPS):
                vector = 1 + growth @ vector
            doubtful = np.unique(component[~(growth @ vector < (1 - 1e-6) * vector)])
        for each in doubtful:
            members = np.flatnonzero(component == each)
            block = growth[members][:, members]
            if not _rate_below(block, 1 - _CRITICAL_MARGIN):
                kind = self.critical if _rate_below(block, 1 + _CRITICAL_MARGIN) else self.supercritical
                kind[nodes[members]] = True

    @cached_property
    def uses(self) -> Array:
        """The expected number of each nonterminal in a derivation, which may be infinite."""
        size, endless = self.scfg.size, np.flatnonzero(self.critical | self.supercritical)
        infinite = reachable(size, self._heads, self._children, endless)
        levels = self._components.levels()
        depths = levels.max() - levels
        uses = np.zeros(size)
        borne = self._bears.T.tocsr()
        for nodes in grouped(depths, int(depths.max()) + 1):
            nodes = nodes[~infinite[nodes]]
            rows = borne[nodes]
            arriving = (nodes == 0) + rows @ uses
            if self._components.cyclic[nodes].any():
                uses[nodes] = factorise(sparse.diags(self._leaves[nodes]) - rows[:, nodes])(arriving)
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

    def mass_lost(self) -> float:
        return float(self._ending()[1][0])

    def conditioned_on_ending(self) -> Scfg:
        ends, _, error = self._ending()
        check_precision(ends, error)
        rules, log_ends = binarise(self.scfg), np.log(ends)
        log_weight = rules.log_weight + at(log_ends, rules.left, 0, 0) + at(log_ends, rules.right, 0, 0)
        return assemble(self.scfg, rules._replace(log_weight=log_weight), 0)


def _rate_below(growth: sparse.csr_matrix, bound: float) -> bool:
    """For a matrix with no negative entry, bound · I - M has a positive inverse exactly when its radius is below."""
    size = growth.shape[0]
    return bool(np.all(factorise(bound * sparse.identity(size) - growth)(np.ones(size)) > 0))
