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
from scfgkit.lazy.loops import USES_AT_ONCE, Read, read_on
from scfgkit.lazy.uses import RAISE, LazyOption, Use
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError, LimitError, error_at

_DONE = LazyOption([])
_AGES = count(1)


class Stack:
    """Who waits for a use to end: items, each with the log of its share. It is younger than the stacks of those."""

    __slots__ = ("age", "callers")

    def __init__(self, callers: list["_Weighted"]) -> None:
        self.age, self.callers = -next(_AGES), callers


# An option, how many of its symbols are done, and the stack to go back to.
_Item = tuple[LazyOption, int, Stack]
_Weighted = tuple[LazyOption, int, Stack, float]

_BOTTOM = Stack([])
_NO_TERMS: tuple[list[Spread], list[float]] = [], []
_LAST = _DONE, 0, _BOTTOM
# The steps from a column are kept if it is so likely to come again.
_LOG_LIKELY = math.log(1e-3)


class LazyColumn:
    """What may come after some words, with log probabilities that sum to 1. It never changes."""

    __slots__ = ("calls", "log_end", "log_path", "steps", "terms", "waiting")

    def __init__(self) -> None:
        self.waiting: dict[_Item, float] = {}  # for a word
        self.calls: dict[Use, dict[_Item, float]] = {}  # the items that go on after a use, which is not to be empty
        self.log_end, self.steps = NEVER, 0
        self.log_path = 0.0  # of the words since a column that is kept for its own sake
        self.terms: tuple[list[Spread], list[float]] | None = None  # its row, once that is asked for


class LazyChart:
    def __init__(self, corners: LeftCorners, end: str) -> None:
        self._corners, self._uses, self._end = corners, corners.uses, end

    def first(self) -> LazyColumn:
        self._uses.pause()
        return self._before(self._uses.start())

    def _before(self, use: Use) -> LazyColumn:
        """When one use is all that is left. The words so far no longer matter, so this is a state of an automaton."""
        if use.is_passing or (column := self._uses.kept.get(use)) is None:
            column, corner = LazyColumn(), use.corner or self._corners.of(use)
            if corner.first_words:
                column.calls[use] = {_LAST: corner.log_nonempty}
            column.log_end, column.log_path = corner.log_empty, NEVER if use.is_passing else 0.0
            if not use.is_passing:
                self._uses.kept[use] = column
        return column

    def row(self, column: LazyColumn) -> tuple[list[Spread], list[float]]:
        """The next word's distribution is the sum of these spreads, each times its share."""
        corners, singles, spreads, shares = self._corners, self._corners.singles, [], []
        for (option, dot, _), log in column.waiting.items():
            spreads.append(singles[option.symbols[dot]])
            shares.append(math.exp(log))
        for use, callers in column.calls.items():
            called = 0.0
            for log in callers.values():
                called += math.exp(log)
            for spread, share, _ in (use.corner or corners.of(use)).first_words:
                spreads.append(spread)
                shares.append(called * share)
        if column.log_end > NEVER:
            spreads.append(singles[self._end])
            shares.append(math.exp(column.log_end))
        column.terms = spreads, shares
        return column.terms

    def after(self, column: LazyColumn, word: str) -> tuple[LazyColumn | None, float]:
        """None if the word is impossible; and its log probability."""
        uses = self._uses
        if (is_likely := column.log_path > _LOG_LIKELY) and (known := uses.kept.get((column, word))):
            return known
        if word == self._end:
            return (None if column.log_end == NEVER else column), min(column.log_end, 0.0)
        uses.pause()
        read: list[_Weighted] = []
        for (option, dot, stack), log in column.waiting.items():
            if option.symbols[dot] == word:
                read.append((option, dot + 1, stack, log))
        if column.calls:
            self._descend(column.calls, word, read)
        if not read:
            return None, NEVER
        option, dot, stack, total = read[0]
        for item in read[1:]:
            total = log_add(total, item[3])
        if len(read) == 1 and stack is _BOTTOM and dot == len(option.symbols) - 1 and type(option.symbols[dot]) is Use:
            longer = self._before(option.symbols[dot])
        else:
            longer = self._advanced(read, total, column.steps)
            longer.log_path = column.log_path + total
        known = longer, total if total < 0 else 0.0
        if is_likely:
            uses.kept[column, word] = known
            uses.work += 4 * (1 + len(longer.waiting) + len(longer.calls))
        return known

    def read(
        self, column: LazyColumn, words: list[str], first: int, room: int, wants_rows: bool, read: Read
    ) -> tuple[LazyColumn | None, int]:
        """Adds as many words to `read` as there is room for. It gives their number; None after an impossible one."""
        at, stop = first, min(first + room, len(words))
        while at < stop:
            may_loop = column.log_path < _LOG_LIKELY and not column.waiting and column.log_end == NEVER
            if may_loop and (looped := self._loop(column, words, range(at, stop), read)):
                column, at = looped[0], at + looped[1]
                continue
            spreads, shares = (column.terms or self.row(column)) if wants_rows else _NO_TERMS
            longer, log = self.after(column, words[at])
            read.add(log, spreads, shares)
            at += 1
            if longer is None:
                return None, at - first
            column = longer
        return column, at - first

    def _loop(self, column: LazyColumn, words: list[str], places: range, read: Read) -> tuple[LazyColumn, int] | None:
        """The column after as many words as the short cut can read, and their number, if it can read any."""
        if len(column.calls) == 1:
            ((use, callers),) = column.calls.items()
            if use.is_passing and len(callers) == 1 and (item := next(iter(callers)))[0] is _DONE:
                self._uses.pause()
                before = len(read.logs)
                use = read_on(self._uses, use, map(words.__getitem__, places[:USES_AT_ONCE]), read)
                if count := len(read.logs) - before:
                    column = self._advanced([(LazyOption([use]), 0, item[2], 0.0)], 0.0, column.steps)
                    column.log_path = NEVER
                    return column, count
        return None

    def _descend(self, calls: dict[Use, dict[_Item, float]], word: str, read: list[_Weighted]) -> None:
        """Down from the calls to the word. Higher uses go first, so that those below gather all their callers."""
        corners, most_work = self._corners, self._uses.work + self._uses.most_work
        lower: dict[Use, dict[_Item, float]] = {}
        agenda: list[tuple[int, int, Use]] = []
        while True:
            for use, callers in calls.items():
                corner = use.corner or corners.of(use)
                if (starts := corner.by_word.get(word)) is None:
                    starts = corners.beginning_with(use, corner, word)
                    if self._uses.work > most_work:
                        raise _too_many_readings(use, word)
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

    def _advanced(self, items: list[_Weighted], total: float, steps: int) -> LazyColumn:
        """Takes the items on to a word or a call. Younger stacks are returned to first, and so each only once."""
        column = LazyColumn()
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


def _too_many_readings(use: Use, word: str) -> GrammarError:
    message = f"reading `{word}` passes the limit on the work of expansion: it leads to too many uses, such as `{use}`"
    return error_at(use.head.place, message, f"draw a value only where a word shows it; else {RAISE}")
