"""What the grammar knows about each token of a derivation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scfgkit import ScfgError, Tree
from scfgkit.plumbing.errors import did_you_mean, listing

PLAIN = ("token_id", "token", "category", "depth")
_NESTING = "depth."


class Phrase(NamedTuple):
    name: str
    arguments: Mapping[str, str]


class Token(NamedTuple):
    """`above` has the phrases that hold it, outermost first."""

    token_id: int
    token: str
    category: str
    above: tuple[Phrase, ...]

    def label(self, name: str) -> str:
        """An argument is that of the nearest phrase of its name, and empty if there is none."""
        if name == "depth":
            return str(len(self.above))
        if name in PLAIN:
            return str(getattr(self, name))
        if name.startswith(_NESTING):
            return str(sum(phrase.name == name.removeprefix(_NESTING) for phrase in self.above))
        nonterminal, parameter, *column = name.split(".", 2)
        for phrase in reversed(self.above):
            if phrase.name == nonterminal:
                value = phrase.arguments.get(parameter, "")
                return str(getattr(value, "cells", {}).get(column[0], "") if column else value)
        return ""


def tokens_of(tree: Tree, end: str) -> Iterator[Token]:
    """The end marker comes last, and is in no phrase."""
    above: tuple[Phrase, ...] = ()
    position = 0
    for (depth, label, is_word), arguments in zip(tree.nodes, tree.arguments, strict=True):
        above = above[:depth]
        if is_word:
            position += 1
            yield Token(position, label, tree.categories[position - 1], above)
        else:
            above += (Phrase(label, arguments),)
    yield Token(position + 1, end, end, ())


def label_names(trees: Sequence[Tree], wanted: Sequence[str]) -> list[str]:
    """The plain labels, the arguments that these trees have, and the `wanted` ones, which must be known."""
    arguments: set[str] = set()
    further: set[str] = set()
    for tree in trees:
        for (_, label, is_word), values in zip(tree.nodes, tree.arguments, strict=True):
            if not is_word:
                further.add(_NESTING + label)
            for parameter, value in values.items():
                arguments.add(f"{label}.{parameter}")
                further.update(f"{label}.{parameter}.{column}" for column in getattr(value, "cells", ()))
    usual = [*PLAIN, *sorted(arguments)]
    for name in wanted:
        if name not in usual and name not in further:
            known = [*usual, *sorted(further)]
            hint = did_you_mean(name, known) or f"they have {listing(known, 40)}"
            raise ScfgError(f"these sentences have no label `{name}`; {hint}")
    return list(dict.fromkeys([*usual, *wanted]))
