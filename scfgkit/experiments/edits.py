"""The edits that make a near miss of a sentence."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scfgkit.plumbing.errors import ScfgError, check_type, choices_hint, whole_number

KINDS = ("replace", "swap", "move")  # the usual ones, which keep the length
ALL_KINDS = (*KINDS, "insert", "delete")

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
            if kind not in ALL_KINDS:
                raise ScfgError(f"there is no kind of edit `{kind}`; {choices_hint(str(kind), ALL_KINDS, 'kinds')}")
        return cls(whole_number("edits", edits, 1, _MOST_EDITS), tuple(kind for kind in ALL_KINDS if kind in given))

    def applied(
        self, sentence: tuple[str, ...], uniform: Callable[[], float], new_word: Callable[[float], str]
    ) -> tuple[tuple[str, ...], str]:
        """The edited sentence, and what was done. Only `random()` is promised to stay the same between Pythons."""
        words, done = list(sentence), []
        for _ in range(self.edits):
            kind = self.kinds[int(uniform() * len(self.kinds))]
            at = int(uniform() * (len(words) + (kind == "insert")))
            if kind in ("replace", "insert"):
                words[at : at + (kind == "replace")] = [new_word(uniform())]
                done.append(f"{kind} {at + 1}")
            elif len(words) == 1:
                continue
            elif kind == "delete":
                del words[at]
                done.append(f"delete {at + 1}")
            else:
                other = (at + 1 + int(uniform() * (len(words) - 1))) % len(words)
                if kind == "swap":
                    words[at], words[other] = words[other], words[at]
                else:
                    words.insert(other, words.pop(at))
                done.append(f"{kind} {at + 1} {other + 1}")
        return tuple(words), ", ".join(done)
