"""The syntax tree of a .grammar file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Place, error_at

Kind = Literal[
    "constant", "name", "variable", "list", "column", "index", "slice", "call", "method",
    "sign", "binary", "compare", "and", "or", "not", "if",
]  # fmt: skip

# The name of the text that is a nonterminal's own words.
SENTENCE = "sentence"


class Expression:
    """A node of an expression.

    `detail` is the value of a constant, the name of a name, variable, column, call or method, or the operators.
    The parts of "if" are the condition and then its two branches, and those of "method" the text and then the
    arguments. A "slice" has the list and those of its three bounds that are written, whose numbers are its `detail`.
    Resolving leaves no "name".
    """

    __slots__ = ("depth", "detail", "kind", "parts", "place", "size", "uses_param", "variables")

    def __init__(
        self, kind: Kind, place: Place, *parts: "Expression", detail: Any = None, uses_param: bool = False
    ) -> None:
        self.kind, self.place, self.parts, self.detail = kind, place, parts, detail
        self.uses_param: bool = uses_param or any(part.uses_param for part in parts)
        self.variables: frozenset[str] = frozenset([detail] if kind == "variable" else []).union(
            *(part.variables for part in parts)
        )
        self.depth: int = 1 + max((part.depth for part in parts), default=0)
        self.size: int = 1 + sum(part.size for part in parts)
        if self.depth > limits.EXPRESSION_DEPTH:
            raise too_deep(place)

    def walk(self) -> Iterator["Expression"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(node.parts)


def too_deep(place: Place) -> Exception:
    return error_at(place, f"this expression is nested more than the limit of {limits.EXPRESSION_DEPTH} deep")


class Name(NamedTuple):
    text: str
    place: Place


@dataclass(frozen=True, eq=False)
class Call:
    """A nonterminal among the items. Every other item is an expression, whose value is produced."""

    name: str
    arguments: tuple[Expression, ...]
    place: Place

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(argument.variables for argument in self.arguments))


Item = Call | Expression


@dataclass(frozen=True, eq=False)
class Draw:
    variable: Name
    domain: Expression
    by: Expression | None


@dataclass(frozen=True, eq=False)
class Mention:
    """`name` or `name.text` in a template, as it was written."""

    name: Name
    text: Name | None

    @property
    def place(self) -> Place:
        return self.name.place


class Labelled(NamedTuple):
    label: Name | None
    item: Item | Mention


@dataclass(frozen=True, eq=False)
class WrittenTemplate:
    name: Name
    items: tuple[Labelled, ...]


@dataclass(frozen=True, eq=False)
class ItemText:
    """A text of `items[item]` in a resolved alternative. Of an item that is no nonterminal, it is always SENTENCE."""

    item: int
    name: str
    place: Place


Piece = ItemText | Expression


@dataclass(frozen=True, eq=False)
class Region:
    """One written item of a template. A list in braces makes it several pieces, or none."""

    name: str
    pieces: tuple[Piece, ...]
    place: Place


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    place: Place
    regions: tuple[Region, ...]
    # `position(a)` is resolved to a variable of that very name. Here is the index of the item that each stands before.
    positions: Mapping[str, int]
    is_default: bool = False
    # Likewise `words(a)`, with the indices of the items whose words it is.
    spans: Mapping[str, range] = field(default_factory=dict)

    @property
    def late_variables(self) -> frozenset[str]:
        """Those that are known only once the sentence is complete."""
        return frozenset([*self.positions, *self.spans])

    @property
    def pieces(self) -> list[Piece]:
        return [piece for region in self.regions for piece in region.pieces]

    @property
    def expressions(self) -> list[Expression]:
        return [piece for piece in self.pieces if isinstance(piece, Expression)]


@dataclass(frozen=True, eq=False)
class Alternative:
    items: tuple[Item, ...]
    weight: Expression | None
    draws: tuple[Draw, ...]
    where: Expression | None
    place: Place
    # Filled in from the rule.
    head: Name = Name("", Place("", 0, 0, ""))  # noqa: RUF009 (it never changes)
    parameters: tuple[Name, ...] = ()
    # Set in place of `where` by resolving, if that uses no drawn variable.
    switch: Expression | None = None
    # The brackets of the weight or, if there is none, twice the last character of the items.
    weight_span: tuple[Place, Place] | None = None
    # A label or None for each item, or nothing if none has a label. Resolving turns these two into `templates`.
    labels: tuple[Name | None, ...] = ()
    written_templates: tuple[WrittenTemplate, ...] = ()
    # Those written, and a default for each declared output that has none.
    templates: Mapping[str, Template] = field(default_factory=dict)

    @property
    def calls(self) -> list[Call]:
        return [item for item in self.items if isinstance(item, Call)]

    def nodes(self) -> Iterator[Expression]:
        """Every part of every expression, in the templates too."""
        for expression in (*self.expressions(), *self.template_expressions()):
            yield from expression.walk()

    def template_expressions(self) -> Iterator[Expression]:
        for template in self.templates.values():
            yield from template.expressions

    def expressions(self) -> Iterator[Expression]:
        """Those that bear on the sentence, and so none of a template."""
        drawing = [part for draw in self.draws for part in (draw.domain, draw.by)]
        yield from filter(None, [self.switch, self.weight, *drawing, self.where])
        for item in self.items:
            yield from item.arguments if isinstance(item, Call) else [item]


class Rule(NamedTuple):
    alternatives: tuple[Alternative, ...]


class Definition(NamedTuple):
    """A param, a constraint or a define. A table becomes one too, with a constant for its body."""

    kind: Literal["param", "constraint", "define", "table"]
    name: Name
    parameters: tuple[Name, ...]
    body: Expression


class TableHeading(NamedTuple):
    name: Name
    file: Name | None
    encoding: Name | None


class Directive(NamedTuple):
    kind: Literal["start", "end", "include", "relax", "outputs", "lazy"]
    names: tuple[Name, ...]


class WordList(NamedTuple):
    """A `words` statement."""

    body: Expression


Statement = Rule | Definition | TableHeading | Directive | WordList
