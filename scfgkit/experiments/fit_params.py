"""Params by maximum likelihood. Each value tried compiles the grammar again, so a param may act anywhere in it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import cast

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.experiments.climbing import Axis, Climber
from scfgkit.experiments.evidence import Evidence
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.grammar.varying import Span, Vary, checked_spans
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError

_DIGITS = 8
_NUDGE = 1e-8


@dataclass(frozen=True)
class Fit:
    """`errors` are standard errors: nan for a param at an edge of its range, inf for one that the corpus leaves open.

    `log_likelihood` is natural, over the `sentences` in the language. `outside` has the others, by number from 1.
    """

    params: dict[str, float]
    errors: dict[str, float]
    log_likelihood: float
    sentences: int
    outside: dict[int, Words] = field(repr=False)
    grammar: Grammar = field(repr=False)


def fit(
    grammar: Grammar,
    sentences: Iterable[Sentence],
    vary: Vary,
    jobs: int | None = None,
    on_pass: Callable[[int], None] | None = None,
) -> Fit:
    """The values of the params of the `grammar` that make the `sentences` likeliest.

    `vary` lists them, or maps each to a range. The search climbs from the grammar's own values, and reads the corpus
    with so many `jobs`. `on_pass` is given 1 for each reading.

    >>> g = scfgkit.loads('param p = 0.5\\nS -> "a" [p] | "b"')
    >>> round(scfgkit.fit(g, ["a", "b", "b", "b"], ["p"]).params["p"], 3)
    0.25
    """
    variants = _Variants(build_of(grammar), checked_spans(grammar, vary))
    axes, start = variants.axes_and_start(
        np.array([float(cast(float, grammar.params[name])) for name in variants.spans])
    )
    evidence = Evidence(variants.at(start).reader, sentences, jobs)

    def log_probabilities(values: Array) -> Array:
        if on_pass:
            on_pass(1)
        build = variants.if_it_loads(values)
        return evidence.log_probabilities(build.reader) if build else np.full(len(evidence.sentences), -np.inf)

    remembered = cache(lambda *values: evidence.total(log_probabilities(np.array(values))))
    _check_is_smooth(list(variants.spans), start, log_probabilities)
    climber = Climber(lambda values: remembered(*values.tolist()), axes, start)
    errors = climber.climb()
    rounded = [float(f"{value:.{_DIGITS}g}") for value in climber.point]
    found = rounded if remembered(*rounded) > -math.inf else climber.point.tolist()
    return Fit(
        dict(zip(variants.spans, found, strict=True)),
        {name: float(f"{error:.6g}") for name, error in zip(variants.spans, errors, strict=True)},
        remembered(*found),
        evidence.count,
        evidence.outside,
        Grammar(variants.at(np.array(found))),
    )


class _Variants:
    def __init__(self, build: Build, spans: dict[str, Span | None]) -> None:
        if not spans:
            raise ScfgError("name at least one param to vary")
        self._build, self.spans = build, spans

    def at(self, values: Array) -> Build:
        params = dict(zip(self.spans, values.tolist(), strict=True))
        return self._build.recompiled(params={**self._build.settings.params, **params})

    def if_it_loads(self, values: Array) -> Build | None:
        try:
            return self.at(values)
        except ScfgError:
            return None

    def axes_and_start(self, values: Array) -> tuple[list[Axis], Array]:
        """The start is inside the ranges, where the language is at its largest: a weight of 0 would hide sentences."""
        for _ in range(2):  # a param may have no effect until another has left its edge
            axes = [Axis(*span) if span else self._axis(values, at) for at, span in enumerate(self.spans.values())]
            if all(axis.inside(value, 1e-3) == value for axis, value in zip(axes, values, strict=True)):
                break
            for margin in (0.05, 1e-3, 1e-6):
                inner = np.array([axis.inside(value, margin) for axis, value in zip(axes, values, strict=True)])
                if self.if_it_loads(inner):
                    break
            values = inner
        return axes, values

    def _axis(self, values: Array, at: int) -> Axis:
        """A probability or a weight, if the grammar refuses what lies beyond one."""

        def loads(value: float) -> bool:
            return self.if_it_loads(np.where(np.arange(len(values)) == at, value, values)) is not None

        if values[at] < 0 or loads(-_NUDGE):
            return Axis()
        return Axis(0.0) if values[at] > 1 or loads(1 + _NUDGE) else Axis(0.0, 1.0)


def _check_is_smooth(names: list[str], start: Array, log_probabilities: Callable[[Array], Array]) -> None:
    here = log_probabilities(start)
    for name, value, change in zip(names, start, np.diag(_NUDGE * np.maximum(np.abs(start), 1e-3)), strict=True):
        beside = [log_probabilities(start + sign * change) for sign in (1, -1)]
        # One side may be past an edge.
        loaded = [each for each in beside if np.isfinite(each).any()]
        if not loaded or any(np.abs(each - here).max() > 1e-3 for each in loaded):
            raise ScfgError(
                f"param `{name}` cannot be fitted: the grammar changes by a jump at {value:g}, as it does for a count "
                "or a bound; compare a few values with --set"
            )
