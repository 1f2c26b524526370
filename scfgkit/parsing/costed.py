"""The weights of the span chart: a probability of any magnitude, with the mean cost of what it sums over.

This is the expectation semiring. A cost is minus a log probability. A weight is a mantissa, an exponent
and a cost, as a tuple or as a row of an array. The exponent counts in steps of 2³⁰⁰, so that most sums are between
equal exponents and cost one addition. A product of three normal weights is still in the range of a float.
A row that is being added to holds mantissa times cost, and is not normal, until it is `settled`.

The wide numbers of plain/wide.py fit one cell and can stand in for floats, but each of their sums calls the C library
three times. That suits a rare second reading, and not this chart, which takes every sum in extended range.
"""

import math
from typing import Any

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import subroutine

Costed = tuple[Any, Any, Any]

MANTISSA, EXPONENT, COST = range(3)
ONE = (1.0, 0.0, 0.0)

BITS_A_STEP = 300
_STEP, _LOWEST, _HIGHEST = 2.0**BITS_A_STEP, 2.0 ** (10 - BITS_A_STEP), 2.0**10
_LOG_STEP = BITS_A_STEP * math.log(2)


def costed(probability: Array, cost: Array) -> Array:
    """Normal weights, as rows."""
    exponent = np.floor_divide(np.frexp(probability)[1] + BITS_A_STEP - 11, BITS_A_STEP)
    return np.stack([np.ldexp(probability, -BITS_A_STEP * exponent), exponent, cost], axis=1)


def logarithms(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(weights[..., MANTISSA]) + _LOG_STEP * weights[..., EXPONENT]


@subroutine(inline=True)
def load(rows: Array, at: int) -> Costed:
    return rows[at, MANTISSA], rows[at, EXPONENT], rows[at, COST]


@subroutine(inline=True)
def store(rows: Array, at: int, weight: Costed) -> None:
    rows[at, MANTISSA], rows[at, EXPONENT], rows[at, COST] = weight


@subroutine(inline=True)
def times(a: Costed, b: Costed) -> Costed:
    return a[0] * b[0], a[1] + b[1], a[2] + b[2]


@subroutine(inline=True)
def normal(weight: Costed) -> Costed:
    mantissa, exponent, cost = weight
    while 0 < mantissa < _LOWEST:
        mantissa, exponent = mantissa * _STEP, exponent - 1
    while mantissa > _HIGHEST:
        mantissa, exponent = mantissa / _STEP, exponent + 1
    return mantissa, exponent, cost


@subroutine()
def _shifted(mantissa: float, steps: float) -> float:
    """By zero or more steps downward."""
    for _ in range(int(min(steps, 5.0))):
        mantissa /= _STEP
    return mantissa


@subroutine(inline=True)
def accumulate(rows: Array, at: int, weight: Costed) -> None:
    mantissa, exponent, cost = weight
    lead = exponent - rows[at, EXPONENT]
    if rows[at, MANTISSA] == 0:
        rows[at, EXPONENT], rows[at, COST] = exponent, 0.0
    elif lead > 0:
        store(rows, at, (_shifted(rows[at, MANTISSA], lead), exponent, _shifted(rows[at, COST], lead)))
    elif lead < 0:
        mantissa = _shifted(mantissa, -lead)
    rows[at, MANTISSA] += mantissa
    rows[at, COST] += mantissa * cost


@subroutine(inline=True)
def settled(rows: Array, at: int) -> Costed:
    """The sum in a row, which is left empty."""
    mantissa, exponent, total = load(rows, at)
    rows[at, MANTISSA] = 0.0
    return normal((mantissa, exponent, total / mantissa))


@subroutine(inline=True)
def as_float(weight: Costed) -> float:
    """For a weight that is known to be modest."""
    return weight[0] if weight[1] == 0 else weight[0] * _STEP ** (weight[1] / 2) * _STEP ** (weight[1] / 2)
