"""The grammar as a branching process: whether it ends, and how often each symbol is expected to occur."""

from functools import cached_property, partial

import numpy as np

from scfgkit.plain.binary import assemble, at, binarise, source_of
from scfgkit.plain.graphs import reachable
from scfgkit.plain.mean_matrix import MeanMatrix
from scfgkit.plain.partition import chances, check_precision
from scfgkit.plain.scfg import Array, Scfg, sums


class Branching(MeanMatrix):
    def __init__(self, scfg: Scfg) -> None:
        super().__init__(scfg, partial(source_of, scfg))
        self.scfg = scfg

    @cached_property
    def uses(self) -> Array:
        """The expected number of each nonterminal in a derivation, which may be infinite."""
        return self.expected_uses(np.arange(self.scfg.size) == 0)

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

    def _termination(self) -> tuple[Array, Array, Array]:
        """Each nonterminal's termination probability, what that leaves of 1, and a bound on the error."""
        rules = binarise(self.scfg)
        heads, children = rules.edges()
        at_risk = reachable(rules.size, children, heads, np.flatnonzero(self.supercritical))
        return chances(rules, np.ones(rules.size, dtype=bool), ~at_risk, leaf=1)

    def mass_lost(self) -> float | None:
        """None if it is not known to four digits."""
        _, lost, error = self._termination()
        return float(lost[0]) if error[0] < 1e-4 * lost[0] else None

    def conditioned_on_ending(self) -> Scfg:
        ends, _, error = self._termination()
        rules = binarise(self.scfg)
        check_precision(ends, error, rules)
        log_ends = np.log(ends)
        log_weight = rules.log_weight + at(log_ends, rules.left, 0, 0) + at(log_ends, rules.right, 0, 0)
        return assemble(self.scfg, rules._replace(log_weight=log_weight), 0)
