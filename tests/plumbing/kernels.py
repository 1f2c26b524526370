"""Small jobs run uncompiled, so a test of a kernel must ask for the compiled code."""

import numpy as np
import pytest

from scfgkit.plumbing import jit


@pytest.fixture(autouse=True, scope="module")
def compiled_kernels():
    """Import this into a test file, or its folder's conftest.py."""
    with jit.forced(compiled=True):
        yield


def both_ways(function):
    """What the function gives with compiled kernels, and with uncompiled ones."""
    results = []
    for compiled in (True, False):
        with jit.forced(compiled):
            results.append(function())
    return results


@jit.kernel("a test")
def crossing(rows, flag, small, large, real):
    rows[1, 0] = small
    return rows[0, 1] * real, not flag, large + np.uint64(1), rows.shape[1] - small
