"""Derivations as trees in the names of the source. Trees may be very deep, so nothing here recurses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from scfgkit.plain.scfg import Scfg

_BRACKETS = str.maketrans({"(": r"\(", ")": r"\)", "\\": "\\\\"})
_DEEPEST_INDENT = 200


class Argument(str):
    """The value of a parameter, as text. A row is its first cell, and has `cells`, from column to text."""

    cells: Mapping[str, str] = {}


class FeatureValue(Argument):
    """In a feature grammar, features stand in the stead of parameters."""


def with_features(name: str, features: Mapping[str, str]) -> str:
    """As in `VP[+AUX, NUM=sg]/NP`."""
    stated = [to + each if to in ("+", "-") else f"{each}={to}" for each, to in features.items() if each != "/"]
    brackets = f"[{', '.join(stated)}]" if stated or not name else ""
    return name + brackets + (f"/{features['/']}" if "/" in features else "")


@dataclass(frozen=True)
class Tree:
    """`nodes` lists (depth, label, is_word) in reading order. The end marker is not part of a tree.

    `outputs` maps each declared output to its words. If they were asked for, `arguments` maps the parameters of each
    node to their values, and the tree shows them; `draws` then maps the variables that its alternative drew.
    """

    nodes: tuple[tuple[int, str, bool], ...]
    categories: tuple[str, ...]
    outputs: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False, repr=False)
    arguments: tuple[Mapping[str, Argument], ...] = field(default=(), hash=False, repr=False)
    # The origin of each rule of its leftmost derivation, from which those two are worked out.
    origins: tuple[int, ...] = field(default=(), compare=False, repr=False)
    draws: tuple[Mapping[str, Argument], ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The leaves, in order."""
        return tuple(label for _, label, is_word in self.nodes if is_word)

    @property
    def depths(self) -> tuple[int, ...]:
        """How many nonterminals stand above each word."""
        return tuple(depth for depth, _, is_word in self.nodes if is_word)

    def __str__(self) -> str:
        """In brackets, with a backslash before a bracket or a backslash that is part of a name or word."""
        parts, opened = [], 0
        for depth, label, is_word in self._shown(_BRACKETS):
            parts.append(f"{')' * (opened - depth)} {'' if is_word else '('}{label}")
            opened = depth + (not is_word)
        return "".join(parts).lstrip() + ")" * opened

    def drawing(self) -> str:
        """A line for each node, with branches at the left."""
        lines: list[str] = []
        has_sibling_below: list[bool] = []
        for depth, label, is_word in reversed(self._shown({})):
            has_sibling_below = (has_sibling_below + [False] * (depth + 1))[: depth + 1]
            trunk = "".join("│  " if more else "   " for more in has_sibling_below[1:depth][-_DEEPEST_INDENT:])
            branch = "" if not depth else "├─ " if has_sibling_below[depth] else "└─ "
            lines.append(trunk + branch + (f'"{label}"' if is_word else label))
            has_sibling_below[depth] = True
        return "\n".join(reversed(lines))

    def svg(self) -> str:
        """A picture, as the text of an SVG file."""
        from scfgkit.plain import tree_pictures

        return tree_pictures.svg(self._shown({}))

    def forest(self) -> str:
        """For LaTeX's forest package."""
        from scfgkit.plain import tree_pictures

        return tree_pictures.forest(self._shown({}))

    # A notebook prefers HTML, where the drawing takes the colour of the theme's text.
    _repr_html_ = _repr_svg_ = svg

    def _shown(self, escapes: Mapping[int, str]) -> list[tuple[int, str, bool]]:
        """The nodes with their arguments in their labels."""
        nodes = [(depth, label.translate(escapes), is_word) for depth, label, is_word in self.nodes]
        for at, arguments in enumerate(self.arguments):
            if arguments:
                depth, name, _ = self.nodes[at]
                are_features = isinstance(next(iter(arguments.values())), FeatureValue)
                text = with_features(name, arguments)[len(name) :] if are_features else ",".join(arguments.values())
                text = text.replace(", ", ",").replace(" ", "_").translate(escapes)
                nodes[at] = depth, nodes[at][1] + (text if are_features else f"({text})"), False
        return nodes


class TreeBuilder:
    def __init__(self, scfg: Scfg) -> None:
        self._scfg = scfg
        self._sides, self._origins = scfg.right_sides(), scfg.origin.tolist()
        self._sources = [scfg.labels[label].source for label in scfg.label_ids.tolist()]

    def from_rules(self, rules: Iterable[int]) -> Tree:
        """The tree of a leftmost derivation."""
        rules = list(rules)
        scfg, sides = self._scfg, map(self._sides.__getitem__, rules)
        nodes: list[tuple[int, str, bool]] = []
        tables = []
        pending = [(0, 0)]
        while pending:
            symbol, depth = pending.pop()
            if symbol < 0:
                nodes.append((depth, scfg.vocabulary[scfg.leaf_word[~symbol]], True))
                tables.append(scfg.leaf_table[~symbol])
                continue
            if self._sources[symbol]:
                nodes.append((depth, self._sources[symbol], False))
                depth += 1
            pending += [(child, depth) for child in reversed(next(sides))]
        positions = (position for position, (_, _, is_word) in enumerate(nodes) if is_word)
        categories = tuple(table or category_at(nodes, at) for at, table in zip(positions, tables, strict=True))
        return Tree(tuple(nodes), categories, origins=tuple(map(self._origins.__getitem__, rules)))


def with_stated_features(tree: Tree, scfg: Scfg) -> Tree:
    """For a grammar from another tool, which has no arguments but the features of its categories."""
    sources = (scfg.sources[origin] for origin in tree.origins if origin >= 0)
    stated = (source.features for source in sources if source and source.features is not None)
    features = (() if is_word else next(stated, ()) for _, _, is_word in tree.nodes)
    return replace(tree, arguments=tuple({name: FeatureValue(text) for name, text in each} for each in features))


def category_at(nodes: list[tuple[int, str, bool]], position: int) -> str:
    """For a word from no table: the nonterminal whose only child it is, or else the word itself."""
    depth, word, _ = nodes[position]
    is_first = nodes[position - 1][0] < depth
    is_last = position + 1 == len(nodes) or nodes[position + 1][0] < depth
    return nodes[position - 1][1] if is_first and is_last else word


def word_categories(scfg: Scfg) -> dict[str, str]:
    """One category for each word: its table, else a nonterminal that has it as a whole rule, else the word itself.

    Where there are several, they are joined by `|`.
    """
    tables: list[set[str]] = [set() for _ in scfg.vocabulary]
    parents: list[set[str]] = [set() for _ in scfg.vocabulary]
    for word, table in zip(scfg.leaf_word[1:].tolist(), scfg.leaf_table[1:], strict=True):
        tables[word].add(table)
    single = scfg.lengths == 1
    for head, symbol in zip(
        scfg.heads[single].tolist(), scfg.symbols[scfg.first_symbol[:-1][single]].tolist(), strict=True
    ):
        if symbol < 0:
            parents[scfg.leaf_word[~symbol]].add(scfg.label(head).source)
    names = (sorted(own - {""} or above - {""}) for own, above in zip(tables, parents, strict=True))
    return {word: "|".join(found) or word for word, found in zip(scfg.vocabulary, names, strict=True)}
