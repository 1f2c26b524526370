"""Plainly right sums over the trees of a plain SCFG, for conditions that look at the tree.

A *summary* says all that a condition needs of a tree. It is made from the head and the summaries of the children, where
a word's is None.
"""

from collections import defaultdict
from itertools import product
from math import prod

from tests.reference.slow_scfg import _settle


def summary_weights(rules, longest, summarise):
    """The weight of each (sentence, summary) of the start symbol 0, up to a length."""

    def step(known):
        trees = defaultdict(list)
        for (symbol, words, summary), weight in known.items():
            trees[symbol].append((words, summary, weight))
        result = defaultdict(float)
        for head, side, probability in rules:
            rows = [()]
            for symbol in side:
                options = [((symbol,), None, 1.0)] if isinstance(symbol, str) else trees[symbol]
                longer = ((*row, child) for row, child in product(rows, options))
                rows = [row for row in longer if sum(len(words) for words, _, _ in row) <= longest]
            for row in rows:
                words = tuple(word for part, _, _ in row for word in part)
                summary = summarise(head, [summary for _, summary, _ in row])
                result[head, words, summary] += probability * prod(weight for _, _, weight in row)
        return result

    return {(words, summary): weight for (symbol, words, summary), weight in _settle(step, {}).items() if symbol == 0}


def depth(name, top):
    return lambda head, children: min(top, (head == name) + max((each or 0 for each in children), default=0))


def uses_below(name, ancestor, top):
    """All uses of `name`, and those below an `ancestor`."""

    def summarise(head, children):
        uses, below = (sum(child[which] for child in children if child) for which in (0, 1))
        return min(top, uses + (head == name)), min(top, uses if head == ancestor else below)

    return summarise


def whole_phrases(names):
    """For each word, those of the `names` that consist of it alone."""

    def summarise(head, children):
        words = [each for child in children for each in ([frozenset()] if child is None else child)]
        return (words[0] | {head},) if len(words) == 1 and head in names else tuple(words)

    return summarise


def both(first, second):
    def summarise(head, children):
        return tuple(
            each(head, [child and child[which] for child in children]) for which, each in enumerate([first, second])
        )

    return summarise
