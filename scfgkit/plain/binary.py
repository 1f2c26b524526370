"""Rules with exactly two symbols on the right, which is the form that the solvers work on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scfgkit.plain.graphs import reachable
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plain.scfg import NOTHING, Array, Label, Scfg, log_sums, starts, sums


class Binary(NamedTuple):
    """Weighted rules in any order. Either symbol may be NOTHING."""

    head: Array
    left: Array
    right: Array
    log_weight: Array
    log_ways: Array
    label_ids: Array  # (nonterminals,); -1 for a helper with no name of its own
    origin: Array | None = None  # these two as in Scfg; None if no rule has an origin
    sources: tuple[RuleSource | None, ...] = ()

    @property
    def size(self) -> int:
        return len(self.label_ids)

    @property
    def origins(self) -> Array:
        return np.full(len(self.head), -1, np.int32) if self.origin is None else self.origin

    def select(self, rules: Array) -> "Binary":
        head, left, right, log_weight, log_ways = (column[rules] for column in self[:5])
        return Binary(head, left, right, log_weight, log_ways, self.label_ids, self.origins[rules], self.sources)

    def edges(self) -> tuple[Array, Array]:
        children = np.append(self.left, self.right)
        return np.tile(self.head, 2)[children >= 0], children[children >= 0]

    def plus(self, other: "Binary") -> "Binary":
        """These rules and the other's, and these nonterminals followed by the other's."""
        head, left, right, log_weight, log_ways, label_ids = map(np.append, self[:6], other[:6])
        origin = np.append(self.origins, other.origins)
        return Binary(head, left, right, log_weight, log_ways, label_ids, origin, self.sources)

    def with_root(self, children: Array, log_weight: Array) -> tuple["Binary", int]:
        """The rules with a new nonterminal, which has one rule for each child."""
        count = len(children)
        root = Binary(
            np.full(count, self.size), children, np.full(count, NOTHING), log_weight, np.zeros(count), np.array([-1])
        )
        return self.plus(root), self.size


def at(values: Array, symbols: Array, leaf: float, nothing: float) -> Array:
    """A value for each symbol, given those of the nonterminals."""
    return np.append(values, np.array([leaf, nothing], values.dtype))[np.maximum(symbols, NOTHING - 1)]


def binarise(scfg: Scfg) -> Binary:
    """The grammar's nonterminals keep their numbers. A helper stands for each distinct tail of the long rules."""
    lengths, first = scfg.lengths, scfg.first_symbol[:-1]
    padded = np.append(scfg.symbols, [NOTHING, NOTHING])
    left = np.where(lengths > 0, padded[first], NOTHING)
    right = np.where(lengths > 1, padded[first + 1], NOTHING)
    tails: dict[tuple[int, int], int] = {}
    for rule in np.flatnonzero(lengths > 2).tolist():
        *middle, tail = scfg.symbols[first[rule] + 1 : first[rule] + lengths[rule]].tolist()
        for symbol in reversed(middle):
            tail = tails.setdefault((symbol, tail), scfg.size + len(tails))
        right[rule] = tail
    pairs, zeros = np.array(list(tails), np.int64).reshape(-1, 2), np.zeros(len(tails))
    helpers = Binary(scfg.size + np.arange(len(tails)), pairs[:, 0], pairs[:, 1], zeros, zeros, np.full(len(tails), -1))
    log_weight = np.log(scfg.probability)
    rules = Binary(scfg.heads, left, right, log_weight, scfg.log_ways, scfg.label_ids, scfg.origin, scfg.sources)
    return rules.plus(helpers)


def source_of(grammar: Scfg | Binary, nonterminal: int) -> RuleSource | None:
    """For a message: where a rule of the nonterminal was written or, if none was, the nearest rule above or below."""
    rules = grammar if isinstance(grammar, Binary) else binarise(grammar)
    heads, children = rules.edges()
    for sources, targets in [(children, heads), (heads, children)]:
        seen = np.zeros(rules.size, dtype=bool)
        fresh = np.array([nonterminal])
        while len(fresh):
            seen[fresh] = True
            for origin in rules.origins[np.isin(rules.head, fresh) & (rules.origins >= 0)][:1].tolist():
                return rules.sources[origin]
            fresh = targets[np.isin(sources, fresh) & ~seen[targets]]
    return None


def assemble(parent: Scfg, rules: Binary, start: int) -> Scfg:
    """What `start` leads to, with the weights of each head scaled to sum to 1, over the parent's words."""
    kept = reachable(rules.size, *rules.edges(), np.array([start]))
    kept[start] = False
    order = np.append(start, np.flatnonzero(kept))
    number = np.full(rules.size, -1)
    number[order] = np.arange(len(order))
    chosen = np.flatnonzero(number[rules.head] >= 0)
    rules = rules.select(chosen[np.argsort(number[rules.head[chosen]], kind="stable")])
    head = number[rules.head]
    probability = np.exp(rules.log_weight - log_sums(head, rules.log_weight, len(order))[head])
    if probability.min() < SMALLEST_PROBABILITY:
        origin = rules.origins[probability.argmin()]
        raise too_improbable(
            parent.sources[origin] if origin >= 0 else source_of(rules, rules.head[probability.argmin()])
        )
    sides = np.stack([rules.left, rules.right], axis=1)
    symbols = sides[sides != NOTHING]
    return replace(
        parent,
        first_rule=starts(head, len(order)),
        first_symbol=np.append(0, np.cumsum((sides != NOTHING).sum(axis=1))),
        symbols=np.where(symbols >= 0, number[np.maximum(symbols, 0)], symbols).astype(np.int32),
        probability=probability / sums(head, probability, len(order))[head],
        log_ways=rules.log_ways,
        origin=rules.origins,
        label_ids=rules.label_ids[order] % (len(parent.labels) + 1),
        labels=(*parent.labels, Label("X", "")),
    )
