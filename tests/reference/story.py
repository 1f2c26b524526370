"""The specification's story, told directly. It shares no code with the compiler, and never sees a grammar's text.

A grammar here is Python data, in which each expression carries its text and, separately, what it means.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass(frozen=True)
class Expr:
    text: str
    value: Callable = field(repr=False)  # of the variables, and of the relaxed constraints under the key "relaxed"
    variables: frozenset = field(default=frozenset(), repr=False)


@dataclass(frozen=True)
class Row:
    table: str
    rank: int
    cells: tuple

    def __getitem__(self, column):
        return dict(self.cells)[column]


@dataclass(frozen=True)
class Use:
    head: str
    arguments: tuple


@dataclass(frozen=True)
class Alternative:
    items: tuple  # of Use, or of Expr whose value is text
    weight: Expr | None
    draws: tuple  # of (variable, domain, by)
    where: Expr | None
    kinds: tuple = ()  # of (variable, its type), for making up expressions
    templates: tuple = ()  # of (name, pieces); see story_outputs.py


class Tip(tuple):
    """The words and (head, arguments) that a run of choices ends in. It keeps its `alternative` and `variables`."""


@dataclass(frozen=True)
class Story:
    text: str
    heads: dict = field(repr=False)  # name -> (parameters, alternatives)

    def __repr__(self):
        return f"\n{self.text}\n"


def _weighted_alternatives(alternatives, variables):
    def is_switched_off(alternative):
        drawn = {name for name, _, _ in alternative.draws}
        where = alternative.where
        return where and not where.variables & drawn and not where.value(variables)

    remaining = [each for each in alternatives if not is_switched_off(each)]
    written = [each.weight.value(variables) if each.weight else None for each in remaining]
    left = 1 - sum(weight for weight in written if weight is not None)
    return [
        (each, Fraction(left, written.count(None)) if w is None else w)
        for each, w in zip(remaining, written, strict=True)
    ]


def _choices(alternative, position, variables):
    """A tree of choices: a list of (weight, subtree), with a tuple of words and (head, arguments) at each tip."""
    if position == len(alternative.draws):
        if alternative.where and not alternative.where.value(variables):
            return []
        items = []
        for item in alternative.items:
            if isinstance(item, Use):
                items.append((item.head, tuple(argument.value(variables) for argument in item.arguments)))
            else:
                items += item.value(variables).split()
        tip = Tip(items)
        tip.alternative, tip.variables = alternative, variables
        return tip
    name, domain, by = alternative.draws[position]
    options = []
    for value in domain.value(variables):
        inner = {**variables, name: value}
        weight = Fraction(dict(value.cells).get("weight", 1)) if isinstance(value, Row) else Fraction(1)
        weight *= by.value(inner) if by else 1
        if weight:
            options.append((weight, _choices(alternative, position + 1, inner)))
    return options


def _tips(tree):
    return [tree] if isinstance(tree, tuple) else [tip for _, subtree in tree for tip in _tips(subtree)]


def trees_of(story, relaxed=()):
    """The choices of each (head, arguments) that any run of choices leads to, whether or not it can end."""
    trees = {}
    pending = [("S", ())]
    while pending:
        head, arguments = symbol = pending.pop()
        if symbol not in trees:
            parameters, alternatives = story.heads[head]
            variables = dict(zip(parameters, arguments, strict=True), relaxed=relaxed)
            weighted = _weighted_alternatives(alternatives, variables)
            trees[symbol] = [(weight, _choices(each, 0, variables)) for each, weight in weighted if weight]
            pending += [item for tip in _tips(trees[symbol]) for item in tip if isinstance(item, tuple)]
    return trees


def tell(story, relaxed=()):
    """For each (head, arguments) that can end: a list of (probability, items), one for every run of choices."""
    trees, ending = trees_of(story, relaxed), set()

    def can_end(tree):
        return any(all(isinstance(item, str) or item in ending for item in tip) for tip in _tips(tree))

    while fresh := {symbol for symbol, tree in trees.items() if symbol not in ending and can_end(tree)}:
        ending |= fresh

    def runs(tree):
        if isinstance(tree, tuple):
            return [(Fraction(1), tree)]
        live = [(weight, subtree) for weight, subtree in tree if can_end(subtree)]
        total = sum(weight for weight, _ in live)
        return [(weight * p / total, tip) for weight, subtree in live for p, tip in runs(subtree)]

    return {symbol: runs(trees[symbol]) for symbol in sorted(ending, key=repr)}


def as_rules(told):
    """The same as plain rules, (head, right side, probability), for the sums of slow_scfg.py."""
    merged = defaultdict(Fraction)
    for symbol, runs in told.items():
        for probability, items in runs:
            merged[symbol, items] += probability
    return [(symbol, items, float(probability)) for (symbol, items), probability in merged.items()]
