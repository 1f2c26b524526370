"""What a split is to hold, and the hash that gives each sentence its part."""

import hashlib
import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scfgkit.experiments.edits import Editing
from scfgkit.plain.condition import KEYWORDS, Condition, read_conditions
from scfgkit.plumbing.errors import ScfgError, check_type, choices_hint

PARTS = ("train", "validation", "test")
EXTENSIONS = {"jsonl": "jsonl", "text": "txt"}

# The keywords of `given`, or a list of such.
HeldOut = Mapping[str, Mapping[str, object] | Sequence[Mapping[str, object]]]


@dataclass(frozen=True)
class SplitDesign:
    n: int
    seed: int
    shares: tuple[float, ...]  # of the three parts, as they were given
    held_out: dict[str, tuple[Condition, ...]]
    held_out_size: int | None
    unique: bool
    negatives: Editing | None
    form: str

    def share(self, part: str) -> float:
        return self.shares[PARTS.index(part)] / math.fsum(self.shares)

    @property
    def sizes(self) -> dict[str, int]:
        """Of each file. A part of no sentences has none."""
        test = round(self.n * self.share("test"))
        validation = min(round(self.n * self.share("validation")), self.n - test) if self.shares[0] else self.n - test
        parts = zip(PARTS, (self.n - validation - test, validation, test), strict=True)
        held_out = dict.fromkeys(self.held_out, self.held_out_size or test or max(self.n // 10, 1))
        return {name: size for name, size in parts if size} | held_out

    @cached_property
    def _cuts(self) -> tuple[float, float]:
        return self.share("test"), self.share("test") + self.share("validation")

    def part_of(self, sentence: str) -> str:
        """The test part comes first, so that it stays the same for as long as its share does."""
        place = hashed(self.seed, sentence) / 2**64
        test, validation = self._cuts
        return "test" if place < test else "validation" if place < validation else "train"


def hashed(seed: int, text: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {text}".encode()).digest()[:8], "big")


def read_shares(given: object) -> tuple[float, ...]:
    shares = tuple(given) if isinstance(given, Iterable) else ()
    if len(shares) != len(PARTS) or not all(
        isinstance(each, numbers.Real) and 0 <= float(each) < 1e300 for each in shares
    ):
        raise ScfgError(f"expected three shares, for train, validation and test, such as 80, 10, 10, not {given!r:.60}")
    if not any(shares):
        raise ScfgError("one of the three shares must be above 0")
    return tuple(map(float, shares))


def read_held_out(given: HeldOut | None) -> dict[str, tuple[Condition, ...]]:
    check_type("hold_out", given, Mapping | None, 'a mapping such as {"deep": {"depth": "RC=3.."}}')
    held_out: dict[str, tuple[Condition, ...]] = {}
    for name, keywords in (given or {}).items():
        check_name(name, held_out)
        conditions: list[Condition] = []
        listed: Any = keywords if isinstance(keywords, list | tuple) else [keywords]
        for each in listed:
            check_type(f"hold_out[{name!r}]", each, Mapping, 'the keywords of `given`, such as {"depth": "RC=3.."}')
            for keyword in each:
                if keyword not in KEYWORDS:
                    hint = choices_hint(str(keyword), KEYWORDS, "conditions")
                    raise ScfgError(f"the set `{name}`: there is no condition `{keyword}`; {hint}")
            conditions += read_conditions(**each)
        if any(condition.kind == "cut" for condition in conditions):
            raise ScfgError(f"the set `{name}`: a cut selects no sentences, so it cannot hold any out")
        if not conditions:
            raise ScfgError(f"the set `{name}` has no condition, so it would leave nothing for the rest")
        held_out[name] = in_order(conditions)
    return held_out


def check_name(name: object, earlier: Iterable[str]) -> None:
    """It names a file, on systems that ignore case too, and a split of Hugging Face's, for which `all` is taken."""
    if not (isinstance(name, str) and re.fullmatch(r"\w{1,100}", name, re.ASCII)):
        raise ScfgError(f"a held-out set is named with letters from A to Z, digits and _, not {name!r:.60}")
    if name.lower() in (*PARTS, "all", *map(str.lower, earlier)):
        raise ScfgError(f"the name `{name}` is taken; give the held-out set another")


def in_order(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """As the command line imposes them. Another order gives the same distribution, but other sentences for a seed."""
    return tuple(sorted(conditions, key=lambda condition: KEYWORDS.index(condition.kind.replace("-", "_"))))
