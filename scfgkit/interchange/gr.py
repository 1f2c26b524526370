"""Reading .gr files: a weight, a head and a right side on each line."""

import re

from scfgkit.interchange.rules import PlainRule, PlainSource, Symbol, no_rules, read_weight
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at

ROOT = "ROOT"

_COMMENT = re.compile(r"(?<!\S)#")
_FORM = "a line is a weight, a head and a right side, as in `1 S NP VP`"


def read_gr(text: str, file: str) -> PlainSource:
    lines: list[tuple[str, list[str], float, Place]] = []
    errors: list[Diagnostic] = []
    for number, line in enumerate(text.split("\n"), 1):
        code = _COMMENT.split(line, maxsplit=1)[0]
        if not (fields := code.split()):
            continue
        place = Place(file, number, line.index(fields[0]) + 1, line, len(fields[0]))
        try:
            weight = read_weight(fields[0], place, _FORM)
            if len(fields) < 2 or fields[2:3] in (["->"], ["→"]):
                raise error_at(place, "this is not a rule of a .gr file", _FORM)
            lines.append((fields[1], fields[2 : len(fields) - _has_switch(code)], weight, place))
        except GrammarError as error:
            errors += error.diagnostics
    if errors:
        raise GrammarError(*errors)
    if not lines:
        raise no_rules(file, "1 ROOT hello")
    rules: dict[str, list[PlainRule]] = {head: [] for head, *_ in lines}
    for head, side, weight, place in lines:
        rules[head].append(PlainRule(tuple(Symbol(each, each not in rules) for each in side), weight, place))
    source = PlainSource(file, rules, ROOT if ROOT in rules else lines[0][0])
    source.take_end_marker(text)
    return source


def _has_switch(code: str) -> bool:
    """White & Cotterell number their switches in a fourth column, after a right side with spaces to reverse."""
    columns = [column.strip() for column in code.split("\t") if column.strip()]
    return len(columns) == 4 and columns[3].isdecimal() and " " in columns[2] and " " not in columns[0] + columns[1]
