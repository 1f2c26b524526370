"""Params that count something, such as a depth. No figure moves smoothly with one, and a large value is costly."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

# A figure, or nan where the grammar does not load, and the number of rules.
Trial = Callable[[float], tuple[float, int]]

_ONE_BY_ONE = 16
_FARTHEST = 100
_LARGE_GRAMMAR = 20_000
_NUDGES = [(0.25, 0.5), (0.625, 0.875), (2.0**-21, 2.0**-20)]


def _differ(a: float, b: float) -> bool:
    return abs(a - b) > 1e-12 * abs(a)  # never, if either is nan


def takes_whole_numbers(trial: Trial, current: float) -> bool:
    """Whether the grammar changes from one whole number to the next, and yet not between them."""
    if not current.is_integer():
        return False
    for a, b in _NUDGES:
        if any(_differ(trial(current + sign * a)[0], trial(current + sign * b)[0]) for sign in (1, -1)):
            return False
    around = [found for step in range(-1, 3) if (found := trial(current + step))[1]]
    return any(_differ(a[0], b[0]) or a[1] != b[1] for a, b in pairwise(around))


def search_whole_numbers(trial: Trial, current: int, span: tuple[float, float] | None, wanted: float) -> None:
    """Tries values from the lowest up until the figure passes `wanted`, and then closes in on that place."""
    low, high = (math.ceil(span[0]), math.floor(span[1])) if span else (0, max(_FARTHEST, 2 * current))
    most_rules = math.inf if span else max(_LARGE_GRAMMAR, 4 * trial(current)[1])
    below = None
    for value in _spreading(low, high):
        figure, rules = trial(value)
        if figure == wanted or (below is not None and (trial(below)[0] - wanted) * (figure - wanted) < 0):
            while below is not None and value - below > 1:
                middle = (below + value) // 2
                is_short = (trial(below)[0] - wanted) * (trial(middle)[0] - wanted) > 0
                below, value = (middle, value) if is_short else (below, middle)
            return
        if rules > most_rules or (math.isnan(figure) and value > current and below is not None):
            return
        below = below if math.isnan(figure) else value


def _spreading(low: int, high: int) -> Iterator[int]:
    value = low
    while value < high:
        yield value
        value += 1 if value - low < _ONE_BY_ONE else (value - low) // 2
    if low <= high:
        yield high
