"""Reading the rule files of the parser earleyx: `NP->[DT _dog] : 0.25`, where `_` marks a word."""

import re

from scfgkit.interchange.collector import Collector, Notation, Written
from scfgkit.interchange.rules import ROOT, PlainSource, Symbol, read_weight
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at

_NOTATION = Notation("a word starts with `_`: _{}", "an empty rule is written []", "add the line `ROOT->[{}] : 1`")
_FORM = "a line is written `NP->[DT _dog] : 0.25`"
# A number before the head is the rule's prior, which bears on earleyx's training and not on its probabilities.
_HEAD = re.compile(r"\s*(?:[0-9.][0-9.eE+-]*\s+)?(\S+)\s*")
_OPENING = re.compile(r"->\s*\[")
_CLOSING = re.compile(r"\]\s*:\s*([^\s\]]+)$")


def is_earleyx(text: str) -> bool:
    """Whether the first rule is in this notation, which no other allows. Its files are named .grammar, as ours are."""
    first = re.search(r"^[ \t]*[^#\s].*", text, re.MULTILINE)
    parts = _parts(first[0]) if first else None
    # In NLTK's notation the brackets would hold a weight.
    return parts is not None and not re.match(r"[\s0-9.eE+-]*[0-9.]\s*(?:\]|$)", parts[1])


def _parts(line: str) -> tuple[re.Match[str], str, re.Match[str]] | None:
    """The match of the head, the right side, and the match of the weight."""
    opening, closing = _OPENING.search(line), _CLOSING.search(line.rstrip())
    if opening and closing and opening.end() <= closing.start() and (head := _HEAD.fullmatch(line, 0, opening.start())):
        return head, line[opening.end() : closing.start()], closing
    return None


def read_earleyx(text: str, file: str) -> PlainSource:
    collector = Collector(file, _NOTATION)
    errors: list[Diagnostic] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (fields := line.split()):
            continue
        place = Place(file, number, line.index(fields[0]) + 1, line, len(fields[0]))
        parts = _parts(line)
        # `#` is also a tag of the Penn Treebank.
        if fields[0].startswith("#") and (not parts or parts[0][1] != "#"):
            continue
        try:
            if not parts:
                raise error_at(place, "this is not a rule of an earleyx file", _FORM)
            _add(collector, *parts, place)
        except GrammarError as error:
            errors += error.diagnostics
    if errors:
        raise GrammarError(*errors)
    return collector.source(ROOT if ROOT in collector.rules else None)


def _add(collector: Collector, head: re.Match[str], side: str, closing: re.Match[str], place: Place) -> None:
    weight_place = place._replace(column=closing.start(1) + 1, width=len(closing[1]))
    symbols = []
    for symbol in re.finditer(r"\S+", side):
        is_word = symbol[0].startswith("_") and len(symbol[0]) > 1
        symbols.append(Symbol(symbol[0][is_word:], is_word))
        if not is_word and symbol[0] not in collector.mentions:
            column = closing.start() - len(side) + symbol.start() + 1
            collector.mentions[symbol[0]] = place._replace(column=column, width=len(symbol[0]))
    weight = read_weight(closing[1], weight_place)
    head_place = place._replace(column=head.start(1) + 1, width=len(head[1]))
    collector.add(head[1], Written(tuple(symbols), weight, head_place, weight_place))
