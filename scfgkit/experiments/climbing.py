"""The peak of a log likelihood over a few numbers, and their standard errors, by Newton's method on differences.

The function is -inf wherever the grammar does not load. SciPy's gradient methods cannot step back from there, and a
peak is often at such an edge, as when a choice is never made.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError

LogLikelihood = Callable[[Array], float]

_DIFFERENCE = 1e-3
_LONGEST_STEP = 2.0
_MOST_STEPS = 200
_SETTLED = 1e-4
# Of the information between params, scaled to 1 for each: a direction with less than this is flat.
_FLAT = 1e-5
# One with less than this curves upward, by more than the error of the differences.
_CURVES_UPWARD = -1e-3


class Axis(NamedTuple):
    """The range of a param, and a coordinate for it that has no bounds. There is no `high` without a `low`."""

    low: float = -math.inf
    high: float = math.inf

    def coordinate(self, value: float) -> float:
        if math.isfinite(self.high):
            return float(special.logit((value - self.low) / (self.high - self.low)))
        return math.log(value - self.low) if math.isfinite(self.low) else math.asinh(value)

    def value(self, coordinate: float) -> float:
        coordinate = min(max(coordinate, -600), 600)
        if math.isfinite(self.high):
            return self.low + (self.high - self.low) * float(special.expit(coordinate))
        return self.low + math.exp(coordinate) if math.isfinite(self.low) else math.sinh(coordinate)

    def slope(self, value: float) -> float:
        """Of the value, by the coordinate."""
        if math.isfinite(self.high):
            return (value - self.low) * (self.high - value) / (self.high - self.low)
        return value - self.low if math.isfinite(self.low) else math.hypot(1, value)

    def inside(self, value: float, margin: float) -> float:
        """The nearest value that is this share of the range away from its ends."""
        margin *= self.high - self.low if math.isfinite(self.high) else 1
        return min(max(value, self.low + margin), self.high - margin)


class _Slopes(NamedTuple):
    """By the coordinates that are free."""

    step: Array
    gain: float  # twice what the step should add
    variance: Array  # inf for one that the function does not determine


class Climber:
    def __init__(self, function: LogLikelihood, axes: Sequence[Axis], start: Array) -> None:
        self._function, self._axes, self.point = function, axes, start.copy()
        self._held: set[int] = set()

    def climb(self) -> Array:
        """Leaves `point` at a local peak, and gives the standard errors: nan for a param at an edge."""
        has_followed_edge = False
        for _ in range(_MOST_STEPS):
            free = [at for at in range(len(self._axes)) if at not in self._held]
            slopes = self._slopes(free)
            if slopes is None and not has_followed_edge:
                self._follow_edge(free)
                has_followed_edge = True
            elif slopes is None:
                self._held |= set(self._blocked(free) or free)
            elif not (self._hold_at_ends(free, slopes.step) or self._step(free, slopes) or self._let_go()):
                errors = np.full(len(self._axes), np.nan)
                errors[free] = np.sqrt(slopes.variance) * [self._axes[at].slope(self.point[at]) for at in free]
                # The grammar may not load at the very end of a range, and close to it the coordinate moves nothing.
                is_at_end = [
                    axis.inside(value, 1e-7) != value for axis, value in zip(self._axes, self.point, strict=True)
                ]
                return np.where(np.isinf(errors) & is_at_end, np.nan, errors)
        raise ScfgError(f"the likelihood has no peak within {_MOST_STEPS} steps; give each param a range, as P=0..0.5")

    def _moved(self, free: Sequence[int], change: Array) -> Array:
        point = self.point.copy()
        for at, amount in zip(free, change.tolist(), strict=True):
            if amount:
                point[at] = self._axes[at].value(self._axes[at].coordinate(point[at]) + amount)
        return point

    def _both_ways(self, free: list[int], direction: Array) -> tuple[float, float]:
        up, down = (self._function(self._moved(free, sign * _DIFFERENCE * direction)) for sign in (1, -1))
        return up, down

    def _blocked(self, free: list[int]) -> list[int]:
        return [at for at in free if -math.inf in self._both_ways([at], np.ones(1))]

    def _slopes(self, free: list[int]) -> _Slopes | None:
        """None beside an edge."""
        here, units = self._function(self.point), np.identity(len(free))
        up, down = np.array([self._both_ways(free, unit) for unit in units]).reshape(-1, 2).T
        if np.isinf(up + down).any():
            return None
        fall = 2 * here - up - down
        information = np.diag(fall)
        for i, j in combinations(range(len(free)), 2):
            together = 2 * here - sum(self._both_ways(free, units[i] + units[j]))
            information[i, j] = information[j, i] = (together - fall[i] - fall[j]) / 2
        if np.isinf(information).any():
            return None
        noise = 1e-14 * (abs(here) + 1) / _DIFFERENCE**2
        return _newton((up - down) / (2 * _DIFFERENCE), information / _DIFFERENCE**2, noise)

    def _step(self, free: list[int], slopes: _Slopes) -> bool:
        """Whether it went far enough to be worth another."""
        here, longest = self._function(self.point), np.abs(slopes.step).max(initial=0)
        step = slopes.step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
        while np.abs(step).max(initial=0) > 1e-9:
            if self._function(point := self._moved(free, step)) > here:
                self.point = point
                return longest > _SETTLED and slopes.gain > 1e-10
            step = step / 4
        return False

    def _with(self, at: int, value: float) -> Array:
        point = self.point.copy()
        point[at] = value
        return point

    def _rises_inward(self, at: int, end: float) -> bool:
        inner = self._axes[at].inside(end, 1e-7)
        return self._function(self._with(at, inner)) > self._function(self._with(at, end)) + 1e-9

    def _hold_at_ends(self, free: list[int], step: Array) -> bool:
        """The coordinate would take for ever to reach an end of its range."""
        for at, amount in zip(free, step.tolist(), strict=True):
            end = self._axes[at][amount > 0]
            if abs(amount) > 0.4 and math.isfinite(end):
                point = self._with(at, end)
                if self._function(point) >= self._function(self.point) and not self._rises_inward(at, end):
                    self.point = point
                    self._held.add(at)
                    return True
        return False

    def _let_go(self) -> bool:
        for at in sorted(self._held):
            if self.point[at] in self._axes[at] and self._rises_inward(at, self.point[at]):
                nearby = (self._with(at, self._axes[at].inside(self.point[at], 10.0**-n)) for n in (1, 3, 5, 7))
                self.point = max(nearby, key=self._function)
                self._held.remove(at)
                return True
        return False

    def _follow_edge(self, free: list[int]) -> None:
        """Along an edge that is no end of a range, such as p + q = 1, by Nelder and Mead's simplex."""
        for size in (0.5, -0.1, 0.01):
            simplex = np.vstack([np.zeros(len(free)), size * np.identity(len(free))])
            found = optimize.minimize(
                lambda change: min(-self._function(self._moved(free, change)), 1e300),
                simplex[0],
                method="Nelder-Mead",
                options={"initial_simplex": simplex, "xatol": 1e-7, "fatol": math.inf},
            )
            self.point = self._moved(free, found.x)
        # The simplex may have taken a param to the end of its range, where it has no coordinate.
        self._held |= {at for at in free if self.point[at] in self._axes[at]}


def _newton(gradient: Array, information: Array, noise: float) -> _Slopes:
    """It leaves flat directions alone, and goes uphill where the function curves upward."""
    step, variance = np.zeros(len(gradient)), np.full(len(gradient), np.inf)
    own = np.abs(np.diag(information))
    felt = np.flatnonzero((own > noise) | (np.abs(gradient) > noise))
    unit = 1 / np.sqrt(np.maximum(own[felt], noise))
    curvature, directions = np.linalg.eigh(information[np.ix_(felt, felt)] * np.outer(unit, unit))
    along, is_flat = directions.T @ (gradient[felt] * unit), curvature < _FLAT
    along[is_flat & (np.abs(along) < 1e-3)] = 0
    # At the bottom of a valley there is no slope, and either way is up.
    along = np.where(curvature < _CURVES_UPWARD, np.copysign(np.maximum(np.abs(along), -curvature), along), along)
    lengths = along / np.maximum(np.abs(curvature), _FLAT)
    step[felt] = unit * (directions @ lengths)
    spread = unit**2 * (directions[:, ~is_flat] ** 2 @ (1 / curvature[~is_flat]))
    variance[felt] = np.where((np.abs(directions[:, is_flat]) > 1e-2).any(axis=1), np.inf, spread)
    return _Slopes(step, float(along @ lengths), variance)
