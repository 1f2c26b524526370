"""The arithmetic of chart weights, for floats and for numbers of any magnitude.

A wide number is stored as a complex: mantissa + i · binary exponent. Any float is thus also a wide number, and
numba compiles the same kernel for either type.
"""

import math
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload, register_jitable

Weight = Any

# A float is trusted between a floor, which is at least LOWEST_FLOOR, and a ceiling. A product that might underflow
# is kept at TRACE or more: far too little to matter beside a trusted sum, and enough to be noticed alone.
TRACE = 1e-300
LOWEST_FLOOR = 1e-275
_CEILING = 1e280
_SMALLEST_FLOAT = 5e-324


@register_jitable(_nrt=False)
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
    return max(math.ldexp(a.real, int(max(a.imag, -2000.0))), _SMALLEST_FLOAT) if a.real else 0.0


def _operation(for_floats: Callable[..., Any], for_wide: Callable[..., Any]) -> Callable[..., Any]:
    def choose_unary(a: Any) -> Callable[..., Any]:
        return for_wide if isinstance(a, types.Complex) else for_floats

    def choose_binary(a: Any, b: Any) -> Callable[..., Any]:
        return for_wide if isinstance(a, types.Complex) or isinstance(b, types.Complex) else for_floats

    chooser = choose_unary if for_floats.__code__.co_argcount == 1 else choose_binary
    overload(for_floats, strict=False, jit_options={"error_model": "numpy", "_nrt": False})(chooser)
    return for_floats


add = _operation(lambda a, b: a + b, _wide_add)
multiply = _operation(lambda a, b: a * b, lambda a, b: _wide(a.real * b.real, a.imag + b.imag))
divide = _operation(lambda a, b: a / b, lambda a, b: _wide(a.real / b.real, a.imag - b.imag))
to_float = _operation(lambda a: a, _wide_float)
logarithm = _operation(lambda a: math.log(a), lambda a: math.log(a.real) + a.imag * math.log(2.0))
is_unsafe = _operation(lambda a, floor: not floor < a < _CEILING, lambda a, floor: False)
at_least_trace = _operation(lambda a: a + TRACE, lambda a: a)
