"""Plainly right analyses of a string, over rules as in slow_scfg.py. Two equal rules are two choices."""

import math
from collections import defaultdict
from itertools import product

import numpy as np

from tests.reference.slow_scfg import TooSlow, string_weight


def expectation(rules, start, values, words, then_anything=False):
    """The string's probability, and the mean over its derivations of the sum of their rules' values.

    For each symbol, `known[i, j]` is the weight of going from position i to j, and `totals` is that times the sum.
    Each round adds the derivations that are one level deeper.
    """
    size = len(words) + 1

    def of_word(word):
        steps = np.diag([float(word == each) for each in words], 1)
        steps[-1, -1] = then_anything
        return steps

    weights = {symbol: of_word(symbol) for _, side, _ in rules for symbol in side if isinstance(symbol, str)}
    known, totals = (defaultdict(lambda: np.zeros((size, size))) for _ in range(2))
    for _ in range(600):
        new_known, new_totals = (defaultdict(lambda: np.zeros((size, size))) for _ in range(2))
        for (head, side, probability), value in zip(rules, values, strict=True):
            weight, total = probability * np.identity(size), probability * value * np.identity(size)
            for symbol in side:
                factor = weights[symbol] if isinstance(symbol, str) else known[symbol]
                weight, total = weight @ factor, total @ factor + weight @ totals[symbol]
            new_known[head] += weight
            new_totals[head] += total
        pairs = product([(known, new_known), (totals, new_totals)], list(new_known))
        if all((abs(new[head] - old[head]) <= 1e-14 * new[head]).all() for (old, new), head in pairs):
            whole = known[start][0, -1]
            return whole, totals[start][0, -1] / whole if whole else math.nan
        known, totals = new_known, new_totals
    raise TooSlow


def derivation_entropy(rules, start, words, then_anything):
    """In bits."""
    whole, mean = expectation(rules, start, [-math.log2(p) for _, _, p in rules], words, then_anything)
    return mean + math.log2(whole) if whole else math.nan


def word_between(rules, start, before, after, words):
    weights = [string_weight(rules, start, (*before, word, *after)) for word in words]
    return [weight / (sum(weights) or 1) for weight in weights]


def derivations_above(rules, start, words, least, is_prefix=False):
    """The probability of each leftmost derivation, a tuple of rule numbers, that is at least so likely.

    That of a prefix stops as soon as it has produced the last word.
    """
    found, pending = {}, [((), 1.0, 0, (start,))]
    for _ in range(20_000):
        if not pending:
            return found
        used, probability, read, rest = pending.pop()
        if read == len(words) and (is_prefix or not rest):
            found[used] = probability
        elif rest and isinstance(rest[0], str):
            if rest[:1] == tuple(words[read : read + 1]):
                pending.append((used, probability, read + 1, rest[1:]))
        elif rest:
            for number, (head, side, p) in enumerate(rules):
                if head == rest[0] and probability * p >= least:
                    pending.append(((*used, number), probability * p, read, side + rest[1:]))
    raise TooSlow
