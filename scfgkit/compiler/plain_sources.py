"""Compiling a grammar from another tool, which has nothing to expand."""

from scfgkit.compiler.ending import ending, prune
from scfgkit.compiler.settings import Compiled, Settings, in_order
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.resolve import DEFAULT_END
from scfgkit.plumbing.errors import ScfgError, choices_hint


def compile_plain(source: PlainSource, settings: Settings) -> Compiled:
    for names, what in [(settings.params, "param"), (settings.relax, "constraint")]:
        for name in names:
            raise ScfgError(f"{source.file} has no {what} `{name}`; only a .grammar file has {what}s")
    if settings.start is not None and settings.start not in source.places:
        hint = choices_hint(settings.start, source.places, "nonterminals")
        raise ScfgError(f"{source.file} has no nonterminal `{settings.start}`; {hint}")
    warnings = list(source.warnings)
    draft = source.draft(settings.start or source.start, settings.max_rules)
    prune(draft, source.places)
    scfg = draft.finish(source.end or DEFAULT_END, source.end is not None)
    scfg = ending(scfg, source.places, settings.finite, warnings, unweighted=not source.weighted)
    return Compiled(scfg, in_order(warnings), {}, (), source.places)
