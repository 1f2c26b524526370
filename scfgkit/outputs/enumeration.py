"""The sentences of a language, shortest first, and in code-point order within a length."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.inference.capabilities import Lists, Samples, need
from scfgkit.inference.engine import Engine
from scfgkit.inference.reading import batches
from scfgkit.outputs.derivations import lengths
from scfgkit.parsing.predictor import Cursor, Predictor
from scfgkit.plain.binary import assemble
from scfgkit.plain.empties import without_empty_rules
from scfgkit.plain.lengths import is_finite
from scfgkit.plain.scfg import Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import whole_number


def enumerated(engine: Samples, n: int | None, max_rules: int) -> Iterator[tuple[Words, float]]:
    """`n` sentences at most, or all, as `sample` prints them, with their log probabilities."""
    n = None if n is None else whole_number("n", n)
    if isinstance(engine, Lists):
        yield from ((engine.printed(words), log_probability) for words, log_probability in islice(engine.listed(), n))
        return
    engine = need(engine, Engine)
    wanted = islice(all_sentences(engine.scfg, limits.CONDITIONED_RULES_PER_RULE * max_rules), n)
    for batch in batches((*words, engine.vocabulary.end) for words in wanted):
        for words, log_probability in zip(batch, engine.log_probabilities(batch).tolist(), strict=True):
            yield engine.printed(words[:-1]), log_probability


def has_last_sentence(engine: Samples) -> bool:
    return engine.is_finite if isinstance(engine, Lists) else is_finite(need(engine, Engine).scfg)


def all_sentences(grammar: Scfg, most_rules: int) -> Iterator[Words]:
    """Without their end markers. Walking a grammar of one length meets no dead end, and no sentence twice."""
    scfg = without_empty_rules(grammar)
    for length, rules, root in lengths(scfg, most_rules):
        possible = rules._replace(log_weight=np.zeros(len(rules.head)))
        yield from _of_length(assemble(scfg, possible, root), length)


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
