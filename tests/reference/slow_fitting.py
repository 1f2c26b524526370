"""Maximum likelihood, found with no gradient and no counts: a simplex search over the slow twin's probabilities."""

import math

import numpy as np
from scipy import optimize

from tests.reference.slow_scfg import string_weight


def log_likelihood(rules, corpus):
    """`corpus` maps sentences to how often they occur."""
    return sum(count * math.log(string_weight(rules, 0, words)) for words, count in corpus.items())


def peak(function, start):
    """The values, each between 0 and 1, at which a log likelihood is highest, and their standard errors."""
    options = {"xatol": 1e-8, "fatol": 1e-12}
    bounds = [(1e-6, 1 - 1e-6)] * len(start)
    best = optimize.minimize(lambda x: -function(*x), start, method="Nelder-Mead", bounds=bounds, options=options).x
    steps = 1e-4 * np.identity(len(start))

    def curvature(a, b):
        return sum(i * j * function(*(best + i * a + j * b)) for i in (1, -1) for j in (1, -1)) / 4e-8

    return best, np.sqrt(np.diag(np.linalg.inv([[-curvature(a, b) for a in steps] for b in steps])))
