"""Whether a grammar that starts from its first rule was meant to."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from scfgkit.interchange.rules import PlainSource
from scfgkit.plumbing.errors import Diagnostic, listing, warning

_CANDIDATES = 20

_Node = TypeVar("_Node")


def out_of_reach(source: PlainSource) -> list[Diagnostic]:
    """A warning, if no start is named and the first head does not lead to all the others."""
    if not source.start_advice:
        return []
    children = {
        head: {text for rule in rules for text, is_word in rule.symbols if not is_word and text in source.rules}
        for head, rules in source.rules.items()
    }
    reached = reached_from([source.start], children)
    lost = [head for head in children if head not in reached]
    if not lost:
        return []
    used = {child for head in lost for child in children[head] if child != head}
    candidates = sorted(lost, key=lambda head: (head in used, -len(children[head])))[:_CANDIDATES]
    widest = max(candidates, key=lambda head: len(reached_from([head], children)))
    message = f"the first rule makes `{source.start}` the start, and it never leads to {listing(lost, 5)}"
    hint = f"to start from `{widest}`, give --start {widest}, or {source.start_advice.format(widest)}"
    if len(reached_from([widest], children)) < len(reached):
        hint = f"if that is meant, give --start {source.start}, or {source.start_advice.format(source.start)}"
    return [warning(source.places[widest], message, hint)]


def reached_from(starts: Iterable[_Node], children: Mapping[_Node, Iterable[_Node]]) -> set[_Node]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        fresh = set(children.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached
