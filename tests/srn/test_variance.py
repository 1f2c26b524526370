"""The analysis of variance, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from srn.study.statistics import analysis_of_variance

FACTORS = ("a", "b", "t")
SEEDS = st.integers(0, 99)


def random_design(shape, seed):
    """Values in which the runs differ as wholes, and the same as a table in which each run has a name."""
    random = np.random.default_rng(seed)
    values = random.normal(size=shape) + random.normal(size=(*shape[:2], 1, shape[3]))
    a, b, t, run = np.indices(shape).reshape(4, -1)
    levels = {"a": a, "b": b, "t": t, "run": np.ravel_multi_index((a, b, run), (*shape[:2], shape[3]))}
    return values, pd.DataFrame(levels).astype(str).assign(y=values.ravel())


@settings(max_examples=8)
@given(st.integers(2, 3), st.integers(2, 3), st.integers(1, 3), st.integers(2, 4), SEEDS)
def test_effects_between_runs_are_those_of_the_runs_means(a, b, tests, runs, seed):
    values, table = random_design((a, b, tests, runs), seed)
    expected = anova_lm(ols("y ~ a * b", table.groupby(["a", "b", "run"], as_index=False).y.mean()).fit())
    effects = analysis_of_variance(values, FACTORS)
    assert len(effects) == (7 if tests > 1 else 3)
    for term, row in expected.drop("Residual").iterrows():
        wanted = (row.F, row.df, expected.df["Residual"], row["PR(>F)"], row["PR(>F)"])
        assert effects[term.replace(":", " × ")] == pytest.approx(wanted)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@settings(max_examples=8)
@given(st.integers(2, 3), st.integers(2, 3), st.integers(2, 3), st.integers(2, 4), SEEDS)
def test_effects_of_the_test_set_are_tested_within_runs(a, b, tests, runs, seed):
    values, table = random_design((a, b, tests, runs), seed)
    full = anova_lm(ols("y ~ a * b * t", table).fit())
    # The runs' own columns repeat those of a and b, which leaves the residual as it should be.
    within = ols("y ~ run + a * b * t", table).fit()
    effects = analysis_of_variance(values, FACTORS)
    for term in ("t", "a:t", "b:t", "a:b:t"):
        f = full.mean_sq[term] / within.mse_resid
        wanted = (f, full.df[term], within.df_resid, stats.f.sf(f, full.df[term], within.df_resid))
        assert effects[term.replace(":", " × ")][:4] == pytest.approx(wanted)


@settings(max_examples=8)
@given(st.integers(2, 5), st.integers(3, 6), SEEDS)
def test_one_cell_is_a_plain_analysis_of_repeated_measures(tests, runs, seed):
    values, table = random_design((1, 1, tests, runs), seed)
    expected = AnovaRM(table, "y", "run", ["t"]).fit().anova_table.loc["t"]
    effect = analysis_of_variance(values, FACTORS)["t"]
    assert effect[:4] == pytest.approx(tuple(expected))
    contrasts = linalg.helmert(tests)
    roots = np.linalg.eigvalsh(contrasts @ np.cov(values[0, 0]) @ contrasts.T)
    epsilon = roots.sum() ** 2 / np.square(roots).sum() / (tests - 1)
    assert effect.corrected_p == pytest.approx(stats.f.sf(effect.f, *(epsilon * np.array(effect[1:3]))))


def test_runs_that_do_not_vary_have_no_significant_effect():
    effects = analysis_of_variance(np.array([[[[0.1] * 3, [0.3] * 3], [[0.7] * 3, [0.2] * 3]]]), FACTORS)
    assert list(effects) == ["b", "t", "b × t"]
    assert all(np.isnan(effect.p) for effect in effects.values())
