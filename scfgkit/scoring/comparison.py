"""Each token's measures, over words and over categories, from one pass over the model's rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, runs, starts
from scfgkit.plumbing.vectors import aligned_zeros
from scfgkit.scoring import measure_kernel as kernel
from scfgkit.scoring.logit_kernel import LANES, compare_logits
from scfgkit.scoring.measure_kernel import Pairing, Side

_STEPS_A_CELL = 2
# So many of the model's outputs, with their logarithms, stay in the cache from one pass to the next.
_CELLS_IN_A_BLOCK = 1 << 16
_WORDS_FOR_VECTORS = 6  # in a group, on average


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
        category, exact_column, share = category[order], exact_column[order], share[order]
        first = np.flatnonzero(np.append(True, (np.diff(category) != 0) | (np.diff(exact_column) != 0)))
        places = starts(category[first], categories), np.append(first, len(order)), exact_column[first]
        totals = (np.add.reduceat(each, first) for each in (share, share * share, -share * np.log(share)))
        self._pairing = Pairing(
            *(each.astype(np.int32) for each in places), *totals, column[order].astype(np.int32), share
        )  # type: ignore[call-arg]
        self._suits_vectors = len(column) >= _WORDS_FOR_VECTORS * len(first)

    @property
    def logit_columns(self) -> Array:
        """The model's columns, in the order that is fastest to compare. Some may come more than once."""
        return self._padded[0].column if self._suits_vectors else np.arange(len(self._pairing.column))

    @classmethod
    def plain(cls, columns: int) -> "Matching":
        """Column for column, all in one category."""
        return cls(np.arange(columns), np.arange(columns), np.ones(columns), np.zeros(columns, np.int64), 1)

    def compare(self, exact: Array, blocks: Iterable[Array], words: Array, are_logits: bool = False) -> Comparison:
        """The model's outputs come in `blocks` of rows, and are scaled to sum to 1 only where a probability is needed.

        `words` are those that came. If the outputs `are_logits`, of the `logit_columns`, their softmax is compared. No
        exponential of them may overflow or underflow.
        """
        tokens, categories = len(words), len(self._pairing.first_group) - 1
        column, exact_column, log_share = (each[words] for each in self._by_word)
        by_category, sums = np.empty((tokens, categories)), np.empty((tokens, kernel.SUMS))
        mass, came = np.empty((2, tokens))
        if in_vectors := are_logits and self._suits_vectors:
            pairing, is_real, place = self._padded
            column, spare = place[column], aligned_zeros(2 * len(is_real), np.float64).reshape(2, -1)
        with np.errstate(all="ignore"):
            exact, block = _plain(exact), slice(0, 0)
            # No kernel reads the logarithm of a zero, which is slow to take.
            wanted = Side(exact, np.log(exact + (exact == 0)), np.empty((tokens, categories)))
            for outputs in blocks:
                block = slice(block.stop, block.stop + len(outputs))
                side, results = Side(*(each[block] for each in wanted)), (by_category[block], mass[block], sums[block])
                if in_vectors:
                    compare_logits(pairing, is_real, side, outputs, spare, *results)
                else:
                    self._in_blocks(side, outputs, are_logits, *results)
                came[block] = outputs[np.arange(len(outputs)), column[block]]
            sums, log_mass = sums.T, np.log(mass)
            values = [
                sums[kernel.P_LOG_P_OVER_Y] + sums[kernel.P] * log_mass,
                sums[kernel.PQ] / np.sqrt(sums[kernel.PP] * sums[kernel.QQ]),
                sums[kernel.CITY_BLOCK],
                sums[kernel.SQUARED_ERROR],
                sums[kernel.ILLEGAL_Y] / mass,
                log_mass - (came if are_logits else np.log(came)),
                -(np.log(exact[np.arange(tokens), exact_column]) + log_share),
            ]
        return Comparison(np.array(values), wanted.by_category, by_category)

    def _in_blocks(
        self, wanted: Side, outputs: Array, are_logits: bool, by_category: Array, mass: Array, sums: Array
    ) -> None:
        compare, step = kernel.compare.sized(_STEPS_A_CELL * outputs.size), _CELLS_IN_A_BLOCK // outputs.shape[1] + 1
        spare = np.empty((2, min(step, len(outputs)), outputs.shape[1]))
        for start in range(0, len(outputs), step):
            block = slice(start, start + step)
            rows, logarithms = spare[:, : len(outputs) - start]
            if are_logits:
                logarithms[:] = outputs[block]
                np.exp(logarithms, out=rows)
            else:
                np.log(rows := _plain(outputs[block]), out=logarithms)
            scale = np.minimum(1 / np.einsum("ij->i", rows, out=mass[block]), 1e300)
            sides = Side(*(each[block] for each in wanted)), Side(rows, logarithms, by_category[block])
            compare(self._pairing, *sides, scale, scale if are_logits else np.ones(len(rows)), sums[block])

    @cached_property
    def _padded(self) -> tuple[Pairing, Array, Array]:
        """Each group in whole vectors, 1 where a word is no padding, and the place of each of the model's columns."""
        pairing, sizes = self._pairing, np.diff(self._pairing.first_word)
        first = np.append(0, np.cumsum(-(-sizes // LANES) * LANES)).astype(np.int32)
        column, places = np.zeros(first[-1], np.int32), runs(first[:-1], sizes)
        share, is_real = (aligned_zeros(len(column), np.float64) for _ in range(2))
        column[places], share[places], is_real[places] = pairing.column, pairing.share, 1
        return pairing._replace(first_word=first, column=column, share=share), is_real, places[pairing.column.argsort()]


def _plain(rows: Array) -> Array:
    """One type of array spares compiling the kernel again."""
    return np.require(rows, np.float64, ["C", "W", "A"])
