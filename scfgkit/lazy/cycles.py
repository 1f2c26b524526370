"""Rewriting uses that can begin with one another, through left recursion, unit rules or empty ones.

This is the left-corner transform, on one strongly connected group at a time. A member `T` becomes a choice of the
member `B` at the foot of its left edge: `T -> Exit(B) Up(T, B)`. `Exit(B)` begins as `B` does outside the group, and
`Up(T, B)` is all that follows on the way back up. The weights are sums over all paths, so nothing is cut off.
"""

import math
from collections import defaultdict
from functools import partial

import numpy as np

from scfgkit.lazy.left_corners import NEVER, Corner, LeftCorners, Start, Weighted, log_sum, starts_of
from scfgkit.lazy.uses import LazyOption, Use, broken_promise
from scfgkit.plain import draft
from scfgkit.plain.closure import path_sums
from scfgkit.plain.graphs import Components, grouped
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plain.scfg import Label
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import error_at

_EMPTY = LazyOption([])


class Untangling(LeftCorners):
    def untangle(self, root: Use, began: int) -> None:
        below, nullable = _left_closure(self, root, began)
        members = list(below)
        numbers = {use: number for number, use in enumerate(members)}
        edges = [(numbers[use], numbers[child]) for use in members for child in below[use]]
        components = Components(len(members), *np.array(edges).T)
        for places in grouped(components.of, components.count):
            if components.cyclic[places[0]]:
                group = {members[place]: number for number, place in enumerate(places.tolist())}
                for child in (child for use in group for child in below[use] if child not in group):
                    if not child.corner:
                        self.of(child)
                _rewrite(self, group, nullable)


def _left_closure(corners: LeftCorners, root: Use, began: int) -> tuple[dict[Use, list[Use]], set[Use]]:
    """The unsettled uses that each can begin with, and which can be empty. Each of the two depends on the other."""
    below: dict[Use, list[Use]] = {root: []}
    nullable: set[Use] = set()
    waiting: defaultdict[Use, list[tuple[Use, LazyOption, int]]] = defaultdict(list)
    agenda = [(root, option, 0) for option, _ in corners.opening(root)[1]]
    while agenda:
        use, option, dot = agenda.pop()
        if dot == len(option.symbols):
            nullable.add(use)
            agenda += waiting.pop(use, ())
        elif type(child := option.symbols[dot]) is str:
            continue
        elif child.corner:
            if child.corner.log_empty > NEVER:
                agenda.append((use, option, dot + 1))
        else:
            below[use].append(child)
            if child not in below:
                corners.check_growth(child, began)
                below[child] = []
                agenda += [(child, each, 0) for each, _ in corners.opening(child)[1]]
            (agenda if child in nullable else waiting[child]).append((use, option, dot + 1))
    return below, nullable


def _rewrite(corners: LeftCorners, group: dict[Use, int], nullable: set[Use]) -> None:
    first = next(iter(group))
    if len(group) > limits.LEFT_RECURSIVE_GROUP:
        message = f"{len(group):,} uses, such as `{first}`, can all begin with one another"
        raise error_at(first.head.place, f"{message}; the limit is {limits.LEFT_RECURSIVE_GROUP:,}")
    options = {}
    for use in group:
        leads, others = corners.opening(use)
        options[use] = [*others, *(each for _, chance, at in leads for each in corners.options(use, at, chance))]
    chances = _null_probabilities(group, options, nullable) if nullable & group.keys() else [(NEVER, 0.0)] * len(group)
    # These corners stand in while the starts are worked out.
    for use, (log_empty, log_nonempty) in zip(group, chances, strict=True):
        use.corner = Corner([])
        use.corner.log_empty, use.corner.log_nonempty = log_empty, log_nonempty
    if first.corner.log_nonempty == NEVER:
        return
    starts = [starts_of(options[use])[0] for use in group]
    for use in group:
        use.corner = None
    transform = _Transform(corners, group, starts)
    for (use, number), (log_empty, log_nonempty) in zip(group.items(), chances, strict=True):
        use.opening = partial(transform.options, number, log_empty, log_nonempty)


def _null_probabilities(
    group: dict[Use, int], options: dict[Use, list[Weighted]], nullable: set[Use]
) -> list[tuple[float, float]]:
    """The logs of each member's chances of being empty and not, from a small plain SCFG that has the same."""
    from scfgkit.plain.binary import binarise
    from scfgkit.plain.branching import Branching
    from scfgkit.plain.empties import null_probabilities

    first = next(iter(group))
    small, label, source = draft.Draft(), Label(str(first), first.head.name), RuleSource(str(first), first.head.place)
    word, numbers = small.leaf("word"), {use: small.nonterminal(label, []) for use in group}

    def rule(symbols: tuple[int, ...], log: float) -> list[draft.Option]:
        return [draft.Option(symbols, math.exp(log), source=source)] if log > NEVER else []

    def number(use: Use) -> int:
        if use not in numbers:
            rules = rule((), use.corner.log_empty) + rule((word,), use.corner.log_nonempty)
            numbers[use] = small.nonterminal(label, rules)
        return numbers[use]

    def can_be_empty(symbol: Use | str) -> bool:
        return isinstance(symbol, Use) and (symbol.corner.log_empty > NEVER if symbol.corner else symbol in nullable)

    for use, at in group.items():
        for option, log in options[use]:
            symbols = tuple(map(number, option.symbols)) if all(map(can_be_empty, option.symbols)) else (word,)
            small.options[at] += rule(symbols, log)
    scfg = small.finish("", False, merge=False)
    empty, nonempty = null_probabilities(binarise(scfg))
    if not nonempty[0] and Branching(scfg).supercritical.any():
        message = f"`{first}` can multiply for ever without producing a word"
        raise error_at(first.head.place, message, "make the recursion less likely")
    with np.errstate(divide="ignore"):
        return list(zip(np.log(empty).tolist(), np.log(nonempty).tolist(), strict=True))[: len(group)]


class _Transform:
    def __init__(self, corners: LeftCorners, group: dict[Use, int], starts: list[list[Start]]) -> None:
        self._members = members = list(group)
        steps, escape = np.zeros((len(group), len(group))), np.zeros(len(group))
        # By the member that is begun with: who begins with it, what follows it there, and the log probability.
        self._above: list[list[tuple[int, list[object], float]]] = [[] for _ in group]
        self._exits: dict[int, tuple[Use, float]] = {}
        for number, own in enumerate(starts):
            total, exits = log_sum([log for _, _, log in own]), []
            for option, dot, log in own:
                if (child := group.get(option.symbols[dot])) is None:
                    exits.append((option, dot, log - total))
                else:
                    steps[number, child] += math.exp(log - total)
                    self._above[child].append((number, option.symbols[dot + 1 :], log - total))
            if exits:
                use = Use(members[number].head, members[number].values)
                use.corner = corners.corner([], exits, NEVER)
                self._exits[number] = use, use.corner.log_nonempty
                escape[number], use.corner.log_nonempty = math.exp(use.corner.log_nonempty), 0.0
        if not self._exits:
            blamed = next((use for use in group if use.head.is_lazy), members[0])
            raise broken_promise(blamed, "it begins with itself for ever", "give it an alternative that does not")
        with np.errstate(all="ignore"):
            paths = path_sums(steps, escape)
        if not np.all((paths >= SMALLEST_PROBABILITY) & np.isfinite(paths)):
            raise too_improbable(RuleSource(str(members[0]), members[0].head.place))
        self._log_paths = np.log(paths)
        # A cycle of unit rules leaves nothing to follow. Those among the `Up` uses are such, so rewriting stops there.
        self._is_followed = any(rest for callers in self._above for _, rest, _ in callers)
        self._ups: dict[tuple[int, int], Use] = {}
        self._uses = corners.uses

    def options(self, top: int, log_empty: float, log_nonempty: float) -> list[Weighted]:
        paths = self._log_paths[top].tolist()
        return ([(_EMPTY, log_empty)] if log_empty > NEVER else []) + [
            (LazyOption([use, self._up(top, foot)] if self._is_followed else [use]), log_nonempty + paths[foot] + log)
            for foot, (use, log) in self._exits.items()
        ]

    def _up(self, top: int, done: int) -> Use:
        if (top, done) not in self._ups:
            use = self._ups[top, done] = Use(self._members[top].head, self._members[top].values)
            use.opening = partial(self._options_up, top, done)
            self._uses.work += 16 + 4 * len(self._above[done])
        return self._ups[top, done]

    def _options_up(self, top: int, done: int) -> list[Weighted]:
        paths = self._log_paths[top].tolist()
        return ([(_EMPTY, -paths[done])] if done == top else []) + [
            (LazyOption([*rest, self._up(top, parent)]), paths[parent] + log - paths[done])
            for parent, rest, log in self._above[done]
        ]
