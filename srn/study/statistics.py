"""Means with their standard errors, and the analysis of variance for a balanced two-way design."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc


class Effect(NamedTuple):
    f: float
    freedom: int
    error_freedom: int
    p: float


def mean_and_error(sample: ArrayLike) -> tuple[float, float]:
    """The error is NaN where it is unknown: for one value, or an infinite one."""
    values = np.asarray(sample, float)
    known = len(values) > 1 and np.isfinite(values).all()
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))) if known else np.nan


def two_way_anova(values: np.ndarray) -> dict[str, Effect]:
    """`values` is conditions x regimens x replications. A factor with one level has no effect to test."""
    conditions, regimens, replications = values.shape
    cells = values.mean(axis=2)
    rows, columns, grand = cells.mean(axis=1, keepdims=True), cells.mean(axis=0, keepdims=True), cells.mean()
    error_freedom = cells.size * (replications - 1)
    error = np.square(values - cells[..., None]).sum() / error_freedom
    departures = {
        "condition": (rows - grand, conditions - 1),
        "regimen": (columns - grand, regimens - 1),
        "condition × regimen": (cells - rows - columns + grand, (conditions - 1) * (regimens - 1)),
    }
    effects = {}
    for name, (departure, freedom) in departures.items():
        if freedom:
            with np.errstate(divide="ignore", invalid="ignore"):
                f = values.size * np.square(departure).mean() / freedom / error
            f = f if np.ptp(values, axis=2).any() else np.nan
            effects[name] = Effect(float(f), freedom, error_freedom, float(fdtrc(freedom, error_freedom, f)))
    return effects
