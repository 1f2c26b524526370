"""What each name in a source refers to, and what else could have stood there."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from scfgkit.language.flow import Flow
from scfgkit.language.operators import FUNCTIONS, METHODS
from scfgkit.language.program import Program
from scfgkit.language.tree import (
    SENTENCE,
    Alternative,
    Call,
    Definition,
    Directive,
    Expression,
    Mention,
    Name,
    Rule,
    Statement,
    TableHeading,
    WordList,
)
from scfgkit.language.values import Table, cell_place, show
from scfgkit.plumbing.errors import Place, listing

NameKind = Literal[
    "nonterminal", "label", "output", "variable", "column", "function", "table", "param", "constraint", "define",
    "file", "keyword",
]  # fmt: skip

_CELLS_SHOWN = 6


class Referent(NamedTuple):
    """Something with a name. `place` is where it is defined; what is built in has none."""

    name: str
    kind: NameKind
    place: Place | None = None
    # Of a variable, the tables whose rows it may be. Of a column, its table.
    tables: tuple[str, ...] = ()
    summary: str = ""


Namespace = Mapping[str, Referent]


class Occurrence(NamedTuple):
    """A name in the text. It was looked up in `visible`, and has no referent if it is not there."""

    place: Place
    kind: NameKind
    referent: Referent | None
    visible: Namespace


_FUNCTIONS = {name: Referent(name, "function", summary="a built-in function") for name in FUNCTIONS}
_METHODS = {name: Referent(name, "function", summary="a method of text or of a list") for name in METHODS}
_OF_AN_ITEM = {
    "position": Referent("position", "function", summary="1 plus the number of words before an item"),
    "words": Referent("words", "function", summary="an item's words, as a list"),
}


def occurrences(program: Program, flow: Flow) -> list[Occurrence]:
    """In all the files read, in order of place."""
    finder = _Finder(program, flow)
    for statement in program.source.statements:
        finder.statement(statement)
    return sorted(finder.found, key=lambda occurrence: occurrence.place[:3])


def nonterminals(program: Program) -> dict[str, Referent]:
    return {
        name: Referent(name, "nonterminal", first.head.place, summary="a nonterminal" + _taking(first.parameters))
        for name, (first, *_) in program.source.rules.items()
    }


def _taking(parameters: Iterable[Name]) -> str:
    listed = ", ".join(parameter.text for parameter in parameters)
    return f" that takes ({listed})" if listed else ""


def _columns(table: Table) -> dict[str, Referent]:
    columns = {}
    for name, position in table.columns.items():
        place = cell_place(table.header, list(table.columns), position)
        cells = listing(dict.fromkeys(show(cell) for cell in table.column(name) if cell), _CELLS_SHOWN)
        columns[name] = Referent(name, "column", place, (table.name,), f"a column of {table.name}: {cells or 'empty'}")
    return columns


class _Finder:
    def __init__(self, program: Program, flow: Flow) -> None:
        self.found: list[Occurrence] = []
        self._program, source = program, program.source
        self._nonterminals = nonterminals(program)
        self._definitions = {name: self._defined(each) for name, each in source.definitions.items()}
        bodies = (definition.body.detail for definition in source.definitions.values() if definition.kind == "table")
        self._columns: dict[Table, dict[str, Referent]] = {table: _columns(table) for table in bodies}
        self._texts = {SENTENCE: Referent(SENTENCE, "output", summary="a nonterminal's own words")}
        written = (t.name for rules in source.rules.values() for each in rules for t in each.written_templates)
        for names, summary in [(source.outputs, "an output"), (written, "a part")]:
            for name in names:
                self._texts.setdefault(name.text, Referent(name.text, "output", name.place, summary=summary))
        # A resolved node keeps its place, in a define too: so this knows the tables at each use of the define.
        self._tables_at: defaultdict[tuple[object, ...], set[Table]] = defaultdict(set)
        self._resolved_columns: dict[tuple[object, ...], Expression] = {}
        for alternative in program.alternatives():
            own = [*alternative.parameters, *(draw.variable for draw in alternative.draws)]
            variables = [Expression("variable", name.place, detail=name.text) for name in own]
            for node in [*variables, *alternative.nodes()]:
                if node.kind in ("variable", "column"):
                    row = node if node.kind == "variable" else node.parts[0]
                    self._tables_at[node.place[:3]] |= {t for t in flow.values(row, alternative) if type(t) is Table}
                if node.kind == "column":
                    self._resolved_columns[node.place[:3]] = node

    def _defined(self, definition: Definition) -> Referent:
        name, body = definition.name.text, definition.body.detail
        summary = f"a {definition.kind}{_taking(definition.parameters)}"
        if definition.kind == "table":
            summary += f" of {len(body.rows):,} row{'s' * (len(body.rows) != 1)}, with {listing(body.columns)}"
        elif name in self._program.params:
            summary += f", which is {show(self._program.params[name])}"
        return Referent(name, definition.kind, definition.name.place, summary=summary)

    def _note(self, name: Name, kind: NameKind, visible: Namespace) -> None:
        referent = visible.get(name.text)
        self.found.append(Occurrence(name.place, referent.kind if referent else kind, referent, visible))

    def _introduce(self, name: Name, referent: Referent) -> None:
        """A name that is the writer's to choose, so that nothing is offered for it."""
        self.found.append(Occurrence(name.place, referent.kind, referent, {}))

    def statement(self, statement: Statement) -> None:
        if isinstance(statement, Rule):
            first = statement.alternatives[0]
            self._note(first.head, "nonterminal", self._nonterminals)
            parameters = self._variables(first.parameters)
            for alternative in statement.alternatives:
                self._alternative(alternative, parameters)
        elif isinstance(statement, Directive):
            self._directive(statement)
        elif isinstance(statement, WordList):
            self._expression(statement.body, {})
        else:
            kind: NameKind = "table" if isinstance(statement, TableHeading) else statement.kind
            name = statement.name
            self._introduce(
                name, self._definitions.get(name.text) or Referent(name.text, kind, name.place, (), f"a {kind}")
            )
            if isinstance(statement, Definition):
                self._expression(statement.body, self._variables(statement.parameters, statement.body))
            else:
                self._table(statement)

    def _directive(self, directive: Directive) -> None:
        constraints = {name: each for name, each in self._definitions.items() if each.kind == "constraint"}
        for name in directive.names:
            if directive.kind == "include":
                self._file(name)
            elif directive.kind in ("start", "lazy"):
                self._note(name, "nonterminal", self._nonterminals)
            elif directive.kind == "relax":
                self._note(name, "constraint", constraints)
            elif directive.kind == "outputs":
                self._note(name, "output", self._texts)

    def _file(self, name: Name) -> None:
        if path := self._program.source.links.get(name.place):
            self._introduce(name, Referent(name.text, "file", Place(path, 1, 1, "", 0), summary=path))

    def _table(self, heading: TableHeading) -> None:
        definition = self._program.source.definitions.get(heading.name.text)
        if heading.file:
            self._file(heading.file)
        if definition and definition.name == heading.name:
            for name, column in self._columns[definition.body.detail].items():
                if column.place and column.place.text == name:
                    self._introduce(Name(name, column.place), column)

    def _variables(self, names: Iterable[Name], body: Expression | None = None) -> dict[str, Referent]:
        """A define's parameter is a row of whatever its uses in `body` are."""
        variables = {}
        for name in names:
            uses = [node for node in body.walk() if (node.kind, node.detail) == ("name", name.text)] if body else []
            found = (self._tables_at.get(each.place[:3], ()) for each in [name, *uses])  # type: ignore[attr-defined]
            tables = tuple(sorted({table.name for each in found for table in each}))
            summary = f"a row of {' or '.join(tables)}" if tables else "a variable"
            variables[name.text] = Referent(name.text, "variable", name.place, tables, summary)
            self._introduce(name, variables[name.text])
        return variables

    def _alternative(self, alternative: Alternative, parameters: dict[str, Referent]) -> None:
        scope = parameters
        self._expression(alternative.weight, scope)
        for draw in alternative.draws:
            self._expression(draw.domain, scope)
            scope = scope | self._variables([draw.variable])
            self._expression(draw.by, scope)
        self._expression(alternative.where, scope)
        items = {}
        for item in alternative.items:
            if isinstance(item, Call):
                self._note(Name(item.name, item.place), "nonterminal", self._nonterminals)
                items[item.name] = self._nonterminals.get(item.name) or Referent(
                    item.name, "nonterminal", summary="not defined"
                )
            for expression in item.arguments if isinstance(item, Call) else [item]:
                self._expression(expression, scope)
        for label in filter(None, alternative.labels):
            items[label.text] = Referent(label.text, "label", label.place, summary="an item of this alternative")
            self._introduce(label, items[label.text])
        for template in alternative.written_templates:
            self._note(template.name, "output", {name: each for name, each in self._texts.items() if each.place})
            for region, piece in template.items:
                if region:
                    self._introduce(region, Referent(region.text, "label", region.place, summary="a region"))
                if isinstance(piece, Mention):
                    self._note(piece.name, "label", items)
                    if piece.text:
                        self._note(piece.text, "output", self._texts)
                elif isinstance(piece, Expression):
                    self._expression(piece, scope, items)

    def _expression(self, root: Expression | None, scope: dict[str, Referent], items: Namespace | None = None) -> None:
        """`items` are those of the alternative, in a template."""
        if root is None or root.kind == "constant":
            return
        visible = ChainMap(scope, self._definitions, _FUNCTIONS, {} if items is None else _OF_AN_ITEM)
        item_names: set[Expression] = set()
        for node in root.walk():
            if node.kind in ("name", "call"):
                name = Name(node.detail, node.place)
                if node in item_names and items is not None:
                    self._note(name, "label", items)
                else:
                    self._note(name, "variable" if node.kind == "name" else "function", visible)
                if node.kind == "call" and visible.get(node.detail) in _OF_AN_ITEM.values():
                    item_names.update(node.parts)
            elif node.kind == "method":
                self._note(Name(node.detail, node.place), "function", _METHODS)
            elif node.kind == "column":
                self._column(self._resolved_columns.get(node.place[:3], node))

    def _column(self, node: Expression) -> None:
        tables = sorted(self._tables_at.get(node.place[:3], ()), key=lambda table: table.name)
        # Where the row's table is not known, any table's columns may be meant.
        offered = [self._columns[table] for table in tables or self._columns if table in self._columns]
        visible = _METHODS if node.parts[0].kind in ("column", "method", "constant") else ChainMap(*offered)
        headings = ((table, table.heading(node.detail)) for table in tables if table in self._columns)
        referent = next((self._columns[table][heading] for table, heading in headings if heading), None)
        self.found.append(Occurrence(node.place, "column", referent, visible))
