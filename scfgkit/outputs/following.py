"""Following the templates of one derivation in plain Python.

The writing kernel is far faster, but needs every value numbered beforehand. That cannot be done for `words(a)`, or for
the arguments of a lazy grammar.
"""

from collections.abc import Sequence

from scfgkit.compiler.as_output import pieces_of
from scfgkit.compiler.template_errors import template_words
from scfgkit.corpora.sentences import Words
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.tree import SENTENCE, Alternative, Call, Expression, ItemText, Piece, Template
from scfgkit.language.values import BadValue, Items, Value
from scfgkit.outputs.steps import Text
from scfgkit.plain.origins import RuleLimitError, RuleSource
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import error_at

MOST_STEPS = 20 * limits.SENTENCE_WORDS


class Node:
    """One use of an alternative."""

    __slots__ = ("alternative", "bindings", "bounds", "children")

    def __init__(self, alternative: Alternative, bindings: dict[str, Value]) -> None:
        self.alternative, self.bindings = alternative, bindings
        self.children: dict[Call, Node] = {}
        # How many of the sentence's words come before each item, and then before what follows the last.
        self.bounds: list[int] = []


def followed(root: Node, texts: Sequence[Text], evaluator: Evaluator) -> list[Words]:
    """The sentence, without its end marker, and then each text."""
    sentence = _sentence(root, evaluator)
    return [sentence, *(sentence if text == SENTENCE else _text(root, text, sentence, evaluator) for text in texts)]


def _sentence(root: Node, evaluator: Evaluator) -> Words:
    words: list[str] = []
    path = [(root, iter(pieces_of(root.alternative, SENTENCE)))]
    while path:
        node, pieces = path[-1]
        node.bounds.append(len(words))
        if (piece := next(pieces, None)) is None:
            path.pop()
        elif isinstance(item := _item(node, piece), Call):
            path.append((node.children[item], iter(pieces_of(node.children[item].alternative, SENTENCE))))
        else:
            words += template_words(evaluator, item, node.bindings)
    return tuple(words)


def _item(node: Node, piece: Piece) -> Call | Expression:
    return piece if isinstance(piece, Expression) else node.alternative.items[piece.item]


def _text(root: Node, text: Text, sentence: Words, evaluator: Evaluator) -> Words:
    if isinstance(text, str):
        name, pieces = text, pieces_of(root.alternative, text)
    else:
        name, at = text
        pieces = [piece for region in root.alternative.templates[name].regions[at : at + 1] for piece in region.pieces]
    words: list[str] = []
    pending = [(root, name, piece) for piece in reversed(pieces)]
    for _ in range(MOST_STEPS):
        if len(words) > limits.SENTENCE_WORDS:
            break
        if not pending:
            return tuple(words)
        node, asked, piece = pending.pop()
        if isinstance(item := _item(node, piece), Expression):
            late = _late_values(node, node.alternative.templates[asked], item, sentence) if item is piece else {}
            words += template_words(evaluator, item, node.bindings | late)
        elif isinstance(piece, ItemText):
            child = node.children[item]
            if piece.name == SENTENCE:
                words += sentence[child.bounds[0] : child.bounds[-1]]
            else:
                pending += [(child, piece.name, each) for each in reversed(pieces_of(child.alternative, piece.name))]
    raise too_long(root.alternative, name)


def _late_values(node: Node, template: Template, expression: Expression, sentence: Words) -> dict[str, Value]:
    values: dict[str, Value] = {name: node.bounds[item] + 1 for name, item in template.positions.items()}
    for name in expression.variables & template.spans.keys():
        span = template.spans[name]
        try:
            values[name] = Items.of(sentence[node.bounds[span.start] : node.bounds[span.stop]])
        except BadValue as error:
            raise error_at(expression.place, error.message) from None
    return values


def too_long(start: Alternative, name: str) -> RuleLimitError:
    return RuleLimitError.at(
        RuleSource(start.head.text, start.templates.get(name, start).place),
        f"the output `{name}` of a derivation passes the limit of {limits.SENTENCE_WORDS:,} words or "
        f"{MOST_STEPS:,} steps; a recursive template that repeats an item doubles it at each level",
    )
