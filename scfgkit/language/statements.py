"""Cutting a file into statements, so that each is parsed, and can fail, by itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from scfgkit.plumbing.errors import Place

KEYWORDS = ("start", "end", "include", "relax", "param", "table", "constraint", "define", "outputs", "lazy", "words")

STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'"""
NAME = r"(?:[\w/^]|-(?!>)|[^\x00-\x7f\s])+"

_STRING_OR_COMMENT = re.compile(rf"""({STRING})|#.*|["'].*""")
_NAME_END = r"(?![\w/^-]|[^\x00-\x7f\s])"
# `if`, `else` and `by` may also name a head, whose parameters may run over the line.
_OPEN_PARAMETERS = r"\s*\([^-+*/~.<>=\"()\[\]]*$"
_GOES_ON = re.compile(rf"\s*(?:\||=>|(?:for|where|and|or|(?:if|else|by)(?!{_OPEN_PARAMETERS})){_NAME_END})")
_RULE_START = re.compile(r"\s*(?!->)[^\s(){}\[\]|,]+?\s*(?:\([^()]*\)\s*)?->")
_DECLARATION = re.compile(rf"\s*({'|'.join(KEYWORDS)}){_NAME_END}(?!\s*(?:\(|->))")
# A list or a draw may go on with a line that starts with one of these, as it could before they were keywords.
_NO_DECLARATION = re.compile(r"\s*(?:lazy|words)\s*(?:,|$|in(?!\w))")


@dataclass
class Chunk:
    """The lines of one statement. `code` is the same text with the comments and the insides of strings blanked."""

    file: str
    first_line: int
    keyword: str
    lines: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    rows: list[Place] = field(default_factory=list)

    def place(self, line: int, column: int, width: int = 1) -> Place:
        return Place(self.file, self.first_line + line - 1, column, self.lines[line - 1], width)

    def holds(self, line: int) -> bool:
        return 0 <= line - self.first_line < len(self.lines)

    def names(self) -> list[str]:
        """All that look like names, for a statement that does not parse."""
        return re.findall(NAME, " ".join(self.code))

    def opening_names(self) -> list[str]:
        """The first two: a keyword, perhaps misspelt, and what it defines, or else a head."""
        return re.findall(NAME, re.split(r"->|[→⟶⇒:=(>–—−]", self.code[0], maxsplit=1)[0])[:2]


def _blank(match: re.Match[str]) -> str:
    if match[1]:
        return f'"{" " * (len(match[1]) - 2)}"'
    return "" if match[0].startswith("#") else match[0][0]


def chunks(text: str, file: str) -> Iterator[Chunk]:
    chunk = None
    depth = 0
    last = ""
    for number, line in enumerate(text.split("\n"), 1):
        stripped = line.lstrip()
        if not stripped or stripped.startswith("#"):
            continue
        if chunk and chunk.keyword == "table" and stripped.startswith("|"):
            chunk.rows.append(Place(file, number, len(line) - len(stripped) + 1, line, len(stripped.rstrip())))
            continue
        code = _STRING_OR_COMMENT.sub(_blank, line).rstrip()
        declaration = _DECLARATION.match(code)
        lists_on = last == "," and (not declaration or _NO_DECLARATION.match(code))
        goes_on = depth > 0 or last == "|" or lists_on or _GOES_ON.match(code)
        if not chunk or chunk.rows or not goes_on or _RULE_START.match(code):
            if chunk:
                yield chunk
            chunk = Chunk(file, number, declaration[1] if declaration else "")
            depth = 0
        skipped = [""] * (number - chunk.first_line - len(chunk.lines))
        chunk.lines += [*skipped, line]
        chunk.code += [*skipped, code]
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        last = code[-1:]
    if chunk:
        yield chunk
