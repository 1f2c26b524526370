"""The sentences of a language, shortest first, and in code-point order within a length."""

from collections.abc import Iterator

import numpy as np

from scfgkit.core.binary import assemble
from scfgkit.core.conditioning import Split, counting
from scfgkit.core.empties import without_empty_rules
from scfgkit.core.scfg import Scfg
from scfgkit.core.split_kernel import AMOUNT
from scfgkit.earley.predictor import Cursor, Predictor
from scfgkit.formats.corpus import Words

_FIRST_BOUND = 8


def all_sentences(grammar: Scfg, most_rules: int) -> Iterator[Words]:
    """Without their end markers. Walking a grammar of one length meets no dead end, and no sentence twice."""
    scfg = without_empty_rules(grammar)
    shortest, longest = 0, _FIRST_BOUND
    while True:
        split = Split(scfg, counting(scfg, (0, longest)), most_rules)
        rules = split.rules._replace(log_weight=np.zeros(len(split.rules.head)))  # only what is possible matters
        roots = dict(zip(split.variables[split.roots, AMOUNT].tolist(), split.roots.tolist(), strict=True))
        for length in sorted(roots):
            if shortest <= length <= longest:
                yield from _of_length(assemble(scfg, rules, roots[length]), length)
        if longest + 1 not in roots:
            return
        shortest, longest = longest + 1, longest + longest // 2


def _of_length(scfg: Scfg, length: int) -> Iterator[Words]:
    if not length:
        yield ()
        return
    cursor = Cursor(Predictor(scfg))
    words: list[str] = []
    untried = [iter(np.flatnonzero(cursor.row()).tolist())]
    while untried:
        cursor.depth = len(untried) - 1
        del words[cursor.depth :]
        word = next(untried[-1], None)
        if word is None:
            untried.pop()
        elif len(untried) == length:
            yield (*words, scfg.vocabulary[word])
        else:
            cursor.feed(word)
            words.append(scfg.vocabulary[word])
            untried.append(iter(np.flatnonzero(cursor.row()).tolist()))
