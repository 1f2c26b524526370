"""The steps from a source, in our language or another tool's, to a grammar that is sure to end."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scfgkit import limits
from scfgkit.compiler.expand import Expander
from scfgkit.compiler.unused import never_chosen
from scfgkit.core.draft import Draft
from scfgkit.core.scfg import Array, Scfg, sums
from scfgkit.dsl.evaluate import Evaluator
from scfgkit.dsl.flow import Flow
from scfgkit.dsl.lint import lint, warning
from scfgkit.dsl.resolve import DEFAULT_END, resolve
from scfgkit.dsl.source import Source
from scfgkit.dsl.values import Value
from scfgkit.errors import Diagnostic, Place, ScfgError, choices_hint, error_at, listing
from scfgkit.formats.plain import PlainSource

_GENERATIONS = 30


@dataclass(frozen=True)
class Settings:
    params: Mapping[str, object] = field(default_factory=dict)
    relax: tuple[str, ...] = ()
    start: str | None = None
    finite: bool = False
    max_rules: int = limits.RULES


class Compiled(NamedTuple):
    scfg: Scfg
    warnings: tuple[Diagnostic, ...]
    params: dict[str, Value]
    constraints: tuple[str, ...]  # those still in force
    places: dict[str, Place]  # of every nonterminal of the source


def compile_source(source: Source | PlainSource, settings: Settings) -> Compiled:
    if isinstance(source, PlainSource):
        return _compile_plain(source, settings)
    evaluator = Evaluator(limits.STEPS_PER_RULE * max(settings.max_rules, limits.RULES))
    program = resolve(source, settings.params, settings.relax, settings.start, evaluator)
    flow = Flow(program)
    warnings = [*source.warnings, *lint(program, flow)]
    draft = Expander(program, flow, evaluator, settings.max_rules).expand()
    places = {head: alternatives[0].head.place for head, alternatives in source.rules.items()}
    _prune(draft, places)
    warnings += never_chosen(program, draft)
    scfg = _ending(draft.finish(program.end, source.end is not None), places, settings.finite, warnings)
    return Compiled(scfg, _in_order(warnings), program.params, program.constraints, places)


def _compile_plain(source: PlainSource, settings: Settings) -> Compiled:
    for names, what in [(settings.params, "param"), (settings.relax, "constraint")]:
        for name in names:
            raise ScfgError(f"{source.file} has no {what} `{name}`; only a .grammar file has {what}s")
    if settings.start is not None and settings.start not in source.places:
        hint = choices_hint(settings.start, source.places, "nonterminals")
        raise ScfgError(f"{source.file} has no nonterminal `{settings.start}`; {hint}")
    warnings = list(source.warnings)
    draft = source.draft(settings.start or source.start, settings.max_rules)
    _prune(draft, source.places)
    scfg = draft.finish(source.end or DEFAULT_END, source.end is not None)
    scfg = _ending(scfg, source.places, settings.finite, warnings, unweighted=not source.weighted)
    return Compiled(scfg, _in_order(warnings), {}, (), source.places)


def _in_order(warnings: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(set(warnings), key=lambda each: (each.place, each.message)))


def _prune(draft: Draft, places: dict[str, Place]) -> None:
    stuck = [label.name for label, options in zip(draft.labels, draft.options, strict=True) if not options]
    if not draft.prune():
        start = draft.labels[0].source
        hint = "every way to expand it goes on for ever"
        if stuck:
            hint = f"no alternative of {listing(stuck, 5)} has a weight above 0 and meets its `where`"
        raise error_at(places[start], f"the start symbol `{start}` has no sentence", hint)


def _plainly_shrinks(scfg: Scfg) -> bool:
    """Whether each nonterminal soon has less than one expected descendant in a generation.

    Most grammars are proved to end by this, which spares importing SciPy: a third of a short run.
    """
    heads, children = scfg.edges()
    probability, descendants = scfg.probability[scfg.owners[scfg.symbols >= 0]], np.ones(scfg.size)
    for _ in range(_GENERATIONS):
        descendants = sums(heads, probability * descendants[children], scfg.size)
        if descendants.max() < 0.99:
            return True
    return False


def _ending(
    scfg: Scfg, places: dict[str, Place], finite: bool, warnings: list[Diagnostic], unweighted: bool = False
) -> Scfg:
    if _plainly_shrinks(scfg):
        return scfg
    from scfgkit.core.branching import Branching
    from scfgkit.core.masses import imprecise

    branching = Branching(scfg)
    if branching.supercritical.any():
        if not finite:
            names = _sources(scfg, branching.supercritical)
            lost = branching.mass_lost()
            message = (
                f"this grammar can run for ever: {listing(names)} {'multiplies' if len(names) == 1 else 'multiply'} "
                f"too fast, and {'some' if lost is None else f'{100 * lost:.4g}%'} of the probability is lost"
            )
            if not unweighted:
                hint = "make the recursion less likely, or condition on ending with --finite"
                raise error_at(places[names[0]], message, hint)
            warnings.append(warning(places[names[0]], message, "its choices were even, so it is conditioned on ending"))
        scfg = branching.conditioned_on_ending()
        branching = Branching(scfg)
        if branching.supercritical.any():
            raise imprecise()
    if branching.critical.any() and np.isinf(branching.mean_length):
        names = _sources(scfg, branching.critical)
        message = f"sentences always end, but have no finite mean length, because of {listing(names)}"
        warnings.append(warning(places[names[0]], message, "predictions are exact; to sample, give a --length"))
    return scfg


def _sources(scfg: Scfg, marked: Array) -> list[str]:
    return list(dict.fromkeys(filter(None, (scfg.label(each).source for each in np.flatnonzero(marked).tolist()))))
