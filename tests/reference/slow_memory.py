"""Readers who forget, from the definitions: by Bayes' rule over a listed language, or by iterating matrices."""

import math
from collections import defaultdict
from itertools import product

import numpy as np

END, BLANK, ANY = "</s>", "_", "..."


def memories(memory, context):
    """Each memory of the words so far, with its chance. A table is {word: {kept_as: chance}}."""
    kind, number = ("table", 0) if isinstance(memory, dict) else memory.split("=")
    number = float(number)
    if kind == "window":
        return {context if len(context) < number else (ANY, *context[len(context) - int(number) :]): 1.0}

    def fates(word, back):
        if kind == "table":
            changes = memory.get(word, {})
        elif kind == "decay":
            changes = {BLANK: 1 - (1 - number) ** (back - 1)}
        else:
            changes = {BLANK if kind == "erase" else "": number}
        return [(kept, chance) for kept, chance in [(word, 1 - sum(changes.values())), *changes.items()] if chance > 0]

    found = defaultdict(float)
    for choices in product(*(fates(word, len(context) - at) for at, word in enumerate(context))):
        found[tuple(kept for kept, _ in choices if kept)] += math.prod(chance for _, chance in choices)
    return found


def joint(language, memory):
    """How often a sentence is expected to leave each memory with each word next."""
    counts = defaultdict(lambda: defaultdict(float))
    for sentence, probability in language.items():
        for at, word in enumerate((*sentence, END)):
            for kept, chance in memories(memory, sentence[:at]).items():
                counts[kept][word] += probability * chance
    return counts


def bits(probability):
    return -math.log2(probability) if probability else math.inf


def figures(counts, memory, context, word):
    """The mean row, and the surprisal, entropy and pooled surprisal, over the memories that a sentence could leave."""
    possible = {kept: chance for kept, chance in memories(memory, context).items() if kept in counts}
    mean, surprisal, entropy = defaultdict(float), 0.0, 0.0
    for kept, chance in possible.items():
        chance /= sum(possible.values())
        row = {each: count / sum(counts[kept].values()) for each, count in counts[kept].items()}
        surprisal += chance * bits(row.get(word, 0))
        entropy += chance * sum(p * bits(p) for p in row.values())
        for each, p in row.items():
            mean[each] += chance * p
    return dict(mean), (surprisal, entropy, bits(mean.get(word, 0))) if possible else (math.nan,) * 3


def mean_surprisal(counts):
    rows = [list(row.values()) for row in counts.values()]
    return sum(count * bits(count / sum(row)) for row in rows for count in row) / sum(map(sum, rows))


def row_after(rules, vocabulary, traces, lost=0.0, is_open=False):
    """For any grammar, whose start symbol is 0. A word is a matrix: its moves in the automaton of these traces.

    The states count the traces; after them comes one for each word that may be next, which nothing leaves.
    """
    last, size = len(traces), len(traces) + 1 + len(vocabulary)
    matrices = {}
    for number, word in enumerate(vocabulary):
        is_word = word != vocabulary[-1]
        moves = np.diag([is_word * (1 if is_open else lost), *[is_word * lost] * last, *[1.0] * len(vocabulary)])
        moves[range(last), range(1, last + 1)] = [is_word and trace in (word, BLANK) for trace in traces]
        moves[last, last + 1 + number] = 1
        matrices[word] = moves
    known = {head: np.zeros((size, size)) for head, _, _ in rules}
    for _ in range(400):
        new = {head: np.zeros((size, size)) for head in known}
        for head, side, probability in rules:
            path = np.identity(size)
            for symbol in side:
                path = path @ (known | matrices)[symbol]
            new[head] += probability * path
        if all(np.allclose(new[head], known[head], rtol=1e-14, atol=0) for head in known):
            weights = (new[0] @ matrices[vocabulary[-1]])[0, last + 1 :]
            return {word: weight / weights.sum() for word, weight in zip(vocabulary, weights, strict=True) if weight}
        known = new
    return None
