"""The kernel of intersection: it splits each nonterminal by what its derivations do to an automaton and a counter."""

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import integer_dict, kernel

# The columns of a variable: a symbol, the states before and after it, and the count. The last two chain the
# finished variables of a symbol that start, or stop, in the same state.
SYMBOL, ENTRY, EXIT, AMOUNT, _SAME_ENTRY, _SAME_EXIT = range(6)
_PAIRS_PER_RULE = 20


@kernel()
def _grown(rows: Array) -> Array:
    larger = np.empty((2 * len(rows), rows.shape[1]), rows.dtype)
    larger.reshape(-1)[: rows.size] = rows.reshape(-1)
    return larger


@kernel()
def intersect(
    head: Array,
    sides: Array,
    first_use: Array,
    uses: Array,
    increment: Array,
    deepest_path: bool,
    seeds: Array,
    wasted: Array,
    most_rules: int,
) -> tuple[Array, Array, bool]:
    """Finds, from the leaves up, every variable that has a derivation, and every split rule.

    Symbols are numbered from 0 here. `sides` is (rules, 2), `uses` lists 2 · rule + side by symbol, and `seeds`
    holds the variables of the leaves. `wasted[exit, amount]` marks what no accepted sentence can hold, and its
    shape gives the number of states and the count at which to saturate.

    Returns the variables, the rules as (rule, head, left, right), and whether the limit was kept.
    """
    states, amounts = wasted.shape
    variables = np.empty((2 * len(seeds), 6), np.int32)
    for row in range(len(seeds)):
        for column in range(4):
            variables[row, column] = seeds[row, column]
    found = np.empty((1024, 4), np.int32)
    known = integer_dict()
    latest = np.full((len(first_use), states, 2), -1, np.int32)
    variable_count, rule_count, pairs, current = len(seeds), 0, 0, 0
    while current < variable_count:
        symbol, before, after = variables[current, SYMBOL], variables[current, ENTRY], variables[current, EXIT]
        variables[current, _SAME_ENTRY], latest[symbol, before, 0] = latest[symbol, before, 0], current
        variables[current, _SAME_EXIT], latest[symbol, after, 1] = latest[symbol, after, 1], current
        for use in uses[first_use[symbol] : first_use[symbol + 1]]:
            rule, side = use >> 1, use & 1
            other = latest[sides[rule, 1 - side], before if side else after, side]
            while other >= 0:
                left, right = (np.int64(other), current) if side else (current, np.int64(other))
                other = variables[other, _SAME_ENTRY + side]
                if side and left == right:
                    continue
                start, stop = variables[left, ENTRY], variables[right, EXIT]
                first, second = np.int64(variables[left, AMOUNT]), np.int64(variables[right, AMOUNT])
                below = max(first, second) if deepest_path else first + second
                amount = min(below + increment[head[rule]], amounts - 1)
                key = ((np.int64(head[rule]) * states + start) * states + stop) * amounts + amount
                parent = known.setdefault(key, variable_count)
                if parent == variable_count:
                    if variable_count == len(variables):
                        variables = _grown(variables)
                    variables[parent, SYMBOL], variables[parent, AMOUNT] = head[rule], amount
                    variables[parent, ENTRY], variables[parent, EXIT] = start, stop
                    variable_count += 1
                if not wasted[stop, amount]:
                    if rule_count == len(found):
                        found = _grown(found)
                    found[rule_count, 0], found[rule_count, 1] = rule, parent
                    found[rule_count, 2], found[rule_count, 3] = left, right
                    rule_count += 1
                pairs += 1
                if max(rule_count, variable_count, pairs // _PAIRS_PER_RULE) > most_rules:
                    return variables[:0], found[:0], False
        current += 1
    return variables[:variable_count], found[:rule_count], True
