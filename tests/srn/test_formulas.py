"""SyntaxGym's formulas and metrics."""

import json
import math
import operator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scfgkit import ScfgError
from scfgkit.scoring.stimulus_files import read_stimuli
from srn.evaluation.accuracy import Suite
from srn.evaluation.formulas import SuiteFormula
from tests.scoring.stimulus_support import delimited, region_rows, suite
from tests.scoring.stimulus_support import folder as folder

# 1 good: dog | in parks | runs;  1 bad;  2 good: dogs | | run;  2 bad
SURPRISALS = [1, 2, 4, 3, 1, 2, 4, 5, 2, 6, 2, 5]
OPERATIONS = {"+": operator.add, "-": operator.sub, "<": operator.lt, ">": operator.gt, "=": operator.eq}
OPERATIONS |= {"&": operator.and_, "|": operator.or_}


def results(*formulas, surprisals=SURPRISALS, **options):
    Path("s.json").write_text(json.dumps(suite(*formulas, **options)))
    return Suite(read_stimuli("s.json")).results(np.array(surprisals, float))


@pytest.mark.parametrize(
    ("formula", "failed"),
    [
        ("(3;%good%) < (3;%bad%)", ["2"]),
        ("( verb ; %good% )<(verb;%bad%)", ["2"]),
        ("(*;%good%) = 10", ["2"]),
        ("[(2;%good%) + (3;%good%)] = 6", ["1"]),
        ("(2;%good%) = 0.0005", ["1"]),
        ("(2;%good%) = 0.002", ["1", "2"]),
        ("(3;%good%) - (3;%bad%) > -1.5", ["1"]),
        ("(1;%good%) - 1 - 1 = 0", ["1"]),
        ("(1;%good%) > 0 | (1;%good%) > 0 & (1;%good%) > 1", ["1"]),
        ("(" * 2000 + "(1;%good%)" + " + 0)" * 2000 + " > 1", ["1"]),
    ],
    ids=lambda value: str(value)[:50],
)
def test_formulas(formula, failed):
    assert results(formula)["failed"] == failed


def joined(parts, signs):
    """Text and value together. The left side needs no brackets, since operators bind from the left."""

    def join(left, sign, right, brackets):
        return f"{left[0]} {sign} {brackets[0]}{right[0]}{brackets[1]}", OPERATIONS[sign](left[1], right[1])

    return st.builds(join, parts, st.sampled_from(signs), parts, st.sampled_from(["()", "[]"]))


TERMS = st.integers(1, 4).map(lambda number: (f"({number};%a%)", number))
SUMS = st.recursive(TERMS, lambda parts: joined(parts, "+-"), max_leaves=4)


@given(st.recursive(joined(SUMS, "<>="), lambda parts: joined(parts, "&|"), max_leaves=4))
def test_random_formulas_mean_what_they_were_built_from(formula):
    text, value = formula
    assert SuiteFormula(text, "").verdicts(lambda term: np.array([float(term.region)])).holds.tolist() == [value]


@pytest.mark.parametrize(("metric", "value"), [("mean", 3), ("median", 3), ("range", 2), ("max", 4), ("min", 2)])
def test_metrics_and_an_empty_region(metric, value):
    found = results(f"(2;%good%) = {value}", "(2;%good%) = 0", metric=metric)
    assert [each["correct"] for each in found["predictions"]] == [1, 1]
    assert (found["items"], found["correct"], found["accuracy"]) == (2, 0, 0)


def test_nan_is_counted_and_never_passes():
    found = results("(*;%good%) > 0", surprisals=[math.nan, *SURPRISALS[1:]])
    assert (found["failed"], found["undefined"]) == (["1"], 1)


def test_a_table_takes_formulas_too():
    Path("s.csv").write_text(delimited(region_rows()))
    assert Suite(read_stimuli("s.csv"), ["(3;%good%) < (verb;%bad%)"]).results(np.array(SURPRISALS))["failed"] == ["2"]


@pytest.mark.parametrize(
    ("formulas", "message"),
    [
        ((), "has no predictions"),
        (["(3;%good%)"], "at its end: expected .*<, > or ="),
        (["(3;%good%) < (3;%bad%) < 9"], "at `< 9`"),
        (["__import__('os') > (3;%bad%)"], "cannot read the formula"),
        (["1 < 2"], "names no region"),
        (["(3;%god%) > 0"], "did you mean `good`"),
        (["(4;%good%) > 0"], "the region `4`, which no item has"),
    ],
)
def test_a_bad_formula_is_explained(formulas, message):
    with pytest.raises(ScfgError, match=message):
        results(*formulas)
