"""The error for a word that cannot stand where it does."""

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.inference.capabilities import Reads
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import SentenceError, listing

_WORDS_OF_CONTEXT = 8


def failure(engine: Reads, words: Words, position: int, where: str = "") -> SentenceError:
    """`position` is the index of the first impossible word. `where` begins the message."""
    word, vocabulary = words[position], engine.vocabulary
    row = _row_after(engine, words[:position])
    legal = [vocabulary.words[each] for each in np.argsort(-row, kind="stable")[: np.count_nonzero(row)]]
    context = ("… " if position > _WORDS_OF_CONTEXT else "") + " ".join(words[:position][-_WORDS_OF_CONTEXT:])
    hint = ""
    if word not in vocabulary:
        problem, hint = "is not in the vocabulary", vocabulary.hint(words, position)
    elif word == vocabulary.end:
        problem = f"ends the sentence too soon, after `{context}`" if context else "ends a sentence with no words"
    else:
        problem = f"cannot follow `{context}`" if context else "cannot start a sentence"
    message = f"{where}word {position + 1}, `{word}`, {problem}; what could stand there: {listing(legal, 16)}"
    return SentenceError(f"{message}; {hint}" if hint else message)


def _row_after(engine: Reads, words: Words) -> Array:
    step = engine.start()
    for word in words:
        step = step.extended(engine.vocabulary.number(word))[0] or step
    return step.row()
