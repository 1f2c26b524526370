"""Vectors of 16 float32 lanes for kernels, since the SRN's loops are too short for the automatic vectoriser.

Here is what each operation means; vector_code.py has what is compiled. They may differ in the last bit, so the SRN
runs uncompiled only under NUMBA_DISABLE_JIT.
"""

from typing import Any

import numpy as np

from scfgkit.plumbing.jit import primitive

LANES = 16
# A vector exists only inside a kernel. It has + - * and /.
Vector = Any

_operation = primitive("srn.learners.vector_code")


@_operation
def load(array: np.ndarray, index: int) -> Vector:
    return array[index : index + LANES].copy()


@_operation
def store(array: np.ndarray, index: int, value: Vector) -> None:
    array[index : index + LANES] = value


@_operation
def load_one(array: np.ndarray, index: int) -> Vector:
    return spread(array[index])


@_operation
def spread(number: float) -> Vector:
    return np.full(LANES, number, np.float32)


@_operation
def multiply_add(factor: Vector, other_factor: Vector, term: Vector) -> Vector:
    return (factor.astype(np.float64) * other_factor + term).astype(np.float32)


@_operation
def maximum(left: Vector, right: Vector) -> Vector:
    return np.maximum(left, right)


@_operation
def pair_sums(left: Vector, right: Vector) -> Vector:
    """The sums of neighbouring lanes: eight from `left`, then eight from `right`."""
    both = np.concatenate([left, right])
    return both[::2] + both[1::2]


@_operation
def total(value: Vector) -> Vector:
    return spread(value.sum())


@_operation
def largest(value: Vector) -> Vector:
    return spread(value.max())


@_operation
def exp(value: Vector) -> Vector:
    """Powers are held within ±40, far from denormal numbers."""
    return np.exp(value.clip(-40, 40))
