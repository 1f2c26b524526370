"""The errors that bad input raises, and the diagnostics that point into a file."""

import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from scfgkit.plumbing.text import printable

_EXCERPT_WIDTH = 160
_DIAGNOSTICS_SHOWN = 30


class ScfgError(Exception):
    """Bad input of any kind. The message names the cause and the place."""


class SentenceError(ScfgError):
    """A word that is unknown, or that cannot stand where it does."""


class LimitError(ScfgError):
    """A job that passes one of the stated limits."""


class GrammarWarning(UserWarning):
    """Something in a grammar that is allowed, but is probably a mistake."""


class Place(NamedTuple):
    """A stretch of one line of a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    source_line: str
    width: int = 1

    @property
    def text(self) -> str:
        return self.source_line[self.column - 1 : self.column - 1 + self.width]


class HintWithEdit(str):
    """A hint that a program can act on: `wrong`, at the diagnostic's place, becomes one of `rights`."""

    wrong = ""
    rights: tuple[str, ...] = ()

    @classmethod
    def of(cls, hint: str, wrong: str, *rights: str) -> "HintWithEdit":
        made = cls(hint)
        made.wrong, made.rights = wrong, rights
        return made


class Replacement(NamedTuple):
    """Text to put in the stead of a place."""

    place: Place
    text: str


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, which prints with its source line, a caret and a likely mend."""

    place: Place
    message: str
    hint: str = ""
    severity: str = "error"

    @property
    def replacements(self) -> tuple[Replacement, ...]:
        """The edits that the hint proposes, likeliest first."""
        if not isinstance(self.hint, HintWithEdit):
            return ()
        # Only as a whole word: the place may be a string or a row that holds it.
        found = list(re.finditer(rf"(?<!\w){re.escape(self.hint.wrong)}(?!\w)", self.place.text))
        if len(found) != 1:
            return ()
        place = self.place._replace(column=self.place.column + found[0].start(), width=len(self.hint.wrong))
        return tuple(Replacement(place, right) for right in self.hint.rights)

    def __str__(self) -> str:
        file, line, column, source_line, width = self.place
        skipped = max(0, column - _EXCERPT_WIDTH + 40)
        excerpt = source_line[skipped : skipped + _EXCERPT_WIDTH].replace("\t", " ").rstrip()
        before = printable(excerpt[: column - 1 - skipped]).ljust(column - 1 - skipped)
        indent = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in before)
        gutter = " " * len(str(line))
        lines = [
            f"{printable(file)}:{line}:{column}: {self.severity}: {printable(self.message)}",
            f" {line} | {printable(excerpt)}",
            f" {gutter} | {' ' * indent}{'^' * max(1, min(width, len(excerpt) - column + skipped + 1))}",
        ]
        if self.hint:
            lines.append(f" {gutter} = {printable(self.hint)}")
        return "\n".join(lines)


class GrammarError(ScfgError):
    """One or more errors in a grammar or its tables, with the warnings found on the way, which may explain them."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        ordered = sorted(dict.fromkeys(diagnostics), key=lambda diagnostic: diagnostic.place[:3])
        super().__init__(*ordered)
        self.diagnostics = tuple(each for each in ordered if each.severity == "error")
        self.warnings = tuple(each for each in ordered if each.severity != "error")

    def __str__(self) -> str:
        shown: list[str] = []
        for kind, found in [("errors", self.diagnostics), ("warnings", self.warnings)]:
            shown += map(str, found[:_DIAGNOSTICS_SHOWN])
            if len(found) > _DIAGNOSTICS_SHOWN:
                shown.append(f"... and {len(found) - _DIAGNOSTICS_SHOWN:,} more {kind}; `scfg check` shows them all")
        return "\n\n".join(shown)


@contextmanager
def keeping(warnings: list[Diagnostic]) -> Iterator[None]:
    """A GrammarError from the block also carries whatever the list holds by then."""
    try:
        yield
    except GrammarError as error:
        raise GrammarError(*error.diagnostics, *error.warnings, *warnings) from None


@contextmanager
def prefixing(place: object) -> Iterator[None]:
    """Put `place` before the message of any error."""
    try:
        yield
    except ScfgError as error:
        raise ScfgError(f"{place}: {error}") from None


def warning(place: Place, message: str, hint: str = "") -> Diagnostic:
    return Diagnostic(place, message, hint, "warning")


def said_once(alike: Iterable[Diagnostic], noun: str) -> list[Diagnostic]:
    """The first of some warnings of one kind, if there is any, with a count of the others."""
    found = list(alike)
    others = f"; so too for {len(found) - 1:,} more {noun}{'s' * (len(found) > 2)}" if len(found) > 1 else ""
    return [replace(first, message=first.message + others) for first in found[:1]]


def error_at(place: Place, message: str, hint: str = "") -> GrammarError:
    return GrammarError(Diagnostic(place, message, hint))


def whole_number(name: str, value: object, least: int = 0, most: float = 10**15) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ScfgError(f"`{name}` must be a whole number, {least} or more, not {value!r}")
    if int(value) > most:
        raise ScfgError(f"`{name}` can be {most:,} at most, not {value!r}")
    return int(value)


def choice(name: str, value: object, choices: Iterable[str]) -> str:
    if value not in (known := list(choices)):
        raise ScfgError(f"`{name}` cannot be {value!r:.60}; {choices_hint(str(value), known, 'choices')}")
    return str(value)


def check_type(name: str, value: object, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise ScfgError(f"`{name}` must be {expected}, not {value!r:.60}")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known name, or nothing if none is near."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = name.casefold()[:100]
    # Swapped letters are one slip, though difflib finds little of `NP` in `PN`.
    swaps = (typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] for at in range(len(typed) - 1))
    nearest = [each for each in (typed, *swaps) if each in by_folded] or difflib.get_close_matches(typed, by_folded, 1)
    return HintWithEdit.of(f"did you mean `{by_folded[nearest[0]]}`?", name, by_folded[nearest[0]]) if nearest else ""


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names joined for a message, with a count in place of a long tail."""
    everything = list(names)
    tail = f" and {len(everything) - most:,} more" if len(everything) > most else ""
    return ", ".join(f"`{name}`" for name in everything[:most]) + tail


def choices_hint(name: str, known: Iterable[str], plural: str) -> str:
    """The nearest known name or, failing that, all of them."""
    names = list(known)
    return did_you_mean(name, names) or (f"the {plural} are {listing(names)}" if names else f"there are no {plural}")
