"""Making sure that a compiled grammar has a sentence, and that its derivations end."""

import numpy as np

from scfgkit.plain.draft import Draft
from scfgkit.plain.scfg import Array, Scfg, sums
from scfgkit.plumbing.errors import Diagnostic, Place, error_at, listing, warning

_GENERATIONS = 30


def prune(draft: Draft, places: dict[str, Place]) -> None:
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


def ending(
    scfg: Scfg, places: dict[str, Place], finite: bool, warnings: list[Diagnostic], unweighted: bool = False
) -> Scfg:
    if _plainly_shrinks(scfg):
        return scfg
    from scfgkit.plain.binary import source_of
    from scfgkit.plain.branching import Branching
    from scfgkit.plain.partition import imprecise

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
            raise imprecise(source_of(scfg, int(branching.supercritical.argmax())))
    if branching.critical.any() and np.isinf(branching.mean_length):
        names = _sources(scfg, branching.critical)
        message = f"sentences always end, but have no finite mean length, because of {listing(names)}"
        warnings.append(warning(places[names[0]], message, "predictions are exact; to sample, give a --length"))
    return scfg


def _sources(scfg: Scfg, marked: Array) -> list[str]:
    return list(dict.fromkeys(filter(None, (scfg.label(each).source for each in np.flatnonzero(marked).tolist()))))
