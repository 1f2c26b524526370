"""Completion by trial: a placeholder name is put at the cursor, and the real parser says what it would be."""

import re

from scfgkit.language.highlight import highlights
from scfgkit.language.occurrences import Occurrence, Referent, nonterminals
from scfgkit.language.program import Program
from scfgkit.language.statements import KEYWORDS, Chunk, chunks
from scfgkit.language.syntax import parse_statement
from scfgkit.language.syntax_errors import closers
from scfgkit.plumbing.errors import GrammarError, Place

PLACEHOLDER = "_being_typed_"

_NAME_PART = re.compile(r"(?:\w|[^\x00-\x7f\s])*")
_NAMELESS = ("comment", "string", "cell")
# What a statement may still need after the name, to be whole.
_ENDINGS = ("", " else 0", ': ""')


def with_placeholder(text: str, file: str, line: int, column: int) -> tuple[Place, str | None]:
    """The name at the cursor, and the text with the placeholder in its stead; None where no name can stand."""
    lines = text.split("\n")
    if not 1 <= line <= len(lines):
        return Place(file, line, column, "", 0), None
    typed = lines[line - 1]
    before, after = typed[: column - 1], typed[column - 1 :]
    start, stop = len(before) - _name_length(before[::-1]), len(before) + _name_length(after)
    lines[line - 1] = typed[:start] + PLACEHOLDER + typed[stop:]
    chunk = next((each for each in chunks("\n".join(lines), file) if each.holds(line)), None)
    row = line - chunk.first_line if chunk else 0
    token = chunk and next(
        (t for t in highlights("\n".join(chunk.lines)) if t.line == row + 1 and 0 <= start + 1 - t.column < t.width),
        None,
    )
    if not chunk or not token or token.kind in _NAMELESS:
        return Place(file, line, column, typed, 0), None
    # A nonterminal may hold marks that end other names.
    start, stop = token.column - 1, token.column - 1 + token.width - len(PLACEHOLDER) + stop - start
    lines[line - 1] = _repaired(chunk, row, start, typed[:start] + PLACEHOLDER, typed[stop:])
    return Place(file, line, start + 1, typed, stop - start), "\n".join(lines)


def _name_length(text: str) -> int:
    return len(match[0]) if (match := _NAME_PART.match(text)) else 0


def _repaired(chunk: Chunk, row: int, start: int, left: str, right: str) -> str:
    """The line, with as little added after the placeholder, or dropped, as makes its statement parse."""
    closing = closers(" ".join([*chunk.code[:row], chunk.code[row][:start]]))
    tails = [ending + closing[:count] for ending in _ENDINGS for count in range(min(len(closing), 10) + 1)]
    for line in [*(left + tail + right for tail in tails), *(left + ending + closing for ending in _ENDINGS)]:
        try:
            parse_statement(next(chunks("\n".join([*chunk.lines[:row], line, *chunk.lines[row + 1 :]]), chunk.file)))
        except GrammarError:
            continue
        return line
    return left + right


def offered(placeholder: Occurrence | None, place: Place, program: Program) -> list[Referent]:
    if placeholder:
        found = list(placeholder.visible.values())
    elif not place.source_line[: place.column - 1].strip():
        found = [*(Referent(keyword, "keyword") for keyword in KEYWORDS), *nonterminals(program).values()]
    else:
        found = []
    # A column such as `past tense` cannot follow a dot.
    writable = (each for each in found if each.kind != "column" or re.fullmatch(r"[^\s!-\-/:-@]+", each.name))
    return [each for each in writable if each.name != PLACEHOLDER]
