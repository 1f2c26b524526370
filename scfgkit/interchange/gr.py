"""Reading .gr files: a weight, a head and a right side on each line, and perhaps a switch."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scfgkit.interchange.collector import EMPTY_SIGNS
from scfgkit.interchange.comments import read_comments
from scfgkit.interchange.rules import ROOT, PlainRule, PlainSource, Symbol, no_rules, read_weight
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at, keeping, warning

_COMMENT = re.compile(r"(?<!\S)#")
_FORM = "a line is a weight, a head and a right side, as in `1 S NP VP`"
_WARNINGS_OF_A_KIND = 3


class _Line(NamedTuple):
    code: str  # without its comment
    head: str
    side: list[str]
    weight: float
    switch: str
    place: Place


def read_gr(text: str, file: str) -> PlainSource:
    lines: list[_Line] = []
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
            switch = _switch(code)
            lines.append(_Line(code, fields[1], fields[2 : len(fields) - bool(switch)], weight, switch, place))
        except GrammarError as error:
            errors += error.diagnostics
    if errors:
        raise GrammarError(*errors)
    if not lines:
        raise no_rules(file, "1 ROOT hello")
    rules: dict[str, list[PlainRule]] = {line.head: [] for line in lines}
    for _, head, side, weight, switch, place in lines:
        symbols = tuple(Symbol(each, each not in rules) for each in side)
        rules[head].append(PlainRule(symbols, weight, place, place, switch))
    source = PlainSource(file, rules, ROOT if ROOT in rules else lines[0].head)
    source.start_advice = "" if ROOT in rules else "add the line `1 ROOT {}`"
    source.warnings = list(_warnings(lines, rules))
    with keeping(source.warnings):
        return read_comments(source, text)


def _columns(code: str) -> list[str]:
    """What stands between tabs, if the weight and the head have a column each."""
    columns = [column.strip() for column in code.split("\t") if column.strip()]
    return columns if len(columns) > 2 and " " not in columns[0] + columns[1] else []


def _switch(code: str) -> str:
    """White & Cotterell number their switches in a fourth column, after a right side with spaces to reverse."""
    columns = _columns(code)
    if len(columns) == 4 and columns[3].isdecimal() and " " in columns[2]:
        return f"switch{columns[3].lstrip('0') or 0}"
    return ""


def _warnings(lines: list[_Line], heads: dict[str, list[PlainRule]]) -> Iterator[Diagnostic]:
    kinds: dict[str, list[Diagnostic]] = {}
    for line in lines:
        for kind, text, message, hint in _doubts(line, heads):
            column = line.code.rindex(text) + 1
            kinds.setdefault(kind, []).append(
                warning(line.place._replace(column=column, width=len(text)), message, hint)
            )
    for found in kinds.values():
        *first, last = found[:_WARNINGS_OF_A_KIND]
        more = len(found) - _WARNINGS_OF_A_KIND
        yield from first
        yield warning(last.place, last.message + (f"; so too on {more:,} more lines" if more > 0 else ""), last.hint)


def _doubts(line: _Line, heads: dict[str, list[PlainRule]]) -> Iterator[tuple[str, str, str, str]]:
    """Where the line may not mean what it seems to: a kind, the text in question, a message and a hint."""
    theirs = "White & Cotterell's reader"
    if "#" in line.code:
        symbol = next(field for field in line.code.split() if "#" in field)
        message = f"the `#` is read as part of `{symbol}`, but {theirs} cuts the line there"
        yield "comment", symbol, message, "if it begins a comment, put a space before it"
    if not line.switch and len(columns := _columns(line.code)) > 3:
        message = f"`{columns[3]}` is read as part of the right side, but {theirs} takes a fourth column as a switch"
        hint = "a switch is one number, after two symbols or more; within a right side, use spaces and not tabs"
        yield "column", columns[3], message, hint
    if len(line.side) == 1 and (sign := line.side[0]) in EMPTY_SIGNS and sign not in heads:
        hint = f"`{sign}` is the textbook's empty string; an empty rule is a weight and a head, with nothing after them"
        yield "empty", sign, f"`{sign}` is read as a word", hint
