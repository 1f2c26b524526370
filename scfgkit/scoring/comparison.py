"""Each token's measures, over words and over categories, from one pass over the model's rows."""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, starts
from scfgkit.scoring import measure_kernel as kernel
from scfgkit.scoring.measure_kernel import Pairing, Side

_STEPS_A_CELL = 2


class Comparison(NamedTuple):
    values: Array  # a row for each of `UNITS` and a column for each token; the perplexities are still surprisals
    exact_by_category: Array
    outputs_by_category: Array


class Matching:
    """How a model's columns line up with the exact ones.

    Word w is the model's `column[w]`, takes the share `share[w]` of `exact_column[w]`, and is in `category[w]`.
    """

    def __init__(self, column: Array, exact_column: Array, share: Array, category: Array, categories: int) -> None:
        self._by_word = column, exact_column, np.log(share)
        order = np.lexsort((exact_column, category))
        indices = (each.astype(np.int32) for each in (starts(category, categories), column[order], exact_column[order]))
        self._pairing = Pairing(*indices, share[order], np.log(share)[order])  # type: ignore[call-arg]

    @classmethod
    def plain(cls, columns: int) -> "Matching":
        """Column for column, all in one category."""
        return cls(np.arange(columns), np.arange(columns), np.ones(columns), np.zeros(columns, np.int64), 1)

    def compare(self, exact: Array, outputs: Array, words: Array) -> Comparison:
        """`words` are those that came. The outputs are scaled to sum to 1 only where a probability is needed."""
        tokens, categories = len(words), len(self._pairing.first) - 1
        with np.errstate(all="ignore"):
            # One type of array spares compiling the kernel again.
            arrays = (np.require(rows, np.float64, ["C", "W", "A"]) for rows in (exact, outputs))
            wanted, model = (Side(rows, np.log(rows), np.empty((tokens, categories))) for rows in arrays)
            mass, sums = np.einsum("ij->i", model.rows), np.empty((kernel.SUMS, tokens))
            compare = kernel.compare.sized(_STEPS_A_CELL * outputs.size)
            compare(self._pairing, wanted, model, np.minimum(1 / mass, 1e300), sums)
            column, exact_column, log_share = (each[words] for each in self._by_word)
            rows, log_mass = np.arange(tokens), np.log(mass)
            values = [
                sums[kernel.P_LOG_P_OVER_Y] + sums[kernel.P] * log_mass,
                sums[kernel.PQ] / np.sqrt(sums[kernel.PP] * sums[kernel.QQ]),
                sums[kernel.CITY_BLOCK],
                sums[kernel.SQUARED_ERROR],
                sums[kernel.ILLEGAL_Y] / mass,
                log_mass - model.logarithms[rows, column],
                -(wanted.logarithms[rows, exact_column] + log_share),
            ]
        return Comparison(np.array(values), wanted.by_category, model.by_category)
