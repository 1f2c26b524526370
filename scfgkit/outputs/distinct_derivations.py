"""Distinct derivations of the source, drawn without replacement, and perhaps with no row of some tables used twice."""

from collections.abc import Collection, Iterator

import numpy as np

from scfgkit.compiler.classes import RowClass
from scfgkit.compiler.provenance import Choice
from scfgkit.language.values import Row
from scfgkit.plain.intersection import Intersection, counting
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, listing

Origins = tuple[int, ...]

_MISSES_IN_A_ROW = 50
_ATTEMPTS = 20


def distinct_derivations(
    unmerged: Scfg, choices: list[Choice], count: int, seed: int, tables: Collection[str], most_rules: int
) -> list[Origins]:
    """Each is drawn by its probability among those still allowed. `tables` are those whose rows may not repeat."""
    rows = [_rows_of(choice, tables) for choice in choices]
    supply = min((len({row for own in rows for row in own if row.table.name == name}) for name in tables), default=0)
    # Early draws may use up a row that a later item needed. Then it is worth starting again.
    attempts, most = _ATTEMPTS if count <= supply else 1, 0
    for attempt in range(attempts):
        found = _drawn(unmerged, rows, count, np.random.default_rng([seed, attempt]), most_rules)
        if len(found) == count:
            return found
        most = max(most, len(found))
    asked = f"{count:,} items were asked for, but"
    if not tables:
        raise ScfgError(f"{asked} the grammar has only {most:,} derivation{'s' * (most != 1)}")
    tried = f", in {attempts} attempts" if attempts > 1 else ""
    raise ScfgError(
        f"{asked} only {most:,} could be drawn with no row of {listing(tables)} in two of them{tried}; "
        "add rows, or ask for fewer"
    )


def _rows_of(choice: Choice, tables: Collection[str]) -> frozenset[Row]:
    rows = (value for value in choice.bindings.values() if isinstance(value, Row) and not isinstance(value, RowClass))
    return frozenset(row for row in rows if row.table.name in tables)


def _drawn(
    whole: Scfg, rows: list[frozenset[Row]], count: int, random: np.random.Generator, most_rules: int
) -> list[Origins]:
    """A draw that uses a row again is thrown away. When that is the rule, the grammar is conditioned on the rest."""
    found: dict[Origins, None] = {}
    used: set[Row] = set()
    draws, misses = _without_replacement(whole, random), 0
    while len(found) < count and (origins := next(draws, None)):
        own = frozenset().union(*(rows[origin] for origin in origins))
        if used.isdisjoint(own):
            found[origins], misses = None, 0
            used |= own
        elif (misses := misses + 1) == _MISSES_IN_A_ROW:
            rest = _without_rules(whole, np.flatnonzero([not used.isdisjoint(each) for each in rows]), most_rules)
            draws, misses = _without_replacement(rest, random) if rest else iter(()), 0
    return list(found)


def _without_rules(scfg: Scfg, origins: Array, most_rules: int) -> Scfg | None:
    anything = counting(scfg, (0, None))
    allowed = anything.rules.select(~np.isin(anything.rules.origins, origins))
    found = Intersection(scfg, anything._replace(rules=allowed), most_rules).conditioned(for_sampling=True)
    return found and found[0]


class _Fork:
    """A choice on the way to some derivation that was drawn. `left` is, by rule, the log probability of the others."""

    __slots__ = ("after", "left", "log_probability")

    def __init__(self, log_probability: Array) -> None:
        self.log_probability, self.left = log_probability, log_probability.copy()
        self.after: dict[int, _Fork] = {}


def _without_replacement(scfg: Scfg, random: np.random.Generator) -> Iterator[Origins]:
    """It ends when every derivation is drawn."""
    first, origin, log_probability = scfg.first_rule.tolist(), scfg.origin.tolist(), np.log(scfg.probability)
    children = [[symbol for symbol in reversed(side) if symbol >= 0] for side in scfg.right_sides()]
    root = _Fork(np.zeros(1))
    while root.left[0] > -np.inf:
        path, pending, origins = [(root, 0)], [0], []
        while pending:
            head = pending.pop()
            rule, stop = first[head], first[head + 1]
            if stop > rule + 1:
                above, taken = path[-1]
                fork = above.after[taken] = above.after.get(taken) or _Fork(log_probability[rule:stop])
                cumulative = np.exp(fork.left - fork.left.max()).cumsum()
                path.append((fork, int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))))
                rule += path[-1][1]
            origins.append(origin[rule])
            pending += children[rule]
            if len(origins) > limits.SENTENCE_WORDS:
                raise LimitError(
                    f"an item ran past the limit of {limits.SENTENCE_WORDS:,} steps; bound the length, as with "
                    "--length ..100, or make the recursion less likely"
                )
        left = -np.inf
        for fork, taken in reversed(path):
            fork.left[taken] = fork.log_probability[taken] + left
            left = np.logaddexp.reduce(fork.left)
        yield tuple(each for each in origins if each >= 0)
