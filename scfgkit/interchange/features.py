"""Feature structures, as they are written and as graphs, and their unification, which follows NLTK's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from scfgkit.plain.trees import with_features
from scfgkit.plumbing.errors import Place

# No feature can be written with these names.
TYPE, SLASH, LENGTH = "(type)", "(slash)", "(length)"


class Truth(str):
    """`+` or `-`. As in NLTK, it equals the number 1 or 0."""


TRUE, FALSE = Truth(1), Truth(0)


class Variable(NamedTuple):
    name: str


class Unevaluated(NamedTuple):
    """A value that NLTK builds by substitution, and that is not evaluated here."""

    place: Place


class Structure(dict[str, "Value"]):
    """Brackets as they are written. One that is tagged may be the value of several features, or of its own."""

    @property
    def name(self) -> str:
        return str(self[TYPE]).removeprefix("'")


# Text is an atom: a Truth, `None`, a number, or what `atom` gives.
Value = str | Variable | Unevaluated | Structure

# The edges of a structure lead to atoms and to the numbers of other nodes. None is a variable.
Node = tuple[tuple[str, str | int], ...] | None


class Graph(NamedTuple):
    """Some categories, with all that they share. Equal graphs are equal tuples, as the numbering is canonical."""

    roots: tuple[int, ...]
    nodes: tuple[Node, ...]


Entry = TypeVar("Entry")
_View = defaultdict[tuple[str | None, ...], list[Entry]]


def atom(text: str) -> str:
    return f"'{text}"


def leaves(value: Value) -> Iterator[Value]:
    """The atoms, variables and formulas within a value, those of a shared structure once."""
    seen, pending = set(), [value]
    while pending:
        if not isinstance(value := pending.pop(), Structure):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            pending += value.values()


def graph_of(categories: Sequence[Structure]) -> Graph:
    """There must be no formulas."""
    numbers: dict[object, int] = {}
    values: list[Value] = []

    def number(value: Value) -> int:
        found = numbers.setdefault(value if isinstance(value, Variable) else id(value), len(values))
        if found == len(values):
            values.append(value)
        return found

    roots = tuple(map(number, categories))
    nodes: list[Node] = []
    for value in values:  # which grows meanwhile
        edges = sorted(value.items()) if isinstance(value, Structure) else None
        nodes.append(
            None if edges is None else tuple((name, to if isinstance(to, str) else number(to)) for name, to in edges)
        )
    return Graph(roots, tuple(nodes))


class Index(Generic[Entry]):
    """Entries by the atoms at the top of a graph's last root, which rule out most pairs before any unification."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        # By the features that have atoms, and then by some of those and their atoms. The second is built on demand.
        self._groups: defaultdict[frozenset[str], list[tuple[dict[str, str], Entry]]] = defaultdict(list)
        self._views: defaultdict[frozenset[str], dict[tuple[str, ...], _View[Entry]]] = defaultdict(dict)

    def add(self, graph: Graph, entry: Entry) -> None:
        atoms = _atoms(graph)
        self.entries.append(entry)
        self._groups[frozenset(atoms)].append((atoms, entry))
        for shared, view in self._views[frozenset(atoms)].items():
            view[tuple(map(atoms.get, shared))].append(entry)

    def fitting(self, graph: Graph) -> Iterator[Entry]:
        """Those that give no feature another atom than the graph does."""
        wanted = _atoms(graph)
        for names, group in self._groups.items():
            shared, views = tuple(name for name in wanted if name in names), self._views[names]
            if shared not in views:
                views[shared] = defaultdict(list)
                for atoms, entry in group:
                    views[shared][tuple(map(atoms.get, shared))].append(entry)
            yield from views[shared].get(tuple(map(wanted.get, shared)), ())


def _atoms(graph: Graph) -> dict[str, str]:
    return {name: to for name, to in graph.nodes[graph.roots[-1]] or () if isinstance(to, str)}


def consume(graph: Graph, category: Graph) -> Graph | None:
    """Unify the graph's last root with the category, and drop that root. None if they clash."""
    size = len(graph.nodes)
    nodes = [None if node is None else dict(node) for node in graph.nodes]
    nodes += [
        None if node is None else {name: to if isinstance(to, str) else to + size for name, to in node}
        for node in category.nodes
    ]
    merged: dict[str | int, str | int] = {}

    def find(value: str | int) -> str | int:
        while value in merged:
            value = merged[value]
        return value

    pending: list[tuple[str | int, str | int]] = [(graph.roots[-1], category.roots[0] + size)]
    while pending:
        one, other = map(find, pending.pop())
        if one == other:
            continue
        if isinstance(one, int) and nodes[one] is None:
            merged[one] = other
        elif isinstance(other, int) and nodes[other] is None:
            merged[other] = one
        elif isinstance(one, str) or isinstance(other, str):
            return None
        else:
            mine, theirs = nodes[one], nodes[other]
            assert mine is not None
            assert theirs is not None
            # Any other feature may be left open, but a category with no slash has none.
            if (SLASH in mine) != (SLASH in theirs) or (LENGTH in mine) != (LENGTH in theirs):
                return None
            merged[other] = one
            pending += [(mine.setdefault(name, to), to) for name, to in theirs.items()]
    numbers: dict[int, int] = {}
    order: list[int] = []

    def renumbered(node: int) -> int:
        if numbers.setdefault(node, len(order)) == len(order):
            order.append(node)
        return numbers[node]

    def edge(name: str, to: str | int) -> tuple[str, str | int]:
        return name, to if isinstance(to := find(to), str) else renumbered(to)

    roots = tuple(renumbered(int(find(root))) for root in graph.roots[:-1])
    kept = (nodes[node] for node in order)  # which grows meanwhile
    return Graph(
        roots, tuple(None if each is None else tuple(edge(*pair) for pair in sorted(each.items())) for each in kept)
    )


def describe(category: Graph) -> str:
    """Much as NLTK writes it: `VP[+AUX, NUM=sg]/NP`."""
    return _text(category, category.roots[0], set())


def stated_features(category: Graph) -> tuple[tuple[str, str], ...]:
    """Each feature with its value as text. What follows a slash is the feature `/`."""
    return tuple(_stated(category, category.roots[0], set())[1].items())


def _stated(category: Graph, node: int, seen: set[int]) -> tuple[str, dict[str, str]]:
    """The name and the features. One that is left open is left out."""
    seen.add(node)
    edges = {name: _text(category, to, seen) for name, to in category.nodes[node] or () if name != LENGTH}
    name, slash = edges.pop(TYPE, ""), edges.pop(SLASH, None)
    return name, {each: to for each, to in edges.items() if to != "?"} | ({"/": slash} if slash else {})


def _text(category: Graph, value: str | int, seen: set[int]) -> str:
    if isinstance(value, str):
        return "-+"[value == TRUE] if isinstance(value, Truth) else value.removeprefix("'")
    if category.nodes[value] is None or value in seen:
        return "?"
    return with_features(*_stated(category, value, seen))
