"""The kind of each token, from the text alone. It never fails, so half-written text is coloured too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scfgkit.language.statements import NAME, STRING, Chunk, chunks
from scfgkit.language.tables import BAR
from scfgkit.plumbing.errors import Place

_TOKEN = re.compile(
    rf"""(?P<comment>\#.*) | (?P<string>{STRING}|["'].*) | (?P<operator>->|=>|[-+*/%~|=!<>]) | (?P<bracket>[][(){{}}])
    | (?P<number>(?<![\w.])(?:[0-9]+\.?[0-9]*|(?<![\])])\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<name>(?:\w|[^\x00-\x7f\s])+)""",
    re.VERBOSE,
)
_NONTERMINAL = re.compile(NAME)
_LABEL_END = re.compile(r"\s*:")
_CALL = re.compile(r"\s*\(")
_KEYWORDS = frozenset({"for", "where", "and", "or", "not", "in", "if", "else", "true", "false"})
_DEFINES = {"start": "nonterminal", "relax": "constraint", "outputs": "output", "lazy": "nonterminal"}
_CLAUSES = {"": ("by",), "table": ("from", "encoding")}


class Highlight(NamedTuple):
    """`kind` is comment, string, number, keyword, operator, cell, or the kind of a name. Counting starts at 1."""

    line: int
    column: int
    width: int
    kind: str


def highlights(text: str) -> list[Highlight]:
    """In order. A name that an expression uses is a `variable` or a `function` here; `analyse` knows better."""
    found = [each for chunk in chunks(text, "") for each in _statement(chunk)]
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#"):
            found.append(Highlight(number, line.index("#") + 1, len(line.strip()), "comment"))
    return sorted(found)


def _statement(chunk: Chunk) -> Iterator[Highlight]:
    # Outside brackets, a rule's names are of one kind until a token switches it.
    outer = "keyword" if chunk.keyword else "nonterminal"
    depth, previous = 0, ""
    for number, line in enumerate(chunk.lines, chunk.first_line):
        position = 0
        while match := _TOKEN.search(line, position):
            kind, start = str(match.lastgroup), match.start()
            is_outer = depth <= 0 and outer != "variable"
            if kind == "name" and is_outer:
                match = _NONTERMINAL.match(line, start) or match
            token, position = match[0], match.end()
            if kind == "bracket":
                depth += 1 if token in "([{" else -1
                continue
            if kind == "name":
                kind = _name(chunk.keyword, line, match, outer if is_outer else "", previous)
            if depth <= 0 and kind != "comment":
                outer = _next_outer(chunk.keyword, outer, token, kind)
            previous = previous if kind == "comment" else token
            yield Highlight(number, start + 1, len(token.rstrip()), kind)
    for rank, row in enumerate(chunk.rows):
        yield from _row(row, "cell" if rank else "column")


def _name(keyword: str, line: str, match: re.Match[str], outer: str, previous: str) -> str:
    token, after_dot = match[0], line[match.start() - 1 : match.start()] == "."
    if not outer:
        if not after_dot and (token in _KEYWORDS or (token in _CLAUSES.get(keyword, ()) and previous != "for")):
            return "keyword"
        return "function" if _CALL.match(line, match.end()) else "column" if after_dot else "variable"
    if keyword:
        return outer
    if token in ("for", "where"):
        return "keyword"
    if after_dot or previous == "=>":
        return "output"
    return "label" if _LABEL_END.match(line, match.end()) else outer


def _next_outer(keyword: str, outer: str, token: str, kind: str) -> str:
    if keyword:
        if outer == "keyword":
            return _DEFINES.get(keyword, keyword if keyword not in ("end", "include", "words") else "variable")
        return outer if keyword in _DEFINES else "variable"
    if kind == "keyword":
        return "variable"
    return {"|": "nonterminal", "=>": "label"}.get(token, outer)


def _row(row: Place, kind: str) -> Iterator[Highlight]:
    line = row.source_line
    bars = [match.start() for match in BAR.finditer(line)]
    for bar, stop in zip(bars, [*bars[1:], len(line)], strict=True):
        yield Highlight(row.line, bar + 1, 1, "operator")
        if cell := line[bar + 1 : stop].strip():
            is_comment = cell.startswith("#") and bar == bars[-1]
            yield Highlight(row.line, line.index(cell, bar + 1) + 1, len(cell), "comment" if is_comment else kind)
