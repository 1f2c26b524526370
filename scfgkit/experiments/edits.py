"""The edits that make a near miss of a sentence. None changes its length."""

from collections.abc import Iterable
from typing import NamedTuple

from scfgkit.plumbing.errors import ScfgError, check_type, choices_hint, whole_number

KINDS = ("replace", "swap", "move")

_MOST_EDITS = 1000


class Editing(NamedTuple):
    """How many edits make a negative example, and of which kinds."""

    edits: int
    kinds: tuple[str, ...]

    @classmethod
    def checked(cls, edits: int, kinds: Iterable[str]) -> "Editing":
        check_type("kinds", kinds, Iterable, "a list of kinds of edit")
        given = [kinds] if isinstance(kinds, str) else list(kinds)
        for kind in given or [""]:
            if kind not in KINDS:
                raise ScfgError(f"there is no kind of edit `{kind}`; {choices_hint(str(kind), KINDS, 'kinds')}")
        return cls(whole_number("edits", edits, 1, _MOST_EDITS), tuple(kind for kind in KINDS if kind in given))
