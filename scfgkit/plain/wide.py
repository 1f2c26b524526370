"""The arithmetic of weights, for floats and for numbers of any magnitude.

A wide number is stored as a complex: mantissa + i · binary exponent. Any float is thus also a wide number, and
numba compiles the same kernel for either type.
"""

import math
from typing import Any

from scfgkit.plumbing.jit import by_type, subroutine

Weight = Any

# A float is trusted between a floor, which is at least LOWEST_FLOOR, and a ceiling. A product that might underflow
# is kept at TRACE or more: far too little to matter beside a trusted sum, and enough to be noticed alone.
TRACE = 1e-300
LOWEST_FLOOR = 1e-275
_CEILING = 1e280
SMALLEST_FLOAT = 5e-324


@subroutine()
def wide(mantissa: float, exponent: float) -> complex:
    fraction, shift = math.frexp(mantissa)
    return complex(fraction, exponent + shift) if mantissa else 0j


@subroutine(inline=True)
def product(a: complex, b: complex) -> complex:
    """As `multiply`, but the mantissa is left as it falls."""
    return complex(a.real * b.real, a.imag + b.imag)


@subroutine(inline=True)
def in_units(a: complex, exponent: float) -> float:
    """As a multiple of 2 ** exponent."""
    return math.ldexp(a.real, int(max(a.imag - exponent, -2000.0)))


def _wide_add(a: Weight, b: Weight) -> Weight:
    """For mantissas that are far from underflow, as those of products and sums are."""
    x, y = complex(a), complex(b)
    if not (x.real and y.real):
        return wide(x.real + y.real, x.imag if x.real else y.imag)
    peak = max(x.imag, y.imag)
    return wide(in_units(x, peak) + in_units(y, peak), peak)


def _wide_float(a: Weight) -> float:
    """What is possible never comes out as 0."""
    return max(in_units(a, 0.0), SMALLEST_FLOAT) if a.real else 0.0


add = by_type(lambda a, b: a + b, _wide_add)
multiply = by_type(lambda a, b: a * b, lambda a, b: wide(a.real * b.real, a.imag + b.imag))
divide = by_type(lambda a, b: a / b, lambda a, b: wide(a.real / b.real, a.imag - b.imag))
to_float = by_type(lambda a: a, _wide_float)
logarithm = by_type(lambda a: math.log(a), lambda a: math.log(a.real) + a.imag * math.log(2.0))
is_unsafe = by_type(lambda a, floor: not floor < a < _CEILING, lambda a, floor: False)
at_least_trace = by_type(lambda a: a + TRACE, lambda a: a)
