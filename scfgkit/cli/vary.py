"""The option --vary."""

from collections.abc import Iterable

import click


def read_spans(texts: Iterable[str]) -> dict[str, tuple[float, float] | None]:
    """Each text is NAME or NAME=LOW..HIGH."""
    spans: dict[str, tuple[float, float] | None] = {}
    for name, _, span in (text.partition("=") for text in texts):
        try:
            low, high = map(float, span.split("..")) if span else (0, 0)
        except ValueError:
            message = f"expected a range such as {name}=0..0.5, not {span!r}"
            raise click.BadParameter(message, param_hint="'--vary'") from None
        spans[name] = (low, high) if span else None
    return spans
