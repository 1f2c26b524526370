"""Vectors of 64 bytes, of float32 or float64, for kernels whose loops are too short for the automatic vectoriser.

Here is what each operation means; vector_code.py has what is compiled. `multiply_add` and `exp` may differ from that
in the last bit, so a kernel that uses them runs uncompiled only under NUMBA_DISABLE_JIT.
"""

from typing import Any

import numpy as np

from scfgkit.plumbing.jit import primitive

BYTES = 64
# A vector exists only inside a kernel. It has + - * and /, with a vector or a number of its own type.
Vector = Any

_operation = primitive("scfgkit.plumbing.vector_code")


def aligned_zeros(count: int, kind: type = np.float32) -> np.ndarray:
    """They start a cache line, so that no vector straddles two."""
    spare: np.ndarray = np.zeros(count + BYTES, kind)
    return spare[-spare.ctypes.data % BYTES // spare.itemsize :][:count]


@_operation
def load(array: np.ndarray, index: int) -> Vector:
    return array[index : index + BYTES // array.itemsize].copy()


@_operation
def store(array: np.ndarray, index: int, value: Vector | float) -> None:
    array[index : index + BYTES // array.itemsize] = value


@_operation
def load_one(array: np.ndarray, index: int) -> Vector:
    return np.full(BYTES // array.itemsize, array[index])


@_operation
def spread(number: float) -> Vector:
    """As float32."""
    return np.full(BYTES // 4, number, np.float32)


@_operation
def multiply_add(factor: Vector, other_factor: Vector, term: Vector) -> Vector:
    return (factor.astype(np.float64) * other_factor + term).astype(np.float32)


@_operation
def maximum(left: Vector, right: Vector) -> Vector:
    return np.maximum(left, right)


@_operation
def pair_sums(left: Vector, right: Vector) -> Vector:
    """The sums of neighbouring lanes: those of `left`, then those of `right`."""
    both = np.concatenate([left, right])
    return both[::2] + both[1::2]


@_operation
def total(value: Vector) -> float:
    while len(value) > 1:
        value = value[: len(value) // 2] + value[len(value) // 2 :]
    return value[0]


@_operation
def largest(value: Vector) -> float:
    return value.max()


@_operation
def exp(value: Vector) -> Vector:
    """Powers are held within ±40, far from denormal numbers."""
    return np.exp(value.clip(-40, 40))


@_operation
def exp_in_full(value: Vector) -> Vector:
    """Of float64, to the last bit or two. Powers must be within ±700."""
    return np.exp(value)
