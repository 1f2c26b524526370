"""Weighted rules as they are collected, and the steps that make a plain SCFG of them."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from scfgkit.plain.scfg import Label, Scfg
from scfgkit.plumbing.errors import LimitError

Symbols = tuple[int, ...]

SMALLEST_PROBABILITY = 1e-300


def too_improbable(nonterminal: str = "") -> LimitError:
    rule = f"a rule of `{nonterminal}`" if nonterminal else "a rule"
    return LimitError(
        f"the probability of {rule} would fall below the limit of {SMALLEST_PROBABILITY:g}; "
        "bring extreme weights closer together or, under a condition, lower its bound on words or uses"
    )


class Option(NamedTuple):
    symbols: Symbols
    weight: float
    log_ways: float = 0.0
    # What the option stands for, so that the collector can tell what was never chosen.
    witness: Any = None


class Draft:
    """Nonterminal 0 is the start. A helper must be added after the helpers that it uses."""

    def __init__(self) -> None:
        self.labels: list[Label] = []
        self.options: list[list[Option]] = []
        self._leaves: dict[tuple[str, str], int] = {("", ""): 0}

    def nonterminal(self, label: Label, options: list[Option]) -> int:
        self.labels.append(label)
        self.options.append(options)
        return len(self.labels) - 1

    def leaf(self, word: str, table: str = "") -> int:
        return ~self._leaves.setdefault((word, table), len(self._leaves))

    def prune(self) -> bool:
        """Drop the options that cannot end in a sentence, and then those out of reach. False if none is left."""
        ends = self.can_end()
        reached = _reach(self.options, ends) if ends[0] else {}
        self.options = [reached.get(head, []) for head in range(len(ends))]
        return ends[0]

    def can_end(self) -> list[bool]:
        ends = [False] * len(self.options)
        waiting: list[list[tuple[int, Iterator[int]]]] = [[] for _ in ends]
        # Each option waits on one symbol at a time, and goes on from there when that one is known to end.
        for first, options in enumerate(self.options):
            for option in options:
                if ends[first]:
                    break
                pending = [(first, iter(option.symbols))]
                while pending:
                    head, rest = pending.pop()
                    blocker = next((symbol for symbol in rest if symbol >= 0 and not ends[symbol]), None)
                    if blocker is not None:
                        waiting[blocker].append((head, rest))
                    elif not ends[head]:
                        ends[head] = True
                        pending += waiting[head]
        return ends

    def finish(self, end: str, prints_end: bool) -> Scfg:
        """The pruned draft, with weights scaled to sum to 1 and needless helpers gone."""
        rules = _reach(self._simplified(), [True] * len(self.options))
        heads = sorted(rules)
        options = list(chain.from_iterable(rules[head] for head in heads))
        symbols = np.fromiter(chain.from_iterable(option.symbols for option in options), np.int32)
        leaves = list(self._leaves)
        used = [0, *np.unique(~symbols[symbols < 0]).tolist()]
        words = sorted({leaves[leaf][0] for leaf in used[1:]})
        word_ids = {word: position for position, word in enumerate(words)}
        renumbered = np.zeros(len(self.options) + len(leaves), np.int32)
        renumbered[heads] = np.arange(len(heads))
        renumbered[~np.array(used)] = ~np.arange(len(used))
        probability = np.array([option.weight for option in options])
        if probability.min() < SMALLEST_PROBABILITY:
            owners = np.repeat(heads, [len(rules[head]) for head in heads])
            raise too_improbable(self.labels[owners[probability.argmin()]].name)
        return Scfg(
            first_rule=np.cumsum([0, *(len(rules[head]) for head in heads)]),
            first_symbol=np.cumsum([0, *(len(option.symbols) for option in options)]),
            symbols=renumbered[symbols],
            probability=probability,
            log_ways=np.array([option.log_ways for option in options]),
            label_ids=np.arange(len(heads)),
            labels=tuple(self.labels[head] for head in heads),
            leaf_word=np.array([word_ids.get(leaves[leaf][0], -1) for leaf in used], np.int32),
            leaf_table=tuple(leaves[leaf][1] for leaf in used),
            vocabulary=(*words, end),
            prints_end=prints_end,
        )

    def _simplified(self) -> list[list[Option]]:
        """A helper with one option is written out where it is used, and helpers that are alike become one."""
        stand_ins: dict[int, tuple[Symbols, float]] = {}
        alike: dict[tuple[Option, ...], int] = {}
        result: list[list[Option]] = [[] for _ in self.options]
        for head in sorted(range(len(result)), key=lambda head: bool(self.labels[head].source)):
            options = result[head] = _merged(self.options[head], stand_ins)
            if self.labels[head].source or not options:
                continue
            if len(options) == 1:
                stand_ins[head] = options[0].symbols, options[0].log_ways
            elif (twin := alike.setdefault(tuple(options), head)) != head:
                stand_ins[head] = (twin,), 0.0
        for head in stand_ins:
            result[head] = []
        uses = Counter(chain.from_iterable(option.symbols for options in result for option in options))
        private: set[Symbols] = {
            (head,) for head, label in enumerate(self.labels) if not label.source and uses[head] == 1
        }
        return [list(_spliced(options, result, private)) for options in result]


def _reach(options: list[list[Option]], ends: list[bool]) -> dict[int, list[Option]]:
    dead = {head for head, can_end in enumerate(ends) if not can_end}
    reached: dict[int, list[Option]] = {}
    pending = [0]
    while pending:
        if (head := pending.pop()) not in reached:
            reached[head] = [option for option in options[head] if dead.isdisjoint(option.symbols)]
            pending += {symbol for option in reached[head] for symbol in option.symbols if symbol >= 0}
    return reached


def _merged(options: list[Option], stand_ins: dict[int, tuple[Symbols, float]]) -> list[Option]:
    total = math.fsum(option.weight for option in options)
    merged: dict[Symbols, tuple[float, float]] = {}
    for symbols, weight, log_ways, _ in options:
        if not stand_ins.keys().isdisjoint(symbols):
            parts = [stand_ins.get(symbol, ((symbol,), 0.0)) for symbol in symbols]
            symbols = tuple(chain.from_iterable(part for part, _ in parts))
            log_ways += sum(ways for _, ways in parts)
        if earlier := merged.get(symbols):
            weight += earlier[0]
            log_ways = max(log_ways, earlier[1]) + math.log1p(math.exp(-abs(log_ways - earlier[1])))
        merged[symbols] = weight, log_ways
    if len(merged) == 1:
        total = next(iter(merged.values()))[0]
    return [Option(symbols, weight / total, log_ways) for symbols, (weight, log_ways) in merged.items()]


def _spliced(options: list[Option], all_options: list[list[Option]], private: set[Symbols]) -> Iterator[Option]:
    """`A -> helper`, where nothing else uses the helper, becomes the helper's options."""
    for option in options:
        if option.symbols in private:
            for inner in _spliced(all_options[option.symbols[0]], all_options, private):
                yield Option(inner.symbols, option.weight * inner.weight, option.log_ways + inner.log_ways)
        else:
            yield option
