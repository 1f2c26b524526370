"""Uses of nonterminals, each with its arguments, expanded no further than someone asks.

Choosing takes three steps, each kept once it is made: the weights of a head's branches, a branch's *menu* of the values
that can be drawn, and the *option* of words and uses that one value gives. So `Run(open + [k]) for k in range(64)`
evaluates one argument, not 64. Only a use that is not lazy is looked into, to see that it can end.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, compress
from typing import Any, NamedTuple, TypeVar

from scfgkit.compiler.draws import weighted_values
from scfgkit.compiler.expand import even_share, label_of, rounded_weight
from scfgkit.compiler.plan import Stage
from scfgkit.language.evaluate import UNLIMITED, Bindings, Evaluator
from scfgkit.language.program import Program
from scfgkit.language.resolve import produces_marker
from scfgkit.language.values import Items, Number, Value, as_truth, as_weight, key_of
from scfgkit.lazy.heads import Branch, Head, prepared
from scfgkit.plain.origins import SMALLEST_PROBABILITY, RuleSource, too_improbable
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError, error_at

_Kept = TypeVar("_Kept")

# Work is counted in about the time, and the memory, that 8 items of a list take.
WORK_OF_A_USE, _WORK_OF_AN_OPTION = 16, 4
_WORK_KEPT = 400_000
_WEIGHTS_KEPT = 10_000
# A lazy use with lists of so many items is *passing*: it will hardly come again, and keeping it would only keep the
# garbage collector busy. It is known for a few words, so that the chart can merge those who call it.
_LONG, _PASSING_KEPT = 6, 8
_NO_DRAW: Sequence[Any] = (None,)
RAISE = "--max-rules raises the limit"


class Chances(NamedTuple):
    """Things to choose among, with their probabilities and the running totals of those."""

    choices: Sequence[Any]
    chances: list[float] | None  # None if they are even
    totals: Sequence[float]


class LazyOption:
    """A right side. The chart tells them apart by identity."""

    __slots__ = ("symbols",)

    def __init__(self, symbols: list[Any]) -> None:
        self.symbols = symbols  # each a word or a Use


_NO_OPTIONS: dict[tuple[int, int], LazyOption] = {}


class Shape:
    """What uses have in common if their arguments differ in nothing that a weight or a menu reads."""

    __slots__ = ("branches", "live", "menus")

    def __init__(self, branches: Chances, count: int) -> None:
        self.branches = branches  # those that are switched on, by position
        self.live: Chances | None = None
        self.menus: list[Chances | None] = [None] * count


class Use:
    __slots__ = ("bindings", "corner", "ends", "head", "is_passing", "opening", "options", "run", "shape", "values")

    bindings: list[Bindings]  # for each branch, once it is expanded

    def __init__(self, head: Head, values: Sequence[Value], is_passing: bool = False) -> None:
        self.head, self.values, self.is_passing = head, values, is_passing
        self.ends: bool | None = None
        self.shape: Shape | None = None  # until it is expanded
        self.options = _NO_OPTIONS
        # What left_corners.py and the sampler have found out.
        self.opening: Any = None
        self.corner: Any = None
        self.run: Any = None

    def __str__(self) -> str:
        return self.head.name if self.head.is_helper else label_of(self.head.name, self.values)


def bound(names: tuple[str, ...], values: Sequence[Value]) -> dict[str, Value]:
    return {names[0]: values[0]} if len(names) == 1 else dict(zip(names, values))  # noqa: B905 (it is slow)


def outlined(head: Head, values: Sequence[Value]) -> Hashable:
    """The key of a use's shape."""
    key: tuple[Hashable, ...] = (head,)
    for position, only_length in head.outline or ():
        value = values[position]
        key += (len(value) if only_length and type(value) is Items else (key_of(value),),)
    return key


def broken_promise(use: Use, problem: str, hint: str) -> GrammarError:
    promised = f", though `lazy {use.head.name}` promises that each use can" if use.head.is_lazy else ""
    return error_at(use.head.place, f"`{use}` cannot end{promised}: {problem}", hint)


class Uses:
    """`vocabulary` is None while it is being found. Callers `pause` between words, when it is safe to forget."""

    def __init__(self, program: Program, max_rules: int, vocabulary: frozenset[str] | None) -> None:
        self.program, self.vocabulary, self.most_work = program, vocabulary, max_rules
        self.evaluator = Evaluator(UNLIMITED)
        self.heads = prepared(program, self.evaluator)
        self.work = self._forgotten_at = 0
        self._uses: dict[Hashable, Use] = {}
        self._passing: dict[Hashable, Use] = {}
        self.kept: dict[Hashable, Any] = {}  # whatever else is forgotten with the uses
        self._ended: dict[Hashable, bool | None] = {}
        self._start = next(head for head in self.heads if head.name == program.start)

    def start(self) -> Use:
        use = self._uses.get((self._start,)) or self.use(self._start, ())
        if not (use.ends or self._can_end(use)):
            hint = "each alternative has no weight, fails its `where`, or leads to a nonterminal that cannot end"
            raise error_at(use.head.place, f"the start symbol `{use}` has no sentence", hint)
        return use

    def pause(self) -> None:
        """A use that is forgotten stays good: it is only expanded again, into new uses."""
        if len(self._passing) > _PASSING_KEPT:
            self._passing.clear()
        if self.work - self._forgotten_at > _WORK_KEPT:
            # Which uses can end is kept one round longer, or a count of n would be followed down to 0 again.
            self._ended = {key: use.ends for key, use in self._uses.items() if not use.head.is_sure}
            for use in self._uses.values():
                use.shape = use.opening = use.corner = use.run = None
                use.options = _NO_OPTIONS
            self._uses, self.kept, self._forgotten_at = {}, {}, self.work

    def check_work(self, began: int, use: Use) -> None:
        """For the work on one sentence."""
        if self.work - began > limits.LAZY_STEPS_PER_RULE * self.most_work:
            message = f"one sentence passes the limit on the work of expansion, at `{use}`"
            raise error_at(use.head.place, message, f"if it may never end, stop it with --cut; else {RAISE}")

    def use(self, head: Head, values: Sequence[Value]) -> Use:
        size, is_simple = 0, True
        for value in values:
            if type(value) is Items and value.is_simple:
                size += len(value)
            elif type(value) is not int:
                size, is_simple = size + (value.size if type(value) is Items else 0), False
        is_passing = size >= _LONG and head.is_lazy
        known, key = (
            self._passing if is_passing else self._uses,
            (head, *(values if is_simple else map(key_of, values))),
        )
        if (use := known.get(key)) is None:
            use = known[key] = Use(head, values, is_passing)
            use.ends = head.is_sure or self._ended.get(key)
            self.work += WORK_OF_A_USE + (size >> 3)
        return use

    def expand(self, use: Use) -> Shape:
        head, values = use.head, use.values
        if (names := head.parameters) is None:
            use.bindings = [dict(zip(branch.parameters, values, strict=True)) for branch in head.branches]
        else:
            use.bindings = [bound(names, values)] * len(head.branches)
        shape: Shape | None
        if head.outline is None:
            shape = self._shape(use)
        elif (shape := self.kept.get(key := outlined(head, values))) is None:
            shape = self.kept[key] = self._shape(use)
            self.work += _WORK_OF_AN_OPTION
        use.shape = shape
        return shape

    def _shape(self, use: Use) -> Shape:
        head, bindings = use.head, use.bindings
        try:
            decided = tuple([decide(bindings[position]) for position, decide in head.deciders])
            if (branches := head.weights.get(decided)) is None:
                if len(head.weights) > _WEIGHTS_KEPT:
                    head.weights.clear()
                branches = head.weights[decided] = self._weighed(head, bindings)
        except GrammarError as error:
            raise _during(use, error) from None
        return Shape(branches, len(bindings))

    def _weighed(self, head: Head, bindings: list[Bindings]) -> Chances:
        if head.is_helper:
            return Chances([0], [1.0], [1.0])
        closure = self.evaluator.closure
        written: dict[int, Number | None] = {}
        for position, branch in enumerate(head.branches):
            switch, weight = branch.alternative.switch, branch.alternative.weight
            if switch is None or closure(switch, as_truth)(bindings[position]):
                written[position] = closure(weight, as_weight)(bindings[position]) if weight else None
        alternatives = [branch.alternative for branch in head.branches]
        share = even_share([(alternatives[at], weight) for at, weight in written.items()])
        weights = {
            at: rounded_weight(alternatives[at], share if each is None else each) for at, each in written.items()
        }
        positions = [position for position, weight in weights.items() if weight]
        return _scaled(head, positions, [weights[position] for position in positions])

    def live_branches(self, use: Use) -> Chances:
        """Those that can end, with their chances scaled to sum to 1."""
        shape = use.shape or self.expand(use)
        if shape.live is None:
            positions, chances, _ = shape.branches
            live = [bool(self.menu(use, position).choices) for position in positions]
            if not any(live):
                problem = "it has no alternative that has a weight, meets its `where`, and leads to what can end"
                raise broken_promise(use, problem, "give it one, or keep the rule that leads here from doing so")
            shape.live = shape.branches
            if not all(live):
                shape.live = _scaled(use.head, list(compress(positions, live)), list(compress(chances or (), live)))
        return shape.live

    def menu(self, use: Use, position: int) -> Chances:
        """The values of a branch's draw with which it can end; for a branch with no draw, None or nothing."""
        menus = (use.shape or self.expand(use)).menus
        if (menu := menus[position]) is None:
            branch = use.head.branches[position]
            menu = menus[position] = self.shared(branch, branch.menu_inputs, use, position, self._menu)
        return menu

    def shared(
        self, kind: Hashable, inputs: tuple[str, ...], use: Use, position: int, make: Callable[[Use, int], _Kept]
    ) -> _Kept:
        """What depends on the `inputs` of a branch alone is made once for all the uses that share them."""
        if inputs:
            if len(inputs) == len(use.values):
                return make(use, position)
            kind = kind, *[key_of(use.bindings[position][name]) for name in inputs]
        if (kept := self.kept.get(kind)) is None:
            kept = self.kept[kind] = make(use, position)
            self.work += _WORK_OF_AN_OPTION + sum(len(each) for each in use.values if type(each) is Items) // 8
        return kept

    def _menu(self, use: Use, position: int) -> Chances:
        branch, bindings = use.head.branches[position], use.bindings[position]
        values, weights = self._candidates(use, branch, bindings)
        assert use.shape
        # A use that is not lazy was reached only because it can end. If it has just one way, that is how.
        is_only_way = len(values) == 1 and not use.head.is_lazy and len(use.shape.branches.choices) == 1
        if branch.awaited and values and not is_only_way:
            live = [all(map(self._can_end, self._awaited(use, branch, bindings, value))) for value in values]
            values, weights = _kept(values, weights, live)
        return _scaled(use.head, values, weights) if weights else Chances(values, None, ())

    def _candidates(self, use: Use, branch: Branch, bindings: Bindings) -> tuple[Sequence[Value], list[float] | None]:
        """The values that meet the tests, and their weights unless those are even."""
        values, weights = _NO_DRAW, None
        try:
            if branch.draw and branch.domain:
                values = branch.domain(bindings)
                if branch.draw.by or type(values) is not Items or not values.is_simple:
                    weighted = weighted_values(self.evaluator, branch.draw, bindings)
                    values, weights = Items.of(value for value, _ in weighted), [weight for _, weight in weighted]
                self.work += len(values) >> (0 if branch.tests or weights else 3)
            try:
                for test in branch.tests_of_each:
                    if values:
                        values, weights = _kept(values, weights, test(bindings, values))
            except GrammarError:
                stages = [Stage(None, (), branch.tests, [], []), *branch.later]
                met = [self._may_hold(stages, {**bindings, branch.variable: value}, None) for value in values]
                values, weights = _kept(values, weights, met)
        except GrammarError as error:
            raise _during(use, error) from None
        return values, weights

    def _may_hold(self, stages: list[Stage], bindings: Bindings, failed: tuple[int, GrammarError] | None) -> bool:
        """An error in a part of `where` counts only if some later draws let every other part hold."""
        for order, test in stages[0].tests:
            try:
                if not self.evaluator.closure(test, as_truth)(bindings):
                    return False
            except GrammarError as error:
                failed = failed if failed and failed[0] < order else (order, error)
        if not failed:
            return True
        if len(stages) == 1 or not (draw := stages[1].draw):
            raise failed[1]
        drawn = weighted_values(self.evaluator, draw, bindings)
        return any(self._may_hold(stages[1:], {**bindings, draw.variable.text: value}, failed) for value, _ in drawn)

    def _awaited(self, use: Use, branch: Branch, bindings: Bindings, value: Value) -> Iterator[Use]:
        inner = {**bindings, branch.variable: value}
        for head, closures, _ in branch.awaited:
            assert head
            try:
                yield self.use(head, [argument(inner) for argument in closures])
            except GrammarError as error:
                raise _during(use, error) from None

    def _can_end(self, root: Use) -> bool:
        """A least fixed point, sought breadth first, so that one way to end is found whatever else grows for ever."""
        if root.ends is not None:
            return root.ends
        waiting: dict[Use, list[tuple[Use, Iterator[Use]]]] = {root: []}
        queue, began = deque([root]), self.work
        while queue and not root.ends:
            use = queue.popleft()
            if self.work - began > self.most_work:
                message = f"looking ahead to see if `{root}` can end passes the limit on its work, at `{use}`"
                raise error_at(use.head.place, message, f"if it always can, write `lazy {use.head.name}`; else {RAISE}")
            for awaited in self._ways(use):
                # A way waits on one use at a time, and goes on from there when that one is known to end.
                pending = [(use, awaited)]
                while pending:
                    parent, rest = pending.pop()
                    if parent.ends:
                        continue
                    if (blocker := next((child for child in rest if not child.ends), None)) is None:
                        parent.ends = True
                        pending += waiting[parent]
                    elif blocker.ends is None:
                        if blocker not in waiting:
                            queue.append(blocker)
                        waiting.setdefault(blocker, []).append((parent, rest))
                if use.ends:
                    break
        if not root.ends:
            for use in waiting:
                use.ends = bool(use.ends)
        return bool(root.ends)

    def _ways(self, use: Use) -> Iterator[Iterator[Use]]:
        for position in (use.shape or self.expand(use)).branches.choices:
            branch, bindings = use.head.branches[position], use.bindings[position]
            for value in self._candidates(use, branch, bindings)[0]:
                yield self._awaited(use, branch, bindings, value)

    def option(self, use: Use, position: int, place: int) -> LazyOption:
        """For the value at this place in the menu of a branch. One that holds a passing use is not kept."""
        if (option := use.options.get((position, place))) is not None:
            return option
        branch, bindings, is_passing = use.head.branches[position], use.bindings[position], use.is_passing
        if branch.variable:
            bindings = {**bindings, branch.variable: use.shape.menus[position].choices[place]}  # type: ignore[union-attr]
        symbols: list[Any] = []
        vocabulary = self.vocabulary or frozenset()
        try:
            for head, closures, item in branch.parts:
                if head is None:
                    # A list that is passed on whole may be long, and need not be split again if it holds only words.
                    whole = bindings[item.detail] if item.kind == "variable" else None  # type: ignore[union-attr]
                    if type(whole) is Items and whole.is_simple and vocabulary.issuperset(whole):
                        symbols += whole
                        continue
                    symbols += (words := closures[0](bindings))
                    if not vocabulary.issuperset(words):
                        self._check_words(words, item)
                    continue
                values = [closures[0](bindings)] if len(closures) == 1 else [each(bindings) for each in closures]
                symbols.append(child := self.use(head, values))
                is_passing |= child.is_passing
        except GrammarError as error:
            raise _during(use, error) from None
        option = LazyOption(symbols)
        self.work += _WORK_OF_AN_OPTION + (len(symbols) >> 1)
        if not is_passing:
            if use.options is _NO_OPTIONS:
                use.options = {}
            use.options[position, place] = option
        return option

    def options(self, use: Use, position: int) -> list[tuple[LazyOption, float]]:
        """All of a branch, with their chances within it."""
        menu = self.menu(use, position)
        chances = menu.chances or [1 / len(menu.choices)] * len(menu.choices)
        return [(self.option(use, position, place), chance) for place, chance in enumerate(chances)]

    def first_words(self, use: Use, position: int) -> list[str] | None:
        """For each value in the menu of a branch; None unless its first item always gives a word."""
        branch = use.head.branches[position]
        if branch.first_words is None:
            return None
        try:
            drawn = self.menu(use, position).choices if branch.variable else _NO_DRAW
            words = branch.first_words(use.bindings[position], drawn)
            self.work += len(words) >> 3
            if self.vocabulary is None or not self.vocabulary.issuperset(words):
                if "" in words:
                    return None
                self._check_words(words, branch.parts[0].item)
        except GrammarError as error:
            raise _during(use, error) from None
        return words

    def _check_words(self, words: list[str], item: Any) -> None:
        for word in words:
            if word == self.program.end:
                raise GrammarError(produces_marker(item.place, word))
            if self.vocabulary is not None and word not in self.vocabulary:
                message = f"this produces the word `{word}`, which is not in the vocabulary"
                raise error_at(item.place, message, "add it to the `words` statement, or bound the arguments")


def _kept(
    values: Sequence[Value], weights: list[float] | None, flags: list[bool]
) -> tuple[Sequence[Value], list[float] | None]:
    if all(flags):
        return values, weights
    return Items.of(compress(values, flags)), weights and list(compress(weights, flags))


def _scaled(head: Head, choices: Sequence[Any], weights: list[float]) -> Chances:
    total = math.fsum(weights)
    chances = [weight / total for weight in weights]
    if min(chances, default=1) < SMALLEST_PROBABILITY:
        raise too_improbable(RuleSource(head.name, head.place))
    return Chances(choices, chances, [*accumulate(chances[:-1]), math.inf])


def _during(use: Use, error: GrammarError) -> GrammarError:
    if not use.values or use.head.is_helper:
        return error
    return GrammarError(*(replace(each, message=f"{each.message} (in `{use}`)") for each in error.diagnostics))
