"""The conditions that a user can put on sentences, from Python or from the command line."""

import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, check_type, choices_hint, whole_number
from scfgkit.plumbing.text import normalise

if TYPE_CHECKING:
    from scfgkit.plain.scfg import Scfg

Range = int | str | tuple[int | None, int | None]
Counts = Mapping[str, Range] | Iterable[str] | str

# The keywords of `Grammar.given`, in the order in which their conditions are imposed.
KEYWORDS = ("match", "not_match", "count", "depth", "length", "even_lengths", "cut")

_RANGE = re.compile(r"([0-9]{0,18})(\.\.)?([0-9]{0,18})")


class Condition(NamedTuple):
    kind: Literal["length", "even-lengths", "match", "not-match", "count", "depth", "cut"]
    text: str = ""  # the pattern, or what to count: `A` or `A@B`
    bounds: tuple[int, int | None] = (0, None)

    @property
    def has_pattern(self) -> bool:
        return self.kind in ("match", "not-match")

    @property
    def is_of_length(self) -> bool:
        return self.kind in ("length", "even-lengths")

    @property
    def argument(self) -> str:
        """What follows the option on the command line."""
        low, high = self.bounds
        span = str(low) if low == high else f"{low}.." if high is None else f"{low or ''}..{high}"
        return self.text if self.has_pattern else f"{self.text}={span}" if self.kind in ("count", "depth") else span

    def __str__(self) -> str:
        return f'{self.kind} "{self.argument}"' if self.has_pattern else f"{self.kind} {self.argument}"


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


def read_counts(counts: Counts, kind: Literal["count", "depth"] = "count") -> list[Condition]:
    if isinstance(counts, Mapping):
        return [Condition(kind, normalise(str(name)), read_bounds(bounds)) for name, bounds in counts.items()]
    conditions = []
    for text in [counts] if isinstance(counts, str) else counts:
        name, sign, bounds = str(text).rpartition("=")
        if not (name and sign):
            raise ScfgError(f"expected NAME=RANGE, such as RC=2 or RC=..1, not {text!r}")
        conditions.append(Condition(kind, normalise(name.strip()), read_bounds(bounds)))
    return conditions


def read_conditions(
    length: Range | None = None,
    match: str | None = None,
    count: Counts | None = None,
    not_match: str | None = None,
    depth: Counts | None = None,
    even_lengths: Range | None = None,
    cut: int | None = None,
) -> tuple[Condition, ...]:
    """Length comes last, as it splits the grammar most and the others leave it less to split."""
    for name, pattern in [("match", match), ("not_match", not_match)]:
        check_type(name, pattern, str | None, "a pattern in one string")
    for name, counts in [("count", count), ("depth", depth)]:
        check_type(name, counts, Iterable | None, 'a mapping of names to ranges, such as {"RC": 2}')
    return (
        *([] if match is None else [Condition("match", match)]),
        *([] if not_match is None else [Condition("not-match", not_match)]),
        *read_counts(count or ()),
        *read_counts(depth or (), "depth"),
        *([] if length is None else [Condition("length", bounds=read_bounds(length))]),
        *([] if even_lengths is None else [_even_lengths(even_lengths)]),
        *([] if cut is None else [Condition("cut", bounds=(whole_number("cut", cut, 1), cut))]),
    )


def _even_lengths(lengths: Range) -> Condition:
    condition = Condition("even-lengths", bounds=read_bounds(lengths))
    if condition.bounds[1] is None:
        raise ScfgError(f"lengths can be drawn evenly only from a range with an upper bound, not {condition.argument}")
    return condition


def with_shaping_last(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """In whatever order they were given, lengths are evened among the sentences kept, and then cut."""
    return tuple(sorted(conditions, key=lambda each: (each.kind == "cut", each.kind == "even-lengths")))


def check_bounds(condition: Condition) -> None:
    low, high = condition.bounds
    if max(low, high or 0) > limits.SENTENCE_WORDS:
        raise LimitError(f"the bounds of {condition} pass the limit of {limits.SENTENCE_WORDS:,}")


def word_bounds(prints_end: bool, length: Condition) -> tuple[int, int | None]:
    """The bounds on the words that the rules produce, among which a declared end marker is not."""
    low, high = length.bounds
    return low - prints_end, None if high is None else high - prints_end


def common_word_bounds(prints_end: bool, conditions: Iterable[Condition]) -> tuple[int, int | None]:
    """Those that all the conditions on length allow."""
    ranges = [word_bounds(prints_end, condition) for condition in conditions if condition.is_of_length]
    return max([0, *(low for low, _ in ranges)]), min((high for _, high in ranges if high is not None), default=None)


def impose(scfg: "Scfg", condition: Condition, names: Collection[str], max_rules: int) -> "tuple[Scfg, float] | None":
    """The conditioned grammar and the condition's log probability, or None if no sentence meets it."""
    from scfgkit.plain.intersection import Intersection, counting
    from scfgkit.plain.pattern import complement, pattern_automaton

    check_bounds(condition)
    most_rules = limits.CONDITIONED_RULES_PER_RULE * max_rules
    if condition.has_pattern:
        automaton = pattern_automaton(scfg, condition.text, names, most_rules)
        automaton = complement(automaton) if condition.kind == "not-match" else automaton
    elif condition.is_of_length:
        automaton = counting(scfg, word_bounds(scfg.prints_end, condition))
    else:
        automaton = counting(scfg, condition.bounds, *counted_names(condition.text, names))
        automaton = automaton._replace(deepest_path=condition.kind == "depth")
    return Intersection(scfg, automaton, most_rules).conditioned(evenly=condition.kind == "even-lengths")


def counted_names(text: str, names: Collection[str]) -> tuple[str, str | None]:
    """A and B of `A@B`. Other tools' nonterminals may have `@` in their names, so every reading is tried."""
    if text in names:
        return text, None
    readings = [(text[:at].strip(), text[at + 1 :].strip()) for at, sign in enumerate(text[:1000]) if sign == "@"]
    known = [(name, below) for name, below in readings if name in names and below in names]
    if len(known) > 1:
        raise ScfgError(f"`{text}` could be " + " or ".join(f"`{a}` below `{b}`" for a, b in known[:2]))
    if known:
        return known[0]
    parts = [part.strip() for part in text.split("@")]
    unknown = next((part for part in parts if part not in names), "")
    if not unknown:
        raise ScfgError(f"expected a nonterminal, or one below another as in RC@VP, not `{text}`")
    raise ScfgError(f"there is no nonterminal `{unknown}` to count; {choices_hint(unknown, names, 'nonterminals')}")
