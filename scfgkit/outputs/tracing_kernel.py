"""The kernel that turns compiled derivations into those of the source, written as frames on a tape."""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, unsigned
from scfgkit.sampling.sample_kernel import GOLDEN, mixed, search, uniform_of

# A rule of the unmerged grammar. Its `kind` is the number of the alternative that it chooses, or one of these.
DRAWS, CHOOSES_ROWS = -1, -2
RULE = np.dtype([(name, np.int32) for name in ("kind", "width", "first_binding", "first_child")])
# A value, or OPEN for a class whose row is chosen elsewhere.
OPEN = -1
BINDING = np.dtype([("slot", np.int32), ("value", np.int32)])
# A nonterminal on a right side. A helper has the slot -1. Only one that `is_told` has its group in the path.
CHILD = np.dtype([(name, np.int32) for name in ("first_group", "is_told", "slot", "first_passed")])

DONE, NO_ROOM, NO_DERIVATION = range(3)


class Tracing(NamedTuple):
    """The rules are sorted by head and group, and one more closes them. Child 0 is the start symbol."""

    rules: Array
    bindings: Array
    children: Array  # each rule's from right to left
    passed: Array  # for each argument of a child: the slot of its parent's variable, if it is one
    first_rule: Array  # by group


class Paths(NamedTuple):
    """By origin + 1, the groups that a compiled rule stands for; or, if `is_exact`, the one unmerged rule."""

    first: Array
    steps: Array
    is_exact: bool


@kernel("tracing derivations")
def trace(
    tracing: Tracing,
    paths: Paths,
    cumulative: Array,
    origins: Array,
    bounds: Array,
    key: np.uint64,
    first_index: int,
    stack: Array,
    tape: Array,
    roots: Array,
) -> int:
    """Writes the frames of each derivation in reading order, and where they start, and then where they all stop.

    Within a group, a rule is drawn by `cumulative`, from a random stream that is the sentence's own.
    """
    rules, bindings, children = tracing.rules, tracing.bindings, tracing.children
    top = 0
    for sentence in range(len(bounds) - 1):
        state = mixed(key + np.uint64(first_index + sentence) * GOLDEN)
        at, stop = int(bounds[sentence]), int(bounds[sentence + 1])
        step = last_step = 0
        roots[sentence] = top
        stack[0] = stack[1] = 0
        depth = 2
        while depth:
            depth -= 2
            child, frame = children[unsigned(stack[unsigned(depth)])], int(stack[unsigned(depth + 1)])
            told = 0
            if child["is_told"] or paths.is_exact:
                while step == last_step:
                    if at == stop:
                        return NO_DERIVATION
                    origin = origins[unsigned(at)] + 1
                    step, last_step = paths.first[unsigned(origin)], paths.first[unsigned(origin + 1)]
                    at += 1
                told = paths.steps[unsigned(step)]
                step += 1
            number = int(told)
            if not paths.is_exact:
                group = child["first_group"] + told
                number, last = int(tracing.first_rule[unsigned(group)]), tracing.first_rule[unsigned(group + 1)]
                if number + 1 < last:
                    state += GOLDEN
                    number = search(cumulative, number, int(last - 1), uniform_of(state))
            rule, following = rules[unsigned(number)], rules[unsigned(number + 1)]
            parent = frame
            deepest = depth + 2 * (following["first_child"] - rule["first_child"])
            if top + rule["width"] > len(tape) or deepest > len(stack):
                return NO_ROOM
            if rule["kind"] >= 0:
                frame = top
                top += rule["width"]
                tape[unsigned(frame)] = rule["kind"]
                if child["slot"] >= 0:
                    tape[unsigned(parent + child["slot"])] = frame
            for each in range(rule["first_binding"], following["first_binding"]):
                binding = bindings[unsigned(each)]
                cell, value = frame + binding["slot"], int(binding["value"])
                if value == OPEN:
                    shared = parent + tracing.passed[unsigned(child["first_passed"] + binding["slot"] - 1)]
                    value = int(tape[unsigned(shared)]) if tape[unsigned(shared)] < 0 else ~shared
                elif rule["kind"] == CHOOSES_ROWS and tape[unsigned(cell)] < 0:
                    cell = ~int(tape[unsigned(cell)])
                tape[unsigned(cell)] = value
            for each in range(rule["first_child"], following["first_child"]):
                stack[unsigned(depth)], stack[unsigned(depth + 1)] = each, frame
                depth += 2
    roots[len(bounds) - 1] = top
    return DONE
