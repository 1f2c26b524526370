"""The steps from a source, in our language or another tool's, to a grammar that is sure to end."""

from dataclasses import replace

from scfgkit.compiler.as_output import as_output
from scfgkit.compiler.ending import ending, prune
from scfgkit.compiler.expand import Expander
from scfgkit.compiler.gaps import empty_cells
from scfgkit.compiler.plain_sources import compile_plain
from scfgkit.compiler.provenance import Provenance
from scfgkit.compiler.settings import Compiled, Settings, in_order
from scfgkit.compiler.template_errors import check_templates
from scfgkit.compiler.unused import never_chosen
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.evaluate import Evaluator, evaluator_for
from scfgkit.language.flow import Flow
from scfgkit.language.front import check
from scfgkit.language.program import Program
from scfgkit.language.source import Source
from scfgkit.plumbing.errors import GrammarError, Place, ScfgError, choices_hint, error_at, keeping, warning


def compile_source(source: Source | PlainSource, settings: Settings) -> Compiled:
    if isinstance(source, PlainSource):
        _check_output(source.file, settings.output, ())
        return compile_plain(source, settings)
    evaluator = evaluator_for(settings.max_rules)
    program, flow, warnings = check(source, settings.params, settings.relax, settings.start, evaluator)
    _check_output(source.file, settings.output, program.outputs)
    places = {head: alternatives[0].head.place for head, alternatives in source.rules.items()}
    if program.lazy:
        if settings.finite:
            message = "a lazy grammar cannot be conditioned on ending, since its chance of ending is not known"
            raise error_at(source.lazy[0].place, message, "leave --finite out; an upper bound on --length does as much")
        known = in_order(warnings), program.params, program.constraints, places
        return Compiled(None, *known, outputs=program.outputs, lazy=program)
    for body in source.word_lists[:1]:
        warnings.append(warning(body.place, "`words` does nothing without `lazy`", "the vocabulary is worked out"))
    with keeping(warnings):
        provenance = _expanded(program, flow, evaluator, settings, places)
        warnings += [*never_chosen(program, provenance.draft), *empty_cells(program, flow, settings.max_rules)]
        if any(alternative.templates for alternative in program.alternatives()):
            check_templates(provenance, evaluator_for(settings.max_rules))
        scfg = ending(provenance.merged(), places, settings.finite, warnings)
    compiled = Compiled(
        scfg, in_order(warnings), program.params, program.constraints, places, provenance, program.outputs
    )
    if settings.output is None:
        return compiled
    live = {option.witness for options in provenance.draft.options for option in options}
    try:
        program = as_output(program, settings.output, live)
        provenance = _expanded(program, Flow(program), evaluator_for(settings.max_rules), settings, places)
    except GrammarError as error:
        cause = error.diagnostics[0]
        message = f"the output `{settings.output}` is no plain SCFG: {cause.message}"
        hint = "as the language it can only be sampled and enumerated"
        return compiled._replace(obstacle=replace(cause, message=message, hint=hint))
    return compiled._replace(scfg=ending(provenance.merged(), places, True, []), provenance=provenance)


def _check_output(file: str, name: str | None, outputs: tuple[str, ...]) -> None:
    if name is not None and name not in outputs:
        raise ScfgError(f"{file} has no output `{name}`; {choices_hint(name, outputs, 'outputs')}")


def _expanded(
    program: Program, flow: Flow, evaluator: Evaluator, settings: Settings, places: dict[str, Place]
) -> Provenance:
    expander = Expander(program, flow, evaluator, settings.max_rules)
    draft = expander.expand()
    prune(draft, places)
    return Provenance(draft, expander.roles, program.end, program.source.end is not None)
