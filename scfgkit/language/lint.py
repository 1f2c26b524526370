"""Errors and warnings that show without expanding the grammar."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from scfgkit.language.flow import Column, Flow
from scfgkit.language.resolve import Program
from scfgkit.language.templates import texts_asked, unread_templates
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Table, show
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, choices_hint, listing, warning

_NEARLY_ONE = Fraction(1, 20)
_ROUNDING = Fraction(1, 10**9)


def lint(program: Program, flow: Flow) -> list[Diagnostic]:
    """Raises for columns that cannot exist, and returns the warnings."""
    errors: list[Diagnostic] = []
    warnings = [*_unreachable_or_unread(program), *_nearly_one(program)]
    # A constraint is written in at each use, and a comparison in it is idle only if it is so at all of them.
    doubts: dict[tuple[Place, Place], list[Diagnostic | None]] = {}
    for alternative in program.alternatives():
        expressions = [*alternative.expressions(), *alternative.template_expressions()]
        for node in (node for expression in expressions for node in expression.walk()):
            if node.kind in ("column", "index"):
                errors += _missing_column(node, alternative, flow)
            elif node.kind == "compare" and not _switched_off(program, node.place):
                for left, right, doubt in _comparisons(node, alternative, flow):
                    doubts.setdefault((left.place, right.place), []).append(doubt)
    if errors:
        raise GrammarError(*errors)
    return warnings + [found[0] for found in doubts.values() if found[0] and all(found)]


def _switched_off(program: Program, place: Place) -> bool:
    return program.source.replaces_included and place.file not in program.source.own_files


def _missing_column(node: Expression, alternative: Alternative, flow: Flow) -> Iterator[Diagnostic]:
    named = node if node.kind == "column" else node.parts[1]
    if named is node or (named.kind == "constant" and isinstance(named.detail, str) and not named.uses_param):
        tables = flow.tables(node.parts[0], alternative)
        if tables and not any(named.detail in table.columns for table in tables):
            error = min(tables, key=lambda table: table.name).no_column(named.detail)
            yield Diagnostic(named.place, error.message, error.hint)


def _comparisons(
    node: Expression, alternative: Alternative, flow: Flow
) -> Iterator[tuple[Expression, Expression, Diagnostic | None]]:
    for operator, (left, right) in zip(node.detail, pairwise(node.parts), strict=True):
        if operator not in ("==", "!=", "in", "not in"):
            continue
        lefts = flow.tables(left, alternative)
        rights = flow.tables(right, alternative) if operator in ("==", "!=") else set()
        rights = {right.detail} if isinstance(right.detail, Table) else rights
        if lefts and rights:
            names = listing(sorted(table.name for table in lefts | rights))
            message = f"rows of different tables ({names}) are never equal"
            yield left, right, None if lefts & rights else warning(node.place, message, "compare their cells instead")
        for cells, other in [(left, right), (right, left)]:
            for literal in other.parts if other.kind == "list" else [other]:
                if literal.kind == "constant" and isinstance(literal.detail, str) and not literal.uses_param:
                    yield cells, literal, _absent_word(cells, literal, alternative, flow)


def _absent_word(cells: Expression, literal: Expression, alternative: Alternative, flow: Flow) -> Diagnostic | None:
    possible = flow.values(cells, alternative)
    columns = {Column(p, next(iter(p.columns))) if isinstance(p, Table) else p for p in possible}
    if not columns or not all(isinstance(column, Column) for column in columns):
        return None
    held = flow.texts(cells, alternative) or set()
    for word in literal.detail.split():
        if word not in held:
            names = listing(sorted(f"{c.table.name}.{c.name}" for c in columns if isinstance(c, Column)))
            hint = choices_hint(word, sorted(text for text in held if text and " " not in text), "words there")
            return warning(literal.place, f'no cell of {names} holds "{word}"', hint)
    return None


def _unreachable_or_unread(program: Program) -> Iterator[Diagnostic]:
    source = program.source
    pending = [program.start, source.start_name]
    reached = set(pending)
    while pending:
        called = {call.name for alternative in program.rules[pending.pop()] for call in alternative.calls}
        pending += called - reached
        reached |= called
    for head, (first, *_) in program.rules.items():
        if head not in reached and first.place.file in source.own_files:
            yield warning(first.head.place, f"no rule leads to `{head}`", f"the start symbol is `{program.start}`")
    asked, _ = texts_asked(program.rules, {program.start, source.start_name}, program.outputs)
    own = (each for each in program.alternatives() if each.head.text in reached and each.place.file in source.own_files)
    yield from unread_templates(own, asked, program.outputs)


def _nearly_one(program: Program) -> Iterator[Diagnostic]:
    for head, alternatives in program.source.rules.items():
        weights = [_literal_fraction(alternative.weight) for alternative in alternatives]
        total = sum(filter(None, weights), Fraction())
        has_switch = any(alternative.switch for alternative in program.rules[head])
        if None not in weights and len(weights) > 1 and not has_switch and _ROUNDING < abs(total - 1) <= _NEARLY_ONE:
            message = f"the weights of `{head}` sum to {show(total)}, not 1"
            yield warning(alternatives[0].head.place, message, "they are scaled to sum to 1; for a third, write [1/3]")


def _literal_fraction(weight: Expression | None) -> Fraction | None:
    if weight and weight.kind == "binary" and weight.detail == "/":
        above, below = (part.detail for part in weight.parts)
        return Fraction(above, below) if type(above) is type(below) is int and above < below and below else None
    if weight and weight.kind == "constant" and type(weight.detail) in (int, Fraction) and weight.detail < 1:
        return Fraction(weight.detail)
    return None
