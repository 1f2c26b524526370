"""Conditioning a grammar exactly: split its nonterminals, solve for their masses, and scale the rules by them."""

from typing import NamedTuple

import numpy as np

from scfgkit.conditions import intersection_kernel
from scfgkit.conditions.intersection_kernel import AMOUNT, ENTRY, EXIT, SYMBOL
from scfgkit.plain.binary import Binary, assemble, at, binarise
from scfgkit.plain.graphs import reachable
from scfgkit.plain.scfg import Array, Scfg, starts
from scfgkit.plumbing.errors import LimitError, ScfgError
from scfgkit.solvers.lengths import is_recursive
from scfgkit.solvers.partition import log_partition

Bounds = tuple[int, int | None]


class Automaton(NamedTuple):
    """A deterministic automaton over the leaves, which starts in state 0, with a counter that saturates."""

    moves: Array  # (states, leaves)
    word_amount: int
    counted: Array  # (nonterminals,) whether a use adds 1
    accepted: Array  # (states, amounts)
    wasted: Array  # (states, amounts) whether acceptance is out of reach for good


def counting(scfg: Scfg, bounds: Bounds, source: str | None = None) -> Automaton:
    """Accepts so many words or, if `source` is given, so many uses of that nonterminal."""
    low, high = bounds
    amounts = np.arange(max(low, 0) + 1 if high is None else max(high, -1) + 2)[None]
    wasted = amounts > (np.inf if high is None else high)
    counted = np.zeros(scfg.size, dtype=bool) if source is None else scfg.is_source(source)
    moves = np.zeros((1, len(scfg.leaf_word)), np.int32)
    return Automaton(moves, int(source is None), counted, (amounts >= low) & ~wasted, wasted)


class Intersection:
    """Every variable of the grammar under an automaton, with its rules."""

    def __init__(self, scfg: Scfg, automaton: Automaton, most_rules: int) -> None:
        self.scfg, self.automaton = scfg, automaton
        plain = binarise(scfg)
        states, amounts = automaton.wasted.shape
        symbol_count = plain.size + len(scfg.leaf_word)
        if symbol_count * states > 10 * most_rules or len(scfg.leaf_word) * states > most_rules:
            raise too_large(most_rules)
        sides = np.stack([plain.left, plain.right], axis=1) % symbol_count
        leaf, state = (grid.ravel() for grid in np.indices((len(scfg.leaf_word), states)))
        after = np.where(leaf > 0, automaton.moves[state, leaf], state)
        amount = np.minimum(automaton.word_amount * (leaf > 0), amounts - 1)
        self.variables, found, fits = intersection_kernel.intersect(
            plain.head,
            sides,
            starts(sides.ravel(), symbol_count),
            np.argsort(sides.ravel(), kind="stable"),
            np.append(automaton.counted, np.zeros(plain.size - scfg.size)).astype(np.int64),
            np.stack([~leaf % symbol_count, state, after, amount], axis=1),
            np.ascontiguousarray(automaton.wasted),
            most_rules,
        )
        if not fits:
            raise too_large(most_rules)
        symbol = self.variables[:, SYMBOL]
        is_leaf = symbol >= plain.size
        as_child = np.where(is_leaf, symbol - symbol_count, np.arange(len(symbol), dtype=np.int32))
        rule, head, left, right = found.T
        label_ids = plain.label_ids[np.where(is_leaf, 0, symbol)]
        self.rules = Binary(
            head, as_child[left], as_child[right], plain.log_weight[rule], plain.log_ways[rule], label_ids
        )
        self.roots = np.flatnonzero((symbol == 0) & (self.variables[:, ENTRY] == 0))

    def conditioned(self) -> tuple[Scfg, float] | None:
        """The grammar given acceptance, and the log probability of acceptance; None if that is 0."""
        roots = self.roots[
            self.automaton.accepted[self.variables[self.roots, EXIT], self.variables[self.roots, AMOUNT]]
        ]
        if not len(roots):
            return None
        rules, root = self.rules.with_root(roots, np.zeros(len(roots)))
        needed = reachable(rules.size, *rules.edges(), np.array([root]))
        rules = rules.select(needed[rules.head])
        # From one state, a nonterminal does exactly one thing; so if all that it can do is kept, that sums to 1.
        groups = self.variables[:, SYMBOL].astype(np.int64) * len(self.automaton.moves) + self.variables[:, ENTRY]
        groups[np.isin(groups, groups[~needed[:-1]])] = -1
        mass = log_partition(rules, np.append(groups, -1))
        log_weight = rules.log_weight + at(mass, rules.left, 0, 0) + at(mass, rules.right, 0, 0)
        start = int(roots[0]) if len(roots) == 1 else root
        return assemble(self.scfg, rules._replace(log_weight=log_weight), start), min(float(mass[root]), 0.0)


def too_large(most_rules: int) -> LimitError:
    return LimitError(
        f"the conditioned grammar would pass the limit of {most_rules:,} rules; "
        "narrow the condition, or raise the limit with --max-rules"
    )


def uniform(scfg: Scfg) -> Scfg:
    """The grammar under which every derivation in the source is equally likely."""
    if is_recursive(scfg):
        raise ScfgError(
            "an even draw needs a finite number of derivations, but this grammar is recursive; "
            "bound it with --length or --count (a cycle that adds no word needs --count)"
        )
    rules = binarise(scfg)
    counts = log_partition(rules._replace(log_weight=rules.log_ways))
    log_weight = rules.log_ways + at(counts, rules.left, 0, 0) + at(counts, rules.right, 0, 0)
    return assemble(scfg, rules._replace(log_weight=log_weight), 0)
