"""Warnings for words that are probably not what their writer thinks: a row's id, a letter, a textbook's ε."""

import re
from collections.abc import Iterator

from scfgkit.language.flow import Column, Flow, columns_among
from scfgkit.language.program import Program
from scfgkit.language.syntax_errors import epsilon_hint
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Table
from scfgkit.plumbing.errors import Diagnostic, HintWithEdit, warning

_ID = re.compile(r"(.*[_. -])?(id|idx|index)|#|no\.?|nr\.?|key|row|item|rank", re.IGNORECASE)
_WORD_COLUMNS = ("word", "words", "form", "lemma")
_GREEK = re.compile("[\u0370-\u03ff]")
_LETTER_HINTS = {
    True: 'for its last letters, use `.endswith("s")` or `.removesuffix("s")`',
    False: 'for its first letters, use `.startswith("a")` or `.removeprefix("a")`',
}
_OVER_WORDS = (("call", "reversed"), ("call", "sorted"), ("call", "shuffled"), ("method", "count"))


def doubtful_words(program: Program, flow: Flow) -> Iterator[Diagnostic]:
    found = list(_epsilons(program))
    for alternative in program.alternatives():
        items = [item for item in alternative.items if isinstance(item, Expression)]
        for item in [*items, *alternative.template_expressions()]:
            found += (each for node in _produced(item) for each in _bare_id(node, alternative, flow))
        found += _letters(alternative, flow)
    return iter(dict.fromkeys(found))


def _produced(node: Expression) -> Iterator[Expression]:
    """The parts whose own words go into an item."""
    if node.kind in ("if", "list", "method") or (node.kind == "binary" and node.detail in ("~", "or")):
        for part in node.parts[1:] if node.kind == "if" else node.parts:
            yield from _produced(part)
    elif node.kind != "constant":
        yield node


def _bare_id(node: Expression, alternative: Alternative, flow: Flow) -> Iterator[Diagnostic]:
    for table in sorted(flow.tables(node, alternative), key=lambda table: table.name):
        first = Column.first_of(table).name
        word = next(filter(None, map(table.heading, _WORD_COLUMNS)), first)
        if word != first and (_ID.fullmatch(first) or (_counts_rows(table) and first.casefold() in ("n", "num"))):
            name = node.place.text if node.kind == "variable" else f"{table.name}[…]"
            cell = f"{name}.{first}" if first.isidentifier() else f'{name}["{first}"]'
            hint = HintWithEdit.of(f"write `{{{name}.{word}}}`, or `{{{cell}}}` if it is meant", name, f"{name}.{word}")
            message = f"`{name}` produces its row's first cell, which in table `{table.name}` is the `{first}`"
            yield warning(node.place, message, hint)


def _counts_rows(table: Table) -> bool:
    return all(row.cells[0] == str(row.rank) for row in table.rows)


def _letters(alternative: Alternative, flow: Flow) -> Iterator[Diagnostic]:
    """An index or `len` that goes through the words of a text, where its letters seem to be meant."""
    beside: dict[Expression, Expression] = {}
    for node in alternative.nodes():  # a node comes before its parts
        if node.kind == "compare":
            beside.update(zip(node.parts[:2], node.parts[1::-1], strict=True))
        elif node.kind == "index" and (position := _written_number(node.parts[1])) is not None:
            tested = flow.known_texts(flow.members(beside[node], alternative)) if node in beside else set()
            if _means_letters(node.parts[0], tested, position, alternative, flow):
                which = {0: "the first", -1: "the last"}.get(position, "one")
                message = f"`[{position}]` gives {which} of the words here, not a letter"
                yield warning(node.place, message, _LETTER_HINTS[position < 0])
        elif node.kind == "slice" or (node.kind, node.detail) in _OVER_WORDS:
            if _means_letters(node.parts[0], set(), 0, alternative, flow) or _is_one_word(node.parts[0]):
                what = "a slice" if node.kind == "slice" else f"`{node.detail}`"
                yield warning(node.place, f"{what} goes through words, not letters", _LETTER_HINTS[True])
        elif (node.kind, node.detail) == ("call", "len") and node in beside:
            is_several = (_written_number(beside[node]) or 0) > 1
            if is_several and _means_letters(node.parts[0], set(), 0, alternative, flow):
                hint = "for the number of letters, add a column to the table"
                yield warning(node.place, "`len` counts words, not letters, and each cell here is one word", hint)


def _is_one_word(node: Expression) -> bool:
    text = node.detail if node.kind == "constant" and not node.uses_param else None
    return isinstance(text, str) and len(text) > 1 and " " not in text


def _means_letters(text: Expression, tested: set[str], position: int, alternative: Alternative, flow: Flow) -> bool:
    values = flow.values(text, alternative)
    if text.uses_param or not values or not all(isinstance(each, Column | str) for each in values):
        return False
    held = flow.known_texts(values)
    words = {word for each in held for word in each.split()}
    if all(len(word) == 1 for word in words):
        return False
    single = not any(" " in each for each in held)
    if tested and all(len(each) == 1 for each in tested):
        return single or not tested & words
    # A column of lists may happen to have one value in each cell.
    columns = columns_among(values)
    are_words = any(c == Column.first_of(c.table) or c.name.casefold() in _WORD_COLUMNS for c in columns)
    return single and not tested & words and (are_words or (bool(columns) and position < 0))


def _written_number(node: Expression) -> int | None:
    if node.kind == "sign" and (number := _written_number(node.parts[0])) is not None:
        return -number if node.detail == "-" else number
    return node.detail if node.kind == "constant" and type(node.detail) is int else None


def _epsilons(program: Program) -> Iterator[Diagnostic]:
    """A quoted ε as a whole alternative, in a grammar that has no other Greek."""
    greek = [
        (item, len(alternative.items))
        for alternative in program.alternatives()
        for item in alternative.items
        if isinstance(item, Expression) and item.kind == "constant" and _GREEK.search(str(item.detail))
    ]
    if all(item.detail in ("ε", "ϵ") and items == 1 for item, items in greek):
        for item, _ in greek:
            hint = HintWithEdit.of(epsilon_hint(item.detail), item.place.text, '""')
            yield warning(item.place, f'"{item.detail}" is a word here, and is printed in sentences', hint)
