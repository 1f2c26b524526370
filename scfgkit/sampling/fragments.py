"""Rules multiplied out into larger fragments of trees, so that one random number settles many choices.

A fragment lists a partial derivation in reading order. A token of 0 or more is a nonterminal still to be expanded, a
*hole*. A negative token `t` is the word `~t` or, past the vocabulary, the rule `~t - words`. As in Tunstall coding, the
fragments that are used most are expanded first.
"""

from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, Scfg, runs, sums

# Not a round number, so that no probability falls on it, to be rounded to another side on another machine.
_SHARE_WORTH_A_FRAGMENT = 1 / 50011.3
_LONGEST_TO_EXPAND = 64
_ROUNDS = 16
_MOST_WORK = 3_000_000


class Fragments(NamedTuple):
    """Sorted by head. The probabilities of each head's fragments sum to 1."""

    head: Array
    probability: Array
    length: Array
    tokens: Array


def fragments(scfg: Scfg) -> Fragments:
    words, rule_count = len(scfg.vocabulary), len(scfg.probability)
    symbols = np.append(np.arange(scfg.size), ~scfg.leaf_word[::-1]).astype(np.int32)[scfg.symbols]
    tokens = np.insert(symbols, scfg.first_symbol[:-1], ~(words + np.arange(rule_count)))
    grown = rules = Fragments(scfg.heads, scfg.probability, scfg.lengths + 1, tokens)
    options = np.diff(scfg.first_rule)
    uses, work = np.eye(1, scfg.size)[0], 0
    for _ in range(_ROUNDS):
        if (work := work + len(grown.tokens)) > _MOST_WORK:
            break
        holes = np.flatnonzero(grown.tokens >= 0)
        owner = np.cumsum(grown.length).searchsorted(holes, side="right")
        # The estimate of how often each nonterminal is a hole goes one level deeper each round.
        weight = (uses[grown.head] * grown.probability)[owner]
        worthwhile = weight > _SHARE_WORTH_A_FRAGMENT * uses.sum() * options[grown.tokens[holes]]
        worthwhile &= grown.length[owner] <= _LONGEST_TO_EXPAND
        uses = sums(grown.tokens[holes], weight, scfg.size)
        uses[0] += 1
        expanded, leftmost = np.unique(owner[worthwhile], return_index=True)
        holes = holes[worthwhile][leftmost]
        if (larger := _filled(grown, expanded, holes, rules, scfg.first_rule)) is None:
            break
        grown = larger
    return grown


def _filled(old: Fragments, expanded: Array, holes: Array, rules: Fragments, first_rule: Array) -> Fragments | None:
    """Each `expanded` fragment gives way to one for each rule of its hole. None if that would be too large."""
    stop = np.cumsum(old.length)
    cut, copies, first = stop.copy(), np.ones(len(stop), np.int64), np.zeros(len(stop), np.int64)
    cut[expanded], first[expanded] = holes, first_rule[old.tokens[holes]]
    copies[expanded] = first_rule[old.tokens[holes] + 1] - first[expanded]
    parent, rule = np.repeat(np.arange(len(stop)), copies), runs(first, copies)
    start, cut, stop = (stop - old.length)[parent], cut[parent], stop[parent]
    changes = cut < stop
    inserted = rules.length[rule] * changes
    sources = np.stack([start, len(old.tokens) + (np.cumsum(rules.length) - rules.length)[rule], cut + 1], axis=1)
    lengths = np.stack([cut - start, inserted, stop - cut - changes], axis=1)
    if lengths.sum() > _MOST_WORK:
        return None
    return Fragments(
        old.head[parent],
        old.probability[parent] * np.where(changes, rules.probability[rule], 1),
        lengths.sum(axis=1),
        np.append(old.tokens, rules.tokens)[runs(sources.ravel(), lengths.ravel())],
    )
