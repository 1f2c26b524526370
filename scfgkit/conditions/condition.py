"""The conditions that a user can put on sentences, from Python or from the command line."""

import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, check_type, choices_hint
from scfgkit.plumbing.text import normalise

if TYPE_CHECKING:
    from scfgkit.plain.scfg import Scfg

Range = int | str | tuple[int | None, int | None]
Counts = Mapping[str, Range] | Iterable[str] | str

_RANGE = re.compile(r"([0-9]{0,18})(\.\.)?([0-9]{0,18})")


class Condition(NamedTuple):
    kind: Literal["length", "match", "count"]
    text: str = ""  # the pattern, or the nonterminal to count
    bounds: tuple[int, int | None] = (0, None)

    def __str__(self) -> str:
        low, high = self.bounds
        span = str(low) if low == high else f"{low or ''}..{'' if high is None else high}"
        return {"length": f"length {span}", "match": f'match "{self.text}"', "count": f"count {self.text}={span}"}[
            self.kind
        ]


def read_bounds(given: object) -> tuple[int, int | None]:
    pair = given
    if isinstance(given, str):
        match = _RANGE.fullmatch(given.replace(" ", ""))
        if match and (match[1] or match[3]) and (match[2] or not match[3]):
            pair = tuple(int(part) if part else None for part in (match[1], match[3] if match[2] else match[1]))
    elif isinstance(given, numbers.Integral) and not isinstance(given, bool):
        pair = given, given
    if not (
        isinstance(pair, tuple | list)
        and len(pair) == 2
        and all(end is None or (isinstance(end, numbers.Integral) and int(end) >= 0) for end in pair)
    ):
        raise ScfgError(f"expected a whole number, or a range such as 3..16, ..16 or 20.., not {given!r}")
    low, high = int(pair[0] or 0), None if pair[1] is None else int(pair[1])
    if high is not None and high < low:
        raise ScfgError(f"the range {low}..{high} is empty; the lower bound comes first")
    return low, high


def read_counts(counts: Counts) -> list[Condition]:
    if isinstance(counts, Mapping):
        return [Condition("count", normalise(str(name)), read_bounds(bounds)) for name, bounds in counts.items()]
    conditions = []
    for text in [counts] if isinstance(counts, str) else counts:
        name, sign, bounds = str(text).rpartition("=")
        if not (name and sign):
            raise ScfgError(f"expected NAME=RANGE, such as RC=2 or RC=..1, not {text!r}")
        conditions.append(Condition("count", normalise(name.strip()), read_bounds(bounds)))
    return conditions


def read_conditions(length: Range | None, match: str | None, count: Counts | None) -> tuple[Condition, ...]:
    """Length comes last, as it splits the grammar most and the others leave it less to split."""
    check_type("match", match, str | None, "a pattern in one string")
    check_type("count", count, Iterable | None, 'a mapping of names to ranges, such as {"RC": 2}')
    return (
        *([] if match is None else [Condition("match", match)]),
        *read_counts(count or ()),
        *([] if length is None else [Condition("length", bounds=read_bounds(length))]),
    )


def impose(scfg: "Scfg", condition: Condition, names: Collection[str], max_rules: int) -> "tuple[Scfg, float] | None":
    """The conditioned grammar and the condition's log probability, or None if no sentence meets it."""
    from scfgkit.conditions.intersection import Intersection, counting
    from scfgkit.conditions.pattern import matching, read_pattern

    low, high = condition.bounds
    if max(low, high or 0) > limits.SENTENCE_WORDS:
        raise LimitError(f"the bounds of {condition} pass the limit of {limits.SENTENCE_WORDS:,}")
    if condition.kind == "match":
        automaton = matching(scfg, read_pattern(scfg, condition.text))
    elif condition.kind == "length":
        automaton = counting(scfg, (low - scfg.prints_end, None if high is None else high - scfg.prints_end))
    elif condition.text in names:
        automaton = counting(scfg, condition.bounds, condition.text)
    else:
        hint = choices_hint(condition.text, names, "nonterminals")
        raise ScfgError(f"there is no nonterminal `{condition.text}` to count; {hint}")
    return Intersection(scfg, automaton, limits.CONDITIONED_RULES_PER_RULE * max_rules).conditioned()
