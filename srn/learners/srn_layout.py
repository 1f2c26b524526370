"""The network's matrices, laid out for the compiled kernel.

A layer's matrix is inputs x units. Its rows are the bias, the context if the layer is the recurrent one, and
the layer below. The kernel wants it cut into strips one vector wide, all in the one array `cells`. Likewise
`units` holds every layer's inputs in the order of those rows, and then the network's outputs.
`errors` has a place for each unit, and `real` is 1 at those places and 0 at the padding between them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from scfgkit.plumbing.vectors import aligned_zeros
from srn.learners import srn_kernel
from srn.learners.srn_kernel import BELOW, CELL, CELLS, ERRORS, INPUTS, LANES, OUTPUTS, ROWS, STRIPS

_UNITS_IN_A_BLOCK = 250_000


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


class Layout:
    """A working copy of a network. `recurrent` is the index of the layer that has a context."""

    def __init__(self, weights: Sequence[np.ndarray], changes: Sequence[np.ndarray], recurrent: int) -> None:
        self._shapes = [matrix.shape for matrix in weights]
        self._recurrent = recurrent
        self._plan = plan = np.zeros((len(weights), 7), np.int64)
        cells = units = errors = 0
        for layer, (rows, columns) in enumerate(self._shapes):
            before = 1 + (columns if layer == recurrent else 0)
            below = units + _padded(before)
            plan[layer, [CELLS, INPUTS, BELOW, ERRORS]] = cells, below - before, below, errors
            # Rows are taken two at a time.
            plan[layer, [ROWS, STRIPS]] = rows + rows % 2, _padded(columns) // LANES
            cells += plan[layer, ROWS] * plan[layer, STRIPS] * CELL
            units = below + _padded(rows - before + 1)
            errors += _padded(columns)
        plan[:, OUTPUTS] = [*plan[1:, BELOW], units]
        self._unit_count = units + _padded(self._shapes[-1][1])
        # The backward pass reads whole blocks of rows, and so may read past the last.
        self._cells = aligned_zeros(cells + LANES * CELL)
        self._real = aligned_zeros(errors)
        for layer, strips in enumerate(self._strips()):
            rows, columns = self._shapes[layer]
            self._real[plan[layer, ERRORS] :][:columns] = 1
            both = np.zeros((2, plan[layer, ROWS], _padded(columns)), np.float32)
            both[:, :rows, :columns] = weights[layer], changes[layer]
            strips[...] = both.reshape(strips.shape)

    def _strips(self) -> Iterator[np.ndarray]:
        """Each layer's cells, viewed as (weights, changes) x rows x strips x lanes."""
        for first, rows, strips in self._plan[:, [CELLS, ROWS, STRIPS]]:
            yield self._cells[first:][: strips * rows * CELL].reshape(strips, rows, 2, LANES).transpose(2, 1, 0, 3)

    def matrices(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The weights and their last changes."""
        both = [
            strips.reshape(2, strips.shape[1], -1)[:, :rows, :columns]
            for strips, (rows, columns) in zip(self._strips(), self._shapes, strict=True)
        ]
        return [pair[0].copy() for pair in both], [pair[1].copy() for pair in both]

    def _units(self) -> np.ndarray:
        units = aligned_zeros(self._unit_count)
        units[self._plan[:, INPUTS]] = 1
        return units

    def train(
        self,
        context: np.ndarray,
        tokens: np.ndarray,
        fed: np.ndarray,
        wipes: np.ndarray,
        rate: float,
        momentum: float,
        softmax: bool,
        by_sentence: bool,
    ) -> None:
        """One pass over `tokens`, which must not be empty. `context` is changed in place."""
        errors, target = aligned_zeros(len(self._real)), aligned_zeros(_padded(self._shapes[-1][1]))
        network = self._plan, self._recurrent, self._cells, self._real, self._units()
        task = errors, target, context, tokens, fed, wipes, float(rate), float(momentum), softmax
        if by_sentence:
            srn_kernel.train_by_sentence(*network, *task)  # type: ignore[arg-type]
        else:
            srn_kernel.train(*network, self._units(), *task)  # type: ignore[arg-type]

    @cached_property
    def _weights_alone(self) -> np.ndarray:
        """A layout that has been read is not trained again."""
        weights = aligned_zeros(len(self._cells) // 2)
        weights.reshape(-1, LANES)[...] = self._cells.reshape(-1, CELL)[:, :LANES]
        return weights

    def read(self, layer: int, context: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """A layer's activations before each token; for the last layer, its net inputs."""
        empty = np.empty((0, self._shapes[layer][1]), np.float32)
        return next(self.read_in_blocks(layer, context, tokens, rows=len(tokens)), empty)

    def read_in_blocks(
        self, layer: int, context: np.ndarray, tokens: np.ndarray, rows: int = 0
    ) -> Iterator[np.ndarray]:
        """As `read`, so many `rows` at a time, through one array. By default that is small enough for the cache."""
        width, units = self._shapes[layer][1], self._units()
        readout = np.empty((rows or _UNITS_IN_A_BLOCK // width + 1, width), np.float32)
        network = self._plan, self._recurrent, self._weights_alone, self._real, units
        for start in range(0, len(tokens), len(readout)):
            block = tokens[start : start + len(readout)]
            srn_kernel.run(*network, context, tokens[start - 1], block, self._plan[layer, OUTPUTS], readout)
            context = units[self._plan[self._recurrent, OUTPUTS] :][: len(context)]
            yield readout[: len(block)]
