"""Solving for the params that give a grammar the figures wanted. Every figure is exact; nothing is sampled."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import pairwise, product
from typing import cast

import numpy as np
from scipy import optimize

from scfgkit.experiments.whole_params import Trial, search_whole_numbers, takes_whole_numbers
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.grammar.varying import Span, Vary, checked_spans
from scfgkit.inference.summary import expected_uses
from scfgkit.plain.condition import Condition, impose
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError, choices_hint, did_you_mean

_DIGITS = 12
_TOLERANCE = 1e-7
_GRID = 8
_HALVINGS = 36
# With no range given, a param is tried as a probability, and then as a weight for as long as the grammar loads.
_WEIGHTS = [2.0, 5.0, 10.0, 100.0, 1e4, 1e6]
_LARGE_COUNT = 100
_UNBOUNDED = 1e8


def tune(grammar: Grammar, vary: Vary, targets: Mapping[str, float]) -> dict[str, float]:
    """Values of the params of the `grammar` that meet as many `targets`. `vary` lists them, or maps each to a range.

    A target is "mean_length", "share:NAME" (of sentences that use a nonterminal) or "uses:NAME" (per sentence).

    >>> g = scfgkit.loads('param p = 0.1\\nS -> "a" S [p] | "b"')
    >>> round(scfgkit.tune(g, ["p"], {"mean_length": 2})["p"], 6)
    0.5
    """
    spans = checked_spans(grammar, vary)
    if not spans or len(spans) != len(targets):
        raise ScfgError(f"give as many params to vary as targets; there are {len(spans)} and {len(targets)}")
    for target, value in targets.items():
        if not (isinstance(value, numbers.Real) and math.isfinite(value)):
            raise ScfgError(f"the target `{target}` must be a finite number, not {value!r}")
    problem = _Problem(grammar, spans, targets)
    solution = problem.solve()
    return {name: float(f"{value:.{_DIGITS}g}") for name, value in zip(spans, solution, strict=True)}


def _measure(target: str, names: Iterable[str]) -> Callable[[Build], float]:
    kind, _, name = target.partition(":")
    if target == "mean_length":
        return lambda build: build.engine.branching.mean_length
    if kind not in ("share", "uses") or not name:
        hint = did_you_mean(target, ["mean_length"]) or "the targets are mean_length, share:NAME and uses:NAME"
        raise ScfgError(f"there is no target `{target}`; {hint}")
    if name not in names:
        raise ScfgError(f"there is no nonterminal `{name}`; {choices_hint(name, names, 'nonterminals')}")
    if kind == "uses":
        return lambda build: expected_uses(build.engine, [name])[name]

    def share(build: Build) -> float:
        used = impose(build.engine.scfg, Condition("count", name, (1, None)), [name], build.settings.max_rules)
        return math.exp(used[1]) if used else 0.0

    return share


class _Problem:
    def __init__(self, grammar: Grammar, spans: dict[str, Span | None], targets: Mapping[str, float]) -> None:
        self.build, self.spans, self.targets = build_of(grammar), spans, targets
        self.measures = [_measure(target, self.build.compiled.places) for target in targets]
        self.wanted = np.array(list(targets.values()), dtype=float)
        self.current = [float(cast(float, grammar.params[name])) for name in spans]
        self.reached: dict[tuple[float, ...], Array] = {}
        self.rules: dict[tuple[float, ...], int] = {}
        self.last_error = ""

    def _compiled(self, changes: dict[str, float]) -> tuple[Array, int]:
        """The figures and the number of rules. nan where the grammar does not load, or a figure is infinite."""
        unknown = np.full(len(self.measures), np.nan)
        try:
            variant = self.build.recompiled(params={**self.build.settings.params, **changes})
            figures = np.array([measure(variant) for measure in self.measures])
        except ScfgError as error:
            self.last_error = str(error)
            return unknown, 0
        return figures if np.isfinite(figures).all() else unknown, len(variant.scfg.probability)

    def figures(self, *values: float) -> Array:
        if values not in self.reached:
            changes = dict(zip(self.spans, map(float, values), strict=True))
            self.reached[values], self.rules[values] = self._compiled(changes)
        return self.reached[values]

    def _trial(self, name: str, record: bool = False) -> Trial:
        """Varies one param alone. Several figures are blended into one, which moves if any of them does."""

        def trial(value: float) -> tuple[float, int]:
            figures, rules = self._compiled({name: float(value)})
            if record:
                self.reached[value,] = figures
            return float(figures @ np.pi ** np.arange(len(figures))), rules

        return cache(trial)

    def solve(self) -> list[float]:
        for name, current in zip(self.spans, self.current, strict=True):
            if takes_whole_numbers(self._trial(name), current):
                if len(self.spans) > 1:
                    raise ScfgError(
                        f"param `{name}` matters only as a whole number, so it cannot be tuned along with others; "
                        f"choose it with --set {name}=N, and leave out one target"
                    )
                return self._solve_whole(name)
        return self.solve_one() if len(self.spans) == 1 else self.solve_several()

    def _solve_whole(self, name: str) -> list[float]:
        ((target, wanted),) = self.targets.items()
        search_whole_numbers(self._trial(name, record=True), int(self.current[0]), self.spans[name], wanted)
        tried = sorted(value for (value,) in self.reached if not np.isnan(self.reached[value,][0]))
        if hits := [value for value in tried if abs(self.misses(value)[0]) < _TOLERANCE]:
            return [min(hits, key=lambda value: abs(value - self.current[0]))]
        for pair in pairwise(tried):
            if self.misses(pair[0])[0] * self.misses(pair[1])[0] < 0:
                sides = " and ".join(f"{name}={value} gives {self.reached[value,][0]:.9g}" for value in pair)
                raise ScfgError(
                    f"{target}={wanted:g} cannot be reached: `{name}` matters only as a whole number; {sides}"
                )
        further = f"; `{name}` is a whole number, and to try others, give a range, as in --vary {name}=100..200"
        raise ScfgError(f"{self._unreachable()}{further * bool(tried)}")

    def misses(self, *values: float) -> Array:
        return (self.figures(*values) - self.wanted) / np.where(self.wanted, np.abs(self.wanted), 1)

    def solve_one(self) -> list[float]:
        def miss(value: float) -> float:
            return float(self.misses(value)[0])

        (span,), (current,) = self.spans.values(), self.current
        low, high = span or (0.0, 1.0)
        for value in [
            *np.linspace(low, high, _GRID + 1).tolist(),
            *([current] if not span or low <= current <= high else []),
        ]:
            miss(value)
        for search in (None, None if span else self._try_weights, self._approach_edges, self._approach_extreme):
            if search:
                search(miss)
            tried = sorted(value for (value,) in self.reached)
            for a, b in sorted(pairwise(tried), key=lambda pair: abs(sum(pair) / 2 - current)):
                exact = [value for value in (a, b) if abs(miss(value)) < 1e-13]
                if exact or (miss(a) * miss(b) < 0 and (exact := self._root(miss, a, b))):
                    return exact[:1]
        raise self._unreachable()

    def _root(self, miss: Callable[[float], float], a: float, b: float) -> list[float]:
        try:
            root = optimize.brentq(miss, a, b, xtol=1e-15, disp=False)
        except ValueError:  # the grammar does not load somewhere between
            return []
        return [root] if abs(miss(root)) < _TOLERANCE else []

    def _try_weights(self, miss: Callable[[float], float]) -> None:
        sizes: list[int] = []
        for value in _WEIGHTS:
            if math.isnan(miss(value)):
                break
            sizes.append(self.rules[value,])
            # A weight leaves the grammar's size alone. A param that also counts something would make it vast.
            if value >= _LARGE_COUNT and sizes[-1] > sizes[-2]:
                break

    def _approach_edges(self, miss: Callable[[float], float]) -> None:
        for a, b in pairwise(sorted(value for (value,) in self.reached)):
            if math.isnan(miss(a)) != math.isnan(miss(b)):
                good, bad = (b, a) if math.isnan(miss(a)) else (a, b)
                first = miss(good)
                if math.isnan(miss(good + (bad - good) * 2.0**-_HALVINGS)):  # the edge is the value already tried
                    continue
                for _ in range(_HALVINGS):
                    middle = (good + bad) / 2
                    good, bad = (good, middle) if math.isnan(miss(middle)) else (middle, bad)
                    if miss(good) * first <= 0:
                        return

    def _approach_extreme(self, miss: Callable[[float], float]) -> None:
        """The figure may peak, or dip, between two of the values tried."""
        tried = sorted(value for (value,) in self.reached if not math.isnan(miss(value)))
        for a, b, c in zip(tried, tried[1:], tried[2:], strict=False):
            if (miss(a) - miss(b)) * (miss(c) - miss(b)) > 1e-20:
                sign = math.copysign(1, miss(a) - miss(b))
                optimize.minimize_scalar(lambda x, sign=sign: sign * miss(x), bounds=(a, c), options={"xatol": 1e-9})

    def solve_several(self) -> list[float]:
        low, high = np.array([span or (0.0, np.inf) for span in self.spans.values()]).T
        top = np.where(np.isinf(high), np.maximum(1.0, self.current), high)
        starts = [np.clip(self.current, low, high), *(low + part * (top - low) for part in (0.5, 0.1, 0.01))]
        for start in starts:
            if np.isnan(self.misses(*start)).any():
                continue
            found = optimize.least_squares(
                lambda values: np.nan_to_num(self.misses(*values), nan=_UNBOUNDED),
                start,
                bounds=(low, high),
                xtol=1e-15,
                ftol=1e-12,
                gtol=1e-15,
                max_nfev=40,
            )
            if np.abs(self.misses(*found.x)).max() < _TOLERANCE:
                return list(found.x)
        for corner in product(*zip(low, top, strict=True)):
            self.figures(*corner)
        raise self._unreachable()

    def _unreachable(self) -> ScfgError:
        loaded = {values: figures for values, figures in self.reached.items() if not np.isnan(figures).any()}
        if not loaded:
            self._compiled({})  # what is wrong at the user's own values says more than what is at the last one tried
            return ScfgError(f"no value tried gives a grammar with finite figures\n{self.last_error}".rstrip())
        values, figures = np.array(list(loaded)), np.array(list(loaded.values()))
        wanted = " and ".join(f"{target}={value:g}" for target, value in self.targets.items())
        message = f"{wanted} cannot be reached: {_ranges(self.spans, values)} gives {_ranges(self.targets, figures)}"
        if len(self.spans) > 1:
            nearest = min(loaded, key=lambda each: float(np.sum(self.misses(*each) ** 2)))
            parts = [
                ", ".join(f"{n}={v:.6g}" for n, v in zip(names, row, strict=True))
                for names, row in [(self.targets, loaded[nearest]), (self.spans, nearest)]
            ]
            message += f" (over the values tried); the nearest is {parts[0]}, at {parts[1]}"
        elif figures.min() < self.wanted[0] < figures.max():
            message += ", but it jumps over the target"
        return ScfgError(message)


def _ranges(names: Iterable[str], rows: Array) -> str:
    spans = zip(names, rows.min(axis=0), rows.max(axis=0), strict=True)
    return " and ".join(
        f"{n} from {low:.6g} {'upward' if high > _UNBOUNDED else f'to {high:.6g}'}" for n, low, high in spans
    )
