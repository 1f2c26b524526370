"""The options of a draw: the values of its domain, with their weights, and with like rows gathered in classes."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from scfgkit.compiler.classes import RowClass, WordClasses
from scfgkit.compiler.plan import context
from scfgkit.language.evaluate import Bindings, Evaluator
from scfgkit.language.tree import Alternative, Draw, Expression
from scfgkit.language.values import BadValue, Number, Row, Table, Value, as_list, as_weight, describe, weight_as_float
from scfgkit.plumbing.errors import Diagnostic, GrammarError, error_at

_STEPS_PER_VALUE = 4


class Drawn(NamedTuple):
    value: Value
    weight: float
    log_ways: float


class Draws:
    def __init__(self, classes: WordClasses, evaluator: Evaluator) -> None:
        self._classes, self._evaluator = classes, evaluator
        self._contexts: dict[Draw, list[Expression]] = {}
        self._options: dict[Hashable, list[Drawn]] = {}
        self._weighted: dict[Table, list[tuple[Value, float]]] = {}
        self._interned: dict[tuple[tuple[Row, float], ...], RowClass] = {}

    def options(self, alternative: Alternative, draw: Draw, bindings: Bindings) -> list[Drawn]:
        if draw not in self._contexts:
            own = frozenset([draw.variable.text])
            self._contexts[draw] = [node for part in (draw.domain, draw.by) if part for node in context(part, own)]
        key = draw, self._evaluator.fingerprint(self._contexts[draw], bindings)
        if key not in self._options:
            self._options[key] = self._gathered(alternative, draw, self._values(draw, bindings))
        return self._options[key]

    def _values(self, draw: Draw, bindings: Bindings) -> list[tuple[Value, float]]:
        """Most draws are of a whole table by its own weights, which are read once."""
        if draw.by or not isinstance(table := draw.domain.detail, Table):
            return weighted_values(self._evaluator, draw, bindings)
        if table in self._weighted:
            self._evaluator.spend(len(table.rows) * _STEPS_PER_VALUE)
        else:
            self._weighted[table] = weighted_values(self._evaluator, draw, bindings)
        return self._weighted[table]

    def _gathered(self, alternative: Alternative, draw: Draw, weighted: list[tuple[Value, float]]) -> list[Drawn]:
        members = [(value, weight) for value, weight in weighted if isinstance(value, Row)]
        if len(members) < len(weighted) or not members:
            return [Drawn(value, weight, 0.0) for value, weight in weighted]
        groups: dict[Hashable, list[tuple[Row, float]]] = {}
        signatures = self._classes.signatures(alternative, draw, [row for row, _ in members])
        for signature, member in zip(signatures, members, strict=True):
            groups.setdefault(signature, []).append(member)
        return [self._as_one(group) for group in groups.values()]

    def _as_one(self, members: list[tuple[Row, float]]) -> Drawn:
        first, total, log_ways = members[0][0], math.fsum(weight for _, weight in members), math.log(len(members))
        # A list may repeat a row. As a class it would be a new value each time that a recursion listed it again.
        if all(row is first for row, _ in members):
            return Drawn(first, total, log_ways)
        heaviest = max(weight for _, weight in members)
        relative = tuple((row, weight / heaviest) for row, weight in members)
        row_class = self._interned.setdefault(relative, RowClass(relative))
        return Drawn(row_class, total, log_ways)


def weighted_values(evaluator: Evaluator, draw: Draw, bindings: Bindings) -> list[tuple[Value, float]]:
    """Those of the domain whose weight is not 0."""
    values = evaluator.closure(draw.domain, as_domain)(bindings)
    evaluator.spend(len(values) * (_STEPS_PER_VALUE + (draw.by.size if draw.by else 0)))
    by = draw.by and evaluator.closure(draw.by, as_weight)
    weighted = []
    for value, weight in zip(values, _row_weights(values), strict=True):
        if weight and by:
            weight *= by({**bindings, draw.variable.text: value})
        try:
            if weight:
                weighted.append((value, weight_as_float(weight)))
        except BadValue as error:
            raise error_at(draw.by.place if draw.by else value.place, error.message) from None
    return weighted


def as_domain(value: Value) -> Sequence[Value]:
    if isinstance(value, Row):
        raise BadValue(f"a domain is a table, a list, a range or a cell, but this is {describe(value)}")
    return as_list(value)


def _row_weights(values: Sequence[Value]) -> list[Number]:
    weights: list[Number] = []
    errors = []
    for row in values:
        if not isinstance(row, Row) or "weight" not in row.table.columns:
            weights.append(1)
            continue
        try:
            weights.append(as_weight(row.cell("weight")))
        except BadValue as error:
            hint = "each row of a table with a `weight` column needs a finite number there; 0 leaves it out"
            errors.append(Diagnostic(row.place, f"bad weight: {error.message}", error.hint or hint))
    if errors:
        raise GrammarError(*errors)
    return weights
