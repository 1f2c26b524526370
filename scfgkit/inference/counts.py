"""How often each rule is expected to have been used in some sentences: the inside-outside algorithm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.inference.inside import Inside
from scfgkit.inference.outside import outer_weights
from scfgkit.parsing.costed import logarithms
from scfgkit.parsing.span_storage import ROOT, in_a_row
from scfgkit.plain.mean_matrix import MeanMatrix
from scfgkit.plain.scfg import Array, Scfg, sums

# A fixed number, so that the sums do not depend on the number of cores.
_PIECES = 16


class ExpectedUses(NamedTuple):
    uses: Array  # by rule
    log_probabilities: Array  # by sentence; an impossible one has -inf, and uses nothing


class RuleCounter:
    """Distinct closed sentences, in the numbers of their words, and how often each occurs."""

    def __init__(self, sentences: Sequence[Sequence[int]], repeats: Array) -> None:
        self._lattices, self._repeats = [in_a_row(words) for words in sentences], repeats.tolist()

    def count(self, scfg: Scfg, jobs: int | None = None) -> ExpectedUses:
        inside = Inside(scfg)
        root_weights = np.zeros((len(self._lattices), 3))

        def count_piece(first: int) -> Array:
            uses = np.zeros(len(inside.tries.arcs))
            for number in range(first, len(self._lattices), _PIECES):
                lattice = self._lattices[number]
                with inside.parser.chart_of(lattice) as chart:
                    if (root := chart.columns[len(lattice) - 1, ROOT]) >= 0:
                        root_weights[number] = chart.item_weights[root]
                        outer_weights(inside.tries, chart, len(lattice), self._repeats[number], uses)
            return uses[inside.last_arcs]

        of_variants = np.sum(inside.map(count_piece, range(_PIECES), jobs), axis=0)
        # Rule 0 adds the end marker, and the tails of cut rules come last.
        return ExpectedUses(_unfolded(inside, of_variants)[1 : 1 + len(scfg.probability)], logarithms(root_weights))


def _unfolded(inside: Inside, of_variants: Array) -> Array:
    folding, empties = inside.folding, inside.empties
    uses = sums(folding.rule[inside.variants], of_variants, len(folding.cut.probability))
    if len(folding.empty_rules):
        left_out = folding.left_out_symbols[inside.variants]
        roots = sums(left_out[left_out >= 0], of_variants[np.nonzero(left_out >= 0)[0]], empties.size)
        uses[folding.empty_rules] += (
            MeanMatrix(empties, inside.source_of).expected_uses(roots)[empties.heads] * empties.probability
        )
    return uses
