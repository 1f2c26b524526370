"""What can be prepared of the rules before any argument is known.

As in the compiler, each draw is a choice of its own, made by a helper that carries only the variables still needed. An
alternative's first draw needs no helper unless some item comes before it.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from operator import itemgetter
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
        self.parameters: tuple[str, ...] | None = None  # if all its rules name them alike
        # The switches and weights that depend on the arguments, with the weight of each branch for what they come to.
        self.deciders: list[tuple[int, Closure]] = []
        self.weights: dict[tuple[object, ...], Any] = {}
        # All that its weights and menus read: arguments, by position, each with whether only its length is read.
        # None if that is every argument whole.
        self.outline: list[tuple[int, bool]] | None = None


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
        self.domain = evaluator.closure(stage.draw.domain, as_domain) if stage.draw else None
        self.tests_of_each = [_for_each(evaluator, test, self.variable, as_truth) for _, test in stage.tests]
        # Whether it is some words and then one lazy use, as a loop is written.
        self.goes_on = bool(parts and parts[-1].head and parts[-1].head.is_lazy and not any(p.head for p in parts[:-1]))
        # If those words read only the drawn `i`, or only `xs[i]`: what they have come to, by the value of that.
        items = [part.item for part in parts[:-1] if isinstance(part.item, Expression)]
        read = set[str | None]().union(*(_what_is_read(item, self.variable) for item in items))
        self.words_by_value: dict[object, list[str]] | None = None if None in read or len(read) > 1 else {}
        self.indexed = next(iter(read - {self.variable}), None)  # the name of `xs`
        # The first word of its first item; and the same, but empty unless it is the item's only word.
        self.first_words: ForEach | None = None
        self.only_words: ForEach | None = None
        if parts and isinstance(first := parts[0].item, Expression):
            self.first_words = _for_each(evaluator, first, self.variable, _first_word)
            self.only_words = _for_each(evaluator, first, self.variable, _only_word)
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
        namings = {each.parameters for each in head.branches}
        head.outline, head.parameters = _outline(head), namings.pop() if len(namings) == 1 else None
    return heads


def _outline(head: Head) -> list[tuple[int, bool]] | None:
    only_length: dict[int, bool] = {}
    for branch in head.branches:
        pending = [*_drawing(branch.draw), *(test for _, test in branch.tests)]
        pending += (node for part in branch.awaited if isinstance(part.item, Call) for node in part.item.arguments)
        pending += () if head.is_helper else filter(None, [branch.alternative.switch, branch.alternative.weight])
        while pending:
            node = pending.pop()
            is_length = (node.kind, node.detail) == ("call", "len") and node.parts[0].kind == "variable"
            if is_length or node.kind == "variable":
                for position in (at for at, name in enumerate(branch.parameters) if name in node.variables):
                    only_length[position] = is_length and only_length.get(position, True)
            else:
                pending += node.parts
    is_whole = len(only_length) == len(head.branches[0].parameters) and not any(only_length.values())
    return None if is_whole else list(only_length.items())


def _decider(alternative: Alternative, evaluator: Evaluator) -> Closure | None:
    """It gives whether the switch is on or, if the weight is not constant, that weight, or None for off."""
    switch, weight = alternative.switch, alternative.weight
    is_on = evaluator.closure(switch, as_truth) if switch else None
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
    if type(value) is int:
        return [str(value)]
    if type(value) is Items and value.is_simple:
        if value and type(value[0]) is str:
            try:
                return " ".join(value).split()  # type: ignore[arg-type]
            except TypeError:  # there is a number among them
                pass
        return " ".join(map(str, value)).split()
    return [word for word, _ in words_of(value)]


def _first_word(value: Value) -> str:
    """Empty if it has none."""
    if type(value) is Items and value and (words := words_in(value[0])):
        return words[0]
    return words[0] if (words := words_in(value)) else ""


def _only_word(value: Value) -> str:
    words = [] if type(value) is Items and len(value) > 1 else words_in(value)
    return words[0] if len(words) == 1 else ""


def _for_each(evaluator: Evaluator, node: Expression, variable: str, convert: Callable[[Value], Any]) -> ForEach:
    """An expression that reads only the drawn `i`, or only `xs[i]`, is evaluated once for each value of that."""
    closure, known = evaluator.closure(node, convert), dict[object, Any]()
    read = _what_is_read(node, variable)
    listed = read.pop() if len(read) == 1 else None

    def keys_of(bindings: Bindings, values: Any) -> Sequence[object] | None:
        if listed is None or type(values) is not Items or not values.is_simple or not values:
            return None
        if listed == variable:
            return values
        items: Any = bindings[listed]
        if type(items) is not Items or not items.is_simple:
            return None
        try:
            found: Any = itemgetter(*values)(items)
            return found if len(values) > 1 else [found]
        except (IndexError, TypeError):
            return None

    def for_each(bindings: Bindings, values: Sequence[Value]) -> list[Any]:
        if (keys := keys_of(bindings, values)) is not None:
            try:
                return list(itemgetter(*keys)(known)) if len(keys) > 1 else [known[keys[0]]]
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
