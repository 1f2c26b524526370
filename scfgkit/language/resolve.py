"""Checking the names in every rule, and making a program of those that are right."""

import math
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from scfgkit.language.evaluate import Evaluator
from scfgkit.language.inlining import Inliner, Scope, arguments_counted
from scfgkit.language.program import Program
from scfgkit.language.source import Source
from scfgkit.language.syntax_errors import EPSILONS, epsilon_hint
from scfgkit.language.templates import Labels, misnamed, region_name, reserved_outputs, texts_asked
from scfgkit.language.tree import (
    Alternative,
    Draw,
    Expression,
    Item,
    Mention,
    Piece,
    Region,
    Template,
    WrittenTemplate,
)
from scfgkit.language.values import BadValue, Items, Row, Table, Value, simplest, text_of, words_of
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, HintWithEdit, Place, ScfgError, choices_hint, error_at
from scfgkit.plumbing.text import normalise

DEFAULT_END = "</s>"


def resolve(
    source: Source, params: Mapping[str, object], relax: Collection[str], start: str | None, evaluator: Evaluator
) -> Program:
    program = resolve_leniently(source, params, relax, start, evaluator)
    if program.errors:
        raise GrammarError(*program.errors, *source.warnings)
    return program


def resolve_leniently(
    source: Source, params: Mapping[str, object], relax: Collection[str], start: str | None, evaluator: Evaluator
) -> Program:
    """As much of the program as can be understood, with its errors and those of the source."""
    named = {kind: [n for n, d in source.definitions.items() if d.kind == kind] for kind in ("param", "constraint")}
    for names, known, what in [
        (params, named["param"], "param"),
        (relax, named["constraint"], "constraint"),
        ([] if start is None else [start], source.rules, "nonterminal"),
    ]:
        for name in names:
            if name not in known and not source.errors:
                raise ScfgError(f"{source.file} has no {what} `{name}`; {choices_hint(str(name), known, f'{what}s')}")
    relaxed = {*relax, *(name.text for name in source.relaxed)}
    inliner = Inliner(source, {name: _given(name, value) for name, value in params.items()}, relaxed, evaluator)
    for stated in source.relaxed:
        if stated.text not in named["constraint"] and not source.may_define(stated.text):
            hint = choices_hint(stated.text, named["constraint"], "constraints")
            inliner.errors.append(Diagnostic(stated.place, f"there is no constraint `{stated.text}`", hint))
    resolver = _Resolver(source, inliner, evaluator)
    starts = resolver.starts(start)
    rules, lazy, listed_words = resolver.rules(), resolver.lazy(), resolver.listed_words()
    texts, lacking = texts_asked(rules, starts, resolver.outputs)
    # An output whose declaration was not understood would be taken for a part.
    lacking = [] if source.may_define("outputs") else lacking
    return Program(
        source,
        rules,
        start or source.start_name,
        resolver.end,
        {name: inliner.values[name] for name in named["param"] if name in inliner.values},
        tuple(name for name in named["constraint"] if name not in relaxed),
        resolver.outputs,
        texts,
        (*source.errors, *inliner.errors, *reserved_outputs(source.outputs), *lacking),
        frozenset(resolver.called_blindly),
        lazy,
        listed_words,
    )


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


def _listed(value: Value) -> list[tuple[str, str]]:
    return list(words_of(Items.of(value.rows) if isinstance(value, Table) else value))


class _Resolver:
    def __init__(self, source: Source, inliner: Inliner, evaluator: Evaluator) -> None:
        self.source, self.inliner, self.evaluator, self.errors = source, inliner, evaluator, inliner.errors
        self.outputs = tuple(dict.fromkeys(name.text for name in source.outputs))
        self.called_blindly = set(source.rules if source.lacks_a_file else source.in_bad_statements)
        self.end = text_of(source.end.text) if source.end else DEFAULT_END
        if source.end and len(self.end.split()) != 1:
            self.errors.append(Diagnostic(source.end.place, "the end marker must be one word", 'as in end "."'))

    def starts(self, given: str | None) -> list[str]:
        """The start symbol, or nothing if a statement that was not understood may have set another."""
        rules, stated = self.source.rules, self.source.start
        if stated and stated.text not in rules:
            self._undefined(stated.text, stated.place, ())
        if self.source.errors and not (given or stated):
            return []
        name = given or self.source.start_name
        if name in rules and rules[name][0].parameters:
            place = stated.place if stated and not given else rules[name][0].head.place
            hint = "name another with `start`, or put its rule first"
            self.errors.append(Diagnostic(place, f"the start symbol `{name}` cannot take arguments", hint))
        return [name]

    def rules(self) -> dict[str, list[Alternative]]:
        for definition in self.source.definitions.values():
            with self.inliner.collecting(definition.name.place):
                self.inliner.check(definition)
        rules: dict[str, list[Alternative]] = {head: [] for head in self.source.rules}
        for head, alternatives in self.source.rules.items():
            for alternative in alternatives:
                before = len(rules[head])
                with self.inliner.collecting(alternative.place):
                    rules[head].append(self._alternative(alternative, alternatives[0]))
                if len(rules[head]) == before:
                    self.called_blindly.update(call.name for call in alternative.calls)
        return rules

    def lazy(self) -> frozenset[str]:
        for name in self.source.lazy:
            if name.text not in self.source.rules and not self.source.may_define(name.text):
                hint = self.inliner.near(name.text, self.source.rules)
                self.errors.append(Diagnostic(name.place, f"no rule defines the nonterminal `{name.text}`", hint))
        return frozenset(name.text for name in self.source.lazy)

    def listed_words(self) -> tuple[tuple[str, str], ...]:
        words: list[tuple[str, str]] = []
        for body in self.source.word_lists:
            with self.inliner.collecting(body.place):
                before, resolved = len(self.errors), self.inliner.resolve(body, {})
                if len(self.errors) == before and not resolved.variables:
                    words += self.evaluator.closure(resolved, _listed)({})
        return tuple(each for each in words if each[0] != self.end)

    def _alternative(self, alternative: Alternative, first: Alternative) -> Alternative:
        if len(alternative.parameters) != len(first.parameters):
            there = f"{len(first.parameters)} on line {first.head.place.line}"
            message = f"`{first.head.text}` takes {arguments_counted(len(alternative.parameters))} here, but {there}"
            self.errors.append(Diagnostic(alternative.head.place, message))
            self.called_blindly.add(first.head.text)
        if len(alternative.draws) > limits.DRAWS:
            raise error_at(alternative.place, f"this alternative passes the limit of {limits.DRAWS} draws")
        drawn = {draw.variable.text for draw in alternative.draws}
        scope = self.inliner.bind({}, alternative.parameters)
        hint = "a weight in brackets cannot use a drawn variable; write it after the draw, with `by`"
        weight = self._before_draws(alternative.weight, scope, drawn, hint)
        draws = []
        hint = "variables are drawn from left to right, so draw it earlier"
        for draw in alternative.draws:
            domain = self._before_draws(draw.domain, scope, drawn, hint)
            scope = self.inliner.bind(scope, [draw.variable])
            unknown = domain or Expression("variable", draw.domain.place, detail="?")
            draws.append(Draw(draw.variable, unknown, self._before_draws(draw.by, scope, drawn, hint)))
        items: list[Item] = []
        spans = []
        for written in alternative.items:
            first_item = len(items)
            items += self._items(written, scope)
            spans.append(range(first_item, len(items)))
        where = alternative.where and self.inliner.resolve(alternative.where, scope, True)
        # Judged on what was written, so that relaxing a constraint does not turn a test into a switch.
        is_switch = alternative.where and not any(
            n.kind == "name" and n.detail in drawn for n in alternative.where.walk()
        )
        switch, where = (where, None) if is_switch else (None, where)
        templates = self._templates(alternative, spans, scope)
        return Alternative(
            tuple(items), weight, tuple(draws), where, alternative.place, alternative.head, alternative.parameters,
            switch, alternative.weight_span, templates=templates,
        )  # fmt: skip

    def _before_draws(self, node: Expression | None, scope: Scope, drawn: set[str], hint: str) -> Expression | None:
        for part in node.walk() if node else ():
            name = part.detail if part.kind == "name" else None
            if name in drawn and name not in scope and name not in self.source.definitions:
                self.errors.append(Diagnostic(part.place, f"`{name}` is not drawn yet here", hint))
                return None
        return node and self.inliner.resolve(node, scope)

    def _items(self, item: Item, scope: Scope) -> Iterator[Item]:
        if isinstance(item, Expression):
            for node in self.inliner.words(item, scope):
                if node.kind == "constant" and isinstance(node.detail, str) and self.end in node.detail.split():
                    self.errors.append(produces_marker(node.place, self.end))
                yield node
            return
        rules = self.source.rules.get(item.name)
        if rules is None:
            self._undefined(item.name, item.place, scope)
        elif len(item.arguments) != (wanted := len(rules[0].parameters)):
            message = f"`{item.name}` takes {arguments_counted(wanted)}, but is given {len(item.arguments)}"
            self.errors.append(Diagnostic(item.place, message, f"see line {rules[0].head.place.line}"))
            self.called_blindly.add(item.name)
        yield replace(item, arguments=tuple(self.inliner.resolve(argument, scope) for argument in item.arguments))

    def _templates(self, alternative: Alternative, spans: list[range], scope: Scope) -> dict[str, Template]:
        if not (self.outputs or alternative.labels or alternative.written_templates):
            return {}
        self.errors += misnamed(alternative)
        labels = Labels(alternative, spans)
        templates = {each.name.text: self._template(each, labels, scope) for each in alternative.written_templates}
        self.evaluator.spend(len(self.outputs) * len(spans))
        return templates | {name: labels.default(name) for name in self.outputs if name not in templates}

    def _template(self, written: WrittenTemplate, labels: Labels, scope: Scope) -> Template:
        positions: dict[str, int] = {}
        spans: dict[str, range] = {}
        regions = []
        for position, labelled in enumerate(written.items):
            item = labelled.item
            with self.inliner.collecting(item.place, (labels, positions, spans)):
                pieces: Iterable[Piece] = ()
                if isinstance(item, Mention):
                    pieces = labels.texts(item, written.name.text)
                elif isinstance(item, Expression):
                    pieces = self.inliner.words(item, scope)
                regions.append(Region(region_name(labelled, position), tuple(pieces), item.place))
        return Template(written.name.text, written.name.place, tuple(regions), positions, spans=spans)

    def _undefined(self, name: str, place: Place, scope: Collection[str]) -> None:
        if self.source.may_define(name):
            return
        definition = self.source.definitions.get(name)
        hint: str
        if name in scope or (definition and definition.kind in ("param", "define")):
            kind = definition.kind if definition else "variable"
            hint = HintWithEdit.of(f"write `{{{name}}}` to produce a {kind}", name, f"{{{name}}}")
        elif definition and definition.kind == "table":
            hint = f"`{name}` is a table; produce a row of it with `{{x}} for x in {name}`"
        elif name.casefold() in EPSILONS:
            hint = epsilon_hint(name)
        else:
            hint = near = self.inliner.near(name, self.source.rules)
            if not (near and name[0].isupper()):
                rights = near.rights if isinstance(near, HintWithEdit) else ()
                hint = HintWithEdit.of(f'{near} a word needs quotes: "{name}"'.lstrip(), name, *rights, f'"{name}"')
        self.errors.append(Diagnostic(place, f"no rule defines the nonterminal `{name}`", hint))


def produces_marker(place: Place, end: str) -> Diagnostic:
    return Diagnostic(place, f'no rule may produce the end marker "{end}"', "it is added to every sentence for you")
