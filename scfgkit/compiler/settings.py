"""What compiling is given besides a source, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scfgkit.compiler.provenance import Provenance
from scfgkit.language.program import Program
from scfgkit.language.values import Value
from scfgkit.plain.scfg import Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, Place


@dataclass(frozen=True)
class Settings:
    params: Mapping[str, object] = field(default_factory=dict)
    relax: tuple[str, ...] = ()
    start: str | None = None
    finite: bool = False
    max_rules: int = limits.RULES
    output: str | None = None  # the output that is the language, in place of the sentence


class Compiled(NamedTuple):
    scfg: Scfg | None  # None if the language has none
    warnings: tuple[Diagnostic, ...]
    params: dict[str, Value]
    constraints: tuple[str, ...]  # those still in force
    places: dict[str, Place]  # of every nonterminal of the source
    provenance: Provenance | None = None  # too large to pickle, so then it is compiled again
    outputs: tuple[str, ...] = ()
    # Why the output that was asked for is no plain SCFG. Then `scfg` is that of the sentences.
    obstacle: Diagnostic | None = None
    # Of a lazy grammar, which is not expanded here. If it has an `scfg` too, that holds only under a condition.
    lazy: Program | None = None


def in_order(warnings: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(set(warnings), key=lambda each: (each.place, each.message)))
