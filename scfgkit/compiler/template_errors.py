"""Evaluating the expressions of templates, and finding at load those that fail for some derivation."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice, product

from scfgkit.compiler.classes import RowClass
from scfgkit.compiler.plan import context
from scfgkit.compiler.provenance import DrawsVariable, Instance, Provenance, variables_of
from scfgkit.language.evaluate import Bindings, Evaluator, OutOfSteps
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Row, Value, key_of, words_of
from scfgkit.plain.draft import Symbols
from scfgkit.plumbing.errors import Diagnostic, GrammarError, error_at

# Of an expression over several variables, so many cases are tried in full. After those, each row is still tried once.
_CASES = 2_000
_LAZY = ("if", "and", "or", "compare")

_Start = tuple[Symbols, dict[str, Value]]


def _words(value: Value) -> list[str]:
    return [word for word, _ in words_of(value)]


def template_words(evaluator: Evaluator, expression: Expression, bindings: Bindings) -> list[str]:
    return list(evaluator.closure(expression, _words)(bindings))


def check_templates(provenance: Provenance, evaluator: Evaluator) -> None:
    """Only values that some derivation gives are tried, so this never adds an error."""
    starts: defaultdict[Alternative, list[_Start]] = defaultdict(list)
    for head, role in provenance.roles.items():
        for symbols, _, _, alternative, _ in provenance.draft.options[head]:
            if isinstance(role, Instance) and isinstance(alternative, Alternative) and alternative.templates:
                starts[alternative].append(
                    (symbols, dict(zip(variables_of(alternative), role.arguments, strict=False)))
                )
    errors: list[Diagnostic] = []
    for alternative, uses in starts.items():
        drawn = {draw.variable.text for draw in alternative.draws}
        for node, is_whole in _known_at_load(alternative):
            closure = evaluator.closure(node, _words if is_whole else None)
            try:
                for bindings in _with_rows(_bindings(provenance, uses, node.variables), drawn):
                    evaluator.spend(node.size)
                    closure(bindings)
            except GrammarError as error:
                errors += error.diagnostics
            except OutOfSteps:
                message = "this template passes the limit on the work of expansion"
                raise error_at(node.place, message, "--max-rules raises it") from None
    if errors:
        raise GrammarError(*errors)


def _known_at_load(alternative: Alternative) -> Iterator[tuple[Expression, bool]]:
    """Each expression or, if it needs the sentence, those of its parts that do not, and are sure to be evaluated."""
    for template in alternative.templates.values():
        late = template.late_variables
        for expression in template.expressions:
            if not expression.variables & late:
                yield expression, True
            elif not any(node.kind in _LAZY and node.variables & late for node in expression.walk()):
                yield from ((part, False) for part in context(expression, late))


def _bindings(provenance: Provenance, starts: list[_Start], names: frozenset[str]) -> Iterator[dict[str, Value]]:
    """The values that these variables have together, found by following the draws. Some may be classes."""
    pending = [(symbols, {name: known[name] for name in names & known.keys()}) for symbols, known in reversed(starts)]
    seen: set[Hashable] = set()
    while pending and (len(names) < 2 or len(seen) < 10 * _CASES):
        symbols, known = pending.pop()
        helper = -1
        if len(known) < len(names):
            helper = next(each for each in symbols if isinstance(provenance.roles.get(each), DrawsVariable))
        if (key := (helper, *(key_of(known[name]) for name in sorted(known)))) in seen:
            continue
        seen.add(key)
        if isinstance(role := provenance.roles.get(helper), DrawsVariable):
            name = role.alternative.draws[role.stage - 1].variable.text
            for option in reversed(provenance.draft.options[helper]):
                pending.append((option.symbols, {**known, name: option.witness} if name in names else known))  # type: ignore[dict-item]
        else:
            yield known


def _with_rows(cases: Iterator[dict[str, Value]], drawn: set[str]) -> Iterator[Bindings]:
    """With a row in place of each class. Two parameters of one class may hold one row, so they are given the same."""
    tried: set[tuple[str, RowClass]] = set()
    left = _CASES
    for case in cases:
        classes = {name: (name * (name in drawn), each) for name, each in case.items() if isinstance(each, RowClass)}
        members = {key: [row for row, _ in key[1].members] for key in classes.values()}
        picks: list[dict[tuple[str, RowClass], Row]] = []
        if len(case) > 1:
            picks += (dict(zip(members, rows, strict=True)) for rows in islice(product(*members.values()), left))
            left -= len(picks)
        first = {key: rows[0] for key, rows in members.items()}
        for name, key in classes.items():
            if (name, key[1]) not in tried:
                tried.add((name, key[1]))
                picks += ({**first, key: row} for row in members[key])
        for pick in picks or [first]:
            yield {**case, **{name: pick[key] for name, key in classes.items()}}
