"""The patterns of `--match` and `--not-match`, as deterministic automata."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from scfgkit.plain.binary import Binary, binarise
from scfgkit.plain.categories import marked_leaves
from scfgkit.plain.graphs import reachable
from scfgkit.plain.intersection import Automaton
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, choices_hint, did_you_mean
from scfgkit.plumbing.text import normalise

# Each step of a pattern is a mask over the leaves, or None for any run of words.
Step = Array | None


class _Item(NamedTuple):
    """One word: any of these leaves, or any that is a whole one of these nonterminals."""

    leaves: Array
    categories: set[str]


def pattern_automaton(scfg: Scfg, pattern: str, names: Collection[str], most_rules: int) -> Automaton:
    """`names` are the nonterminals of the source."""
    tokens = normalise(pattern).split()
    if tokens[-1:] == [scfg.vocabulary[-1]]:
        tokens.pop()
    if len(tokens) > limits.PATTERN_STATES:
        raise LimitError(
            f"the pattern has {len(tokens):,} items, and the limit is {limits.PATTERN_STATES}; "
            "write `...` for a run of any words, and fix the number of words with --length"
        )
    items = [None if token in ("...", "…") else _item(scfg, token, at, names) for at, token in enumerate(tokens, 1)]
    categories = sorted({name for item in items if item for name in item.categories})
    rules, leaves, marks = marked_leaves(scfg, categories, most_rules)
    steps = [
        None if item is None else np.any([item.leaves[leaves], *map(marks.__getitem__, item.categories)], axis=0)
        for item in items
    ]
    return _matching(rules, leaves, steps)


def sentence_automaton(scfg: Scfg, words: list[int]) -> Automaton:
    """Accepts just these words, given by their numbers."""
    return _matching(binarise(scfg), np.arange(len(scfg.leaf_word)), [scfg.leaf_word == word for word in words])


def complement(automaton: Automaton) -> Automaton:
    """Accepts what the automaton of a pattern rejects."""
    rejecting, moves = ~automaton.accepted[:, 0], np.unique(automaton.moves[:, 1:], axis=1)
    origins = np.repeat(np.arange(len(moves)), moves.shape[1])
    hopeful = reachable(len(moves), moves.ravel(), origins, np.flatnonzero(rejecting))
    return automaton._replace(accepted=rejecting[:, None], wasted=~hopeful[:, None])


def _item(scfg: Scfg, token: str, position: int, names: Collection[str]) -> _Item:
    mask, categories = np.zeros(len(scfg.leaf_word), dtype=bool), set()
    words = scfg.vocabulary[:-1]
    for choice in re.findall(r"(?:\\.|[^|])+", token) or [token]:
        word = choice if choice in words else re.sub(r"\\(.)", r"\1", choice)
        category = choice[1:-1] if choice.startswith("<") and choice.endswith(">") else ""
        if choice == "_":
            mask[:] = True
        elif category and category in scfg.leaf_table:
            mask |= [name == category for name in scfg.leaf_table]
        elif word in words:
            mask |= scfg.leaf_word == words.index(word)
        elif category in names:
            categories.add(category)
        elif category:
            hint = choices_hint(category, [*sorted(set(scfg.leaf_table) - {""}), *names], "tables and nonterminals")
            raise ScfgError(
                f"item {position} of the pattern: no word comes from a table or nonterminal `{category}`; {hint}"
            )
        else:
            hint = did_you_mean(word, words) or "an item is a word, a|b, _, <Category> or ..., with spaces between"
            hint = f"for its words, write <{word}>" if word in names or word in scfg.leaf_table[1:] else hint
            raise ScfgError(f"item {position} of the pattern: `{word}` is not a word of this language; {hint}")
    return _Item(mask, categories)


def _matching(rules: Binary, leaves: Array, steps: list[Step]) -> Automaton:
    """The subset construction. A state is the set of steps that may come next."""
    masks = [np.ones(len(leaves), dtype=bool) if step is None else step for step in steps]
    kinds, kind_of = np.unique(np.array(masks).reshape(len(steps), len(leaves)), axis=1, return_inverse=True)
    runs = [position for position, step in enumerate(steps) if step is None]

    def settled(positions: set[int]) -> frozenset[int]:
        for position in runs:
            if position in positions:
                # Whatever an earlier position could still match, this run can too.
                positions = {later for later in positions if later >= position} | {position + 1}
        return frozenset(positions)

    states = [settled({0})]
    numbers, moves = {states[0]: 0}, []
    for state in states:
        row = []
        for kind in kinds.T:
            after = settled({at + (steps[at] is not None) for at in state if at < len(steps) and kind[at]})
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
            row.append(numbers[after])
        moves.append(row)
        # Any pattern needs a state for each step, one for the start and one for failure.
        if len(states) > max(limits.PATTERN_STATES, len(steps) + 2):
            raise LimitError(
                f"the pattern passes the limit of {limits.PATTERN_STATES} states; use fewer `_` after `...`"
            )
    accepted = np.array([[len(steps) in state] for state in states])
    wasted = np.array([[not state] for state in states])
    counted = np.zeros(rules.size, dtype=bool)
    return Automaton(rules, leaves, np.array(moves)[:, kind_of.ravel()], 0, counted, accepted, wasted)
