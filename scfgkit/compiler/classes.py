"""Word classes: which rows of a draw no test can tell apart.

Rows that give the same value to every *observation* (a largest expression over that variable alone) behave alike
in all tests. If such a row is also produced at most once in a derivation, one class can stand for all of them, and
the row is chosen where it is produced. A place of production that would make it twice is observed instead.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.language.evaluate import Evaluator
from scfgkit.language.flow import Flow, Slot, slot_of
from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Call, Draw, Expression
from scfgkit.language.values import BadValue, Row, Table, as_truth, key_of
from scfgkit.plain.graphs import Components, grouped
from scfgkit.plumbing.errors import GrammarError


class RowClass(Row):
    """Several rows with their relative weights. In a test it acts as the first of them."""

    __slots__ = ("members",)

    def __init__(self, members: tuple[tuple[Row, float], ...]) -> None:
        first = members[0][0]
        super().__init__(first.table, first.rank, first.cells, first.place)
        self.members = members


class _Value(NamedTuple):
    """The value of an expression over one variable."""

    node: Expression


class _Column(NamedTuple):
    """The usual value, `n.number`. Under any name of the variable it is one observation, and made once."""

    name: str


class _Cells(NamedTuple):
    """The cells of columns that some other value chooses among; of all columns, if that is None."""

    columns: frozenset[str] | None


class _Identity(NamedTuple):
    """Which row it is, but only if no guard decides the test: `s == o and s.proper`."""

    guards: tuple[Expression, ...]
    decisive: bool


_Observation = _Value | _Column | _Cells | _Identity


class _Uses(NamedTuple):
    """What one alternative does with one of its variables."""

    observations: list[_Observation]
    sites: list[Expression]
    passed_to: list[Slot]


def produced_variables(node: Expression) -> frozenset[str]:
    """The variables whose rows supply the words of an item, as `v` does, and `n` does not, in `v[n.number]`."""
    if node.kind == "variable":
        return node.variables
    if node.kind in ("column", "index"):
        looks_up = node.kind == "index" and isinstance(node.parts[0].detail, Table)
        return produced_variables(node.parts[looks_up])
    parts = node.parts[1:] if node.kind == "if" else node.parts if node.kind in ("binary", "list", "method") else ()
    return frozenset().union(*map(produced_variables, parts))


class WordClasses:
    def __init__(self, program: Program, flow: Flow, evaluator: Evaluator) -> None:
        self._flow, self._evaluator = flow, evaluator
        self._uses: defaultdict[Slot, list[_Uses]] = defaultdict(list)
        self._site_observations: dict[tuple[Expression, Slot], list[_Observation]] = {}
        self._observed: dict[Draw, list[_Observation]] = {}
        self._seen: defaultdict[_Observation, dict[Row, Hashable]] = defaultdict(dict)
        for alternative in program.alternatives():
            drawn = [draw.variable for draw in alternative.draws]
            for variable in [*alternative.parameters, *drawn]:
                self._uses[slot_of(alternative, variable.text)].append(self._find_uses(alternative, variable.text))

    def signatures(self, alternative: Alternative, draw: Draw, rows: Sequence[Row]) -> Iterator[Hashable]:
        """Rows with equal signatures may be one class."""
        if draw not in self._observed:
            self._observed[draw] = self._all_observations((alternative, draw.variable.text), rows)
        return self._signatures(self._observed[draw], rows)

    def _signatures(self, observations: list[_Observation], rows: Sequence[Row]) -> Iterator[Hashable]:
        columns = []
        for observation in observations:
            seen = self._seen[observation]
            seen.update((row, self._observe(observation, row)) for row in rows if row not in seen)
            columns.append([seen[row] for row in rows])
        self._evaluator.spend(len(rows) * len(observations) // 8)
        return zip([row.table for row in rows], *columns, strict=True)

    def _observe(self, observation: _Observation, row: Row) -> Hashable:
        if isinstance(observation, _Column):
            try:
                return key_of(row.cell(observation.name))
            except BadValue:
                return None
        if isinstance(observation, _Value):
            return self._evaluator.fingerprint([observation.node], dict.fromkeys(observation.node.variables, row))
        if isinstance(observation, _Cells):
            named = zip(row.table.columns, row.cells, strict=True)
            wanted = observation.columns
            return tuple(cell for name, cell in named if wanted is None or name.casefold() in wanted)
        for guard in observation.guards:
            try:
                if (
                    self._evaluator.closure(guard, as_truth)(dict.fromkeys(guard.variables, row))
                    is observation.decisive
                ):
                    return None
            except GrammarError:
                break
        return row.rank

    def _all_observations(self, start: Slot, rows: Sequence[Row]) -> list[_Observation]:
        slots = {start: None}
        pending = [start]
        while pending:
            onward = [slot for uses in self._uses[pending.pop()] for slot in uses.passed_to if slot not in slots]
            pending += dict.fromkeys(onward)
            slots |= dict.fromkeys(onward)
        observations = [each for slot in slots for uses in self._uses[slot] for each in uses.observations]
        sites = [(site, slot) for slot in slots for uses in self._uses[slot] for site in uses.sites]
        components = self._components(list(slots))
        if self._times_produced(start, components, set(sites)) > 1:
            # Leave the choice of the row to the most varied places: in `{n.article} {n}`, that is the second.
            variety = {site: len(set(self._signatures(self._site_observations[site], rows))) for site in sites}
            deferred: set[tuple[Expression, Slot]] = set()
            for site in sorted(sites, key=variety.__getitem__, reverse=True):
                if self._times_produced(start, components, deferred | {site}) > 1:
                    observations += self._site_observations[site]
                else:
                    deferred.add(site)
        return list(dict.fromkeys(observations))

    def _components(self, slots: list[Slot]) -> list[list[Slot]]:
        """The strong components of the flow from slot to slot, each after those that it passes the value to."""
        number = {slot: at for at, slot in enumerate(slots)}
        edges = [(number[slot], number[to]) for slot in slots for uses in self._uses[slot] for to in uses.passed_to]
        components = Components(len(slots), *np.array(edges, np.int64).reshape(-1, 2).T)
        return [[slots[at] for at in members] for members in grouped(components.of, components.count)]

    def _times_produced(self, start: Slot, components: list[list[Slot]], sites: set[tuple[Expression, Slot]]) -> int:
        """The most times that a derivation passes through the sites with this value: 0, 1, or 2 for more."""
        times: defaultdict[Slot, int] = defaultdict(int)
        for component in components:
            self._evaluator.spend(len(component))
            # The slots of a cycle lead to one another, so share one count. The second round lets it go round.
            for _ in range(2):
                totals = (
                    sum((site, slot) in sites for site in uses.sites) + sum(times[onward] for onward in uses.passed_to)
                    for slot in component
                    for uses in self._uses[slot]
                )
                times.update(dict.fromkeys(component, min(2, max(totals, default=0))))
        return times[start]

    def _find_uses(self, alternative: Alternative, variable: str) -> _Uses:
        uses = _Uses([], [], [])
        tests = [alternative.switch, alternative.weight, alternative.where]
        for draw in alternative.draws:
            # A draw's own `by` is worked out for each row, and becomes the row's weight within its class.
            tests += [draw.domain, draw.by if draw.variable.text != variable else None]
        for item in alternative.items:
            if isinstance(item, Call):
                for position, argument in enumerate(item.arguments):
                    if argument.kind == "variable" and argument.detail == variable:
                        uses.passed_to.append((item.name, position))
                    else:
                        tests.append(argument)
            elif variable in produced_variables(item):
                uses.sites.append(item)
                observations = list(self._observations(item, variable, alternative))
                self._site_observations[item, slot_of(alternative, variable)] = observations
                tests += _outer_conditions(item)
            else:
                tests.append(item)
        for test in filter(None, tests):
            uses.observations.extend(self._observations(test, variable, alternative))
        return uses

    def _observations(self, node: Expression, variable: str, alternative: Alternative) -> Iterator[_Observation]:
        if variable not in node.variables:
            return
        if len(node.variables) == 1:
            yield _column_read(node) or _Value(node)
            return
        parts = list(node.parts)
        if node.kind == "index" and parts[0].kind == "variable" and parts[0].detail == variable:
            columns = self._flow.texts(parts[1], alternative)
            yield _Cells(None if columns is None else frozenset(map(str.casefold, columns)))
            del parts[0]
        for position, part in enumerate(parts):
            if variable in part.variables and (guards := self._guards(node, position, alternative)):
                yield _Identity(guards, decisive=node.kind == "or")
            else:
                yield from self._observations(part, variable, alternative)

    def _guards(self, node: Expression, position: int, alternative: Alternative) -> tuple[Expression, ...]:
        """For `a == b` under `and`, or `a != b` under `or`: the tests beside it that are about a or b alone."""
        if node.kind not in ("and", "or"):
            return ()
        compared = node.parts[position]
        if compared.kind != "compare" or compared.detail != ("==" if node.kind == "and" else "!=",):
            return ()
        if not all(side.kind == "variable" and self._flow.tables(side, alternative) for side in compared.parts):
            return ()
        guards = []
        for at, part in enumerate(node.parts):
            if len(part.variables) == 1 and part.variables <= compared.variables:
                guards.append(part)
            elif at > position:
                break
        return tuple(guards)


def _column_read(node: Expression) -> _Column | None:
    """For `n.number` and `n["number"]`."""
    if node.kind not in ("column", "index") or node.parts[0].kind != "variable":
        return None
    if node.kind == "column":
        return _Column(node.detail)
    key = node.parts[1]
    return _Column(key.detail) if key.kind == "constant" and type(key.detail) is str else None


def _outer_conditions(item: Expression) -> list[Expression]:
    """The conditions of `{a if c else b}`, which are settled before any row is chosen."""
    if item.kind != "if":
        return []
    return [item.parts[0], *_outer_conditions(item.parts[1]), *_outer_conditions(item.parts[2])]
