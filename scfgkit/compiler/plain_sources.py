"""Compiling a grammar from another tool, which has nothing to expand."""

from dataclasses import replace

from scfgkit.compiler.ending import ending, prune
from scfgkit.compiler.provenance import Provenance
from scfgkit.compiler.settings import Compiled, Settings, in_order
from scfgkit.interchange.reach import out_of_reach
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.resolve import DEFAULT_END
from scfgkit.plain.scfg import Scfg
from scfgkit.plain.spelling import Spelling
from scfgkit.plumbing.errors import ScfgError, choices_hint, keeping

_POSITIONS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


def compile_plain(source: PlainSource, settings: Settings) -> Compiled:
    for name in settings.relax:
        raise ScfgError(f"{source.file} has no constraint `{name}`; only a .grammar file has constraints")
    if settings.start is not None and settings.start not in source.places:
        hint = choices_hint(settings.start, source.places, "nonterminals")
        raise ScfgError(f"{source.file} has no nonterminal `{settings.start}`; {hint}")
    switches = _switches(source, settings)
    warnings = [*source.warnings, *([] if settings.start else out_of_reach(source))]
    with keeping(warnings):
        draft = source.switched(switches).draft(settings.start or source.start, settings.max_rules, warnings)
        prune(draft, source.places)
        provenance = Provenance(draft, {}, source.end or DEFAULT_END, source.end is not None)
        scfg = ending(provenance.merged(), source.places, settings.finite, warnings, unweighted=not source.weighted)
    return Compiled(_with_spelling(scfg, source), in_order(warnings), dict(switches), (), source.places, provenance)


def _switches(source: PlainSource, settings: Settings) -> dict[str, bool]:
    switches = dict.fromkeys(source.switches, False)
    for name, value in settings.params.items():
        if name not in switches:
            hint = "only a .grammar file, or a .gr file with switches, has params"
            raise ScfgError(
                f"{source.file} has no param `{name}`; {choices_hint(name, switches, 'params') if switches else hint}"
            )
        if str(value).lower() not in _POSITIONS:
            raise ScfgError(f"`{name}` must be true or false (or 1 or 0), not `{value!s:.60}`")
        switches[name] = _POSITIONS[str(value).lower()]
    return switches


def _with_spelling(scfg: Scfg, source: PlainSource) -> Scfg:
    if not source.spelling_classes:
        return scfg
    words = {text for rules in source.rules.values() for rule in rules for text, is_word in rule.symbols if is_word}
    impossible = source.impossible_words.union(words).difference(scfg.vocabulary)
    return replace(scfg, spelling=Spelling(source.spelling_classes, impossible))
