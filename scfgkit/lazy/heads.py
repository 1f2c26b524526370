"""What can be prepared of the rules before any argument is known.

As in the compiler, each draw is a choice of its own, made by a helper that carries only the variables still needed. An
alternative's first draw needs no helper unless some item comes before it.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from scfgkit.compiler.draws import as_domain, weighted_values
from scfgkit.compiler.plan import Stage, plan
from scfgkit.language.evaluate import Bindings, Closure, Evaluator
from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Call, Draw, Expression, Item
from scfgkit.language.values import Items, Value, as_truth, as_weight, words_of
from scfgkit.plumbing.errors import GrammarError, Place

_ANSWERS_KEPT = 10_000

# An expression's value for each of a draw's values.
ForEach = Callable[[Bindings, Sequence[Value]], list[Any]]


class Head:
    """A nonterminal of the source, or a helper, which has the name of its alternative's."""

    def __init__(self, name: str, place: Place, is_lazy: bool = False, is_helper: bool = False) -> None:
        self.name, self.place, self.is_lazy, self.is_helper = name, place, is_lazy, is_helper
        # Whether it can end whatever its arguments, so that nobody need look ahead through it.
        self.is_sure = is_lazy
        self.branches: list[Branch] = []
        # The switches and weights that depend on the arguments, with the weight of each branch for what they come to.
        self.deciders: list[tuple[int, Closure]] = []
        self.weights: dict[tuple[object, ...], Any] = {}

    @cached_property
    def parameters(self) -> tuple[str, ...] | None:
        """None if its rules name them differently."""
        first = self.branches[0].parameters
        return first if all(branch.parameters == first for branch in self.branches) else None


class Part(NamedTuple):
    """An item of a branch: words if it has no head, and then `closures` holds the one that gives them."""

    head: Head | None
    closures: tuple[Closure, ...]
    item: Item


class Branch:
    """An alternative of a head, with at most one draw. `later` has the stages that its helper settles."""

    def __init__(
        self,
        alternative: Alternative,
        parameters: tuple[str, ...],
        stage: Stage,
        parts: list[Part],
        later: Sequence[Stage],
        evaluator: Evaluator,
    ) -> None:
        self.alternative, self.parameters, self.parts, self.later = alternative, parameters, parts, later
        self.draw, self.tests = stage.draw, stage.tests
        self.variable = stage.draw.variable.text if stage.draw else ""
        self.domain = stage.draw and evaluator.closure(stage.draw.domain, as_domain)
        self.tests_of_each = [_for_each(evaluator, test, self.variable, as_truth) for _, test in stage.tests]
        self.first_words: ForEach | None = None
        if parts and isinstance(first := parts[0].item, Expression):
            self.first_words = _for_each(evaluator, first, self.variable, _first_word)
        # The rest is set once it is known which heads are sure.
        self.awaited: list[Part] = []
        self.menu_inputs: tuple[str, ...] = ()
        self.word_inputs: tuple[str, ...] = ()

    def find_inputs(self) -> None:
        """The parameters that decide which values can be drawn, and those that decide their first words too."""
        self.awaited = [part for part in self.parts if part.head and not part.head.is_sure]
        nodes: list[Item] = [*_drawing(self.draw), *(part.item for part in self.awaited)]
        nodes += (test for _, test in self.tests)
        self.menu_inputs = self._among(nodes)
        self.word_inputs = self._among([*nodes, *(part.item for part in self.parts[:1])])

    def _among(self, nodes: Iterable[Item]) -> tuple[str, ...]:
        used = frozenset().union(*(node.variables for node in nodes))
        return tuple(name for name in self.parameters if name in used)


def prepared(program: Program, evaluator: Evaluator) -> list[Head]:
    """The heads of the source in order, and then the helpers."""
    named = {name: Head(name, rules[0].head.place, name in program.lazy) for name, rules in program.rules.items()}
    heads = list(named.values())

    def part(item: Item, helper: Head | None = None) -> Part:
        if isinstance(item, Call):
            return Part(helper or named[item.name], tuple(map(evaluator.closure, item.arguments)), item)
        return Part(None, (evaluator.closure(item, words_in),), item)

    def parts(items: list[Item]) -> list[Part]:
        return [part(item) for item in items if isinstance(item, Call) or (item.kind, item.detail) != ("constant", "")]

    def branch(alternative: Alternative, parameters: tuple[str, ...], stages: list[Stage]) -> Branch:
        stage, *later = stages
        middle = []
        if later:
            helper, place = Head(alternative.head.text, alternative.place, is_helper=True), alternative.place
            heads.append(helper)
            helper.branches.append(branch(alternative, later[0].carried, later))
            carried = tuple(Expression("variable", place, detail=name) for name in later[0].carried)
            middle.append(part(Call(helper.name, carried, place), helper))
        return Branch(
            alternative, parameters, stage, parts(stage.before) + middle + parts(stage.after), later, evaluator
        )

    for alternative in program.alternatives():
        head, (first, *others) = named[alternative.head.text], plan(alternative)
        if others and not parts(first.before):
            drawn = others.pop(0)
            first = drawn._replace(tests=first.tests + drawn.tests, after=drawn.after + first.after)
        if decider := _decider(alternative, evaluator):
            head.deciders.append((len(head.branches), decider))
        head.branches.append(branch(alternative, tuple(name.text for name in alternative.parameters), [first, *others]))
    _find_sure(heads, evaluator)
    for head in heads:
        for each in head.branches:
            each.find_inputs()
    return heads


def _decider(alternative: Alternative, evaluator: Evaluator) -> Closure | None:
    """It gives whether the switch is on or, if the weight is not constant, that weight, or None for off."""
    switch, weight = alternative.switch, alternative.weight
    is_on = switch and evaluator.closure(switch, as_truth)
    if not (weight and weight.variables):
        return is_on
    written = evaluator.closure(weight, as_weight)
    return (lambda bindings: written(bindings) if is_on(bindings) else None) if is_on else written


def _find_sure(heads: list[Head], evaluator: Evaluator) -> None:
    always = {head: [each for each in head.branches if _is_always_open(head, each, evaluator)] for head in heads}
    while found := [
        head
        for head in heads
        if not head.is_sure and any(all(part.head.is_sure for part in each.parts if part.head) for each in always[head])
    ]:
        for head in found:
            head.is_sure = True


def _is_always_open(head: Head, branch: Branch, evaluator: Evaluator) -> bool:
    own = branch.alternative.weight
    weights = [] if head.is_helper else [own] if own else [each.alternative.weight for each in head.branches]
    written = [weight for weight in weights if weight]
    is_switched = branch.alternative.switch and not head.is_helper
    if is_switched or branch.tests or any(node.variables - {branch.variable} for node in _drawing(branch.draw)):
        return False
    if not any(weight.variables for weight in written):
        with suppress(GrammarError):  # it is raised again if the rule is reached
            total = sum(evaluator.closure(weight, as_weight)({}) for weight in written)
            has_weight = head.is_helper or (total > 0 if own else total < 1)
            return has_weight and (branch.draw is None or bool(weighted_values(evaluator, branch.draw, {})))
    return False


def _drawing(draw: Draw | None) -> list[Expression]:
    return [node for node in (draw.domain, draw.by) if node] if draw else []


def words_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return value.split()
    if type(value) is Items and value.is_simple:
        return " ".join(map(str, value)).split()
    return [word for word, _ in words_of(value)]


def _first_word(value: Value) -> str:
    """Empty if it has none."""
    return next(iter((type(value) is Items and value and words_in(value[0])) or words_in(value)), "")


def _for_each(evaluator: Evaluator, node: Expression, variable: str, convert: Callable[[Value], Any]) -> ForEach:
    """An expression that reads only the drawn `i`, or only `xs[i]`, is evaluated once for each value of that."""
    closure, known = evaluator.closure(node, convert), dict[object, Any]()
    read = _what_is_read(node, variable)
    listed = read.pop() if len(read) == 1 else None

    def keys_of(bindings: Bindings, values: Any) -> Sequence[object] | None:
        if listed is None or type(values) is not Items or not values.is_simple:
            return None
        if listed == variable:
            return values
        if type(items := bindings[listed]) is not Items or not items.is_simple:
            return None
        try:
            return list(map(items.__getitem__, values))
        except (IndexError, TypeError):
            return None

    def for_each(bindings: Bindings, values: Sequence[Value]) -> list[Any]:
        if (keys := keys_of(bindings, values)) is not None:
            try:
                return list(map(known.__getitem__, keys))
            except KeyError:
                pass
        inner, results = dict(bindings), []
        for inner[variable] in values:
            results.append(closure(inner))
        if keys is not None and len(known) < _ANSWERS_KEPT:
            known.update(zip(keys, results, strict=True))
        return results

    return for_each if variable else lambda bindings, values: [closure(bindings)]


def _what_is_read(node: Expression, variable: str) -> set[str | None]:
    """The variable if it is read itself, each list that it indexes, and None if anything else is read."""
    if node.kind == "variable":
        return {variable if node.detail == variable else None}
    if node.kind == "index" and all(part.kind == "variable" for part in node.parts):
        listed, key = (part.detail for part in node.parts)
        return {listed if key == variable != listed else None}
    return set().union(*(_what_is_read(part, variable) for part in node.parts))
