"""Which heads lead to which."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from scfgkit.language.program import Program

Neighbours = Mapping[str, Collection[str]]


def called_heads(program: Program) -> dict[str, set[str]]:
    return {head: {call.name for each in rules for call in each.calls} for head, rules in program.rules.items()}


def reachable(seeds: Collection[str], neighbours: Neighbours, backwards: bool = False) -> set[str]:
    """The seeds, and all that they lead to or, if `backwards`, that lead to them."""
    if backwards:
        callers = defaultdict(list)
        for head, called in neighbours.items():
            for each in called:
                callers[each].append(head)
        neighbours = callers
    reached, pending = set(), list(seeds)
    while pending:
        if (head := pending.pop()) not in reached:
            reached.add(head)
            pending += neighbours.get(head, ())
    return reached
