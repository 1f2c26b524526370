"""How a use begins: its chance of being empty, its first words, and the ways down to each.

Left recursion is rewritten away when it is met (cycles.py), so what the chart sees has none.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from scfgkit.lazy.uses import RAISE, LazyOption, Use, Uses
from scfgkit.plumbing.errors import error_at

NEVER = -math.inf
_SPREADS_KEPT_APART = 4
_ASKED_BEFORE_INDEXING = 3

# A way to begin: an option whose symbols before this one are empty while this one is not, with its log probability.
Start = tuple[LazyOption, int, float]
Weighted = tuple[LazyOption, float]


class Spread:
    """A distribution over words, which may repeat. Many uses share one, and rows are sums of them."""

    __slots__ = ("_asked", "_places", "chances", "words")

    def __init__(self, words: list[str], chances: list[float] | None) -> None:
        self.words, self.chances, self._asked = words, chances, 0  # None for even chances

    def places(self, word: str) -> Sequence[int]:
        words = self.words
        if self._asked < _ASKED_BEFORE_INDEXING:
            self._asked += 1
            if word not in words:
                return ()
            found = [words.index(word)]
            for _ in range(words.count(word) - 1):
                found.append(words.index(word, found[-1] + 1))
            return found
        if self._asked == _ASKED_BEFORE_INDEXING:
            self._asked += 1
            self._places: dict[str, list[int]] = {}
            for place, each in enumerate(words):
                self._places.setdefault(each, []).append(place)
        return self._places.get(word, ())


class _Singles(dict[str, Spread]):
    """The spread of each word alone."""

    def __missing__(self, word: str) -> Spread:
        return self.setdefault(word, Spread([word], None))


# A spread with its share. The third is the position of the branch that it comes from, where that matters.
Share = tuple[Spread, float, int]


class Corner:
    """All but `log_empty` is given that the use is not empty."""

    __slots__ = ("by_word", "first_words", "height", "leads", "log_empty", "log_nonempty", "starts")

    def __init__(self, leads: list[Share]) -> None:
        # `leads` are the branches that begin with a word of their own, whose options are not made until it is read.
        self.leads = self.first_words = leads
        self.starts: Sequence[Start] = ()  # of the other branches
        self.log_empty, self.log_nonempty = NEVER, 0.0
        self.height = 0  # a use is higher than all that it can begin with
        self.by_word: dict[str, list[Start]] = {}


def log_add(a: float, b: float) -> float:
    if a < b:
        a, b = b, a
    return a if b == NEVER else a + math.log1p(math.exp(b - a))


def log_sum(logs: Sequence[float]) -> float:
    if len(logs) == 2:
        return log_add(*logs)
    peak = max(logs) if logs else NEVER
    return peak if len(logs) < 2 or peak == NEVER else peak + math.log(math.fsum([math.exp(x - peak) for x in logs]))


class LeftCorners(ABC):
    def __init__(self, uses: Uses) -> None:
        self.uses = uses
        self.singles = _Singles()

    @abstractmethod
    def untangle(self, root: Use, began: int) -> None:
        """Afterwards nothing that the use can begin with is in a cycle."""

    def of(self, root: Use) -> Corner:
        """Settles the use, after all that it can begin with."""
        leads, options = self.opening(root)
        if not options:
            root.corner = Corner(leads)
            return root.corner
        began, path = self.uses.work, {root: self._unsettled(root)}
        while path:
            use = next(reversed(path))
            if (child := next(path[use], None)) is None:
                del path[use]
                use.corner = use.corner or self._settled(use)
            elif child in path:
                self.untangle(child, began)
                path = {root: self._unsettled(root)}
            else:
                self.check_growth(child, began)
                path[child] = self._unsettled(child)
        return root.corner

    def check_growth(self, use: Use, began: int) -> None:
        if self.uses.work - began > self.uses.most_work:
            message = f"the uses of `{use.head.name}` grow without producing a word, as far as `{use}`"
            hint = f"put a word before the recursion, or bound it with `where`; if it is bounded, {RAISE}"
            raise error_at(use.head.place, message, hint)

    def opening(self, use: Use) -> tuple[list[Share], list[Weighted]]:
        """Its branches that begin with a word, and the options of the others, with their log probabilities."""
        if use.opening is None:
            uses, leads, options = self.uses, [], []
            live = (use.shape or uses.expand(use)).live or uses.live_branches(use)
            for position, chance in zip(live.choices, live.chances or ()):  # noqa: B905 (it is slow)
                branch = use.head.branches[position]
                first_words = branch.first_words
                if first_words and (
                    spread := uses.shared(first_words, branch.word_inputs, use, position, self._spread)
                ):
                    leads.append((spread, chance, position))
                else:
                    options += self.options(use, position, chance)
            use.opening = leads, options
        elif callable(use.opening):
            use.opening = [], use.opening()
        return use.opening

    def options(self, use: Use, position: int, chance: float) -> list[Weighted]:
        return [(option, math.log(chance) + math.log(each)) for option, each in self.uses.options(use, position)]

    def _spread(self, use: Use, position: int) -> Any:
        words = self.uses.first_words(use, position)
        if words is None:
            return False
        return self.singles[words[0]] if len(words) == 1 else Spread(words, self.uses.menu(use, position).chances)

    def _unsettled(self, use: Use) -> Iterator[Use]:
        """What the use can begin with. Each must be settled before the next is asked for."""
        for option, _ in () if use.corner else self.opening(use)[1]:
            for symbol in option.symbols:
                if type(symbol) is str:
                    break
                if not symbol.corner:
                    yield symbol
                if symbol.corner.log_empty == NEVER:
                    break

    def _settled(self, use: Use) -> Corner:
        leads, options = self.opening(use)
        if not options:
            return Corner(leads)
        starts, log_empty = starts_of(options)
        return self.corner(leads, starts, log_empty)

    def corner(self, leads: list[Share], starts: list[Start], log_empty: float) -> Corner:
        log_nonempty = log_sum([*(math.log(chance) for _, chance, _ in leads), *(log for _, _, log in starts)])
        corner = Corner([(spread, chance * math.exp(-log_nonempty), at) for spread, chance, at in leads])
        corner.log_empty, corner.log_nonempty = log_empty, log_nonempty
        corner.starts = [(option, dot, log - log_nonempty) for option, dot, log in starts]
        shares: defaultdict[Spread, float] = defaultdict(float)
        for spread, chance, _ in corner.leads:
            shares[spread] += chance
        for option, dot, log in corner.starts:
            if type(symbol := option.symbols[dot]) is str:
                shares[self.singles[symbol]] += math.exp(log)
            else:
                corner.height = max(corner.height, symbol.corner.height + 1)
                for spread, chance, _ in symbol.corner.first_words:
                    shares[spread] += chance * math.exp(log)
        if len(shares) > _SPREADS_KEPT_APART:
            shares = defaultdict(float, {self._merged(shares): 1.0})
        corner.first_words = [(spread, chance, 0) for spread, chance in shares.items()]
        return corner

    def _merged(self, shares: dict[Spread, float]) -> Spread:
        sums: defaultdict[str, float] = defaultdict(float)
        for spread, share in shares.items():
            for word, chance in zip(spread.words, chances_of(spread), strict=True):
                sums[word] += share * chance
        self.uses.work += len(sums) >> 2
        return Spread(list(sums), list(sums.values()))

    def beginning_with(self, use: Use, corner: Corner, word: str) -> list[Start]:
        starts, is_kept = [], not use.is_passing
        for spread, share, position in corner.leads:
            for place in spread.places(word):
                chance = spread.chances[place] if spread.chances else 1 / len(spread.words)
                starts.append((self.uses.option(use, position, place), 0, math.log(share) + math.log(chance)))
                is_kept = is_kept and (position, place) in use.options
        for start in corner.starts:
            symbol = start[0].symbols[start[1]]
            if symbol == word or (
                type(symbol) is not str
                and any(spread.places(word) for spread, _, _ in (symbol.corner or self.of(symbol)).first_words)
            ):
                starts.append(start)
        if is_kept:
            self.uses.work += 1 + (len(starts) >> 3)
            corner.by_word[word] = starts
        return starts


def chances_of(spread: Spread) -> list[float]:
    return spread.chances or [1 / len(spread.words)] * len(spread.words)


def starts_of(options: list[Weighted]) -> tuple[list[Start], float]:
    """With the log probability that all of an option is empty. The uses on the way must have their corners."""
    starts, empties = [], []
    for option, log in options:
        for dot, symbol in enumerate(option.symbols):
            if type(symbol) is str:
                starts.append((option, dot, log))
                break
            if symbol.corner.log_nonempty > NEVER:
                starts.append((option, dot, log + symbol.corner.log_nonempty))
            if (log := log + symbol.corner.log_empty) == NEVER:
                break
        else:
            empties.append(log)
    return starts, log_sum(empties)
