"""Nonterminals as categories of words: `<Det>` in a pattern is a word that is a whole `Det`."""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.ancestors import copied_below, of_source
from scfgkit.plain.binary import Binary, at, binarise
from scfgkit.plain.intersection import split_by_length
from scfgkit.plain.scfg import NOTHING, Array, Scfg
from scfgkit.plumbing.errors import ScfgError


class MarkedLeaves(NamedTuple):
    """The same grammar, with a copy of a leaf for each set of categories that it can be a whole one of."""

    rules: Binary
    leaves: Array  # the grammar's leaf that each is, or is a copy of
    marks: dict[str, Array]  # for each category, a mask over these leaves


def marked_leaves(scfg: Scfg, categories: list[str], most_rules: int) -> MarkedLeaves:
    rules, leaves = binarise(scfg), np.arange(len(scfg.leaf_word))
    if any(np.any(of_source(scfg, rules, name) & (_most_words(rules) > 1)) for name in categories):
        rules = binarise(split_by_length(scfg, 2, most_rules))
    marks: dict[str, Array] = {}
    for name in categories:
        if of_source(scfg, rules, name).any() and not _one_word(scfg, rules, name).any():
            raise ScfgError(
                f"in a pattern `<{name}>` is one word, but no `{name}` consists of one word; "
                f"to ask for the phrase, write --count {name}=1.."
            )
        rules, is_copy = copied_below(rules, _one_word(scfg, rules, name))
        sides = np.stack([rules.left, rules.right])
        inside = (_one_word(scfg, rules, name) | is_copy)[rules.head] & (sides < NOTHING)
        copied, which = np.unique(~sides[inside], return_inverse=True)
        sides[inside] = ~(len(leaves) + which)
        marks = {other: np.append(mask, mask[copied]) for other, mask in marks.items()}
        marks[name] = np.arange(len(leaves) + len(copied)) >= len(leaves)
        rules, leaves = rules._replace(left=sides[0], right=sides[1]), np.append(leaves, leaves[copied])
    return MarkedLeaves(rules, leaves, marks)


def _one_word(scfg: Scfg, rules: Binary, name: str) -> Array:
    return of_source(scfg, rules, name) & (_most_words(rules) == 1)


def _most_words(rules: Binary) -> Array:
    """How many words each nonterminal can yield, where 2 stands for any more."""
    most = np.zeros(rules.size, np.int64)
    while True:
        words = np.minimum(at(most, rules.left, 1, 0) + at(most, rules.right, 1, 0), 2)
        if np.all(words <= most[rules.head]):
            return most
        np.maximum.at(most, rules.head, words)
