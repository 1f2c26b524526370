"""The arithmetic of chart weights, for floats and for numbers of any magnitude.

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
def _wide(mantissa: float, exponent: float) -> complex:
    fraction, shift = math.frexp(mantissa)
    return complex(fraction, exponent + shift) if mantissa else 0j


def _wide_add(a: Weight, b: Weight) -> Weight:
    x, y = _wide(a.real, a.imag), _wide(b.real, b.imag)
    if x.real == 0 or (y.real != 0 and y.imag > x.imag):
        x, y = y, x
    return _wide(x.real + math.ldexp(y.real, int(min(max(y.imag - x.imag, -100.0), 0.0))), x.imag)


def _wide_float(a: Weight) -> float:
    """What is possible never comes out as 0."""
    return max(math.ldexp(a.real, int(max(a.imag, -2000.0))), SMALLEST_FLOAT) if a.real else 0.0


add = by_type(lambda a, b: a + b, _wide_add)
multiply = by_type(lambda a, b: a * b, lambda a, b: _wide(a.real * b.real, a.imag + b.imag))
divide = by_type(lambda a, b: a / b, lambda a, b: _wide(a.real / b.real, a.imag - b.imag))
to_float = by_type(lambda a: a, _wide_float)
logarithm = by_type(lambda a: math.log(a), lambda a: math.log(a.real) + a.imag * math.log(2.0))
is_unsafe = by_type(lambda a, floor: not floor < a < _CEILING, lambda a, floor: False)
at_least_trace = by_type(lambda a: a + TRACE, lambda a: a)
