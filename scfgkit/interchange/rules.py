"""A grammar from another tool: weighted rules, with no arguments or constraints."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scfgkit.language.resolve import DEFAULT_END, produces_marker
from scfgkit.language.values import BadValue, as_weight, weight_as_float
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.origins import RuleSource
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import Diagnostic, GrammarError, LimitError, Place, error_at

ROOT = "ROOT"

# These cannot pass a limit, so they need no exact arithmetic.
_MODEST_WEIGHT = re.compile(r"[0-9]{1,40}(?:\.[0-9]{0,40})?(?:[eE][+-]?[0-9]{1,2})?")


class Symbol(NamedTuple):
    text: str
    is_word: bool


class PlainRule(NamedTuple):
    symbols: tuple[Symbol, ...]
    weight: float
    place: Place
    # The number in the file or, with a width of 0, where NLTK's notation would have one.
    weight_place: Place | None = None
    switch: str = ""  # the param that reverses the symbols


@dataclass
class PlainSource:
    file: str
    rules: dict[str, list[PlainRule]]
    start: str
    weighted: bool = True
    warnings: list[Diagnostic] = field(default_factory=list)
    end: str | None = None
    # If the start is only the first head: how this format would name another, with {} for its name.
    start_advice: str = ""
    spelling_classes: frozenset[str] = frozenset()
    impossible_words: frozenset[str] = frozenset()

    @property
    def places(self) -> dict[str, Place]:
        return {head: rules[0].place for head, rules in self.rules.items()}

    @property
    def switches(self) -> list[str]:
        names = {rule.switch for rules in self.rules.values() for rule in rules} - {""}
        return sorted(names, key=lambda name: (len(name), name))

    def switched(self, is_on: Mapping[str, bool]) -> "PlainSource":
        def turned(rule: PlainRule) -> PlainRule:
            return rule._replace(symbols=rule.symbols[::-1]) if is_on.get(rule.switch) else rule

        if not any(is_on.values()):
            return self
        return replace(self, rules={head: list(map(turned, rules)) for head, rules in self.rules.items()})

    def check(self, max_rules: int) -> None:
        if sum(map(len, self.rules.values())) > max_rules:
            raise LimitError(f"{self.file} passes the limit of {max_rules:,} rules; --max-rules raises it")
        marker = Symbol(self.end or DEFAULT_END, True)
        for rules in self.rules.values():
            for rule in rules:
                if marker in rule.symbols:
                    raise GrammarError(produces_marker(rule.place, marker.text))

    def draft(self, start: str, max_rules: int, warnings: list[Diagnostic]) -> Draft:
        """A rule that uses an undefined nonterminal is left out. What only drafting shows is added to `warnings`."""
        self.check(max_rules)
        draft = Draft()
        numbers = {head: draft.nonterminal(Label(head, head), []) for head in dict.fromkeys([start, *self.rules])}
        for head, rules in self.rules.items():
            for rule in rules:
                if rule.weight and all(is_word or text in numbers for text, is_word in rule.symbols):
                    side = tuple([draft.leaf(text) if is_word else numbers[text] for text, is_word in rule.symbols])
                    draft.options[numbers[head]].append(
                        Option(side, rule.weight, 0.0, rule, RuleSource(head, rule.place))
                    )
        return draft


def read_weight(text: str, place: Place, hint: str = "") -> float:
    if _MODEST_WEIGHT.fullmatch(text):
        return float(text)
    try:
        return weight_as_float(as_weight(text.strip()))
    except BadValue as error:
        decimal_comma = re.fullmatch(r"\s*[0-9]+,[0-9]+\s*", text)
        hint = "write a decimal point, as in 0.5" if decimal_comma else hint
        raise error_at(place, f"bad weight: {error.message}", hint) from None


def no_rules(file: str, example: str) -> GrammarError:
    return error_at(Place(file, 1, 1, ""), "this grammar has no rules", f"write one, such as {example}")
