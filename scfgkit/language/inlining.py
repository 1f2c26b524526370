"""Resolving the names in an expression, and writing params, defines and constraints into it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from scfgkit.language.evaluate import Evaluator, OutOfSteps
from scfgkit.language.operators import FUNCTIONS, METHODS
from scfgkit.language.source import Source
from scfgkit.language.templates import Labels
from scfgkit.language.tree import Definition, Expression, Name, too_deep
from scfgkit.language.values import Table, Value
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, HintWithEdit, Place, choices_hint, did_you_mean, error_at

Scope = Mapping[str, Expression]
# While a template is resolved: the names of its alternative's items, and the positions and words that it asks for.
InTemplate = tuple[Labels, dict[str, int], dict[str, range]]

# Looking for near names takes time for each known one, so a file of nothing but errors would take quadratic time.
_ERRORS_WITH_SUGGESTIONS = 100


def arguments_counted(number: int) -> str:
    return f"{number} argument{'s' * (number != 1)}"


class Inliner:
    """`values` starts as the params that were set, and gains the others. `errors` gathers what goes wrong."""

    def __init__(self, source: Source, values: dict[str, Value], relaxed: set[str], evaluator: Evaluator) -> None:
        self.values = values
        self.errors: list[Diagnostic] = []
        self._source, self._relaxed, self._evaluator = source, relaxed, evaluator
        self._expanding: list[str] = []
        self._depth = 0
        self._template: InTemplate | None = None
        bodies = (definition.body.detail for definition in source.definitions.values())
        self._dotted = {name for body in bodies if isinstance(body, Table) for name in body.columns if "." in name}

    @contextmanager
    def collecting(self, place: Place, template: InTemplate | None = None) -> Iterator[None]:
        """Note an error that stops one statement, or one item of a template, and go on to the next."""
        self._template = template
        try:
            yield
        except GrammarError as error:
            self.errors += error.diagnostics
        except OutOfSteps:
            passed = Diagnostic(place, "this passes the limit on the work of expansion", "--max-rules raises it")
            raise GrammarError(*self._source.errors, *self.errors, passed) from None
        self._expanding.clear()
        self._depth, self._template = 0, None

    def near(self, name: str, known: Collection[str]) -> str:
        return did_you_mean(name, known) if len(self.errors) < _ERRORS_WITH_SUGGESTIONS else ""

    def check(self, definition: Definition) -> None:
        """Find a param's value, or the errors of a define or constraint, whether or not a rule uses it."""
        if definition.kind == "param":
            self._param(definition, definition.name.place)
        elif definition.kind != "table":
            self._expanding.append(definition.name.text)
            self.resolve(definition.body, self.bind({}, definition.parameters), definition.kind == "constraint")

    def bind(self, scope: Scope, names: Sequence[Name]) -> dict[str, Expression]:
        bound = dict(scope)
        for name in names:
            if name.text in bound:
                self.errors.append(Diagnostic(name.place, f"there is already a variable `{name.text}`", "rename one"))
            bound[name.text] = Expression("variable", name.place, detail=name.text)
        return bound

    def words(self, item: Expression, scope: Scope) -> Iterator[Expression]:
        """An item in quotes or braces. A list that is written out becomes an item for each of its own."""
        pending = [self.resolve(item, scope)]
        while pending:
            node = pending.pop()
            if node.kind == "list":
                pending += reversed(node.parts)
            else:
                # A node of its own for each item, since items are told apart by identity.
                node = _with_fallbacks(node)
                yield Expression(node.kind, node.place, *node.parts, detail=node.detail, uses_param=node.uses_param)

    def resolve(self, node: Expression, scope: Scope, constraint_allowed: bool = False) -> Expression:
        if node.kind == "constant":
            return node
        self._evaluator.spend(10)
        if node.kind == "call" and node.detail in ("position", "words") and not self._hides(node.detail):
            return self._of_an_item(node)
        self._depth += 1
        if self._depth > 2 * limits.EXPRESSION_DEPTH:
            raise too_deep(node.place)
        if node.kind == "column" and self._dotted:
            node = self._whole_column(node)
        logical = node.kind in ("and", "or")
        parts = [self.resolve(part, scope, constraint_allowed and logical) for part in node.parts]
        if node.kind in ("name", "call"):
            resolved = self._name(node, parts, scope, constraint_allowed)
        else:
            if logical:
                parts = [inner for part in parts for inner in (part.parts if part.kind == node.kind else [part])]
            elif node.kind == "method":
                self.errors += _misused_method(node)
            resolved = Expression(node.kind, node.place, *parts, detail=node.detail)
        if resolved.size > limits.EXPRESSION_PARTS:
            raise error_at(node.place, f"this expression passes the limit of {limits.EXPRESSION_PARTS:,} parts")
        self._depth -= 1
        return resolved

    def _whole_column(self, node: Expression) -> Expression:
        """A cell has no columns, so `n.Dat.Pl` can only mean the column `Dat.Pl`, if there is one."""
        first, name = node, node.detail
        while first.parts[0].kind == "column":
            first = first.parts[0]
            name = f"{first.detail}.{name}"
        if first is node or name not in self._dotted:
            return node
        return Expression("column", first.place._replace(width=len(name)), first.parts[0], detail=name)

    def _hides(self, name: str) -> bool:
        definition = self._source.definitions.get(name)
        return definition is not None and definition.kind in ("define", "constraint")

    def _of_an_item(self, node: Expression) -> Expression:
        function = node.detail
        if self._template is None or self._expanding:
            raise error_at(node.place, f"`{function}` may stand only in a template", "write it after `=> name:`")
        if [part.kind for part in node.parts] != ["name"]:
            raise error_at(node.place, f"`{function}` takes the name of one item", "label the item, as in `a:NP`")
        labels, positions, spans = self._template
        name = Name(node.parts[0].detail, node.parts[0].place)
        variable, span = f"{function}({name.text})", labels.span_of(name)
        if function == "position":
            positions[variable] = span.start
        else:
            spans[variable] = span
        return Expression("variable", node.place, detail=variable)

    def _name(self, node: Expression, arguments: list[Expression], scope: Scope, allowed: bool) -> Expression:
        name, called = node.detail, node.kind == "call"
        definition = None if name in scope else self._source.definitions.get(name)
        if name in scope and not called:
            bound = scope[name]
            return Expression("variable", node.place, detail=bound.detail) if bound.kind == "variable" else bound
        if definition and definition.kind in ("define", "constraint"):
            return self._written_in(definition, node.place, arguments, allowed)
        if definition and not called:
            is_param = definition.kind == "param"
            value = self._param(definition, node.place) if is_param else definition.body.detail
            return Expression("constant", node.place, detail=value, uses_param=is_param)
        if called and name in FUNCTIONS and not self._source.may_define(name):
            _, fewest, most = FUNCTIONS[name]
            if not fewest <= len(arguments) <= most:
                raise error_at(node.place, f"`{name}` cannot take {arguments_counted(len(arguments))}")
            return Expression("call", node.place, *arguments, detail=name)
        if definition or name in scope:
            raise error_at(node.place, f"`{name}` is a {definition.kind if definition else 'variable'}, not a function")
        if not self._source.may_define(name):
            self.errors.append(Diagnostic(node.place, f"`{name}` is not defined", self._undefined_hint(node, scope)))
        # A name that no variable can have, so that nothing is inferred about it.
        return Expression("variable", node.place, detail=f"{name}?")

    def _undefined_hint(self, node: Expression, scope: Scope) -> str:
        name, called = node.detail, node.kind == "call"
        if called and name in METHODS:
            return f"it is a method of text, as in `n.word.{name}(…)`"
        hint = self.near(name, [*scope, *self._source.definitions, *(FUNCTIONS if called else ["true", "false"])])
        if hint or called:
            return hint
        if name in self._source.rules:
            return "a nonterminal cannot be in an expression"
        return HintWithEdit.of(f'a word needs quotes: "{name}"', name, f'"{name}"')

    def _written_in(
        self, definition: Definition, place: Place, arguments: list[Expression], allowed: bool
    ) -> Expression:
        name, is_constraint = definition.name.text, definition.kind == "constraint"
        if is_constraint and not allowed:
            message = f"constraint `{name}` may stand only in a `where` or another constraint, under `and` and `or`"
            raise error_at(place, message, "relaxing it must never forbid anything; a `define` may stand anywhere")
        if len(arguments) != len(definition.parameters):
            message = f"`{name}` takes {arguments_counted(len(definition.parameters))}, but is given {len(arguments)}"
            raise error_at(place, message, f"see line {definition.name.place.line}")
        self._enter(name, place)
        scope = {parameter.text: value for parameter, value in zip(definition.parameters, arguments, strict=True)}
        body = self.resolve(definition.body, scope, is_constraint)
        self._expanding.pop()
        return Expression("constant", place, detail=True, uses_param=True) if name in self._relaxed else body

    def _param(self, definition: Definition, place: Place) -> Value:
        name = definition.name.text
        if name not in self.values:
            self._enter(name, place)
            body = self.resolve(definition.body, {})
            if body.variables or any(_misused_method(node) for node in body.walk() if node.kind == "method"):
                raise GrammarError()  # the cause is already noted
            self.values[name] = self._evaluator.closure(body)({})
            self._expanding.pop()
        return self.values[name]

    def _enter(self, name: str, place: Place) -> None:
        if name in self._expanding:
            # The same words from whichever member the cycle is entered, so that it is reported once.
            cycle = self._expanding[self._expanding.index(name) :]
            first = cycle.index(min(cycle))
            cycle = cycle[first:] + cycle[: first + 1]
            place = self._source.definitions[cycle[0]].name.place
            raise error_at(place, f"`{cycle[0]}` depends on itself, in a cycle: {' -> '.join(cycle)}")
        self._expanding.append(name)


def _misused_method(node: Expression) -> list[Diagnostic]:
    name, given = node.detail, len(node.parts) - 1
    if name not in METHODS:
        return [Diagnostic(node.place, f"text has no method `{name}`", choices_hint(name, METHODS, "methods"))]
    if given != (wanted := METHODS[name][1]):
        return [Diagnostic(node.place, f"`{name}` takes {arguments_counted(wanted)}, but is given {given}")]
    return []


def _with_fallbacks(node: Expression) -> Expression:
    """A truth value cannot be produced, so where words are wanted `a or b` is free to mean: b if a is empty."""
    if node.kind not in ("or", "if", "list", "method") and (node.kind, node.detail) != ("binary", "~"):
        return node
    parts = [part if (node.kind, at) == ("if", 0) else _with_fallbacks(part) for at, part in enumerate(node.parts)]
    if node.kind == "or":
        return Expression("binary", node.place, *parts, detail="or")
    return Expression(node.kind, node.place, *parts, detail=node.detail)
