"""Turning resolved expressions into Python closures, and counting the work that they do."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import itemgetter
from typing import Any

from scfgkit.language import operators
from scfgkit.language.tree import Expression
from scfgkit.language.values import BadValue, Items, Row, Table, Value, as_number, as_truth, key_of, words_of
from scfgkit.plumbing import limits
from scfgkit.plumbing.cancelling import stop_if_cancelled
from scfgkit.plumbing.errors import GrammarError, Place, error_at

Bindings = Mapping[str, Value]
Closure = Callable[[Bindings], Any]

# An evaluator with so many steps does not count them within an expression, and is the faster for it.
UNLIMITED = sys.maxsize

_CHARACTERS_PER_STEP = 16
_TRUTHS = ("compare", "and", "or", "not")
_ANSWERS_KEPT = 50_000
_STEPS_BETWEEN_CHECKS = 10_000


class OutOfSteps(Exception):
    """The limit on the work of expansion is passed. Whoever catches this knows what to blame."""


class Evaluator:
    def __init__(self, steps: int) -> None:
        self.steps_left = self._next_check = steps
        self._counts = steps != UNLIMITED
        self._closures: dict[tuple[Expression, object], Closure] = {}
        self._answers: dict[Hashable, dict[Hashable, bool]] = {}
        self._room_for_answers = _ANSWERS_KEPT

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < self._next_check:
            if self.steps_left < 0:
                raise OutOfSteps
            stop_if_cancelled()
            self._next_check = max(0, self.steps_left - _STEPS_BETWEEN_CHECKS)

    def closure(self, node: Expression, convert: Callable[[Value], Any] | None = None) -> Closure:
        """A function from bindings to the value, passed through `convert`. It raises GrammarError at the node."""
        if convert is as_truth and node.kind in _TRUTHS:
            convert = None
        if (node, convert) not in self._closures:
            built = self._applied(convert, node.place, node) if convert else self._build(node)
            constant = not node.variables and node.kind != "constant"
            self._closures[node, convert] = _once(built) if constant else built
        return self._closures[node, convert]

    def holds(self, test: Expression, bindings: Bindings) -> bool:
        variable = min(test.variables, default="")
        return self.holds_for_each(test, bindings, variable, [bindings.get(variable, 0)])[0]

    def holds_for_each(self, test: Expression, bindings: Bindings, variable: str, values: list[Value]) -> list[bool]:
        """The same few rows meet the same test under many heads and arguments, so its answers are kept."""
        others = [bindings[name] for name in test.variables if name != variable]
        key = None
        if Items not in map(type, others):  # a list's key may cost more than the test
            key = test, variable, *map(key_of, others)
        known = self._answers.get(key, {})
        answers: list[Any] = [None if type(value) is Items else known.get(key_of(value)) for value in values]
        if None in answers:
            closure, inner, is_kept = self.closure(test, as_truth), dict(bindings), key and self._room_for_answers > 0
            if is_kept:
                self._answers[key] = known
                self._room_for_answers -= answers.count(None)
            for place, value in enumerate(values):
                if answers[place] is None:
                    inner[variable] = value
                    answers[place] = closure(inner)
                    if is_kept and type(value) is not Items:
                        known[key_of(value)] = answers[place]
        self.spend(test.size * len(values))
        return answers

    def fingerprint(self, nodes: Iterable[Expression], bindings: Bindings) -> tuple[Hashable, ...]:
        """What the expressions come to, as a key. One that fails gives None: it may never be evaluated in earnest."""
        keys: list[Hashable] = []
        for node in nodes:
            self.spend(node.size)
            try:
                keys.append(self.key(self.closure(node)(bindings)))
            except GrammarError:
                keys.append(None)
        return tuple(keys)

    def key(self, value: Value) -> Hashable:
        if type(value) is Items:
            self.spend(value.size)
        return key_of(value)

    def _build(self, node: Expression) -> Closure:
        detail, parts = node.detail, node.parts
        match node.kind:
            case "constant":
                return lambda bindings: detail
            case "variable":
                return itemgetter(detail)
            case "and" | "or":
                return _logic([self.closure(part, as_truth) for part in parts], decisive=node.kind == "or")
            case "not":
                operand = self.closure(parts[0], as_truth)
                return lambda bindings: not operand(bindings)
            case "if":
                condition, then, otherwise = self.closure(parts[0], as_truth), *map(self.closure, parts[1:])
                return lambda bindings: then(bindings) if condition(bindings) else otherwise(bindings)
            case "compare":
                return self._comparison(node)
            case "sign":
                number, factor = self.closure(parts[0], as_number), -1 if detail == "-" else 1
                return lambda bindings: factor * number(bindings)
            case "column":
                name = Expression("constant", node.place, detail=detail)
                return self._applied(operators.column, node.place, *parts, name)
            case "index":
                return self._applied(self._index(), node.place, *parts)
            case "slice":
                return self._slice(node)
            case "list":
                return self._applied(operators.listed, node.place, *parts)
            case "method":
                return self._applied(self._metered(operators.METHODS[detail][0]), node.place, *parts)
            case "binary" if detail == "or":
                return _first_with_words([self.closure(part, _if_any_words) for part in parts])
            case "binary" if (detail, parts[1].kind, len(parts[1].parts)) == ("+", "list", 1) and not self._counts:
                return self._applied(operators.appended, node.place, parts[0], *parts[1].parts)
            case "binary" if detail == "+" and _are_both_ends(*parts) and not self._counts:
                return self._spliced(node)
            case "binary":
                return self._applied(self._metered(operators.BINARY[detail]), node.place, *parts)
            case _:
                return self._applied(self._metered(operators.FUNCTIONS[detail][0], detail == "len"), node.place, *parts)

    def _metered(self, function: Callable[..., Value], skims: bool = False) -> Callable[..., Value]:
        """Charges for the long lists, tables and texts that a function goes through or makes."""
        if not self._counts:
            return function

        def apply(*values: Value) -> Value:
            result = function(*values)
            for value in (*values, result):
                if isinstance(value, str):
                    self.steps_left -= len(value) // _CHARACTERS_PER_STEP
                elif type(value) is Items or type(value) is Table:
                    looks_up = function is operators.index and isinstance(values[0], Items | Table)
                    if not (skims or looks_up):
                        self.spend(value.size if isinstance(value, Items) else len(value.rows))
            return result

        return apply

    def _index(self) -> Callable[..., Value]:
        """Taking a cell from a row costs nothing, however long it is."""
        metered = self._metered(operators.index)

        def apply(indexed: Value, key: Value) -> Value:
            return indexed.cell(key) if isinstance(indexed, Row) and isinstance(key, str) else metered(indexed, key)

        return apply if self._counts else metered

    def _applied(self, function: Callable[..., Value], place: Place, *parts: Expression) -> Closure:
        """A lazy grammar runs these for every word, so each usual shape has a closure that makes the fewest calls."""
        operands = [self.closure(part) for part in parts]
        first, second = [*operands, _absent, _absent][:2]
        constant = parts[-1].detail if parts else None

        def of_one(bindings: Bindings) -> Value:
            try:
                return function(first(bindings))
            except BadValue as error:
                raise error_at(place, error.message, error.hint) from None

        def with_constant(bindings: Bindings) -> Value:
            try:
                return function(first(bindings), constant)
            except BadValue as error:
                raise error_at(place, error.message, error.hint) from None

        def of_two(bindings: Bindings) -> Value:
            try:
                return function(first(bindings), second(bindings))
            except BadValue as error:
                raise error_at(place, error.message, error.hint) from None

        def of_any(bindings: Bindings) -> Value:
            try:
                return function(*[operand(bindings) for operand in operands])
            except BadValue as error:
                raise error_at(place, error.message, error.hint) from None

        if len(parts) == 2:
            return with_constant if parts[1].kind == "constant" else of_two
        return of_one if len(parts) == 1 else of_any

    def _slice(self, node: Expression) -> Closure:
        whole, *written = map(self.closure, node.parts)
        start, stop, step = map(dict(zip(node.detail, written, strict=True)).get, range(3))
        sliced = self._metered(operators.sliced)

        def apply(bindings: Bindings) -> Value:
            try:
                return sliced(
                    whole(bindings), start and start(bindings), stop and stop(bindings), step and step(bindings)
                )
            except BadValue as error:
                raise error_at(node.place, error.message, error.hint) from None

        return apply

    def _spliced(self, node: Expression) -> Closure:
        """`xs[:i] + xs[j:]`, which is how a lazy grammar forgets a word."""
        whole, stop, _, start = (self.closure(part) for end in node.parts for part in end.parts)
        in_steps = self._applied(operators.BINARY["+"], node.place, *node.parts)

        def apply(bindings: Bindings) -> Value:
            items = whole(bindings)
            if (
                type(items) is Items
                and items.is_simple
                and type(i := stop(bindings)) is int
                and type(j := start(bindings)) is int
                and len(kept := items[:i] + items[j:]) <= limits.LIST_ITEMS
            ):
                return Items(kept)
            return in_steps(bindings)

        return apply

    def _comparison(self, node: Expression) -> Closure:
        if len(node.detail) == 1:
            return self._applied(self._metered(operators.COMPARISONS[node.detail[0]]), node.place, *node.parts)
        first, *others = map(self.closure, node.parts)
        links = list(zip([self._metered(operators.COMPARISONS[name]) for name in node.detail], others, strict=True))

        def compare(bindings: Bindings) -> bool:
            left = first(bindings)
            for holds, operand in links:
                right = operand(bindings)
                try:
                    if not holds(left, right):
                        return False
                except BadValue as error:
                    raise error_at(node.place, error.message, error.hint) from None
                left = right
            return True

        return compare


def evaluator_for(max_rules: int) -> Evaluator:
    return Evaluator(limits.STEPS_PER_RULE * max(max_rules, limits.RULES))


def _are_both_ends(left: Expression, right: Expression) -> bool:
    if (left.kind, left.detail, right.kind, right.detail) != ("slice", (1,), "slice", (0,)):
        return False
    first, second = left.parts[0], right.parts[0]
    return first.kind == second.kind == "variable" and first.detail == second.detail


def _absent(bindings: Bindings) -> None:
    return None


def _logic(operands: list[Closure], decisive: bool) -> Closure:
    def apply(bindings: Bindings) -> bool:
        for operand in operands:
            if operand(bindings) is decisive:
                return decisive
        return not decisive

    return apply


def _if_any_words(value: Value) -> "Value | None":
    return value if next(words_of(value), None) else None


def _first_with_words(operands: list[Closure]) -> Closure:
    return lambda bindings: next((value for operand in operands if (value := operand(bindings)) is not None), "")


def _once(closure: Closure) -> Closure:
    """For an expression without variables. It is not evaluated ahead of time, as that could add an error."""
    results: list[Value] = []

    def remembered(bindings: Bindings) -> Value:
        if not results:
            results.append(closure(bindings))
        return results[0]

    return remembered
