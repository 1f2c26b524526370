"""The derivations of a string, from the likeliest down.

The chart holds the cheapest way to make each item. Any derivation is then the cheapest one but for some detours, each
a choice of the k-th cheapest way at one node. The next derivation adds a detour after the last, or makes the last
one dearer. So each costs one walk over its tree, even where cycles make the derivations endless.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from scfgkit.parsing.chains import best_steps
from scfgkit.parsing.costed import COST, costed
from scfgkit.parsing.folding import fold
from scfgkit.parsing.rule_tries import lay_out, unit_rules
from scfgkit.parsing.span_kernel import ways_to
from scfgkit.parsing.span_parser import LINES_A_STEP, SpanParser
from scfgkit.parsing.span_storage import ARC, FIRST_ITEM, FROM_ENTRY, FROM_ITEM, ITEM, NODE, ROOT, STEPS, SpanChart
from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError


class Derivation(NamedTuple):
    log_probability: float
    rules: list[int]  # in the order of a leftmost derivation


class _Way(NamedTuple):
    """One way to make a node. A node is an item of the chart, or ~A for the nonterminal A where it is empty."""

    rule: int  # of the cut grammar, or -1 for a state
    children: list[int]  # those with words in them first; a state stands for all the children that it has read
    gaps: list[int]  # where each empty child goes among the rule's symbols


_WORD = _Way(-1, [], [])


class Ranker:
    """The rules need not sum to 1 for each head, but none may weigh more."""

    def __init__(self, rules: Productions, leaf_word: Array, words: int) -> None:
        self.rule_count, self.folding = len(rules.probability), fold(rules)
        cut, variants = self.folding.cut, self.folding.variants
        self.cost = np.maximum(-np.log(cut.probability), 0)
        self.empty_ways, empty_cost = self._ways_to_be_empty()
        cost = self.cost[self.folding.rule] + self.folding.of_left_out(empty_cost)
        units, children = unit_rules(variants)
        steps = best_steps(cut.size, cut.size + words, variants.heads[units], children, cost[units])
        tries, arc_at = lay_out(variants, costed(np.ones(len(cost)), cost), leaf_word, words, steps, takes_best=True)
        self.variant_of_arc = np.full(len(tries.arcs), -1)
        self.variant_of_arc[arc_at[variants.first_symbol[1:] - 1]] = np.arange(len(cost))
        self.variant_of_arc[: len(units)] = units
        self.parser = SpanParser(tries)

    def _ways_to_be_empty(self) -> tuple[dict[int, list[tuple[float, _Way]]], Array]:
        """For each nonterminal, its ways with their least costs, cheapest first (Knuth, 1977); and the least of all."""
        cut, rules = self.folding.cut, self.folding.empty_rules.tolist()
        heads, least = cut.heads, np.full(cut.size, np.inf)
        sides = {rule: cut.symbols[cut.first_symbol[rule] : cut.first_symbol[rule + 1]].tolist() for rule in rules}
        users = defaultdict(list)
        for rule, side in sides.items():
            for symbol in set(side):
                users[symbol].append(rule)
        agenda = sorted((float(self.cost[rule]), rule) for rule in rules if not sides[rule])
        ways: dict[int, list[tuple[float, _Way]]] = {}
        while agenda:
            cost, rule = heapq.heappop(agenda)
            head, side = int(heads[rule]), sides[rule]
            ways.setdefault(head, []).append((cost, _Way(rule, [~each for each in side], list(range(len(side))))))
            if len(ways[head]) == 1:
                least[head] = cost
                for user in users[head]:
                    if all(symbol in ways for symbol in sides[user]):
                        heapq.heappush(agenda, (float(self.cost[user] + least[sides[user]].sum()), user))
        return ways, least


class Forest:
    """The derivations in one chart."""

    def __init__(self, ranker: Ranker, chart: SpanChart, columns: int) -> None:
        self._ranker, self._chart, self._tries = ranker, chart, ranker.parser.tries
        self._first_items = chart.columns[:columns, FIRST_ITEM]
        self._ways: dict[tuple[int, int], _Way] = {}
        self._others: dict[int, tuple[Array, Array]] = {}
        self._steps = 0

    def derivations(self, column: int) -> Iterator[Derivation]:
        """Those of the words before this column."""
        root = int(self._chart.columns[column, ROOT])
        arrival = count()
        # The extra cost; the earlier detours, by their place in the walk; and the place and rank of the last.
        agenda: list[tuple[float, int, dict[int, int], int, int]] = [(0.0, 0, {}, 0, 0)] if root >= 0 else []
        while agenda:
            extra, _, earlier, last, rank = heapq.heappop(agenda)
            detours = {**earlier, last: rank}
            nodes, ways = self._walk(root, detours)
            yield self._derivation(ways)
            for place in range(last, len(nodes)):
                before, now = (earlier, rank) if place == last else (detours, 0)
                if now + 1 < len(costs := self._extra_costs(nodes[place])):
                    dearer = extra + float(costs[now + 1] - costs[now])
                    heapq.heappush(agenda, (dearer, next(arrival), before, place, now + 1))

    def _walk(self, root: int, detours: dict[int, int]) -> tuple[list[int], list[_Way]]:
        nodes: list[int] = []
        ways, pending = [], [root]
        while pending:
            key = pending.pop(), detours.get(len(nodes), 0)
            if key not in self._ways:
                self._ways[key] = self._way(*key)
            nodes.append(key[0])
            ways.append(self._ways[key])
            pending += reversed(ways[-1].children)
            self._steps += 1
            if self._steps > limits.PARSE_STEPS:
                raise LimitError(f"the parses of this sentence pass the limit of {limits.PARSE_STEPS:,} nodes in all")
        return nodes, ways

    def _way(self, node: int, rank: int) -> _Way:
        ranker, items, entries = self._ranker, self._chart.items, self._chart.entries
        if node < 0:
            return ranker.empty_ways[~node][rank][1]
        if self._is_word(node):
            return _WORD
        entry, child = (self._others[node][1][rank - 1] if rank else items[node, FROM_ENTRY : FROM_ITEM + 1]).tolist()
        arc, state = (~entry, -1) if entry < 0 else entries[entry, ARC : ITEM + 1].tolist()
        children = [state, child] if state >= 0 else [child]
        if (variant := ranker.variant_of_arc[arc]) < 0:
            return _Way(-1, children, [])
        cut, rule = ranker.folding.cut, int(ranker.folding.rule[variant])
        left_out = [at for at in ranker.folding.left_out[variant].tolist() if at >= 0]
        empty = [~int(cut.symbols[at]) for at in left_out]
        return _Way(rule, children + empty, [at - int(cut.first_symbol[rule]) for at in left_out])

    def _is_word(self, item: int) -> bool:
        return bool(self._tries.nonterminals <= self._chart.items[item, NODE] < self._tries.symbols)

    def _extra_costs(self, node: int) -> Array:
        """The least cost of each way to make the node, in order, less a constant."""
        if node not in self._others:
            none = np.empty((0, 2), np.int64)
            if node < 0:
                self._others[node] = np.array([cost for cost, _ in self._ranker.empty_ways[~node]]), none
            else:
                self._others[node] = (np.zeros(1), none) if self._is_word(node) else self._dearer_ways(node)
        return self._others[node][0]

    def _dearer_ways(self, item: int) -> tuple[Array, Array]:
        chart, column = self._chart, int(self._first_items.searchsorted(item, side="right")) - 1
        search = ways_to.sized(LINES_A_STEP * (chart.columns[column + 1, STEPS] - chart.columns[column, STEPS]))
        ways = np.empty((1 << 12, 2), np.int64)
        while (found := search(self._tries, chart, item, column, ways)) > len(ways):
            ways = np.empty((found, 2), np.int64)
        # The cheapest stays as the chart has it: among equals, another could lead round a cycle for ever.
        ways = ways[:found][(ways[:found] != chart.items[item, FROM_ENTRY : FROM_ITEM + 1]).any(axis=1)]
        entry, child = ways.T
        joined = np.where(
            entry < 0, self._tries.weights[np.maximum(~entry, 0), COST], chart.entry_weights[np.maximum(entry, 0), COST]
        )
        extra = joined + chart.item_weights[child, COST] - chart.item_weights[item, COST]
        order = np.argsort(extra, kind="stable")
        return np.append(0, extra[order]), ways[order]

    def _derivation(self, ways: list[_Way]) -> Derivation:
        """Puts the empty children in their places. A subtree is a rule and its children; a word is None."""
        made: list[list[tuple[int, list] | None]] = []
        for rule, children, gaps in reversed(ways):
            parts = [made.pop() for _ in children]
            filled = len(parts) - len(gaps)
            row = parts[0] if filled else []
            for part in parts[1:filled]:
                row += part
            for at, (empty,) in zip(gaps, parts[filled:], strict=True):
                row.insert(at, empty)
            made.append([(rule, row)] if rule >= 0 else row or [None])
        rules, pending = [], made[0]
        while pending:
            if subtree := pending.pop():
                rules.append(subtree[0])
                pending += reversed(subtree[1])
        own = [rule for rule in rules if rule < self._ranker.rule_count]
        return Derivation(-math.fsum(self._ranker.cost[own].tolist()), own)
