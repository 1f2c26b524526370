"""The weights of a grammar's own file: where they stand, and the source and its text with other numbers there."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from scfgkit.interchange.rules import PlainRule, PlainSource
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.source import Source
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import as_weight
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Place, Replacement, ScfgError
from scfgkit.plumbing.text import normalise


class Slot(NamedTuple):
    """The weight of one alternative."""

    head: str
    place: Place  # of its number; with a width of 0, where its brackets would go
    weight: float  # if none is written, its share when no alternative is switched off


class WrittenWeights:
    """`slots` has the alternatives of the heads that can be fitted, in order. `passed_over` says why another cannot."""

    def __init__(self, source: Source | PlainSource) -> None:
        self._source = source
        # NLTK wants a weight even on the only rule of a head.
        self.weighs_every_rule = isinstance(source, PlainSource)
        self.slots: list[Slot] = []
        self.passed_over: dict[str, str] = {}
        self.of_head: dict[str, range] = {}
        self._numbers: dict[object, int] = {}
        rules: dict[str, Any] = source.rules
        for head, alternatives in rules.items():
            if len(alternatives) < 2 and not self.weighs_every_rule:
                continue
            if reason := next(filter(None, map(self._obstacle, alternatives)), ""):
                self.passed_over[head] = reason
                continue
            self.of_head[head] = range(len(self.slots), len(self.slots) + len(alternatives))
            self._numbers |= zip(map(_identity, alternatives), self.of_head[head], strict=True)
            for alternative, weight in zip(alternatives, _weights(alternatives), strict=True):
                place = _place(alternative)
                assert place is not None
                self.slots.append(Slot(head, place, weight))

    def _obstacle(self, alternative: Alternative | PlainRule) -> str:
        if isinstance(alternative, Alternative):
            if alternative.place.file != self._source.file:
                return f"the rules are in {alternative.place.file}"
            parts = alternative.weight.walk() if alternative.weight else ()
            if any(part.kind not in ("constant", "binary", "sign") for part in parts):
                return "a weight uses a param or an argument"
        if self._source.file.lower().endswith(".fcfg"):
            return "a .fcfg file has no weights"
        return "" if _place(alternative) else "the weights have no place on a line of the file"

    def number(self, alternative: Alternative | PlainRule | None) -> int:
        """The slot of an alternative as it was compiled, or -1."""
        return self._numbers.get(_identity(alternative), -1) if alternative else -1

    def source_with(self, weights: Sequence[float], heads: Iterable[str]) -> Source | PlainSource:
        """With these weights, one for each slot, in the rules of these heads."""
        source: Any = self._source
        rules = {
            head: [
                _weighing(each, weights[slot])
                for each, slot in zip(source.rules[head], self.of_head[head], strict=True)
            ]
            for head in heads
        }
        changes = {"weighted": True, "warnings": []} if isinstance(source, PlainSource) else {}
        return replace(source, rules=source.rules | rules, **changes)


def _identity(alternative: Alternative | PlainRule) -> object:
    return alternative.weight_place if isinstance(alternative, PlainRule) else alternative.place


def _place(alternative: Alternative | PlainRule) -> Place | None:
    if isinstance(alternative, PlainRule):
        return alternative.weight_place
    assert alternative.weight_span is not None
    first, last = alternative.weight_span
    if alternative.weight is None:
        return last._replace(column=last.column + last.width, width=0)
    if alternative.weight.kind == "constant":
        return alternative.weight.place
    return (
        first._replace(column=first.column + 1, width=last.column - first.column - 1)
        if first.line == last.line
        else None
    )


def _weights(alternatives: Sequence[Any]) -> list[float]:
    if isinstance(alternatives[0], PlainRule):
        return [rule.weight for rule in alternatives]
    written = [each.weight and _value(each.weight) for each in alternatives]
    left = 1 - sum(filter(None, written))
    # Written weights may pass 1 if switches keep them apart.
    share = left / max(written.count(None), 1) if left >= 0 else 1 / len(written)
    return [float(share if weight is None else weight) for weight in written]


def _value(weight: Expression) -> Fraction:
    return Fraction(Evaluator(limits.RULES).closure(weight, as_weight)({}))


def _weighing(alternative: Alternative | PlainRule, weight: float) -> Alternative | PlainRule:
    if isinstance(alternative, PlainRule):
        return alternative._replace(weight=weight)
    return replace(alternative, weight=Expression("constant", alternative.place, detail=Fraction(repr(weight))))


def decimals(weights: Sequence[float]) -> list[str]:
    """A head's weights as plain decimals, which every format reads. None that is positive becomes 0."""
    total = math.fsum(weights)
    places = max(10, 4 - math.floor(math.log10(min(filter(None, weights), default=1))))
    units = [round(Fraction(weight) * 10**places) for weight in weights]
    if abs(total - 1) < 1e-9:
        units[units.index(max(units))] += 10**places - sum(units)
    return [f"{unit // 10**places}.{unit % 10**places:0{places}}".rstrip("0").rstrip(".") for unit in units]


def rewritten(text: str, edits: Iterable[Replacement]) -> str:
    """The text as it was saved, with its line ends and its accents as they are. Places are in its cleaned form."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    pieces = re.split(r"(\r\n|\r|\n)", text[len(mark) :])
    by_line: dict[int, list[Replacement]] = {}
    for edit in sorted(edits, key=lambda edit: edit.place[1:3]):
        by_line.setdefault(2 * (edit.place.line - 1), []).append(edit)
    for at, of_line in by_line.items():
        place = of_line[0].place
        if at >= len(pieces) or normalise(pieces[at]) != place.source_line:
            raise ScfgError(f"{place.file}:{place.line}: this is not the text that the grammar was read from")
        pieces[at] = "".join(_edited(pieces[at], of_line))
    return mark + "".join(pieces)


def _edited(line: str, edits: list[Replacement]) -> Iterator[str]:
    is_clean = line == edits[0].place.source_line

    def index(cleaned: int) -> int:
        if is_clean:
            return cleaned
        return bisect_right(range(len(line) + 1), cleaned, key=lambda stop: len(normalise(line[:stop]))) - 1

    done = 0
    for place, number in edits:
        yield line[done : index(place.column - 1)] + (number if place.width else f" [{number}]")
        done = index(place.column - 1 + place.width)
    yield line[done:]
