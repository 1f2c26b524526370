"""Exact conditioning: intersect a grammar with an automaton, and renormalise by the partition function.

The method is Nederhof & Satta's (2008).
"""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.ancestors import copied_below, of_source
from scfgkit.plain.binary import Binary, assemble, at, binarise, source_of
from scfgkit.plain.graphs import Components
from scfgkit.plain.intersection_kernel import AMOUNT, ENTRY, EXIT, SYMBOL, Problem, intersect
from scfgkit.plain.origins import SMALLEST_PROBABILITY, located
from scfgkit.plain.partition import log_partition
from scfgkit.plain.scfg import Array, Scfg, starts
from scfgkit.plumbing.errors import LimitError, ScfgError

Bounds = tuple[int, int | None]


class Automaton(NamedTuple):
    """A deterministic automaton over the leaves, which starts in state 0, with a counter that saturates."""

    rules: Binary  # the grammar, with any copies of its nonterminals and leaves that the automaton tells apart
    leaves: Array  # the grammar's leaf that each is, or is a copy of
    moves: Array  # (states, leaves)
    word_amount: int
    counted: Array  # (nonterminals,) whether a use adds 1
    accepted: Array  # (states, amounts)
    wasted: Array  # (states, amounts) whether acceptance is out of reach for good
    deepest_path: bool = False  # whether a node has the larger of its children's amounts, and not their sum


def counting(scfg: Scfg, bounds: Bounds, source: str | None = None, below: str | None = None) -> Automaton:
    """Accepts so many words or, if `source` is given, so many uses of that nonterminal, perhaps `below` another."""
    low, high = bounds
    amounts = np.arange(max(low, 0) + 1 if high is None else max(high, -1) + 2)[None]
    wasted = amounts > (np.inf if high is None else high)
    rules = binarise(scfg)
    counted = np.full(rules.size, source is not None)
    if below is not None:
        rules, counted = copied_below(rules, of_source(scfg, rules, below))
    if source is not None:
        counted &= of_source(scfg, rules, source)
    leaves = np.arange(len(scfg.leaf_word))
    moves = np.zeros((1, len(leaves)), np.int32)
    return Automaton(rules, leaves, moves, int(source is None), counted, (amounts >= low) & ~wasted, wasted)


class Intersection:
    """The intersection of a grammar with an automaton: every variable that has a derivation, with its rules."""

    def __init__(self, scfg: Scfg, automaton: Automaton, most_rules: int) -> None:
        self.scfg, self.automaton = scfg, automaton
        plain, leaves = automaton.rules, len(automaton.leaves)
        states, amounts = automaton.wasted.shape
        symbol_count = plain.size + leaves
        if symbol_count * states > 10 * most_rules or leaves * states > most_rules:
            raise too_large(most_rules)
        sides = np.stack([plain.left, plain.right], axis=1) % symbol_count
        leaf, state = (grid.ravel() for grid in np.indices((leaves, states)))
        after = np.where(leaf > 0, automaton.moves[state, leaf], state)
        amount = np.minimum(np.where(leaf > 0, automaton.word_amount, 0), amounts - 1)
        problem = Problem(
            plain.head,
            sides,
            starts(sides.ravel(), symbol_count),
            np.argsort(sides.ravel(), kind="stable"),
            automaton.counted.astype(np.int64),
            automaton.deepest_path,
            np.ascontiguousarray(automaton.wasted),
        )
        made = intersect(problem, np.stack([~leaf % symbol_count, state, after, amount], axis=1), most_rules)
        if made is None:
            raise too_large(most_rules)
        self.variables, found = made
        symbol = self.variables[:, SYMBOL]
        is_leaf = symbol >= plain.size
        as_child = np.arange(len(symbol), dtype=np.int32)
        as_child[is_leaf] = ~automaton.leaves[~(symbol[is_leaf] - symbol_count)]
        rule, head, left, right = found[0].astype(np.intp), found[1].copy(), *found[2:]
        label_ids = plain.label_ids[np.where(is_leaf, 0, symbol)]
        weights, origins = (plain.log_weight[rule], plain.log_ways[rule]), plain.origins[rule]
        self.rules = Binary(head, as_child[left], as_child[right], *weights, label_ids, origins, plain.sources)
        self.roots = np.flatnonzero((symbol == 0) & (self.variables[:, ENTRY] == 0))

    def conditioned(self, for_sampling: bool = False, evenly: bool = False) -> tuple[Scfg, float] | None:
        """The grammar given acceptance, and the log probability of acceptance; None if that is 0.

        A grammar `for_sampling` does without the rules that are too improbable to hold, as no draw could choose them.
        If `evenly`, all the accepted amounts that some sentence has are equally likely.
        """
        roots = self.roots[
            self.automaton.accepted[self.variables[self.roots, EXIT], self.variables[self.roots, AMOUNT]]
        ]
        if not len(roots):
            return None
        rules, root = self.rules.with_root(roots, np.zeros(len(roots)))
        components = Components(rules.size, *rules.edges(), root)
        needed = components.reached
        rules = rules.select(needed[rules.head])
        # From one state, a nonterminal does exactly one thing; so if all that it can do is kept, that sums to 1.
        groups = self.variables[:, SYMBOL].astype(np.int64) * len(self.automaton.moves) + self.variables[:, ENTRY]
        groups[np.isin(groups, groups[~needed[:-1]])] = -1
        partition = log_partition(rules, np.append(groups, -1), components=components)
        log_weight = rules.log_weight + at(partition, rules.left, 0, 0)
        log_weight += at(partition, rules.right, 0, 0)
        rules = rules._replace(log_weight=log_weight)
        if evenly:
            rules = _evened(rules, root, components)
        if for_sampling:
            rules = rules.select(log_weight - partition[rules.head] >= np.log(SMALLEST_PROBABILITY))
        start = int(roots[0]) if len(roots) == 1 else root
        needed[root] = start == root
        return assemble(self.scfg, rules, start, None if for_sampling else needed), min(float(partition[root]), 0.0)


def _evened(rules: Binary, root: int, components: Components) -> Binary:
    """The root's rules get equal weights, and equal numbers of derivations, so that `uniform` leaves them even."""
    is_root, log_ways = rules.head == root, rules.log_ways
    if not components.cyclic.any():
        counts = log_partition(rules._replace(log_weight=log_ways), components=components)
        log_ways = np.where(is_root, -at(counts, rules.left, 0, 0), log_ways)
    return rules._replace(log_weight=np.where(is_root, 0, rules.log_weight), log_ways=log_ways)


def split_by_length(scfg: Scfg, top: int, most_rules: int) -> Scfg:
    """The same grammar, in which each nonterminal but the start yields one number of words, or else `top` or more."""
    automaton = counting(scfg, (top, None))
    found = Intersection(scfg, automaton._replace(accepted=~automaton.wasted), most_rules).conditioned()
    assert found is not None
    return found[0]


def too_large(most_rules: int) -> LimitError:
    return LimitError(
        f"the conditioned grammar would pass the limit of {most_rules:,} rules; "
        "narrow the condition, or raise the limit with --max-rules"
    )


def check_finitely_many(rules: Binary) -> None:
    """Refuses rules that lead round in a circle."""
    for nonterminal in np.flatnonzero(Components(rules.size, *rules.edges()).cyclic)[:1].tolist():
        message = (
            "an even draw needs a finite number of derivations, but this grammar is recursive; "
            "bound it with --length, --depth or --count (a cycle that adds no word needs one of the last two)"
        )
        raise ScfgError(located(source_of(rules, nonterminal), message))


def uniform(scfg: Scfg) -> Scfg:
    """The grammar under which every derivation in the source is equally likely."""
    rules = binarise(scfg)
    check_finitely_many(rules)
    counts = log_partition(rules._replace(log_weight=rules.log_ways))
    log_weight = rules.log_ways + at(counts, rules.left, 0, 0) + at(counts, rules.right, 0, 0)
    return assemble(scfg, rules._replace(log_weight=log_weight), 0)
