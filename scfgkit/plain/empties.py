"""Folding the empty rules of a grammar into the others."""

import numpy as np

from scfgkit.plain.binary import Binary, assemble, at, binarise, source_of
from scfgkit.plain.graphs import reachable
from scfgkit.plain.origins import too_improbable
from scfgkit.plain.partition import chances, check_precision
from scfgkit.plain.scfg import NOTHING, Array, Scfg


def without_empty_rules(scfg: Scfg) -> Scfg:
    """The same distribution over sentences. Only the start symbol may be empty, and then no rule uses it."""
    if scfg.lengths.min() > 0:
        return scfg
    rules = binarise(scfg)
    empty, nonempty = null_probabilities(rules)
    with np.errstate(divide="ignore"):
        log_empty, log_nonempty = np.log(empty), np.log(nonempty)
    left_empty, right_empty = (at(log_empty, side, -np.inf, 0) for side in (rules.left, rules.right))
    left_nonempty, right_nonempty = (at(log_nonempty, side, 0, -np.inf) for side in (rules.left, rules.right))
    nothing = np.full(len(rules.head), NOTHING)
    log_weight = np.concatenate(
        [left_nonempty + right_nonempty, left_nonempty + right_empty, left_empty + right_nonempty]
    )
    folded = Binary(
        np.tile(rules.head, 3),
        np.concatenate([rules.left, rules.left, rules.right]),
        np.concatenate([rules.right, nothing, nothing]),
        np.tile(rules.log_weight, 3) + log_weight,
        np.zeros(len(log_weight)),
        rules.label_ids,
        np.tile(rules.origins, 3),
        rules.sources,
    )
    start = 0
    if empty[0]:
        folded, start = folded.with_root(np.array([0, NOTHING]), np.array([log_nonempty[0], log_empty[0]]))
    return assemble(scfg, folded.select(np.isfinite(folded.log_weight)), start)


def null_probabilities(rules: Binary) -> tuple[Array, Array]:
    """For each nonterminal, the probability that it is empty, and the probability that it is not."""
    heads, children = rules.edges()
    yields_words = reachable(rules.size, children, heads, rules.head[(rules.left < NOTHING) | (rules.right < NOTHING)])
    empty, nonempty, error = chances(rules, _nullable(rules), ~yields_words, leaf=0)
    for nonterminal in np.flatnonzero(yields_words & (nonempty == 0))[:1].tolist():
        raise too_improbable(source_of(rules, nonterminal))
    check_precision(np.minimum(empty, nonempty), error, rules)
    return empty, nonempty


def _nullable(rules: Binary) -> Array:
    nullable = np.zeros(rules.size, dtype=bool)
    rules = rules.select((rules.left >= NOTHING) & (rules.right >= NOTHING))
    while (found := at(nullable, rules.left, False, True) & at(nullable, rules.right, False, True)).any():
        nullable[rules.head[found]] = True
        rules = rules.select(~nullable[rules.head])
    return nullable
