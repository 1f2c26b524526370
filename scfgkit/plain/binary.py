"""Rules with exactly two symbols on the right, which is the form that the solvers work on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scfgkit.plain.graphs import reachable
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plain.scfg import NOTHING, Array, Label, Scfg, log_sums, runs, stable_order, sums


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
        if rules.dtype == bool and rules.all():
            return self._replace(origin=self.origins)
        head, left, right, log_weight, log_ways = (column[rules] for column in self[:5])
        return Binary(head, left, right, log_weight, log_ways, self.label_ids, self.origins[rules], self.sources)

    def by_head(self) -> tuple["Binary", Array]:
        """The rules in order of their heads, and where each head's begin. The largest sets are in order already."""
        rules = self if (self.head[1:] >= self.head[:-1]).all() else self.select(stable_order(self.head, self.size))
        return rules, rules.head.searchsorted(np.arange(self.size + 1, dtype=self.head.dtype))

    def edges(self) -> tuple[Array, Array]:
        is_inner = (children := np.append(self.left, self.right)) >= 0
        return np.tile(self.head, 2)[is_inner], children[is_inner]

    def plus(self, other: "Binary") -> "Binary":
        """These rules and the other's, and these nonterminals followed by the other's."""
        head, left, right, log_weight, log_ways, label_ids = map(np.append, self[:6], other[:6])
        origin = np.append(self.origins, other.origins)
        return Binary(head, left, right, log_weight, log_ways, label_ids, origin, self.sources)

    def with_root(self, children: Array, log_weight: Array) -> tuple["Binary", int]:
        """The rules with a new nonterminal, which has one rule for each child."""
        count = len(children)
        head, left, right = np.array([np.full(count, self.size), children, np.full(count, NOTHING)], np.int32)
        root = Binary(head, left, right, log_weight, np.zeros(count), np.array([-1]))
        return self.plus(root), self.size


def at(values: Array, symbols: Array, leaf: float, nothing: float) -> Array:
    """A value for each symbol, given those of the nonterminals."""
    return np.append(values, np.array([leaf, nothing], values.dtype)).take(np.maximum(symbols, NOTHING - 1))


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


def assemble(parent: Scfg, rules: Binary, start: int, reached: Array | None = None) -> Scfg:
    """What `start` leads to, with the weights of each head scaled to sum to 1, over the parent's words.

    A caller who knows which nonterminals those are passes them as `reached`.
    """
    kept = np.flatnonzero(reachable(rules.size, *rules.edges(), np.array([start])) if reached is None else reached)
    order = np.append(start, kept[kept != start])
    number = np.full(rules.size, -1)
    number[order] = np.arange(len(order))
    rules, first = rules.by_head()
    counts = np.diff(first)[order]
    rules, head = rules.select(runs(first[order], counts)), np.repeat(np.arange(len(order)), counts)
    # There may be millions of rules, and fresh memory costs more than the arithmetic.
    probability = log_sums(head, rules.log_weight, len(order)).repeat(counts)
    np.exp(np.subtract(rules.log_weight, probability, out=probability), out=probability)
    if probability.min() < SMALLEST_PROBABILITY:
        origin = rules.origins[probability.argmin()]
        raise too_improbable(
            parent.sources[origin] if origin >= 0 else source_of(rules, rules.head[probability.argmin()])
        )
    probability /= sums(head, probability, len(order)).repeat(counts)
    sides = np.stack([rules.left, rules.right], axis=1)
    is_symbol, first_symbol = sides != NOTHING, np.zeros(len(sides) + 1, np.int64)
    np.add(is_symbol[:, 0], is_symbol[:, 1], out=first_symbol[1:], dtype=np.int64)
    symbols = sides[is_symbol]
    return replace(
        parent,
        first_rule=np.append(0, counts.cumsum()),
        first_symbol=first_symbol.cumsum(out=first_symbol),
        symbols=np.append(number, np.arange(symbols.min(initial=0), 0)).astype(np.int32)[symbols],
        probability=probability,
        log_ways=rules.log_ways,
        origin=rules.origins,
        label_ids=rules.label_ids[order] % (len(parent.labels) + 1),
        labels=(*parent.labels, Label("X", "")),
    )
