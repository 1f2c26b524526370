"""Reading words, with all the ways in which the story may have gone so far.

Those ways share their stacks, as the items of Earley's parser share their origins. Since every choice is a probability,
an item needs no inner weight: it has its forward weight, and a stack has the share of each caller. A call in last place
adds no stack, so a deterministic language takes the same work for each word. Weights are logarithms, because one
reading may fall far below the range of floats and yet be the only one left later.
"""

import math
from heapq import heappop, heappush
from itertools import count

from scfgkit.lazy.left_corners import NEVER, LeftCorners, Spread, log_add, log_sum
from scfgkit.lazy.uses import Option, Use
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError

_DONE = Option([])
_AGES = count(1)


class Stack:
    """Who waits for a use to end: items, each with the log of its share. It is younger than the stacks of those."""

    __slots__ = ("age", "callers")

    def __init__(self, callers: list["_Weighted"]) -> None:
        self.age, self.callers = -next(_AGES), callers


# An option, how many of its symbols are done, and the stack to go back to.
_Item = tuple[Option, int, Stack]
_Weighted = tuple[Option, int, Stack, float]

_BOTTOM = Stack([])


class Column:
    """What may come after some words, with log probabilities that sum to 1. It never changes."""

    __slots__ = ("calls", "log_end", "steps", "waiting")

    def __init__(self) -> None:
        self.waiting: dict[_Item, float] = {}  # for a word
        self.calls: dict[Use, dict[_Item, float]] = {}  # the items that go on after a use, which is not to be empty
        self.log_end, self.steps = NEVER, 0


class Chart:
    def __init__(self, corners: LeftCorners, end: str) -> None:
        self._corners, self._uses, self._end = corners, corners.uses, end

    def first(self) -> Column:
        self._uses.pause()
        return self._advanced([(Option([self._uses.start()]), 0, _BOTTOM, 0.0)], 0.0, 0)

    def add_row(self, column: Column, spreads: list[Spread], shares: list[float]) -> None:
        """The next word's distribution is the sum of the spreads that this adds, each times its share."""
        corners = self._corners
        for (option, dot, _), log in column.waiting.items():
            spreads.append(corners.single(option.symbols[dot]))
            shares.append(math.exp(log))
        for use, callers in column.calls.items():
            called = sum(map(math.exp, callers.values()))
            for spread, share, _ in (use.corner or corners.of(use)).first_words:
                spreads.append(spread)
                shares.append(called * share)
        if column.log_end > NEVER:
            spreads.append(corners.single(self._end))
            shares.append(math.exp(column.log_end))

    def after(self, column: Column, word: str) -> tuple[Column | None, float]:
        """None if the word is impossible; and its log probability."""
        if word == self._end:
            return (None if column.log_end == NEVER else column), min(column.log_end, 0.0)
        self._uses.pause()
        read: list[_Weighted] = []
        for (option, dot, stack), log in column.waiting.items():
            if option.symbols[dot] == word:
                read.append((option, dot + 1, stack, log))
        if column.calls:
            self._descend(column.calls, word, read)
        if not read:
            return None, NEVER
        total = read[0][3] if len(read) == 1 else log_sum([item[3] for item in read])
        return self._advanced(read, total, column.steps), total if total < 0 else 0.0

    def _descend(self, calls: dict[Use, dict[_Item, float]], word: str, read: list[_Weighted]) -> None:
        """Down from the calls to the word. Higher uses go first, so that those below gather all their callers."""
        corners = self._corners
        lower: dict[Use, dict[_Item, float]] = {}
        agenda: list[tuple[int, int, Use]] = []
        while True:
            for use, callers in calls.items():
                corner = use.corner or corners.of(use)
                if (starts := corner.by_word.get(word)) is None:
                    starts = corners.beginning_with(use, corner, word)
                if not starts:
                    continue
                if len(callers) == 1:
                    (((option, dot, stack), called),) = callers.items()
                    if option is not _DONE:
                        stack = Stack([(option, dot, stack, 0.0)])
                else:
                    called = log_sum(list(callers.values()))
                    stack = Stack([(*item, log - called) for item, log in callers.items()])
                for option, dot, log in starts:
                    if type(child := option.symbols[dot]) is str:
                        read.append((option, dot + 1, stack, called + log))
                        continue
                    if (gathered := lower.get(child)) is None:
                        gathered = lower[child] = {}
                        heappush(agenda, (-(child.corner or corners.of(child)).height, next(_AGES), child))
                    item = (option, dot + 1, stack) if dot + 1 < len(option.symbols) else (_DONE, 0, stack)
                    gathered[item] = log_add(gathered[item], called + log) if item in gathered else called + log
            if not agenda:
                return
            use = heappop(agenda)[2]
            calls = {use: lower.pop(use)}

    def _advanced(self, items: list[_Weighted], total: float, steps: int) -> Column:
        """Takes the items on to a word or a call. Younger stacks are returned to first, and so each only once."""
        column = Column()
        waiting, calls = column.waiting, column.calls
        returning: dict[Stack, float] = {}
        agenda: list[tuple[int, Stack]] = []
        shift = -total
        while True:
            steps += len(items)
            for option, dot, stack, log in items:
                symbols, log = option.symbols, log + shift
                length = len(symbols)
                while dot < length:
                    if type(symbol := symbols[dot]) is str:
                        item = option, dot, stack
                        waiting[item] = log_add(waiting[item], log) if item in waiting else log
                        break
                    corner, dot = symbol.corner or self._corners.of(symbol), dot + 1
                    if corner.first_words:
                        item = (option, dot, stack) if dot < length else (_DONE, 0, stack)
                        if (callers := calls.get(symbol)) is None:
                            calls[symbol] = {item: log + corner.log_nonempty}
                        else:
                            callers[item] = log_add(callers.get(item, NEVER), log + corner.log_nonempty)
                    if corner.log_empty == NEVER:
                        break
                    log += corner.log_empty
                else:
                    if stack is _BOTTOM:
                        column.log_end = log_add(column.log_end, log)
                    elif stack in returning:
                        returning[stack] = log_add(returning[stack], log)
                    else:
                        returning[stack] = log
                        heappush(agenda, (stack.age, stack))
            if not agenda:
                break
            stack = heappop(agenda)[1]
            items, shift = stack.callers, returning[stack]
        if steps > limits.CHART_ITEMS:
            raise LimitError(f"reading this sentence passes the limit of {limits.CHART_ITEMS:,} items in the chart")
        column.steps = steps
        return column
