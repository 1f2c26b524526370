"""From the point where Lark gave up to a message about what the writer probably meant."""

import re
import unicodedata

from lark import UnexpectedInput, UnexpectedToken

from scfgkit.language.statements import KEYWORDS, Chunk
from scfgkit.plumbing.errors import Diagnostic, Place, did_you_mean

_CURLY_QUOTES = "“”„‘’‚«»"
_ARROW = re.compile(r"\s*[\w/^-]*?\w(?:\([^()]*\))?\s*(→|⟶|⇒|::=|:=|-->|=>|[–—−]>|- >|:|=|>)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FORMS = {
    "": 'a rule is written `Head -> "word" Other | …`',
    "start": "write `start Head`",
    "end": 'write `end "."`, with quotes',
    "include": 'write `include "base.grammar"`, with quotes',
    "relax": "write `relax name, name`",
    "outputs": "write `outputs name, name`",
    "param": "write `param name = 0.5`",
    "table": 'write `table Name` with rows between bars on the next lines, or `table Name from "file.csv"`',
    "constraint": "write `constraint name(a, b) = expression`",
    "define": "write `define name(a, b) = expression`",
}
TEMPLATES_LAST = "templates come last in an alternative, after its weight, `for` and `where`"
_HABITS = {"&&": "and", "||": "or", "&": "and", "=": "==", "!": "not", "^": "**", "≤": "<=", "≥": ">=", "≠": "!="}


def strange_character(place: Place, name: str) -> Diagnostic:
    """The error for a name that is not an identifier."""
    position = next(i for i, each in enumerate(name) if not (each in "-/^" or ("a" * i + each).isidentifier()))
    character = name[position]
    place = place._replace(column=place.column + position, width=1)
    if character in _CURLY_QUOTES:
        return _curly(place)
    hint = f"write `{_HABITS[character]}`" if character in _HABITS else "a word needs quotes"
    return Diagnostic(place, f"`{character}` ({unicodedata.name(character, 'unnamed')}) cannot be in a name", hint)


def _curly(place: Place) -> Diagnostic:
    return Diagnostic(place, "curly quotes are not quotes here", 'use straight ones, as in "word"')


def explain(chunk: Chunk, error: UnexpectedInput) -> Diagnostic:
    if diagnostic := _wrong_start(chunk) or _wrong_quotes(chunk) or _unbalanced(chunk):
        return diagnostic
    expected = set(getattr(error, "expected", None) or getattr(error, "allowed", None) or ())
    wants_item = "NONTERMINAL" in expected and "STRING" in expected and "_FOR" not in expected
    empty = 'write "" for an alternative that produces nothing'
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        place = chunk.place(len(chunk.code), len(chunk.code[-1]) + 1)
        return Diagnostic(place, "the statement ends too soon", empty if wants_item else _FORMS[chunk.keyword])
    rest = chunk.lines[error.line - 1][error.column - 1 :]
    before = chunk.code[error.line - 1][: error.column - 1].rstrip()
    found = re.match(r"""\w+|->|&&|\|\||"[^"]*"|.?""", rest)[0]  # type: ignore[index]
    place = chunk.place(error.line, error.column, len(found))
    in_expression = "ORDER" in expected or "NUMBER" in expected
    if found == "->":
        hint = "each rule starts a line of its own, with one name before `->`"
    elif wants_item and found in ("|", "[", "for", "where"):
        hint = empty
    elif in_expression and found in _HABITS:
        hint = f"write `{_HABITS[found]}`"
    elif found == "," and re.search(r"\[\s*[0-9]+$", before):
        hint = "write a decimal point in a weight, as in [0.5]"
    elif found == "for" and in_expression:
        hint = "there is one `for`, before `where`, with commas between its draws: `for a in A, b in B`"
    elif found == "where" and in_expression:
        hint = "there is one `where`; join its conditions with `and`"
    elif "_ELSE" in expected and re.search(r"\bif\b", before) and not re.search(r"\belse\b", before):
        hint = "`if` needs an `else`; to keep only some values, write `where`"
    elif not chunk.keyword and before.endswith("]") and not in_expression:
        hint = "the weight comes after all the items; put `|` between alternatives"
    elif "NONTERMINAL" in expected and not chunk.keyword and before:
        hint = 'a word needs quotes, as in "word", and a variable braces, as in {n.word}'
    else:
        hint = _FORMS[chunk.keyword]
    return Diagnostic(place, f"`{found}` is not expected here", hint)


def _wrong_start(chunk: Chunk) -> Diagnostic | None:
    code = chunk.code[0]
    if chunk.keyword:
        return None
    if arrow := _ARROW.match(code[:200]):
        hint = "write `->` after the head of a rule" + (", or `param` before a value" if arrow[1] == "=" else "")
        return Diagnostic(chunk.place(1, arrow.start(1) + 1, len(arrow[1])), f"`{arrow[1]}` is not the arrow", hint)
    if any("->" in line for line in chunk.code):
        return None
    first = code.split()[0]
    hint = did_you_mean(first, KEYWORDS) or (
        "rows go under `table Name`, and further alternatives under their rule"
        if first.startswith("|")
        else "a rule needs `->`; to carry one over a line break, start the line with `|`, `for` or `where`"
    )
    return Diagnostic(chunk.place(1, code.index(first) + 1, len(first)), "this line is not a statement", hint)


def _wrong_quotes(chunk: Chunk) -> Diagnostic | None:
    for line, code in enumerate(chunk.code, 1):
        if curly := re.search(f"[{_CURLY_QUOTES}]", code):
            return _curly(chunk.place(line, curly.start() + 1))
        if code.endswith("'") or code.count('"') % 2:
            return Diagnostic(chunk.place(line, len(code)), "this quote is never closed", "close it on the same line")
    return None


def _unbalanced(chunk: Chunk) -> Diagnostic | None:
    opened: list[tuple[str, Place]] = []
    for line, code in enumerate(chunk.code, 1):
        for match in re.finditer(r"[][(){}]", code):
            bracket, place = match[0], chunk.place(line, match.start() + 1)
            if bracket in _CLOSERS:
                opened.append((bracket, place))
            elif not opened:
                return Diagnostic(place, f"this `{bracket}` closes nothing")
            elif bracket != (closer := _CLOSERS[opened.pop()[0]]):
                return Diagnostic(place, f"expected `{closer}`, not `{bracket}`")
    if opened:
        bracket, place = opened[-1]
        return Diagnostic(place, f"this `{bracket}` is never closed", f"add `{_CLOSERS[bracket]}`")
    return None
