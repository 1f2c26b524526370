"""What to say of the text under the pointer: what a name is, how likely an alternative is, and what it can say."""

import math
from collections.abc import Collection, Iterator

from scfgkit.authoring.analysis import Analysis
from scfgkit.grammar.grammar import build_of
from scfgkit.inference.engine import Engine
from scfgkit.language.tree import Alternative
from scfgkit.plain.draft import Draft, Option
from scfgkit.plumbing.errors import Place, ScfgError

_INSTANCES_SHOWN = 6
_PHRASES_SHOWN = 5
_PHRASES_DRAWN = 20
_WORDS_SHOWN = 25


def hover_text(analysis: Analysis, line: int, column: int) -> str:
    """Plain text. Without a compiled grammar, it only says what the name is."""
    occurrence = analysis.at(line, column)
    referent = occurrence.referent if occurrence else None
    paragraphs = [f"{referent.name}: {referent.summary}"] if referent else []
    if analysis.grammar and build_of(analysis.grammar).is_plain:
        draft = build_of(analysis.grammar).provenance.draft
        if alternative := analysis.alternative_at(line, column):
            head, place = alternative.head.text, alternative.place
            paragraphs += [_probability(draft, head, place), _phrases(draft, head, place)]
        elif referent and referent.kind == "nonterminal":
            paragraphs.append(_phrases(draft, referent.name, None))
    return "\n\n".join(filter(None, paragraphs))


def _instances(draft: Draft, head: str) -> Iterator[tuple[str, list[Option]]]:
    """The head with each set of arguments that a sentence can give it."""
    named = zip(draft.labels, draft.options, strict=True)
    return ((label.name, options) for label, options in named if label.source == head and options)


def _of_alternative(options: list[Option], place: Place | None) -> list[Option]:
    return [each for each in options if isinstance(each.witness, Alternative) and place in (None, each.witness.place)]


def _weight(options: Collection[Option]) -> float:
    return math.fsum(option.weight for option in options)


def _probability(draft: Draft, head: str, place: Place) -> str:
    shares = [(name, _weight(_of_alternative(each, place)) / _weight(each)) for name, each in _instances(draft, head)]
    if not shares:
        return f"No sentence uses {head}."
    least, most = (f"{extreme(share for _, share in shares):.6g}" for extreme in (min, max))
    if least == most:
        return f"This alternative of {head} has probability {least}."
    # One instance for each probability says more than the first few would.
    examples = list({f"{share:.6g}": name for name, share in reversed(shares)}.items())[::-1]
    lines = [f"  {share} in {name}" for share, name in examples[:_INSTANCES_SHOWN]]
    return "\n".join([f"This alternative of {head} has probability {least} to {most}, by its arguments:", *lines])


def _phrases(draft: Draft, head: str, place: Place | None) -> str:
    """Samples of a grammar whose start symbol has just these options, over all the head's arguments."""
    chosen: list[Option] = []
    for _, options in _instances(draft, head):
        total = _weight(options)
        chosen += (option._replace(weight=option.weight / total) for option in _of_alternative(options, place))
    # The start symbol is number 0, so the old one moves to the end.
    moved = len(draft.options)
    rooted = draft.with_options(
        [
            [o._replace(symbols=tuple(s or moved for s in o.symbols)) if 0 in o.symbols else o for o in options]
            for options in [chosen, *draft.options[1:], draft.options[0]]
        ]
    )
    rooted.labels.append(draft.labels[0])
    if not rooted.prune():
        return ""
    try:
        drawn = dict.fromkeys(Engine(rooted.finish("", False)).sampler.sentences(_PHRASES_DRAWN, 0))
    except ScfgError:  # a phrase that passes the limit on length
        return ""
    shown = (" ".join(words[:_WORDS_SHOWN]) + (" …" if len(words) > _WORDS_SHOWN else "") for words in drawn)
    return "\n".join(["For example:", *[f"  {phrase or '(nothing)'}" for phrase in shown][:_PHRASES_SHOWN]])
