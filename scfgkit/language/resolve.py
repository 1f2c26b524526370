"""Checking every name, and writing params, defines and constraints into the rules that use them."""

import math
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from scfgkit.language.evaluate import Evaluator, OutOfSteps
from scfgkit.language.operators import FUNCTIONS
from scfgkit.language.source import Source
from scfgkit.language.templates import Labels, misnamed, region_name, reserved_outputs, texts_asked
from scfgkit.language.tree import (
    Alternative,
    Call,
    Definition,
    Draw,
    Expression,
    Item,
    Mention,
    Name,
    Piece,
    Region,
    Template,
    WrittenTemplate,
    too_deep,
)
from scfgkit.language.values import BadValue, Items, Row, Table, Value, simplest, text_of
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, ScfgError, choices_hint, did_you_mean, error_at
from scfgkit.plumbing.text import normalise

DEFAULT_END = "</s>"

_Scope = Mapping[str, Expression]


@dataclass(frozen=True)
class Program:
    """A grammar whose expressions hold only constants, variables and built-in functions."""

    source: Source
    rules: dict[str, list[Alternative]]
    start: str
    end: str
    params: dict[str, Value]
    constraints: tuple[str, ...]
    outputs: tuple[str, ...]
    # The outputs and parts that each head is asked for. Every alternative of the head has a template for each.
    texts: dict[str, frozenset[str]]

    def alternatives(self) -> Iterator[Alternative]:
        for alternatives in self.rules.values():
            yield from alternatives


def resolve(
    source: Source, params: Mapping[str, object], relax: Collection[str], start: str | None, evaluator: Evaluator
) -> Program:
    named = {kind: [n for n, d in source.definitions.items() if d.kind == kind] for kind in ("param", "constraint")}
    for names, known, what in [
        (params, named["param"], "param"),
        (relax, named["constraint"], "constraint"),
        ([] if start is None else [start], source.rules, "nonterminal"),
    ]:
        for name in names:
            if name not in known:
                raise ScfgError(f"{source.file} has no {what} `{name}`; {choices_hint(str(name), known, f'{what}s')}")
    relaxed = {*relax, *(name.text for name in source.relaxed)}
    resolver = _Resolver(source, {name: _given(name, value) for name, value in params.items()}, relaxed, evaluator)
    for stated in source.relaxed:
        if stated.text not in named["constraint"]:
            hint = choices_hint(stated.text, named["constraint"], "constraints")
            resolver.errors.append(Diagnostic(stated.place, f"there is no constraint `{stated.text}`", hint))
    start = resolver.start(start)
    rules = resolver.rules()
    texts, lacking = texts_asked(rules, [start], resolver.outputs)
    if errors := [*resolver.errors, *reserved_outputs(source.outputs), *lacking]:
        raise GrammarError(*errors)
    values = {name: resolver.values[name] for name in named["param"]}
    in_force = tuple(name for name in named["constraint"] if name not in relaxed)
    return Program(source, rules, start, resolver.end, values, in_force, resolver.outputs, texts)


def _given(name: str, value: object) -> Value:
    """A param's value from Python. A float means the decimal that it prints as, so 0.7 + 0.3 is exactly 1."""
    try:
        if isinstance(value, np.bool_ | np.ndarray):
            value = value.tolist()
        if isinstance(value, bool | Row | Table):
            return value
        if isinstance(value, str):
            return text_of(normalise(value))
        if isinstance(value, numbers.Rational):
            return simplest(Fraction(int(value.numerator), int(value.denominator)))
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return simplest(Fraction(str(value)))
        if isinstance(value, list | tuple | range):
            return Items.of(_given(name, item) for item in value[: limits.LIST_ITEMS + 1])
    except BadValue as error:
        raise ScfgError(f"param `{name}`: {error.message}") from None
    raise ScfgError(f"param `{name}` must be a finite number, a truth value, text or a list, not {value!r:.60}")


def _count(number: int) -> str:
    return f"{number} argument{'s' * (number != 1)}"


class _Resolver:
    def __init__(self, source: Source, values: dict[str, Value], relaxed: set[str], evaluator: Evaluator) -> None:
        self.source, self.values, self.relaxed, self.evaluator = source, values, relaxed, evaluator
        self.errors: list[Diagnostic] = []
        self.expanding: list[str] = []
        self.depth = 0
        self.outputs = tuple(dict.fromkeys(name.text for name in source.outputs))
        # While a template is resolved: the names of its alternative's items, and the positions that it asks for.
        self.labels: Labels | None = None
        self.positions: dict[str, int] = {}
        self.end = text_of(source.end.text) if source.end else DEFAULT_END
        if source.end and len(self.end.split()) != 1:
            self.errors.append(Diagnostic(source.end.place, "the end marker must be one word", 'as in end "."'))

    @contextmanager
    def _collecting(self, place: Place) -> Iterator[None]:
        """Note an error that stops one statement, and go on to the next."""
        try:
            yield
        except GrammarError as error:
            self.errors += error.diagnostics
        except OutOfSteps:
            passed = Diagnostic(place, "this passes the limit on the work of expansion", "--max-rules raises it")
            raise GrammarError(*self.errors, passed) from None
        self.expanding.clear()
        self.labels = None
        self.depth = 0

    def start(self, given: str | None) -> str:
        rules, stated = self.source.rules, self.source.start
        if stated and stated.text not in rules:
            self.errors.append(self._undefined(stated.text, stated.place, ()))
        name = given or self.source.start_name
        if name in rules and rules[name][0].parameters:
            place = stated.place if stated and not given else rules[name][0].head.place
            hint = "name another with `start`, or put its rule first"
            self.errors.append(Diagnostic(place, f"the start symbol `{name}` cannot take arguments", hint))
        return name

    def rules(self) -> dict[str, list[Alternative]]:
        for name, definition in self.source.definitions.items():
            with self._collecting(definition.name.place):
                if definition.kind == "param":
                    self._param(definition, definition.name.place)
                elif definition.kind != "table":
                    self.expanding.append(name)
                    scope = self._bind({}, definition.parameters)
                    self._resolve(definition.body, scope, definition.kind == "constraint")
        rules: dict[str, list[Alternative]] = {head: [] for head in self.source.rules}
        for head, alternatives in self.source.rules.items():
            for alternative in alternatives:
                with self._collecting(alternative.place):
                    rules[head].append(self._alternative(alternative, alternatives[0]))
        return rules

    def _bind(self, scope: _Scope, names: Sequence[Name]) -> dict[str, Expression]:
        bound = dict(scope)
        for name in names:
            if name.text in bound:
                self.errors.append(Diagnostic(name.place, f"there is already a variable `{name.text}`", "rename one"))
            bound[name.text] = Expression("variable", name.place, detail=name.text)
        return bound

    def _alternative(self, alternative: Alternative, first: Alternative) -> Alternative:
        if len(alternative.parameters) != len(first.parameters):
            there = f"{len(first.parameters)} on line {first.head.place.line}"
            message = f"`{first.head.text}` takes {_count(len(alternative.parameters))} here, but {there}"
            self.errors.append(Diagnostic(alternative.head.place, message))
        if len(alternative.draws) > limits.DRAWS:
            raise error_at(alternative.place, f"this alternative passes the limit of {limits.DRAWS} draws")
        drawn = {draw.variable.text for draw in alternative.draws}
        scope = self._bind({}, alternative.parameters)
        hint = "a weight in brackets cannot use a drawn variable; write it after the draw, with `by`"
        weight = self._before_draws(alternative.weight, scope, drawn, hint)
        draws = []
        hint = "variables are drawn from left to right, so draw it earlier"
        for draw in alternative.draws:
            domain = self._before_draws(draw.domain, scope, drawn, hint)
            scope = self._bind(scope, [draw.variable])
            draws.append(Draw(draw.variable, domain or draw.domain, self._before_draws(draw.by, scope, drawn, hint)))
        items: list[Item] = []
        spans = []
        for written in alternative.items:
            first_item = len(items)
            items += self._items(written, scope)
            spans.append(range(first_item, len(items)))
        where = alternative.where and self._resolve(alternative.where, scope, True)
        # Judged on what was written, so that relaxing a constraint does not turn a test into a switch.
        is_switch = alternative.where and not any(
            n.kind == "name" and n.detail in drawn for n in alternative.where.walk()
        )
        switch, where = (where, None) if is_switch else (None, where)
        templates = self._templates(alternative, spans, scope)
        return Alternative(
            tuple(items), weight, tuple(draws), where, alternative.place, alternative.head, alternative.parameters,
            switch, templates=templates,
        )  # fmt: skip

    def _templates(self, alternative: Alternative, spans: list[range], scope: _Scope) -> dict[str, Template]:
        if not (self.outputs or alternative.labels or alternative.written_templates):
            return {}
        self.errors += misnamed(alternative)
        labels = Labels(alternative, spans)
        templates = {each.name.text: self._template(each, labels, scope) for each in alternative.written_templates}
        self.evaluator.spend(len(self.outputs) * len(spans))
        return templates | {name: labels.default(name) for name in self.outputs if name not in templates}

    def _template(self, written: WrittenTemplate, labels: Labels, scope: _Scope) -> Template:
        self.positions = {}
        regions = []
        for position, labelled in enumerate(written.items):
            item = labelled.item
            with self._collecting(item.place):
                self.labels = labels
                pieces: Iterable[Piece] = ()
                if isinstance(item, Mention):
                    pieces = labels.texts(item, written.name.text)
                elif isinstance(item, Expression):
                    pieces = self._words(item, scope)
                regions.append(Region(region_name(labelled, position), tuple(pieces), item.place))
        return Template(written.name.text, written.name.place, tuple(regions), self.positions)

    def _position(self, node: Expression) -> Expression:
        if self.labels is None or self.expanding:
            raise error_at(node.place, "`position` may stand only in a template", "write it after `=> name:`")
        if [part.kind for part in node.parts] != ["name"]:
            raise error_at(node.place, "`position` takes the name of one item", "label the item, as in `a:NP`")
        name = Name(node.parts[0].detail, node.parts[0].place)
        self.positions[f"position({name.text})"] = self.labels.start_of(name)
        return Expression("variable", node.place, detail=f"position({name.text})")

    def _before_draws(self, node: Expression | None, scope: _Scope, drawn: set[str], hint: str) -> Expression | None:
        for part in node.walk() if node else ():
            name = part.detail if part.kind == "name" else None
            if name in drawn and name not in scope and name not in self.source.definitions:
                self.errors.append(Diagnostic(part.place, f"`{name}` is not drawn yet here", hint))
                return None
        return node and self._resolve(node, scope)

    def _items(self, item: Item, scope: _Scope) -> Iterator[Item]:
        if isinstance(item, Call):
            rules = self.source.rules.get(item.name)
            if rules is None:
                self.errors.append(self._undefined(item.name, item.place, scope))
            elif len(item.arguments) != (wanted := len(rules[0].parameters)):
                message = f"`{item.name}` takes {_count(wanted)}, but is given {len(item.arguments)}"
                self.errors.append(Diagnostic(item.place, message, f"see line {rules[0].head.place.line}"))
            yield replace(item, arguments=tuple(self._resolve(argument, scope) for argument in item.arguments))
            return
        for node in self._words(item, scope):
            if node.kind == "constant" and isinstance(node.detail, str) and self.end in node.detail.split():
                self.errors.append(produces_marker(node.place, self.end))
            yield node

    def _words(self, item: Expression, scope: _Scope) -> Iterator[Expression]:
        pending = [self._resolve(item, scope)]
        while pending:
            node = pending.pop()
            if node.kind == "list":
                pending += reversed(node.parts)
            else:
                # A node of its own for each item, since items are told apart by identity.
                yield Expression(node.kind, node.place, *node.parts, detail=node.detail, uses_param=node.uses_param)

    def _undefined(self, name: str, place: Place, scope: Collection[str]) -> Diagnostic:
        definition = self.source.definitions.get(name)
        if name in scope or (definition and definition.kind in ("param", "define")):
            hint = f"write `{{{name}}}` to produce a {definition.kind if definition else 'variable'}"
        elif definition and definition.kind == "table":
            hint = f"`{name}` is a table; produce a row of it with `{{x}} for x in {name}`"
        else:
            near = did_you_mean(name, self.source.rules) if len(self.errors) < 100 else ""
            quotes = f'a word needs quotes: "{name}"' if not (near and name[0].isupper()) else ""
            hint = " ".join(filter(None, [near, quotes]))
        return Diagnostic(place, f"no rule defines the nonterminal `{name}`", hint)

    def _resolve(self, node: Expression, scope: _Scope, constraint_allowed: bool = False) -> Expression:
        if node.kind == "constant":
            return node
        self.evaluator.spend(10)
        if node.kind == "call" and node.detail == "position" and "position" not in self.source.definitions:
            return self._position(node)
        self.depth += 1
        if self.depth > 2 * limits.EXPRESSION_DEPTH:
            raise too_deep(node.place)
        logical = node.kind in ("and", "or")
        parts = [self._resolve(part, scope, constraint_allowed and logical) for part in node.parts]
        if node.kind in ("name", "call"):
            resolved = self._name(node, parts, scope, constraint_allowed)
        else:
            if logical:
                parts = [inner for part in parts for inner in (part.parts if part.kind == node.kind else [part])]
            resolved = Expression(node.kind, node.place, *parts, detail=node.detail)
        if resolved.size > limits.EXPRESSION_PARTS:
            raise error_at(node.place, f"this expression passes the limit of {limits.EXPRESSION_PARTS:,} parts")
        self.depth -= 1
        return resolved

    def _name(self, node: Expression, arguments: list[Expression], scope: _Scope, allowed: bool) -> Expression:
        name, called = node.detail, node.kind == "call"
        definition = None if name in scope else self.source.definitions.get(name)
        if name in scope and not called:
            bound = scope[name]
            return Expression("variable", node.place, detail=bound.detail) if bound.kind == "variable" else bound
        if definition and definition.kind in ("define", "constraint"):
            return self._written_in(definition, node.place, arguments, allowed)
        if definition and not called:
            is_param = definition.kind == "param"
            value = self._param(definition, node.place) if is_param else definition.body.detail
            return Expression("constant", node.place, detail=value, uses_param=is_param)
        if called and name in FUNCTIONS:
            _, fewest, most = FUNCTIONS[name]
            if not fewest <= len(arguments) <= most:
                raise error_at(node.place, f"`{name}` cannot take {_count(len(arguments))}")
            return Expression("call", node.place, *arguments, detail=name)
        if definition or name in scope:
            raise error_at(node.place, f"`{name}` is a {definition.kind if definition else 'variable'}, not a function")
        known = [*scope, *self.source.definitions, *(FUNCTIONS if called else ["true", "false"])]
        hint = did_you_mean(name, known) if len(self.errors) < 100 else ""
        if not hint and not called:
            hint = (
                "a nonterminal cannot be in an expression"
                if name in self.source.rules
                else f'a word needs quotes: "{name}"'
            )
        self.errors.append(Diagnostic(node.place, f"`{name}` is not defined", hint))
        return Expression("variable", node.place, detail=name)

    def _written_in(
        self, definition: Definition, place: Place, arguments: list[Expression], allowed: bool
    ) -> Expression:
        name, is_constraint = definition.name.text, definition.kind == "constraint"
        if is_constraint and not allowed:
            message = f"constraint `{name}` may stand only in a `where` or another constraint, under `and` and `or`"
            raise error_at(place, message, "relaxing it must never forbid anything; a `define` may stand anywhere")
        if len(arguments) != len(definition.parameters):
            message = f"`{name}` takes {_count(len(definition.parameters))}, but is given {len(arguments)}"
            raise error_at(place, message, f"see line {definition.name.place.line}")
        self._enter(name, place)
        scope = {parameter.text: value for parameter, value in zip(definition.parameters, arguments, strict=True)}
        body = self._resolve(definition.body, scope, is_constraint)
        self.expanding.pop()
        return Expression("constant", place, detail=True, uses_param=True) if name in self.relaxed else body

    def _param(self, definition: Definition, place: Place) -> Value:
        name = definition.name.text
        if name not in self.values:
            self._enter(name, place)
            body = self._resolve(definition.body, {})
            if body.variables:  # only an undefined name, already noted, leaves one here
                raise GrammarError()
            self.values[name] = self.evaluator.closure(body)({})
            self.expanding.pop()
        return self.values[name]

    def _enter(self, name: str, place: Place) -> None:
        if name in self.expanding:
            # The same words from whichever member the cycle is entered, so that it is reported once.
            cycle = self.expanding[self.expanding.index(name) :]
            first = cycle.index(min(cycle))
            cycle = cycle[first:] + cycle[: first + 1]
            place = self.source.definitions[cycle[0]].name.place
            raise error_at(place, f"`{cycle[0]}` depends on itself, in a cycle: {' -> '.join(cycle)}")
        self.expanding.append(name)


def produces_marker(place: Place, end: str) -> Diagnostic:
    return Diagnostic(place, f'no rule may produce the end marker "{end}"', "it is added to every sentence for you")
