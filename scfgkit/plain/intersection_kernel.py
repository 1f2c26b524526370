"""The kernel of intersection: it splits each nonterminal by what its derivations do to an automaton and a counter."""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned

# The columns of a variable: a symbol, the states before and after it, and the count. The last two chain the
# finished variables of a symbol that start, or stop, in the same state.
SYMBOL, ENTRY, EXIT, AMOUNT, _SAME_ENTRY, _SAME_EXIT = range(6)
_PAIRS_PER_RULE = 20
# A small intersection is made in less time than it takes to load the kernel.
_FEW_RULES = 3000
_STEPS_PER_RULE = 16
# There is room for so many from the start, since pages that are never touched take no memory.
_MANY_RULES = 1 << 23
_MOST_CELLS = 1 << 24


class Problem(NamedTuple):
    """Symbols are numbered from 0 here."""

    head: Array
    sides: Array  # (rules, 2)
    first_use: Array  # by symbol
    uses: Array  # 2 · rule + side
    increment: Array
    deepest_path: bool
    wasted: Array  # by exit and amount: what no accepted sentence can hold. The last amount is where counts saturate


def intersect(problem: Problem, seeds: Array, most_rules: int) -> tuple[Array, Array] | None:
    """From the variables of the leaves up, every variable that has a derivation, and every split rule.

    The rules are four rows (rule, head, left, right), sorted by head so that later passes go through memory in order.
    None if they are too many.
    """
    is_small = max(len(seeds), len(problem.head), 10 * problem.wasted.shape[1]) < _FEW_RULES and _find.is_small(
        _STEPS_PER_RULE * _FEW_RULES
    )
    find, most = (_find.uncompiled, _FEW_RULES) if is_small else (_find, _MANY_RULES)
    cells = len(problem.first_use) * len(problem.wasted) * problem.wasted.size
    while True:
        room = max(min(most, most_rules), len(seeds)) + 1
        variables, found, ordered = (np.empty((room, width), np.int32) for width in (6, 4, 4))
        slots = np.empty(4 * room, np.int32)
        variables[: len(seeds), :4] = seeds
        latest = np.full((len(problem.first_use), len(problem.wasted), 2), -1, np.int32)
        known = np.zeros(cells if cells <= _MOST_CELLS else 0, np.int32)
        arguments = variables, len(seeds), found, ordered, latest, slots, known, min(most, most_rules)
        variable_count, rule_count = find(problem, *arguments)
        if rule_count >= 0:
            return variables[:variable_count], ordered[:rule_count].T
        if most >= most_rules:
            return None
        find, most = _find, max(8 * most, _MANY_RULES)


@subroutine(inline=True)
def _slot(slots: Array, size: int, variables: Array, new: int) -> int:
    """In a hash table of this size, the place of the variable that equals a new one, or else a free place."""
    key = np.uint64(0)
    for column in range(4):
        key = (key + np.uint64(variables[new, column])) * np.uint64(0x9E3779B97F4A7C15)
    place = int(np.int64(key >> np.uint64(32))) & (size - 1)
    while slots[unsigned(place)] >= 0:
        old, column = unsigned(slots[unsigned(place)]), 0
        while column < 4 and variables[old, column] == variables[new, column]:
            column += 1
        if column == 4:
            break
        place = (place + 1) & (size - 1)
    return place


@subroutine(inline=True)
def _sort_by_head(found: Array, count: int, first: Array, ordered: Array) -> None:
    first[:] = 0
    for rule in range(count):
        first[unsigned(found[unsigned(rule), 1] + 1)] += 1
    for head in range(len(first) - 1):
        first[head + 1] += first[head]
    for rule in range(count):
        head = unsigned(found[unsigned(rule), 1])
        place = first[head]
        first[head] = place + 1
        for column in range(4):
            ordered[unsigned(place), column] = found[unsigned(rule), column]


@kernel("conditions")
def _find(
    problem: Problem,
    variables: Array,
    seeds: int,
    found: Array,
    ordered: Array,
    latest: Array,
    slots: Array,
    known: Array,
    most_rules: int,
) -> tuple[int, int]:
    """Gives the numbers of variables and of rules; the second is -1 past the limit.

    Unless it is empty, `known` has a place for every variable that there could be, which spares the hash table.
    """
    head, sides, first_use, wasted = problem.head, problem.sides, problem.first_use, problem.wasted
    variable_count, rule_count, pairs, current, size = seeds, 0, 0, 0, 0
    (states, amounts), most_pairs = wasted.shape, _PAIRS_PER_RULE * (most_rules + 1)
    while current < variable_count:
        symbol, before, after = variables[current, SYMBOL], variables[current, ENTRY], variables[current, EXIT]
        variables[current, _SAME_ENTRY], latest[symbol, before, 0] = latest[symbol, before, 0], current
        variables[current, _SAME_EXIT], latest[symbol, after, 1] = latest[symbol, after, 1], current
        for use in problem.uses[first_use[symbol] : first_use[symbol + 1]]:
            rule, side = use >> 1, use & 1
            parent, increment = np.int64(head[rule]), problem.increment[head[rule]]
            other = latest[sides[rule, 1 - side], before if side else after, side]
            while other >= 0:
                left, right = (np.int64(other), current) if side else (current, np.int64(other))
                other = variables[unsigned(other), unsigned(_SAME_ENTRY + side)]
                if side and left == right:
                    continue
                start, stop = variables[unsigned(left), ENTRY], variables[unsigned(right), EXIT]
                first, second = (
                    np.int64(variables[unsigned(left), AMOUNT]),
                    np.int64(variables[unsigned(right), AMOUNT]),
                )
                below = max(first, second) if problem.deepest_path else first + second
                amount = min(below + increment, amounts - 1)
                cell = ((parent * states + start) * states + stop) * amounts + amount
                if not (variable := known[unsigned(cell)] if len(known) else 0):
                    if size <= 2 * (variable_count - seeds):
                        size = max(2 * size, 2)
                        slots[:size] = -1
                        for each in range(seeds, variable_count):
                            slots[_slot(slots, size, variables, each)] = each
                    variables[variable_count, SYMBOL], variables[variable_count, AMOUNT] = parent, amount
                    variables[variable_count, ENTRY], variables[variable_count, EXIT] = start, stop
                    place = _slot(slots, size, variables, variable_count)
                    if slots[place] < 0:
                        slots[place] = variable_count
                        variable_count += 1
                    variable = slots[place]
                    if len(known):
                        known[cell] = variable
                if not wasted[unsigned(stop), unsigned(amount)]:
                    row = unsigned(rule_count)
                    found[row, 0], found[row, 1], found[row, 2], found[row, 3] = rule, variable, left, right
                    rule_count += 1
                pairs += 1
                if max(rule_count, variable_count) > most_rules or pairs >= most_pairs:
                    return 0, -1
        current += 1
    _sort_by_head(found, rule_count, slots[: variable_count + 1], ordered)
    return variable_count, rule_count
