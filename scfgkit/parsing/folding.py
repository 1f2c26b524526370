"""Taking the empty rules out of a grammar, while keeping track of what each new rule leaves out.

Long rules stay flat. Only one with more than two nullable symbols is cut, so none has more than four variants.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from scfgkit.plain.productions import Productions
from scfgkit.plain.scfg import Array, runs, starts, sums


class Folding(NamedTuple):
    cut: Productions  # the grammar's own rules and nonterminals keep their numbers; the tails come after them
    empty_rules: Array  # the rules of `cut` whose symbols are all nullable
    variants: Productions  # none is empty; each has the probability of the rule that it is a variant of
    rule: Array  # (variants,) in `cut`
    left_out: Array  # (variants, 2) positions in `cut.symbols`, in order, or -1

    def of_left_out(self, values: Array) -> Array:
        """For each variant, the sum of the values of the nonterminals that it leaves out."""
        return np.append(values, 0)[self.left_out_symbols].sum(axis=1)

    @property
    def left_out_symbols(self) -> Array:
        return np.append(self.cut.symbols, -1)[self.left_out]


def over_children(rules: Productions, values: Array) -> Array:
    """For each rule, the sum of the values of its nonterminals."""
    inner = rules.symbols >= 0
    return sums(rules.owners[inner], values[rules.symbols[inner]], len(rules.probability))


def selected(rules: Productions, chosen: Array, probability: Array) -> Productions:
    """The chosen rules, which must be in order, with other probabilities."""
    lengths = rules.lengths[chosen]
    symbols = rules.symbols[runs(rules.first_symbol[chosen], lengths)]
    return Productions(starts(rules.heads[chosen], rules.size), np.append(0, np.cumsum(lengths)), symbols, probability)


def fold(rules: Productions) -> Folding:
    cut = _cut(rules, _nullable(rules))
    nullable, owners, count = _nullable(cut), cut.owners, len(cut.probability)
    places = np.flatnonzero(np.append(nullable, False)[np.maximum(cut.symbols, -1)])
    optional = np.full((count, 2), -1)
    optional[owners[places], (np.diff(owners[places], prepend=-1) == 0).astype(int)] = places
    choices = np.array([[False, False], [True, False], [False, True], [True, True]])
    is_possible = ((optional[:, None] >= 0) | ~choices).all(axis=2) & (cut.lengths[:, None] > choices.sum(axis=1))
    rule, choice = np.nonzero(is_possible)
    left_out = np.where(choices[choice], optional[rule], -1)
    positions, variant = (
        runs(cut.first_symbol[rule], cut.lengths[rule]),
        np.repeat(np.arange(len(rule)), cut.lengths[rule]),
    )
    kept = (positions != left_out[variant, 0]) & (positions != left_out[variant, 1])
    variants = Productions(
        starts(cut.heads[rule], cut.size),
        starts(variant[kept], len(rule)),
        cut.symbols[positions[kept]],
        cut.probability[rule],
    )
    return Folding(cut, np.flatnonzero(over_children(cut, nullable) == cut.lengths), variants, rule, left_out)


def _nullable(rules: Productions) -> Array:
    nullable, heads, lengths = np.zeros(rules.size, dtype=bool), rules.heads, rules.lengths
    found = heads[lengths == 0]
    while not nullable[found].all():
        nullable[found] = True
        found = heads[over_children(rules, nullable) == lengths]
    return nullable


def _cut(rules: Productions, nullable: Array) -> Productions:
    """A tail is a nonterminal with one rule. It comes after the tail that uses it."""
    crowded = np.flatnonzero(over_children(rules, nullable) > 2).tolist()
    if not crowded:
        return rules
    sides = rules.right_sides()
    for rule in crowded:
        side, start, piece = sides[rule], 0, rule
        for stop in [at for at, symbol in enumerate(side) if symbol >= 0 and nullable[symbol]][1:-1]:
            sides[piece] = [*side[start:stop], rules.size + len(sides) - len(rules.probability)]
            start, piece = stop, len(sides)
            sides.append([])
        sides[piece] = side[start:]
    tails = len(sides) - len(rules.probability)
    return Productions(
        np.append(rules.first_rule, rules.first_rule[-1] + 1 + np.arange(tails)),
        np.cumsum([0, *map(len, sides)]),
        np.fromiter(chain.from_iterable(sides), np.int32),
        np.append(rules.probability, np.ones(tails)),
    )
