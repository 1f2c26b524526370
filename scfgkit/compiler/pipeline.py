"""The steps from a source, in our language or another tool's, to a grammar that is sure to end."""

from scfgkit.compiler.ending import ending, prune
from scfgkit.compiler.expand import Expander
from scfgkit.compiler.plain_sources import compile_plain
from scfgkit.compiler.settings import Compiled, Settings, in_order
from scfgkit.compiler.unused import never_chosen
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.flow import Flow
from scfgkit.language.lint import lint
from scfgkit.language.resolve import resolve
from scfgkit.language.source import Source
from scfgkit.plumbing import limits


def compile_source(source: Source | PlainSource, settings: Settings) -> Compiled:
    if isinstance(source, PlainSource):
        return compile_plain(source, settings)
    evaluator = Evaluator(limits.STEPS_PER_RULE * max(settings.max_rules, limits.RULES))
    program = resolve(source, settings.params, settings.relax, settings.start, evaluator)
    flow = Flow(program)
    warnings = [*source.warnings, *lint(program, flow)]
    draft = Expander(program, flow, evaluator, settings.max_rules).expand()
    places = {head: alternatives[0].head.place for head, alternatives in source.rules.items()}
    prune(draft, places)
    warnings += never_chosen(program, draft)
    scfg = ending(draft.finish(program.end, source.end is not None), places, settings.finite, warnings)
    return Compiled(scfg, in_order(warnings), program.params, program.constraints, places)
