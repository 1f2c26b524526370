"""Errors and warnings that show without expanding the grammar."""

from collections.abc import Iterator
from fractions import Fraction

from scfgkit.language.flow import Flow
from scfgkit.language.lint_comparisons import doubtful_comparisons
from scfgkit.language.lint_words import doubtful_words
from scfgkit.language.program import Program
from scfgkit.language.reach import called_heads, reachable
from scfgkit.language.templates import texts_asked, unread_templates
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import show
from scfgkit.plumbing.errors import Diagnostic, said_once, warning

_NEARLY_ONE = Fraction(1, 20)
_ROUNDING = Fraction(1, 10**9)


def lint(program: Program, flow: Flow) -> list[Diagnostic]:
    found = [
        error
        for alternative in program.alternatives()
        for node in alternative.nodes()
        if node.kind in ("column", "index")
        for error in _missing_column(node, alternative, flow)
    ]
    # These judge by what is absent, which may be in a statement that was not understood.
    if not program.errors:
        scaled = said_once(_nearly_one(program), "nonterminal")
        found += [*_unreachable_or_unread(program), *scaled, *doubtful_comparisons(program, flow)]
    return [*found, *doubtful_words(program, flow)]


def _missing_column(node: Expression, alternative: Alternative, flow: Flow) -> Iterator[Diagnostic]:
    named = node if node.kind == "column" else node.parts[1]
    if named is node or (named.kind == "constant" and isinstance(named.detail, str) and not named.uses_param):
        tables = flow.tables(node.parts[0], alternative)
        if tables and not any(table.heading(named.detail) for table in tables):
            error = min(tables, key=lambda table: table.name).no_column(named.detail)
            yield Diagnostic(named.place, error.message, error.hint)


def _unreachable_or_unread(program: Program) -> Iterator[Diagnostic]:
    source = program.source
    starts = {program.start, source.start_name}
    reached = reachable(starts, called_heads(program))
    for head, (first, *_) in program.rules.items():
        if head not in reached and first.place.file in source.own_files:
            yield warning(first.head.place, f"no rule leads to `{head}`", f"the start symbol is `{program.start}`")
    asked, _errors = texts_asked(program.rules, starts, program.outputs)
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
