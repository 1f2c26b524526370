"""The patterns of `--match`, as deterministic automata."""

import re

import numpy as np

from scfgkit.conditions.intersection import Automaton
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, choices_hint, did_you_mean
from scfgkit.plumbing.text import normalise

# Each step of a pattern is a mask over the leaves, or None for any run of words.
Step = Array | None


def read_pattern(scfg: Scfg, pattern: str) -> list[Step]:
    tokens = normalise(pattern).split()
    if tokens[-1:] == [scfg.vocabulary[-1]]:
        tokens.pop()
    if len(tokens) > limits.PATTERN_STATES:
        raise _too_intricate()
    return [None if token in ("...", "…") else _mask(scfg, token, at) for at, token in enumerate(tokens, 1)]


def _mask(scfg: Scfg, token: str, position: int) -> Array:
    mask = np.zeros(len(scfg.leaf_word), dtype=bool)
    words = scfg.vocabulary[:-1]
    for choice in re.findall(r"(?:\\.|[^|])+", token) or [token]:
        word = choice if choice in words else re.sub(r"\\(.)", r"\1", choice)
        table = choice[1:-1] if choice.startswith("<") and choice.endswith(">") else ""
        if choice == "_":
            mask[:] = True
        elif table and table in scfg.leaf_table:
            mask |= [name == table for name in scfg.leaf_table]
        elif word in words:
            mask |= scfg.leaf_word == words.index(word)
        elif table:
            hint = choices_hint(table, sorted(set(scfg.leaf_table) - {""}), "tables that produce words")
            raise ScfgError(f"item {position} of the pattern: no word comes from a table `{table}`; {hint}")
        else:
            hint = did_you_mean(word, words) or "an item is a word, a|b, _, <Table> or ..., with spaces between"
            raise ScfgError(f"item {position} of the pattern: `{word}` is not a word of this language; {hint}")
    return mask


def _too_intricate() -> LimitError:
    return LimitError(f"the pattern passes the limit of {limits.PATTERN_STATES} states; use fewer `_` after `...`")


def matching(scfg: Scfg, steps: list[Step]) -> Automaton:
    """The subset construction. A state is the set of steps that may come next."""
    masks = [np.ones(len(scfg.leaf_word), dtype=bool) if step is None else step for step in steps]
    kinds, kind_of = np.unique(np.array(masks).reshape(len(steps), len(scfg.leaf_word)), axis=1, return_inverse=True)

    def settled(positions: set[int]) -> frozenset[int]:
        for position, step in enumerate(steps):
            if step is None and position in positions:
                # Whatever an earlier position could still match, this run can too.
                positions = {later for later in positions if later >= position} | {position + 1}
        return frozenset(positions)

    states = [settled({0})]
    moves = []
    for state in states:
        row = []
        for kind in kinds.T:
            after = settled({at + (steps[at] is not None) for at in state if at < len(steps) and kind[at]})
            if after not in states:
                states.append(after)
            row.append(states.index(after))
        moves.append(row)
        if len(states) > limits.PATTERN_STATES:
            raise _too_intricate()
    accepted = np.array([[len(steps) in state] for state in states])
    wasted = np.array([[not state] for state in states])
    return Automaton(np.array(moves)[:, kind_of.ravel()], 0, np.zeros(scfg.size, dtype=bool), accepted, wasted)
