"""Running the outside pass."""

import numpy as np

from scfgkit.inference.outside_kernel import Outer, read_backward
from scfgkit.parsing.rule_tries import RuleTries
from scfgkit.parsing.span_parser import LINES_A_STEP
from scfgkit.parsing.span_storage import FIRST_ENTRY, FIRST_ITEM, ROOT, STEPS, SpanChart
from scfgkit.plain.scfg import Array

_NO_USES = np.zeros(0)


def outer_weights(
    tries: RuleTries, chart: SpanChart, columns: int, repeats: float = 1, uses: Array = _NO_USES
) -> Array:
    """Each item's, as a share of the whole lattice's inner weight, which must not be 0.

    The expected uses of each arc, in so many repeats of the lattice, are added to `uses`.
    """
    items, entries, steps = chart.columns[columns, (FIRST_ITEM, FIRST_ENTRY, STEPS)].tolist()
    outer, root = Outer(np.zeros((items, 3)), np.zeros((entries, 3)), uses), chart.columns[columns - 1, ROOT]
    mantissa, exponent, _ = chart.item_weights[root].tolist()
    outer.items[root] = repeats / mantissa, -exponent, 0
    read_backward.sized(LINES_A_STEP * steps)(tries, chart, columns - 1, outer)
    return outer.items
