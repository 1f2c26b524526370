"""From the point where Lark gave up to a message about what the writer probably meant."""

import re
import unicodedata

from lark import UnexpectedInput, UnexpectedToken

from scfgkit.language.statements import KEYWORDS, Chunk
from scfgkit.plumbing.errors import Diagnostic, HintWithEdit, Place, did_you_mean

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
    "lazy": "write `lazy Head, Head`, without arguments",
    "words": 'write `words ["a", "b"]`, or any other list',
    "param": "write `param name = 0.5`",
    "table": 'write `table Name` with rows between bars on the next lines, or `table Name from "file.csv"`',
    "constraint": "write `constraint name(a, b) = expression`",
    "define": "write `define name(a, b) = expression`",
}
EPSILONS = frozenset({"ε", "eps", "epsilon", "λ", "lambda"})  # case folded
TEMPLATES_LAST = "templates come last in an alternative, after its weight, `for` and `where`"
_REPETITIONS = {
    "?": 'an optional item is a rule with an empty alternative: `Maybe{0} -> {1} | ""`',
    "*": 'a repeated item is a recursive rule: `{0}s -> {1} {0}s | ""`',
    "+": "a repeated item is a recursive rule: `{0}s -> {1} {0}s | {1}`",
}
_GROUP = 'brackets do not group items; give them a rule of their own, with a `""` alternative if they are optional'
_TEMPLATE = 'a template is written `=> name: items`, as in `=> question: aux subject VP.rest "?"`'
_NEEDS_ELSE = "`if` needs an `else`; to keep only some values, write `where`"
_HABITS = {"&&": "and", "||": "or", "&": "and", "=": "==", "!": "not", "^": "**", "≤": "<=", "≥": ">=", "≠": "!="}


def epsilon_hint(name: str) -> HintWithEdit:
    return HintWithEdit.of(f'`{name}` is the textbook\'s empty string; an empty alternative is written ""', name, '""')


def strange_character(place: Place, name: str) -> Diagnostic:
    """The error for a name that is not an identifier."""
    wrong = [at for at, each in enumerate(name) if not (each in "-/^" or f"a{each}".isidentifier())]
    position = wrong[0] if wrong else 0
    character = name[position]
    place = place._replace(column=place.column + position, width=1)
    if character in _CURLY_QUOTES:
        return _curly(place)
    hint = _habit(character) if character in _HABITS else epsilon_hint(name) if name == "∅" else "a word needs quotes"
    return Diagnostic(place, f"`{character}` ({unicodedata.name(character, 'unnamed')}) cannot be in a name", hint)


def _habit(found: str) -> HintWithEdit:
    return HintWithEdit.of(f"write `{_HABITS[found]}`", found, _HABITS[found])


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
        code = " ".join(chunk.code)
        hint = _NEEDS_ELSE if _lacks_else(code, expected) else empty if wants_item else _FORMS[chunk.keyword]
        if "=>" in code.rpartition("|")[2]:
            hint = _TEMPLATE
        return Diagnostic(place, "the statement ends too soon", hint)
    rest = chunk.lines[error.line - 1][error.column - 1 :]
    before = chunk.code[error.line - 1][: error.column - 1].rstrip()
    found = re.match(r"""\w+|->|&&|\|\||"[^"]*"|.?""", rest)[0]  # type: ignore[index]
    place = chunk.place(error.line, error.column, len(found))
    in_expression = "ORDER" in expected or "NUMBER" in expected
    so_far = " ".join([*chunk.code[: error.line - 1], before])
    opened = _open_brackets(so_far)
    in_template = not chunk.keyword and "=>" in so_far.rpartition("|")[2]
    among_items = not chunk.keyword and not opened and "->" in so_far and "STRING" in expected and not in_expression
    if among_items and found in _REPETITIONS and (item := re.search(r'([\w/^-]+|[")}])$', before[-100:])):
        hint = _REPETITIONS[found].format(*([item[1]] * 2 if item[1] not in '")}' else ["X", "X"]))
    elif (among_items and found == "(") or (found == "|" and opened and not chunk.keyword and "{" not in opened):
        hint = _GROUP if not in_template else "a template names an item without its arguments"
    elif in_template and not opened:
        hint = TEMPLATES_LAST if found in ("[", "for", "where") else _TEMPLATE
    elif expected == {"COLUMN"}:
        hint = "the name of a column goes after the dot, as in {n.word}"
    elif found == "->":
        hint = "each rule starts a line of its own, with one name before `->`"
    elif wants_item and found in ("|", "[", "for", "where"):
        hint = empty
    elif in_expression and found in _HABITS:
        hint = _habit(found)
    elif found == "," and re.search(r"\[\s*[0-9]+$", before):
        hint = "write a decimal point in a weight, as in [0.5]"
    elif found == "for" and in_expression:
        hint = "there is one `for`, before `where`, with commas between its draws: `for a in A, b in B`"
    elif found == "where" and in_expression:
        hint = "there is one `where`; join its conditions with `and`"
    elif _lacks_else(so_far, expected):
        hint = _NEEDS_ELSE
    elif found == "." and among_items and re.match(r"\.\w", rest):
        hint = "a row's cell goes in braces, as in {n.word}"
    elif not chunk.keyword and before.endswith("]") and not in_expression:
        hint = "the weight comes after all the items; put `|` between alternatives"
    elif "NONTERMINAL" in expected and not chunk.keyword and before:
        hint = 'a word needs quotes, as in "word", and a variable braces, as in {n.word}'
    else:
        hint = _FORMS[chunk.keyword]
    return Diagnostic(place, f"`{found}` is not expected here", hint)


def _lacks_else(code: str, expected: set[str]) -> bool:
    return "_ELSE" in expected and len(re.findall(r"\bif\b", code)) > len(re.findall(r"\belse\b", code))


def _open_brackets(code: str) -> list[str]:
    opened = []
    for bracket in re.findall(r"[][(){}]", code):
        if bracket in _CLOSERS:
            opened.append(bracket)
        else:
            del opened[-1:]
    return opened


def closers(code: str) -> str:
    """What would close the brackets that the code leaves open."""
    return "".join(_CLOSERS[bracket] for bracket in reversed(_open_brackets(code)))


def _wrong_start(chunk: Chunk) -> Diagnostic | None:
    code = chunk.code[0]
    if chunk.keyword:
        return None
    if arrow := _ARROW.match(code[:200]):
        hint = "write `->` after the head of a rule" + (", or `param` before a value" if arrow[1] == "=" else "")
        place = chunk.place(1, arrow.start(1) + 1, len(arrow[1]))
        return Diagnostic(place, f"`{arrow[1]}` is not the arrow", HintWithEdit.of(hint, arrow[1], "->"))
    if any("->" in line for line in chunk.code):
        return None
    first = code.split()[0]
    hint = did_you_mean(first, KEYWORDS) or (
        "rows go under `table Name`, and further alternatives under their rule"
        if first.startswith("|")
        else "a template goes after an alternative of a rule"
        if first.startswith("=>")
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
