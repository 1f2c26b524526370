"""The most probable derivation of one sentence: Earley's filter, with Knuth's (1977) best-first order in each span."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scfgkit.plain.binary import binarise
from scfgkit.plain.scfg import NOTHING, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError

# A cost (minus the log probability), the rule, and the position between its two symbols.
_Best = tuple[float, int, int]
_STEPS_PER_SYMBOL = 20


class BestParser:
    def __init__(self, scfg: Scfg) -> None:
        rules = binarise(scfg)
        self._head, self._left, self._right = rules.head.tolist(), rules.left.tolist(), rules.right.tolist()
        self._cost = (-rules.log_weight).tolist()
        self._leaves: defaultdict[int, list[int]] = defaultdict(list)
        for leaf, word in enumerate(scfg.leaf_word.tolist()):
            self._leaves[word].append(~leaf)
        self._as_left: defaultdict[int, list[int]] = defaultdict(list)
        self._as_right: defaultdict[int, list[int]] = defaultdict(list)
        for rule, (left, right) in enumerate(zip(self._left, self._right, strict=True)):
            self._as_left[left].append(rule)
            self._as_right[right].append(rule)
        self._empty = self._best_empty()
        self._corners: defaultdict[int, set[int]] = defaultdict(set)
        self._after_empty: defaultdict[int, list[int]] = defaultdict(list)
        for rule, (head, left, right) in enumerate(zip(self._head, self._left, self._right, strict=True)):
            self._corners[head].update(each for each in (left, right if left in self._empty else -1) if each >= 0)
            if left in self._empty:
                self._after_empty[right].append(rule)

    def _best_empty(self) -> dict[int, _Best]:
        best: dict[int, _Best] = {}
        agenda = [(0.0, -1, NOTHING)]
        while agenda:
            cost, rule, symbol = heapq.heappop(agenda)
            if symbol not in best:
                best[symbol] = cost, rule, 0
                for rule in self._as_left[symbol] + self._as_right[symbol]:
                    if self._left[rule] in best and self._right[rule] in best:
                        cost = self._cost[rule] + best[self._left[rule]][0] + best[self._right[rule]][0]
                        heapq.heappush(agenda, (cost, rule, self._head[rule]))
        return best

    def parse(self, words: Sequence[int]) -> tuple[Iterator[list[int]], float]:
        """The right sides of the leftmost derivation, and its log probability. The sentence must be possible."""
        spans: dict[tuple[int, int], dict[int, _Best]] = {}
        waiting: list[dict[int, list[tuple[int, int, float, int]]]] = [{0: []}]
        predicted: list[set[int]] = []
        steps = 0
        for stop, word in enumerate(words, 1):
            predicted.append(self._predicted(waiting[-1]))
            steps += len(predicted[-1])
            waiting.append(defaultdict(list))
            candidates: dict[int, dict[int, _Best]] = {stop - 1: dict.fromkeys(self._leaves[word], (0.0, -1, 0))}
            starts = [1 - stop]
            while starts:
                start = -heapq.heappop(starts)
                best = spans[start, stop] = self._settled(
                    candidates[start], start, stop, predicted[start], waiting[stop]
                )
                for symbol, (cost, _, _) in best.items():
                    parents = waiting[start].get(symbol, ())
                    steps += len(parents) + _STEPS_PER_SYMBOL
                    for origin, head, so_far, rule in parents:
                        if (cell := candidates.get(origin)) is None:
                            cell = candidates[origin] = {}
                            heapq.heappush(starts, -origin)
                        if head not in cell or so_far + cost < cell[head][0]:
                            cell[head] = so_far + cost, rule, start
                if steps > limits.PARSE_STEPS:
                    raise LimitError(
                        f"at word {stop:,} the search for the best tree passes the limit of {limits.PARSE_STEPS:,} "
                        "steps; `surprisal` gives the probability of longer sentences"
                    )
        whole = spans[0, len(words)] if words else self._empty
        return self._sides(spans, len(words)), -whole[0][0]

    def _predicted(self, awaited: dict[int, list[tuple[int, int, float, int]]]) -> set[int]:
        predicted = {symbol for symbol in awaited if symbol >= 0}
        fresh = predicted
        while fresh:
            fresh = set().union(*(self._corners[symbol] for symbol in fresh)) - predicted
            predicted |= fresh
        return predicted

    def _settled(
        self,
        candidates: dict[int, _Best],
        start: int,
        stop: int,
        predicted: set[int],
        waiting: dict[int, list[tuple[int, int, float, int]]],
    ) -> dict[int, _Best]:
        """The best of each symbol over one span, where a rule's other symbol may be empty."""
        agenda = [(found, symbol) for symbol, found in candidates.items()]
        heapq.heapify(agenda)
        best: dict[int, _Best] = {}
        while agenda:
            found, symbol = heapq.heappop(agenda)
            if symbol in best:
                continue
            best[symbol] = found
            for rule in self._as_left[symbol]:
                if (head := self._head[rule]) in predicted:
                    cost, right = found[0] + self._cost[rule], self._right[rule]
                    if right != NOTHING:
                        waiting[right].append((start, head, cost, rule))
                    if right in self._empty:
                        heapq.heappush(agenda, ((cost + self._empty[right][0], rule, stop), head))
            for rule in self._after_empty[symbol]:
                if (head := self._head[rule]) in predicted:
                    cost = found[0] + self._cost[rule] + self._empty[self._left[rule]][0]
                    heapq.heappush(agenda, ((cost, rule, start), head))
        return best

    def _sides(self, spans: dict[tuple[int, int], dict[int, _Best]], length: int) -> Iterator[list[int]]:
        pending = [(0, 0, length)]
        while pending:
            symbol, start, stop = pending.pop()
            _, rule, middle = spans[start, stop][symbol] if start < stop else (*self._empty[symbol][:2], start)
            children = [(self._right[rule], middle, stop), (self._left[rule], start, middle)]
            yield [child for child, _, _ in reversed(children) if child != NOTHING]
            pending += [child for child in children if child[0] >= 0]
