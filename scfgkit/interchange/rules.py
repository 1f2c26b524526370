"""A grammar from another tool: weighted rules, with no arguments or constraints."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from scfgkit.language.resolve import DEFAULT_END, produces_marker
from scfgkit.language.values import BadValue, as_weight, weight_as_float
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import Diagnostic, GrammarError, LimitError, Place, error_at

# These formats have no end marker. Ours is written as the last word of the start rules, and named in this comment.
END_COMMENT = "# scfgkit end marker: "
_END_COMMENT = re.compile(rf"^{END_COMMENT}(\S+)", re.MULTILINE)


class Symbol(NamedTuple):
    text: str
    is_word: bool


class PlainRule(NamedTuple):
    symbols: tuple[Symbol, ...]
    weight: float
    place: Place


@dataclass
class PlainSource:
    file: str
    rules: dict[str, list[PlainRule]]
    start: str
    weighted: bool = True
    warnings: list[Diagnostic] = field(default_factory=list)
    end: str | None = None

    @property
    def places(self) -> dict[str, Place]:
        return {head: rules[0].place for head, rules in self.rules.items()}

    def take_end_marker(self, text: str) -> None:
        if comment := _END_COMMENT.search(text):
            self.end = comment[1]
            for rule in self.rules[self.start]:
                if rule.symbols[-1:] != (Symbol(comment[1], True),):
                    message = f"a comment names `{self.end}` as the end marker, but this rule does not end with it"
                    raise error_at(rule.place, message, "add the word, or delete the comment")
            self.rules[self.start] = [rule._replace(symbols=rule.symbols[:-1]) for rule in self.rules[self.start]]

    def draft(self, start: str, max_rules: int) -> Draft:
        """A rule that uses an undefined nonterminal is left out."""
        if sum(map(len, self.rules.values())) > max_rules:
            raise LimitError(f"{self.file} passes the limit of {max_rules:,} rules; --max-rules raises it")
        draft = Draft()
        numbers = {head: draft.nonterminal(Label(head, head), []) for head in dict.fromkeys([start, *self.rules])}
        marker = Symbol(self.end or DEFAULT_END, True)
        for head, rules in self.rules.items():
            for symbols, weight, place in rules:
                if marker in symbols:
                    raise GrammarError(produces_marker(place, marker.text))
                if weight and all(is_word or text in numbers for text, is_word in symbols):
                    side = tuple(draft.leaf(text) if is_word else numbers[text] for text, is_word in symbols)
                    draft.options[numbers[head]].append(Option(side, weight))
        return draft


def read_weight(text: str, place: Place, hint: str = "") -> float:
    try:
        return weight_as_float(as_weight(text.strip()))
    except BadValue as error:
        decimal_comma = re.fullmatch(r"\s*[0-9]+,[0-9]+\s*", text)
        hint = "write a decimal point, as in 0.5" if decimal_comma else hint
        raise error_at(place, f"bad weight: {error.message}", hint) from None


def no_rules(file: str, example: str) -> GrammarError:
    return error_at(Place(file, 1, 1, ""), "this grammar has no rules", f"write one, such as {example}")
