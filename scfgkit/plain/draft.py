"""Weighted rules as they are collected, and the steps that make a plain SCFG of them."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plain.scfg import Label, Scfg

Symbols = tuple[int, ...]

# For a helper that is gone: what is written in its place, and how many choices in the source that stands for.
_StandIns = dict[int, tuple[Symbols, float]]


class Option(NamedTuple):
    symbols: Symbols
    weight: float
    log_ways: float = 0.0
    # What the option stands for, so that the collector can tell what was chosen, and what never is.
    witness: object = None
    source: RuleSource | None = None


class _Rule(NamedTuple):
    """Options with one right side, made one."""

    symbols: Symbols
    weight: float
    log_ways: float
    source: RuleSource | None
    path: tuple[int, ...]  # its number among its head's, and then that within each helper that was spliced in


class Merges(NamedTuple):
    """What `Draft.finish` made one. A head's options with one right side are a *group*, numbered from 0.

    The `paths` of a leftmost derivation, end to end, give the group at each nonterminal of the draft's leftmost
    derivation, but for the helpers that have only one.
    """

    paths: list[tuple[int, ...]]  # by finished rule
    groups: list[list[int]]  # by head and option
    log_ways: list[list[float]]  # by head and option, with those of the helpers that are written out in it


class Draft:
    """Nonterminal 0 is the start. A helper must be added after the helpers that it uses."""

    def __init__(self) -> None:
        self.labels: list[Label] = []
        self.options: list[list[Option]] = []
        self._leaves: dict[tuple[str, str], int] = {("", ""): 0}
        self.words: frozenset[str] | None = None  # the vocabulary, if it is more than the words of the rules

    def nonterminal(self, label: Label, options: list[Option]) -> int:
        self.labels.append(label)
        self.options.append(options)
        return len(self.labels) - 1

    def with_options(self, options: list[list[Option]]) -> "Draft":
        """The same nonterminals and leaves with other options."""
        draft = Draft()
        draft.labels, draft.options, draft._leaves = list(self.labels), options, self._leaves
        draft.words = self.words
        return draft

    def words_used(self) -> set[str]:
        leaves = list(self._leaves)
        return {leaves[~each][0] for own in self.options for option in own for each in option.symbols if each < 0}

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

    def finish(self, end: str, prints_end: bool, merge: bool = True) -> Scfg:
        """The pruned draft, with weights scaled to sum to 1 and, if `merge`, with needless helpers gone."""
        rules = self._simplified()[0] if merge else {h: _scaled(each) for h, each in enumerate(self.options) if each}
        heads = sorted(rules)
        options = list(chain.from_iterable(rules[head] for head in heads))
        symbols = np.fromiter(chain.from_iterable(option.symbols for option in options), np.int32)
        leaves = list(self._leaves)
        used = [0, *np.flatnonzero(np.bincount(~symbols[symbols < 0])).tolist()]
        words = sorted(self.words or {leaves[leaf][0] for leaf in used[1:]})
        word_ids = {word: position for position, word in enumerate(words)}
        renumbered = np.zeros(len(self.options) + len(leaves), np.int32)
        renumbered[heads] = np.arange(len(heads))
        renumbered[~np.array(used)] = ~np.arange(len(used))
        probability = np.array([option.weight for option in options])
        if probability.min() < SMALLEST_PROBABILITY:
            raise too_improbable(options[probability.argmin()].source)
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
            origin=np.arange(len(options), dtype=np.int32),
            sources=tuple(option.source for option in options),
        )

    def merges(self) -> Merges:
        rules, stand_ins = self._simplified()
        merges = Merges([rule.path for head in sorted(rules) for rule in rules[head]], [], [])
        for options in self.options:
            sides = [_written_out(option, stand_ins) for option in options]
            numbers: dict[Symbols, int] = {}
            merges.groups.append([numbers.setdefault(symbols, len(numbers)) for symbols, _ in sides])
            merges.log_ways.append([log_ways for _, log_ways in sides])
        return merges

    def _simplified(self) -> tuple[dict[int, list[_Rule]], _StandIns]:
        """A helper with one option is written out where it is used, and helpers that are alike become one."""
        stand_ins: _StandIns = {}
        alike: dict[tuple[tuple[Symbols, float, float], ...], int] = {}
        result: list[list[_Rule]] = [[] for _ in self.options]
        for head in sorted(range(len(result)), key=lambda head: bool(self.labels[head].source)):
            rules = result[head] = _merged(self.options[head], stand_ins)
            if self.labels[head].source or not rules:
                continue
            if len(rules) == 1:
                stand_ins[head] = rules[0].symbols, rules[0].log_ways
            elif (twin := alike.setdefault(tuple(rule[:3] for rule in rules), head)) != head:
                stand_ins[head] = (twin,), 0.0
        for head in stand_ins:
            result[head] = []
        uses = Counter(chain.from_iterable(rule.symbols for rules in result for rule in rules))
        private: set[Symbols] = {
            (head,) for head, label in enumerate(self.labels) if not label.source and uses[head] == 1
        }
        spliced = [list(_spliced(rules, result, private)) for rules in result]
        return _reach(spliced, [True] * len(spliced)), stand_ins


_Side = TypeVar("_Side", Option, _Rule)


def _reach(options: list[list[_Side]], ends: list[bool]) -> dict[int, list[_Side]]:
    dead = {head for head, can_end in enumerate(ends) if not can_end}
    reached: dict[int, list[_Side]] = {}
    pending = [0]
    while pending:
        if (head := pending.pop()) not in reached:
            reached[head] = [option for option in options[head] if dead.isdisjoint(option.symbols)]
            pending += {symbol for option in reached[head] for symbol in option.symbols if symbol >= 0}
    return reached


def _scaled(options: list[Option]) -> list[_Rule]:
    total = math.fsum(option.weight for option in options)
    return [_Rule(symbols, weight / total, log_ways, source, ()) for symbols, weight, log_ways, _, source in options]


def _written_out(option: Option, stand_ins: _StandIns) -> tuple[Symbols, float]:
    if stand_ins.keys().isdisjoint(option.symbols):
        return option.symbols, option.log_ways
    sides, ways = zip(*[stand_ins.get(symbol, ((symbol,), 0.0)) for symbol in option.symbols], strict=True)
    return tuple(chain.from_iterable(sides)), option.log_ways + sum(ways)


def _merged(options: list[Option], stand_ins: _StandIns) -> list[_Rule]:
    total = math.fsum(option.weight for option in options)
    merged: dict[Symbols, tuple[float, float, RuleSource | None]] = {}
    for option in options:
        symbols, log_ways = _written_out(option, stand_ins)
        weight, source = option.weight, option.source
        if earlier := merged.get(symbols):
            weight, source = weight + earlier[0], earlier[2]
            log_ways = max(log_ways, earlier[1]) + math.log1p(math.exp(-abs(log_ways - earlier[1])))
        merged[symbols] = weight, log_ways, source
    if len(merged) == 1:
        total = next(iter(merged.values()))[0]
    return [
        _Rule(symbols, weight / total, log_ways, source, (group,))
        for group, (symbols, (weight, log_ways, source)) in enumerate(merged.items())
    ]


def _spliced(rules: list[_Rule], all_rules: list[list[_Rule]], private: set[Symbols]) -> Iterator[_Rule]:
    """`A -> helper`, where nothing else uses the helper, becomes the helper's rules."""
    for rule in rules:
        if rule.symbols in private:
            for inner in _spliced(all_rules[rule.symbols[0]], all_rules, private):
                weight, log_ways = rule.weight * inner.weight, rule.log_ways + inner.log_ways
                yield _Rule(inner.symbols, weight, log_ways, rule.source, rule.path + inner.path)
        else:
            yield rule
