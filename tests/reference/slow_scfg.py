"""Plainly right sums over a plain SCFG, by iterating their definitions until nothing changes.

Rules are (head, right side, probability). A word is a str; a nonterminal is anything else.
"""

from collections import defaultdict
from itertools import product

from tests.support import engine_of


class TooSlow(Exception):
    """The iteration has not settled, or has too much to hold; a test should try another grammar."""


def _settle(step, value):
    for _ in range(600):
        new = step(value)
        if new.keys() == value.keys() and all(abs(new[key] - value[key]) <= 1e-14 * new[key] for key in new):
            return new
        if len(new) > 4000:
            break
        value = new
    raise TooSlow


def derivation_weights(rules, start, longest, counted=None, most_uses=0, combine=lambda a, b: a + b):
    """The weight of each (sentence, uses of the heads for which `counted` holds), up to a length."""

    def step(known):
        by_symbol = defaultdict(list)
        for (symbol, words, uses), weight in known.items():
            by_symbol[symbol].append((words, uses, weight))
        result = defaultdict(float)
        for head, side, probability in rules:
            partial = {((), min(int(bool(counted and counted(head))), most_uses)): probability}
            for symbol in side:
                options = [((symbol,), 0, 1.0)] if isinstance(symbol, str) else by_symbol[symbol]
                longer = defaultdict(float)
                for ((words, uses), weight), (more, more_uses, factor) in product(partial.items(), options):
                    if len(words) + len(more) <= longest:
                        key = words + more, min(uses + more_uses, most_uses)
                        longer[key] = combine(longer[key], weight * factor)
                partial = longer
            for (words, uses), weight in partial.items():
                result[head, words, uses] = combine(result[head, words, uses], weight)
        return result

    return {(words, uses): weight for (symbol, words, uses), weight in _settle(step, {}).items() if symbol == start}


def sentence_probabilities(rules, start, longest, combine=lambda a, b: a + b):
    return {words: p for (words, _), p in derivation_weights(rules, start, longest, combine=combine).items()}


def automaton_weight(rules, start, moves, accepted):
    """The weight of the sentences that take a deterministic automaton from state 0 to an accepted state.

    `moves` lists, by state, a function from a word to the next state, or to None.
    """

    def step(known):
        onward = defaultdict(list)
        for (symbol, state, after), weight in known.items():
            onward[symbol, state].append((after, weight))
        result = defaultdict(float)
        for (head, side, probability), first in product(rules, range(len(moves))):
            reached = {first: probability}
            for symbol in side:
                later = defaultdict(float)
                for state, weight in reached.items():
                    for after, factor in (
                        [(moves[state](symbol), 1)] if isinstance(symbol, str) else onward[symbol, state]
                    ):
                        if after is not None:
                            later[after] += weight * factor
                reached = later
            for state, weight in reached.items():
                result[head, first, state] += weight
        return result

    weights = _settle(step, {})
    return sum(weights.get((start, 0, state), 0) for state in accepted)


def string_weight(rules, start, words, then_anything=False):
    moves = [lambda word, at=at: at + 1 if word == words[at] else None for at in range(len(words))]
    moves.append(lambda word: len(words) if then_anything else None)
    return automaton_weight(rules, start, moves, [len(words)])


def ending_chance(rules, start):
    return string_weight(rules, start, (), then_anything=True)


def next_word(rules, start, prefix, vocabulary):
    """The exact row, with the end marker last."""
    weights = [string_weight(rules, start, (*prefix, word), then_anything=True) for word in vocabulary[:-1]]
    weights.append(string_weight(rules, start, tuple(prefix)))
    return [weight / sum(weights) for weight in weights]


def mean_length(rules, start):
    def step(known):
        result = defaultdict(float)
        for head, side, probability in rules:
            result[head] += probability * sum(1 if isinstance(each, str) else known.get(each, 0) for each in side)
        return result

    return _settle(step, {})[start]


def rules_of(grammar):
    """The compiled rules of a Grammar. Its start symbol is 0."""
    scfg = engine_of(grammar).scfg
    sides = [tuple(s if s >= 0 else scfg.vocabulary[scfg.leaf_word[~s]] for s in side) for side in scfg.right_sides()]
    return list(zip(scfg.heads.tolist(), sides, scfg.probability.tolist(), strict=True))
