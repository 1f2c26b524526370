"""The specification of outputs, told directly: every derivation of a story, and its texts by plain recursion."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from hypothesis import assume

from tests.reference.story import Expr, Row, Use

OUTPUT, PARTS = "out", ("left", "right")
_MOST_DERIVATIONS = 400


@dataclass(frozen=True)
class Mention:
    item: int
    name: str  # or "" for the name of the template

    @property
    def text(self):
        return f"i{self.item}{self.name and '.'}{self.name}"


@dataclass(frozen=True)
class Position:
    """The position of an item, joined to the word of a noun if one is named."""

    item: int
    noun: str

    @property
    def text(self):
        return f"{{{self.noun}{self.noun and ' ~ '}position(i{self.item})}}"


class Node(NamedTuple):
    probability: Fraction
    symbol: tuple
    tip: tuple
    children: tuple


def derivations(told, symbol, deepest, above=()):
    """All in which no head stands more than `deepest` times on a path."""
    above = (*above, symbol[0])
    found = []
    for probability, tip in told[symbol] if above.count(symbol[0]) <= deepest else ():
        below = [derivations(told, item, deepest, above) for item in tip if isinstance(item, tuple)]
        assume(len(found) + prod(map(len, below)) <= _MOST_DERIVATIONS)
        for children in product(*below):
            found.append(Node(probability * prod(child.probability for child in children), symbol, tip, children))
    return found


def text_of(node, name, before=0):
    """`before` is the number of the sentence's words before the node."""
    alternative, variables, children = node.tip.alternative, node.tip.variables, iter(node.children)
    items = [next(children) if isinstance(item, Use) else item.value(variables).split() for item in alternative.items]
    own_words = [text_of(item, "sentence") if isinstance(item, Node) else item for item in items]
    if name == "sentence":
        return tuple(word for words in own_words for word in words)
    starts = [before + sum(map(len, own_words[:at])) for at in range(len(items))]
    words = []
    for piece in dict(alternative.templates).get(name, [Mention(at, "") for at in range(len(items))]):
        if isinstance(piece, Expr):
            words += piece.value(variables).split()
        elif isinstance(piece, Position):
            words.append(f"{variables[piece.noun]['word'] if piece.noun else ''}{starts[piece.item] + 1}")
        elif isinstance(items[piece.item], Node):
            words += text_of(items[piece.item], piece.name or name, starts[piece.item])
        else:
            words += items[piece.item]
    return tuple(words)


def is_context_free(node, name):
    """Whether no template that this text reaches here uses a nonterminal twice, or a position."""
    alternative = node.tip.alternative
    uses = [at for at, item in enumerate(alternative.items) if isinstance(item, Use)]
    children = dict(zip(uses, node.children, strict=True))
    pieces = dict(alternative.templates).get(name, [Mention(at, "") for at in uses])
    asked = [piece for piece in pieces if isinstance(piece, Mention) and piece.item in children]
    return (
        not any(isinstance(piece, Position) for piece in pieces)
        and max(Counter(piece.item for piece in asked).values(), default=0) < 2
        and all(is_context_free(children[piece.item], piece.name or name) for piece in asked)
    )


def arguments_of(node):
    """For each nonterminal in reading order, its arguments as text."""
    own = tuple(value.cells[0][1] if isinstance(value, Row) else str(value) for value in node.symbol[1])
    return (own, *(each for child in node.children for each in arguments_of(child)))
