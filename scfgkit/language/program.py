"""What resolving makes of a source."""

from collections.abc import Iterator
from dataclasses import dataclass

from scfgkit.language.source import Source
from scfgkit.language.tree import Alternative
from scfgkit.language.values import Value
from scfgkit.plumbing.errors import Diagnostic


@dataclass(frozen=True)
class Program:
    """A grammar whose expressions hold only constants, variables and built-in functions."""

    source: Source
    rules: dict[str, list[Alternative]]
    start: str
    end: str
    params: dict[str, Value]
    constraints: tuple[str, ...]
    outputs: tuple[str, ...]
    # The outputs and parts that each head is asked for. Every alternative of the head has a template for each.
    texts: dict[str, frozenset[str]]
    # With errors, it is only as much as could be understood, and must not be compiled.
    errors: tuple[Diagnostic, ...] = ()
    # The heads that a part which was not understood may pass arguments to.
    called_blindly: frozenset[str] = frozenset()
    lazy: frozenset[str] = frozenset()
    # What `words` statements add to the vocabulary, each with the table that it came from.
    listed_words: tuple[tuple[str, str], ...] = ()

    def alternatives(self) -> Iterator[Alternative]:
        for alternatives in self.rules.values():
            yield from alternatives
