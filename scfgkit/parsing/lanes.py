"""Arithmetic on eight neighbouring floats of one array, for the dense chart, whose loops are too short for the
automatic vectoriser. lane_code.py has the compiled forms, which give the same bits.
"""

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import primitive

LANES = 8

_operation = primitive("scfgkit.parsing.lane_code")


@_operation
def clear(cells: Array, target: int) -> None:
    cells[target : target + LANES] = 0


@_operation
def add_scaled(cells: Array, target: int, source: int, factor: float) -> None:
    cells[target : target + LANES] += cells[source : source + LANES] * factor


@_operation
def set_product(cells: Array, target: int, left: int, right: int, factor: float) -> None:
    cells[target : target + LANES] = cells[left : left + LANES] * cells[right : right + LANES] * factor


@_operation
def lane_sum(cells: Array, source: int) -> float:
    a, b, c, d, e, f, g, h = cells[source : source + LANES].tolist()
    return ((a + e) + (c + g)) + ((b + f) + (d + h))
