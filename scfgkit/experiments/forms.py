"""Which words are forms of one row of a table, as `walks` and `walk` may be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from rapidfuzz.distance import Indel

from scfgkit.compiler.provenance import DrawsVariable, Instance, ProducesClasses, Provenance
from scfgkit.grammar.build import Build
from scfgkit.language.values import Row, Table


class Forms:
    """A word from a table belongs to the rows whose cells hold it or, if it is built, to the row that builds it."""

    def __init__(self, build: Build) -> None:
        scfg, provenance = build.scfg, build.provenance
        leaves = [(scfg.vocabulary[word], table) for word, table in zip(scfg.leaf_word, scfg.leaf_table, strict=True)]
        self._rows: defaultdict[str, set[Row]] = defaultdict(set)
        self._words: defaultdict[Row, set[str]] = defaultdict(set)
        produced = {leaf for leaf in leaves if leaf[1]}
        built = set(produced)
        for table in _tables(build):
            for row in table.rows:
                for leaf in produced.intersection((word, table.name) for cell in row.cells for word in cell.split()):
                    self._add(leaf[0], row)
                    built.discard(leaf)
        by_symbol = {provenance.draft.leaf(*leaf): leaf for leaf in built}
        for symbols, values in _scopes(provenance) if built else ():
            for word, name in (by_symbol[symbol] for symbol in symbols if symbol in by_symbol):
                # Where a rule holds several rows of the table, the word's is the one with the cell most like it.
                if rows := [row for row in values if isinstance(row, Row) and row.table.name == name]:
                    self._add(word, max(rows, key=lambda row: _likeness(word, row)))

    def _add(self, word: str, row: Row) -> None:
        self._rows[word].add(row)
        self._words[row].add(word)

    def of(self, word: str) -> set[str]:
        return {form for row in self._rows.get(word, ()) for form in self._words[row]}


def _likeness(word: str, row: Row) -> float:
    return max(Indel.normalized_similarity(word, cell) for cell in row.cells)


def _tables(build: Build) -> Iterator[Table]:
    definitions = getattr(build.source, "definitions", {}).values()
    return (each.body.detail for each in definitions if each.kind == "table")


def _scopes(provenance: Provenance) -> Iterator[tuple[tuple[int, ...], Iterable[object]]]:
    """The symbols of each option, with the values that it knows."""
    for head, options in enumerate(provenance.draft.options):
        role = provenance.roles.get(head)
        if isinstance(role, ProducesClasses):
            members = product(*([row for row, _ in each.members] for each in role.classes.values()))
            yield from zip((option.symbols for option in options), members, strict=False)
        elif isinstance(role, DrawsVariable):
            yield from ((option.symbols, [*role.carried, option.witness]) for option in options)
        elif isinstance(role, Instance):
            yield from ((option.symbols, role.arguments) for option in options)
