"""Which tables and texts can reach each variable, found without expanding the grammar."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Items, Row, Table, Value, as_list

# A variable: a head with the position of an argument, or an alternative with the name of a draw.
Slot = tuple[Hashable, int | str]


class Column(NamedTuple):
    table: Table
    name: str

    def __str__(self) -> str:
        return f"{self.table.name}.{self.name}"

    @classmethod
    def first_of(cls, table: Table) -> "Column":
        return cls(table, next(iter(table.columns)))


# A Table means any of its rows; a Column any of its cells, or a word of one; a str itself; None anything at all.
Possibility = Table | Column | str | None
_ANYTHING: frozenset[Possibility] = frozenset([None])


def slot_of(alternative: Alternative, variable: str) -> Slot:
    for position, parameter in enumerate(alternative.parameters):
        if parameter.text == variable:
            return alternative.head.text, position
    return alternative, variable


def columns_among(possibilities: Iterable[Possibility]) -> list[Column]:
    """The columns whose cells the possibilities are or stand for, in a fixed order."""
    columns = {Column.first_of(each) if isinstance(each, Table) else each for each in possibilities}
    return sorted((column for column in columns if isinstance(column, Column)), key=str)


class Flow:
    def __init__(self, program: Program) -> None:
        self._slots: defaultdict[Slot, set[Possibility]] = defaultdict(set)
        self._held: dict[Column, frozenset[str]] = {}
        for head in program.called_blindly & program.rules.keys():
            for position in range(max((len(each.parameters) for each in program.rules[head]), default=0)):
                self._slots[head, position].add(None)
        pending = dict.fromkeys(program.rules)
        while pending:
            head, _ = pending.popitem()
            for alternative in program.rules.get(head, ()):
                for draw in alternative.draws:
                    self._slots[alternative, draw.variable.text] |= self.members(draw.domain, alternative)
                for call in alternative.calls:
                    for position, argument in enumerate(call.arguments):
                        arriving = self.values(argument, alternative)
                        if not arriving <= self._slots[call.name, position]:
                            self._slots[call.name, position] |= arriving
                            pending[call.name] = None

    def values(self, node: Expression, alternative: Alternative) -> frozenset[Possibility]:
        if node.kind == "constant":
            return _constants([node.detail])
        if node.kind == "variable":
            # Resolving also makes variables of positions and of undefined names; these are not identifiers.
            is_bound = node.detail.isidentifier()
            return frozenset(self._slots[slot_of(alternative, node.detail)]) if is_bound else _ANYTHING
        if node.kind == "if":
            return self.values(node.parts[1], alternative) | self.values(node.parts[2], alternative)
        if node.kind not in ("column", "index"):
            return _ANYTHING
        if node.kind == "index" and isinstance(node.parts[0].detail, Table):
            return frozenset([node.parts[0].detail])
        bases = self.values(node.parts[0], alternative)
        tables = [base for base in bases if isinstance(base, Table)]
        if len(tables) < len(bases):
            return _ANYTHING
        names = {node.detail} if node.kind == "column" else self.texts(node.parts[1], alternative)
        return frozenset(
            Column(table, name)
            for table in tables
            for name in (table.columns if names is None else map(table.heading, names))
            if name
        )

    def members(self, domain: Expression, alternative: Alternative) -> frozenset[Possibility]:
        if isinstance(domain.detail, Table):
            return frozenset([domain.detail])
        if domain.kind == "constant" and isinstance(domain.detail, Items | str):
            return _constants(as_list(domain.detail))
        if domain.kind == "list":
            return frozenset().union(*(self.values(part, alternative) for part in domain.parts))
        if domain.kind == "if":
            return self.members(domain.parts[1], alternative) | self.members(domain.parts[2], alternative)
        return frozenset(each if isinstance(each, Column) else None for each in self.values(domain, alternative))

    def tables(self, node: Expression, alternative: Alternative) -> set[Table]:
        """The tables of which the value is a row; empty unless it is surely a row."""
        values = self.values(node, alternative)
        tables = {each for each in values if isinstance(each, Table)}
        return tables if len(tables) == len(values) else set()

    def texts(self, node: Expression, alternative: Alternative) -> set[str] | None:
        """Every text that the value may be or stand for, or None if that is not known."""
        values = self.values(node, alternative)
        return None if None in values else self.known_texts(values)

    def known_texts(self, possibilities: frozenset[Possibility]) -> set[str]:
        texts = {each for each in possibilities if isinstance(each, str)}
        return texts.union(*map(self.held, columns_among(possibilities)))

    def held(self, column: Column) -> frozenset[str]:
        """Its cells, and their words."""
        if column not in self._held:
            cells = frozenset(column.table.column(column.name))
            self._held[column] = cells.union(*(cell.split() for cell in cells if " " in cell))
        return self._held[column]


def _constants(values: Iterable[Value]) -> frozenset[Possibility]:
    return frozenset(v.table if isinstance(v, Row) else v if isinstance(v, str) else None for v in values)
