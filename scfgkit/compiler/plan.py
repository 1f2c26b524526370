"""Cutting an alternative into stages, one for each draw, so that its draws need not be multiplied out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scfgkit.language.tree import Alternative, Draw, Expression, Item


class Stage(NamedTuple):
    """What can be settled once a variable is drawn. The first stage has no draw: it knows only the arguments."""

    draw: Draw | None
    # The earlier variables that this stage or a later one uses.
    carried: tuple[str, ...]
    # The parts of `where` that can now be tested, with their positions in it.
    tests: list[tuple[int, Expression]]
    # The items that can now be produced, to the left and to the right of those that must wait.
    before: list[Item]
    after: list[Item]


def plan(alternative: Alternative) -> list[Stage]:
    where = alternative.where
    tests = list(enumerate([] if where is None else where.parts if where.kind == "and" else [where]))
    items = list(alternative.items)
    bound = {parameter.text for parameter in alternative.parameters}
    stages = []
    for position, draw in enumerate([None, *alternative.draws]):
        drawing = [
            part for each in alternative.draws[max(position - 1, 0) :] for part in (each.domain, each.by) if part
        ]
        needed = _variables([*drawing, *items, *(test for _, test in tests)])
        carried = tuple(sorted(bound & needed))
        if draw:
            bound.add(draw.variable.text)
        ready = [(at, test) for at, test in tests if test.variables <= bound]
        tests = [(at, test) for at, test in tests if not test.variables <= bound]
        waiting = [at for at, item in enumerate(items) if not item.variables <= bound]
        first, stop = (waiting[0], waiting[-1] + 1) if waiting else (len(items), len(items))
        stages.append(Stage(draw, carried, ready, items[:first], items[stop:]))
        items = items[first:stop]
    return stages


def _variables(nodes: Iterable[Item]) -> frozenset[str]:
    return frozenset().union(*(node.variables for node in nodes))


def context(node: Expression, own: frozenset[str]) -> Iterator[Expression]:
    """The largest parts that have variables but none of `own`: all that the rest can mean to the expression."""
    if node.variables & own:
        for part in node.parts:
            yield from context(part, own)
    elif node.variables:
        yield node
