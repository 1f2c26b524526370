"""Means with their standard errors, and the analysis of variance for a balanced design."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc


class Effect(NamedTuple):
    """`corrected_p` is Greenhouse and Geisser's. It is `p`, but for a repeated factor of three or more levels."""

    f: float
    freedom: int
    error_freedom: int
    p: float
    corrected_p: float


def mean_and_error(sample: ArrayLike) -> tuple[float, float]:
    """The error is NaN where it is unknown: for one value, or an infinite one."""
    values = np.asarray(sample, float)
    known = len(values) > 1 and np.isfinite(values).all()
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))) if known else np.nan


def _part(values: np.ndarray, centred: Collection[int], kept: Collection[int] = ()) -> tuple[np.ndarray, int]:
    """What the `centred` axes explain together, within each level of the `kept` ones, and its degrees of freedom."""
    part = values.mean(axis=tuple({*range(values.ndim)} - {*centred, *kept}), keepdims=True)
    for axis in centred:
        part = part - part.mean(axis=axis, keepdims=True)
    return part, math.prod(size - (axis in centred) for axis, size in enumerate(part.shape))


def analysis_of_variance(values: np.ndarray, factors: Sequence[str]) -> dict[str, Effect]:
    """`values` has an axis for each factor, and then one for the runs. A factor with one level has no effect to test.

    The last factor is repeated: each run is measured at all its levels. An effect that involves it is tested against
    how the runs of a cell differ in their response to it, and any other against how their means differ.
    """
    repeated, runs = len(factors) - 1, len(factors)
    varying = [axis for axis in range(len(factors)) if values.shape[axis] > 1]
    effects = {}
    for axes in (axes for size in range(1, len(varying) + 1) for axes in combinations(varying, size)):
        explained, freedom = _part(values, axes)
        noise, error_freedom = _part(values, {runs, *({repeated} & {*axes})}, range(repeated))
        f, epsilon = np.nan, 1.0
        if np.abs(noise).max() > 1e-12 * np.abs(values).max():
            f = np.square(explained).mean() / freedom / (np.square(noise).mean() / error_freedom)
            if repeated in axes:
                by_level = np.moveaxis(noise, repeated, 0).reshape(values.shape[repeated], -1)
                products = by_level @ by_level.T
                epsilon = np.trace(products) ** 2 / np.square(products).sum() / (len(by_level) - 1)
        p, corrected = (float(fdtrc(share * freedom, share * error_freedom, f)) for share in (1, epsilon))
        effects[" × ".join(factors[axis] for axis in axes)] = Effect(float(f), freedom, error_freedom, p, corrected)
    return effects
