"""What the grammar knows about each token of a derivation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scfgkit import ScfgError, Tree
from scfgkit.plumbing.errors import did_you_mean, listing

PLAIN = ("token_id", "token", "category", "depth")
_NESTING = "depth."


class Phrase(NamedTuple):
    name: str
    variables: Mapping[str, str]  # its arguments, and what its alternative drew


class Token(NamedTuple):
    """`above` has the phrases that hold it, outermost first."""

    token_id: int
    token: str
    category: str
    above: tuple[Phrase, ...]

    def label(self, name: str) -> str:
        """A variable is that of the nearest phrase so named. It is empty if there is none, or if that one lacks it."""
        if name == "depth":
            return str(len(self.above))
        if name in PLAIN:
            return str(getattr(self, name))
        if name.startswith(_NESTING):
            return str(sum(phrase.name == name.removeprefix(_NESTING) for phrase in self.above))
        heads, variable, *column = name.split(".", 2)
        for phrase in reversed(self.above):
            if phrase.name == heads or phrase.name in heads.split("|"):
                value = phrase.variables.get(variable, "")
                return str(getattr(value, "cells", {}).get(column[0], "") if column else value)
        return ""


def _variables(tree: Tree) -> Sequence[Mapping[str, str]]:
    """A grammar from another tool draws nothing."""
    return [{**given, **drawn} for given, drawn in zip(tree.arguments, tree.draws, strict=False)] or tree.arguments


def tokens_of(tree: Tree, end: str) -> Iterator[Token]:
    """The end marker comes last, and is in no phrase."""
    above: tuple[Phrase, ...] = ()
    position = 0
    for (depth, label, is_word), variables in zip(tree.nodes, _variables(tree), strict=True):
        above = above[:depth]
        if is_word:
            position += 1
            yield Token(position, label, tree.categories[position - 1], above)
        else:
            above += (Phrase(label, variables),)
    yield Token(position + 1, end, end, ())


def label_names(trees: Sequence[Tree], wanted: Sequence[str]) -> list[str]:
    """The plain labels, the arguments that these trees have, and the `wanted` ones, which must be known."""
    arguments: set[str] = set()
    further: set[str] = set()
    for tree in trees:
        for (_, label, is_word), given, values in zip(tree.nodes, tree.arguments, _variables(tree), strict=True):
            if not is_word:
                further.add(_NESTING + label)
            arguments.update(f"{label}.{parameter}" for parameter in given)
            for variable, value in values.items():
                further.add(f"{label}.{variable}")
                further.update(f"{label}.{variable}.{column}" for column in getattr(value, "cells", ()))
    usual = [*PLAIN, *sorted(arguments)]
    known = [*usual, *sorted(further - arguments)]
    for name in (each for whole in wanted if whole not in known for each in _for_each_head(whole)):
        if name not in known:
            hint = did_you_mean(name, known) or f"they have {listing(known, 40)}"
            raise ScfgError(f"these sentences have no label `{name}`; {hint}")
    return list(dict.fromkeys([*usual, *wanted]))


def _for_each_head(name: str) -> list[str]:
    heads, dot, rest = str(name).partition(".")
    return [head + dot + rest for head in heads.split("|")] if dot and "depth" not in heads.split("|") else [name]


def names_a_variable(name: str) -> bool:
    return name not in PLAIN and not name.startswith(_NESTING)
