"""Short cuts through a loop, such as `Run(open) -> "(" Run(open + [k])`, in which nearly every use is new.

Making an option, a corner and a column for each takes longer than evaluating the rule. Both short cuts stop at
anything unusual, errors too, and leave it to the sampler or the chart, whose results they give exactly.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from scfgkit.language.values import SIMPLE, Items, key_of
from scfgkit.lazy.left_corners import Spread
from scfgkit.lazy.uses import WORK_OF_A_USE, Use, Uses, bound, outlined
from scfgkit.plumbing.errors import GrammarError

USES_AT_ONCE = 256
_WORDS_KEPT = 1_000
_LEAST = 1e-290  # below it a product loses digits


class Read:
    """Each word's log probability, and the spreads and shares whose sum is the row before it.

    They are kept end to end, since lists for each word would keep the garbage collector busy.
    """

    __slots__ = ("counts", "logs", "shares", "spreads")

    def __init__(self) -> None:
        self.logs: list[float] = []
        self.counts: list[int] = []
        self.spreads: list[Spread] = []
        self.shares: list[float] = []

    def add(self, log: float, spreads: list[Spread], shares: list[float]) -> None:
        self.logs.append(log)
        self.counts.append(len(spreads))
        self.spreads += spreads
        self.shares += shares


def told_on(
    uses: Uses, use: Use, stream: Callable[[], float], words: list[str], stop: int
) -> tuple[Use, int | None, int | None, int]:
    """Follows a loop of uses without making them, with the same random numbers, while their shapes are known.

    It gives the use at which it stops, what it has chosen there, and how many uses it has passed.
    """
    head, values, vocabulary, kept = use.head, use.values, uses.vocabulary or frozenset(), uses.kept
    position = place = None
    passed, shaped = 0, None
    while passed < USES_AT_ONCE and len(words) < stop:
        if head is not shaped or head.outline:
            if head.outline is None or not (shape := kept.get(outlined(head, values))) or not shape.branches.choices:
                break
            (positions, _, totals), menus, shaped = shape.branches, shape.menus, head
        position = positions[bisect(totals, stream()) if len(positions) > 1 else 0]
        branch, menu = head.branches[position], menus[position]
        if not (branch.goes_on and menu and (count := len(drawn := menu.choices))):
            break
        place = 0 if count == 1 else bisect(menu.totals, stream()) if menu.chances else int(stream() * count)
        bindings, known = bound(branch.parameters, values), branch.words_by_value
        bindings[branch.variable] = value = drawn[place]
        if branch.indexed:
            items: Any = bindings[branch.indexed]
            value = items[value] if type(items) is Items and type(value) is int and 0 <= value < len(items) else None
        callee, closures, _ = branch.parts[-1]
        try:
            if not (known and type(value) in SIMPLE and (own := known.get(value))):
                own = []
                for part in branch.parts[:-1]:
                    own += part.closures[0](bindings)
                if not vocabulary.issuperset(own):
                    break
                if known is not None and type(value) in SIMPLE and len(known) < _WORDS_KEPT:
                    known[value] = own
            arguments = [closures[0](bindings)] if len(closures) == 1 else [each(bindings) for each in closures]
        except GrammarError:  # the usual way raises it again, and says more
            break
        words += own
        head, values, passed, position, place = callee, arguments, passed + 1, None, None
    if passed:
        before, use = uses.work, uses.use(head, values)
        uses.work += max(uses.work - before, WORK_OF_A_USE) * passed
    return use, position, place, passed


def read_on(uses: Uses, use: Use, words: Iterable[str], read: Read) -> Use:
    """Adds words to `read` while each leads to just one use, and gives the last of those."""
    with suppress(GrammarError):
        for word in words:
            if not (following := _after(uses, use, word, read)):
                break
            use = following
    return uses.use(use.head, use.values)


def _after(uses: Uses, use: Use, word: str, read: Read) -> Use | None:
    shape, vocabulary = use.shape or uses.expand(use), uses.vocabulary or frozenset()
    positions, shares, _ = shape.live or uses.live_branches(use)
    assert shares
    spreads, following, total = [], None, 0.0
    for at, position in enumerate(positions):
        branch, bindings = use.head.branches[position], use.bindings[position]
        drawn, chances, _ = shape.menus[position]  # type: ignore[misc]
        if not (only_words := branch.only_words):
            return None
        if branch.word_inputs or not (spread := uses.kept.get(only_words)):
            spread = Spread(only_words(bindings, drawn), chances)
            if not vocabulary.issuperset(spread.words):
                return None
            if not branch.word_inputs:
                uses.kept[only_words] = spread
        spreads.append(spread)
        for place in spread.places(word):
            callee, closures, _ = branch.parts[-1]
            if not (callee and branch.goes_on and len(branch.parts) == 2):
                return None
            inner = {**bindings, branch.variable: drawn[place]}
            values = [closures[0](inner)] if len(closures) == 1 else [each(inner) for each in closures]
            if following is None:
                following = Use(callee, values, is_passing=True)
            elif following.head is not callee or list(map(key_of, values)) != list(map(key_of, following.values)):
                return None
            total += shares[at] * (chances[place] if chances else 1 / len(drawn))
    if total < _LEAST:
        return None
    read.add(math.log(total) if total < 1 else 0.0, spreads, shares)
    return following
