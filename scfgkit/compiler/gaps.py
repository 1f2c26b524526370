"""Warnings for an item in braces that produces an empty cell, and so leaves a word out in silence.

Whether a sentence really does so depends on every test in the grammar. So where an item could, the grammar is expanded
once more, with a marker word to stand in for the empty cell. The markers that survive pruning are the answer.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from scfgkit.compiler.expand import Expander
from scfgkit.language.evaluate import evaluator_for
from scfgkit.language.flow import Column, Flow, columns_among
from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Row, Table, show
from scfgkit.plumbing.errors import Diagnostic, HintWithEdit, ScfgError, listing, warning

# No file that can be read holds it.
_MARK = "\0"
_MARKER = re.compile(f"{_MARK}([0-9]{{1,9}}){_MARK}([0-9]{{0,9}})")


class _Suspect(NamedTuple):
    item: Expression
    columns: list[Column]
    has_method: bool


def empty_cells(program: Program, flow: Flow, max_rules: int) -> Iterator[Diagnostic]:
    suspects: list[_Suspect] = []
    gappy: dict[Column, bool] = {}

    def marked(item: Expression, alternative: Alternative, has_method: bool = False) -> Expression:
        if item.kind == "method":
            # It leaves an empty text empty, and could only spoil the marker.
            before, text = len(suspects), marked(item.parts[0], alternative, has_method=True)
            return text if len(suspects) > before else item
        if item.kind in ("if", "list") or (item.kind, item.detail) == ("binary", "or"):
            # Neither a condition nor a text with a fallback leaves a gap.
            safe = {"if": 1, "list": 0, "binary": len(item.parts) - 1}[item.kind]
            produced = [marked(part, alternative, has_method) for part in item.parts[safe:]]
            return Expression(item.kind, item.place, *item.parts[:safe], *produced, detail=item.detail)
        if item.kind not in ("variable", "column", "index"):
            return item
        values = flow.values(item, alternative)
        # An argument that may be a written "" is meant to be empty at times.
        columns = [] if "" in values or (None in values and item.kind == "variable") else columns_among(values)
        gappy.update((column, _has_gap(column)) for column in columns if column not in gappy)
        if not (columns := [column for column in columns if gappy[column]]):
            return item
        suspects.append(_Suspect(item, columns, has_method))
        return Expression("binary", item.place, item, _marker(len(suspects) - 1, item, alternative, flow), detail="or")

    def with_markers(alternative: Alternative) -> Alternative:
        """What a template that is read may leave out is produced after the items."""
        items = [marked(item, alternative) if isinstance(item, Expression) else item for item in alternative.items]
        for name in sorted(program.texts.get(alternative.head.text, ())):
            template = alternative.templates[name]
            for expression in (
                each for each in template.expressions if each.variables.isdisjoint(template.late_variables)
            ):
                before, item = len(suspects), marked(expression, alternative)
                if len(suspects) > before:
                    items.append(item)
        return replace(alternative, items=tuple(items))

    if not any(_has_empty_cell(definition.body.detail) for definition in program.source.definitions.values()):
        return
    try:
        rules = {head: list(map(with_markers, alternatives)) for head, alternatives in program.rules.items()}
        words = _words_of(replace(program, rules=rules, end=_MARK), max_rules) if suspects else ()
    except ScfgError:  # the markers took it over a limit
        return
    ranks: dict[int, set[int]] = {}
    for word in words:
        if (match := _MARKER.fullmatch(word)) and int(match[1]) < len(suspects):
            ranks.setdefault(int(match[1]), set()).add(int(match[2] or 0))
    yield from {suspects[number][0].place: _gap(*suspects[number], found) for number, found in ranks.items()}.values()


def _has_empty_cell(table: object) -> bool:
    return isinstance(table, Table) and not all(all(row.cells) for row in table.rows)


def _has_gap(column: Column) -> bool:
    """A row that is wholly empty is plainly meant in a table of one column, and has its own warning in another."""
    position = column.table.columns[column.name]
    return any(not row.cells[position] and any(row.cells) for row in column.table.rows)


def _marker(number: int, item: Expression, alternative: Alternative, flow: Flow) -> Expression:
    """The suspect's number and, if its row is at hand, the row's rank."""
    marker = Expression("constant", item.place, detail=f"{_MARK}{number}{_MARK}")
    row = next((node for node in [item, *item.parts[:1]] if flow.tables(node, alternative)), None)
    if row is None:
        return marker
    return Expression("binary", item.place, marker, Expression("call", item.place, row, detail="rank"), detail="~")


def _words_of(program: Program, max_rules: int) -> tuple[str, ...]:
    evaluator = evaluator_for(max_rules)
    draft = Expander(program, Flow(program), evaluator, max_rules).expand()
    return draft.finish(program.end, False).vocabulary if draft.prune() else ()


def _gap(item: Expression, columns: list[Column], has_method: bool, ranks: set[int]) -> Diagnostic:
    gaps: list[tuple[Row, Column]] = [
        (row, column)
        for column in columns
        for row in column.table.rows
        if not row.cell(column.name) and (row.rank in ranks or 0 in ranks)
    ]
    rows = dict.fromkeys(show(row) or f"line {row.place.line}" for row, _ in gaps)
    message = f"this produces nothing where {listing(dict.fromkeys(str(column) for _, column in gaps))} is empty"
    written = _as_written(item)
    meant = f'({written} or "")' if has_method else f'{{{written} or ""}}'
    hint = (
        f'see the row{"s" * (len(rows) > 1)} {listing(rows, 5)}; fill the cell, add `where {written} != ""`, '
        f"or write `{meant}` if it is meant"
    )
    if item.kind != "index" and not has_method:
        hint = HintWithEdit.of(hint, item.place.text, f'{item.place.text} or ""')
    return warning(item.place, message, hint)


def _as_written(node: Expression) -> str:
    if node.kind == "column":
        return f"{_as_written(node.parts[0])}.{node.detail}"
    if node.kind == "index":
        return f"{_as_written(node.parts[0])}[{_as_written(node.parts[1])}]"
    return node.place.text if node.kind in ("variable", "constant") else "…"
