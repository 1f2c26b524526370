"""The part of a report that gives an analysis of variance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from srn.study.columns import LABELS
from srn.study.markdown import CELL_HEADINGS, escaped, table
from srn.study.plan import Anova, DesignCell
from srn.study.results import Results
from srn.study.statistics import Effect, analysis_of_variance

_REGIMEN, _TEST_SET = map(DesignCell._fields.index, ("regimen", "test_set"))
_NOT_TESTED = "not tested: every cell needs the same number of runs, two or more, with finite results"


def _balanced(anova: Anova, samples: Sequence[Sequence[float] | np.ndarray]) -> np.ndarray | None:
    """A sample for each cell, as an array with an axis for each factor; or None if they cannot be tested."""
    sizes = set(map(len, samples))
    if len(sizes) > 1 or min(sizes) < 2 or not np.isfinite(np.array(samples)).all():
        return None
    return np.reshape(np.array(samples), (*map(len, anova.levels), -1))


def _test_of(effect: Effect, corrected: bool) -> tuple[str, ...]:
    if math.isnan(effect.f):
        return "the runs do not vary; try resample = true", "", *([""] if corrected else [])
    statistic = f"F({effect.freedom}, {effect.error_freedom}) = {effect.f:.4g}"
    return statistic, f"{effect.p:.2g}", *([f"{effect.corrected_p:.2g}"] if corrected else [])


def _cells(anova: Anova) -> list[DesignCell]:
    return [DesignCell(*names) for names in product(*anova.levels)]


def _effect_rows(results: Results, anova: Anova, corrected: bool) -> Iterator[tuple[str, ...]]:
    for held in product(*(anova.levels[field] for field in anova.each)):
        fixed = dict(zip(anova.each, held, strict=True))
        part = replace(anova, levels=[[fixed[at]] if at in fixed else names for at, names in enumerate(anova.levels)])
        values = _balanced(part, [results.sample(cell, anova.measure) for cell in _cells(part)])
        if values is None:
            yield *held, _NOT_TESTED, *[""] * (2 + corrected)
        else:
            for name, effect in analysis_of_variance(values, CELL_HEADINGS).items():
                yield *held, name, *_test_of(effect, corrected)


def _position_rows(results: Results, anova: Anova, field: int, corrected: bool) -> Iterator[tuple[object, ...]]:
    illegal = [results.by("positions", cell, "illegal") for cell in _cells(anova)]
    for position in illegal[0]:
        if (values := _balanced(anova, [by_position.get(position, []) for by_position in illegal])) is not None:
            effect = analysis_of_variance(values, CELL_HEADINGS)[CELL_HEADINGS[field]]
            yield (
                position,
                *(f"{level.mean():.4g}" for level in np.moveaxis(values, field, 0)),
                *_test_of(effect, corrected),
            )


def anova_section(results: Results, anova: Anova) -> Iterator[str]:
    crossed = [field for field, names in enumerate(anova.levels) if len(names) > 1 and field not in anova.each]
    title = " × ".join(", ".join(anova.levels[field]) for field in crossed)
    yield "### " + escaped(f"{title}: {LABELS[anova.measure]}")
    factors = zip(CELL_HEADINGS, anova.levels, strict=True)
    yield escaped(" ".join(f"{factor.capitalize()}: {names[0]}." for factor, names in factors if len(names) == 1))
    if _TEST_SET in crossed:
        yield "Each run is scored on every test set, so the test set is a repeated measure."
    if anova.published:
        yield f"Published: {escaped(anova.published)}"
    corrected = _TEST_SET in crossed and len(anova.levels[_TEST_SET]) > 2
    headings = ("F", "p", *(["p, Greenhouse-Geisser"] if corrected else []))
    held = (CELL_HEADINGS[field] for field in anova.each)
    yield table((*held, "effect", *headings), _effect_rows(results, anova, corrected))
    if anova.by_position:
        field = _REGIMEN if _REGIMEN in crossed else crossed[-1]
        yield f"The effect of {CELL_HEADINGS[field]} on the probability on illegal words, at each position:"
        yield table(("position", *anova.levels[field], *headings), _position_rows(results, anova, field, corrected))
