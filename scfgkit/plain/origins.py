"""Where a rule was written, and the refusals that say so."""

from typing import NamedTuple

from scfgkit.plumbing.errors import LimitError, Place

SMALLEST_PROBABILITY = 1e-300


class RuleSource(NamedTuple):
    """The head of an alternative, and the place of that alternative, or of its draw or item."""

    nonterminal: str
    place: Place
    # In a feature grammar, if the rule makes a whole category: its features, with their values.
    features: tuple[tuple[str, str], ...] | None = None


def located(source: RuleSource | None, message: str) -> str:
    return f"{source.place.file}:{source.place.line}: {message}" if source else message


class RuleLimitError(LimitError):
    """A limit that one rule is to blame for. An editor underlines its `place`."""

    place: Place | None = None

    @classmethod
    def at(cls, source: RuleSource | None, message: str) -> "RuleLimitError":
        error = cls(located(source, message))
        error.place = source.place if source else None
        return error


def too_improbable(source: RuleSource | None = None) -> LimitError:
    rule = f"a rule of `{source.nonterminal}`" if source else "a rule"
    return RuleLimitError.at(
        source,
        f"the probability of {rule} would fall below the limit of {SMALLEST_PROBABILITY:g}; "
        "bring extreme weights closer together or, under a condition, lower its bound on words or uses",
    )
