"""All that can be learnt of a source without expanding it. Loading and the editor share this."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from scfgkit.language.evaluate import Evaluator
from scfgkit.language.flow import Flow
from scfgkit.language.lint import lint
from scfgkit.language.program import Program
from scfgkit.language.resolve import resolve_leniently
from scfgkit.language.source import Source
from scfgkit.plumbing.errors import Diagnostic, GrammarError


class Checked(NamedTuple):
    program: Program
    flow: Flow
    diagnostics: list[Diagnostic]

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)


def check_leniently(
    source: Source, params: Mapping[str, object], relax: Collection[str], start: str | None, evaluator: Evaluator
) -> Checked:
    program = resolve_leniently(source, params, relax, start, evaluator)
    flow = Flow(program)
    return Checked(program, flow, [*program.errors, *source.warnings, *lint(program, flow)])


def check(
    source: Source, params: Mapping[str, object], relax: Collection[str], start: str | None, evaluator: Evaluator
) -> Checked:
    """Raises all the errors, with the warnings. Otherwise the diagnostics are warnings."""
    checked = check_leniently(source, params, relax, start, evaluator)
    if checked.has_errors:
        raise GrammarError(*checked.diagnostics)
    return checked
