"""Collecting rules whose weights are probabilities, as NLTK's and earleyx's are, into a source."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from scfgkit.interchange.rules import PlainRule, PlainSource, Symbol
from scfgkit.plumbing.errors import Diagnostic, Place, did_you_mean, error_at, said_once, warning

EMPTY_SIGNS = frozenset({"ε", "ϵ", "λ", "eps", "epsilon", "lambda", "EPS", "EPSILON", "Epsilon"})
MOST_WARNINGS = 50

# The first line of what NLTK's `print(grammar)` writes.
PRINTED = re.compile(r"\s*Grammar\swith\s[0-9]+\sproductions\s\(start\sstate\s= (.+)\)[^\S\n]*$", re.MULTILINE)

# NLTK prints six digits, each weight wrong by up to 5e-6 of itself.
_TOLERANCE = 5.01e-6


class Notation(NamedTuple):
    """Hints in the terms of one format. {} stands for a name."""

    word: str
    empty: str
    start: str


NLTK = Notation(
    "a word needs quotes: '{}'",
    "an empty alternative is written as nothing, or as ''",
    "write `%start {}`",
)


class Written(NamedTuple):
    """A PlainRule whose weight may be missing."""

    symbols: tuple[Symbol, ...]
    weight: float | None
    place: Place
    weight_place: Place | None = None


class Collector:
    def __init__(self, file: str, notation: Notation) -> None:
        self.file, self._notation = file, notation
        self.rules: dict[str, list[Written]] = {}
        self.mentions: dict[str, Place] = {}  # the first use of each nonterminal on a right side

    def add(self, head: str, rule: Written) -> None:
        self.rules.setdefault(head, []).append(rule)

    def source(self, start: str | None, stated_at: Place | None = None) -> PlainSource:
        """There must be a rule. The start is the first head unless one is given."""
        if start and stated_at and start not in self.rules:
            raise error_at(stated_at, f"no rule defines the start symbol `{start}`", did_you_mean(start, self.rules))
        source = PlainSource(self.file, {}, start or next(iter(self.rules)))
        source.start_advice = "" if start else self._notation.start
        source.weighted = any(rule.weight is not None for rules in self.rules.values() for rule in rules)
        scaled: list[Diagnostic] = []
        left_out: list[Diagnostic] = []
        for head, rules in self.rules.items():
            share = _share(head, rules, scaled, left_out)
            source.rules[head] = [
                PlainRule(side, share if weight is None else weight, place, weight_place)
                for side, weight, place, weight_place in rules
            ]
        source.warnings += [*said_once(scaled, "nonterminal"), *said_once(left_out, "nonterminal"), *self._undefined()]
        return source

    def _undefined(self) -> Iterator[Diagnostic]:
        undefined = [name for name in self.mentions if name not in self.rules]
        for count, name in enumerate(undefined[:MOST_WARNINGS], 1):
            message = f"no rule defines `{name}`, so the rules that use it are left out"
            if count == MOST_WARNINGS < len(undefined):
                message += f"; so too for {len(undefined) - MOST_WARNINGS:,} more nonterminals"
            yield warning(self.mentions[name], message, self._hint(name))

    def _hint(self, name: str) -> str:
        if name in EMPTY_SIGNS:
            return f"`{name}` is the textbook's empty string; {self._notation.empty}"
        if name.endswith("'") and name.rstrip("'") in self.rules:
            return f"if the quote begins a word, put a space before it; or did you mean `{name.rstrip(chr(39))}`?"
        return (len(self.rules) < 500 and did_you_mean(name, self.rules)) or self._notation.word.format(name)


def _share(head: str, rules: list[Written], scaled: list[Diagnostic], left_out: list[Diagnostic]) -> float:
    """The weight of each alternative that has none: as in a .grammar file, they share what is left of 1."""
    missing = [rule.place for rule in rules if rule.weight is None]
    total = math.fsum(rule.weight or 0 for rule in rules)
    if not missing:
        if abs(total - 1) > _TOLERANCE:
            message = f"the weights of `{head}` sum to {total:.9g}, not 1"
            scaled.append(warning(rules[0].place, message, "they are scaled to sum to 1"))
        return 0.0
    message = f"an alternative of `{head}` has no weight, and the others already sum to {total:.9g}"
    if total > 1 + _TOLERANCE:
        raise error_at(missing[0], message, "give it a weight of its own")
    if total > 1 - 1e-15:
        left_out.append(warning(missing[0], message, "it is left out"))
        return 0.0
    return (1 - total) / len(missing)
