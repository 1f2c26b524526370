"""The params that a search is to vary."""

import math
import numbers
from collections.abc import Iterable, Mapping

from scfgkit.grammar.grammar import Grammar
from scfgkit.plumbing.errors import ScfgError, check_type, choices_hint
from scfgkit.plumbing.text import normalise

Span = tuple[float, float]
Vary = Iterable[str] | Mapping[str, Span | None]


def checked_spans(grammar: Grammar, vary: Vary) -> dict[str, Span | None]:
    """Each param's name, with its range if one was given."""
    check_type("vary", vary, Iterable, "a list of names, or a mapping of names to ranges")
    given = (
        vary.items()
        if isinstance(vary, Mapping)
        else ((name, None) for name in ([vary] if isinstance(vary, str) else vary))
    )
    spans, params = {normalise(str(name)): span for name, span in given}, grammar.params
    for name, span in spans.items():
        if name not in params:
            raise ScfgError(f"there is no param `{name}`; {choices_hint(name, params, 'params')}")
        if type(params[name]) not in (int, float):
            raise ScfgError(f"param `{name}` is not a number, so it cannot be varied")
        is_pair = (
            isinstance(span, tuple | list) and len(span) == 2 and all(isinstance(end, numbers.Real) for end in span)
        )
        if span is not None and not (is_pair and -math.inf < span[0] < span[1] < math.inf):
            raise ScfgError(f"the range of `{name}` must run from a lower number to a higher one")
    return spans
