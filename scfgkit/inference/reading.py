"""Reading a corpus, whole or in batches: its next-word rows, or its surprisals."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.stray_words import StrayWords
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.inference.capabilities import Reads
from scfgkit.inference.failure import failure
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.batches import filled
from scfgkit.plumbing.errors import LimitError, SentenceError

_CELLS_IN_A_BATCH = 1 << 22
_TOKENS_IN_A_BATCH = 1 << 17
_FIRST_BATCH = 1 << 10


class SurprisalBatch(NamedTuple):
    """Closed sentences, where each starts, and two figures in bits for each token."""

    sentences: list[Words]
    offsets: Array
    surprisal: Array
    entropy: Array


class ExactRows(NamedTuple):
    """Next-word rows that are not spelt out: word w has the share `share[w]` of the column `column[w]`."""

    rows: Array
    column: Array
    share: Array
    corpus: Corpus


def batches(sentences: Iterable[Words], row_width: int = 1) -> Iterator[list[Words]]:
    """Pieces of bounded memory. They start small, so that the first results come at once."""
    return filled(sentences, min(_TOKENS_IN_A_BATCH, _CELLS_IN_A_BATCH // row_width), first=_FIRST_BATCH)


def predictions(engine: Reads, sentences: Iterable[Sentence], jobs: int | None, before: int = 0) -> Predictions:
    """`before` is the number of earlier sentences, for the message if one is impossible."""
    check_not_one_sentence(engine, sentences)
    vocabulary = engine.vocabulary
    sentences = vocabulary.listed(sentences)
    corpus = vocabulary.encode(sentences)
    try:
        reading = engine.read_corpus(corpus, rows=True, jobs=jobs)
    except MemoryError:
        size = 8 * len(corpus.tokens) * len(vocabulary) / 1e9
        raise LimitError(f"these predictions need {size:,.1f} GB of memory; use predict_batches") from None
    _check_possible(engine, sentences, corpus, reading.log_probabilities, before)
    return Predictions(vocabulary.words, reading.rows, corpus.offsets, corpus.tokens)


def exact_rows(engine: Reads, sentences: list[Words], corpus: Corpus, jobs: int | None, before: int) -> ExactRows:
    """For closed sentences and their encoding."""
    reading, column, share = engine.read_compactly(corpus, jobs)
    _check_possible(engine, sentences, corpus, reading.log_probabilities, before)
    return ExactRows(reading.rows, column, share, corpus)


def _check_possible(
    engine: Reads, sentences: Sequence[Sentence], corpus: Corpus, log_probabilities: Array, before: int
) -> None:
    for token in np.flatnonzero(np.isinf(log_probabilities))[:1].tolist():
        number, position = corpus.locate(token)
        words = engine.vocabulary.sentence_at(sentences, number)
        raise failure(engine, words, position, f"sentence {before + number + 1:,}: ")


def check_not_one_sentence(engine: Reads, sentences: object, may_be_impossible: bool = False) -> None:
    """Refuses a list of single words of which none is a sentence.

    Where sentences `may_be_impossible`, that is only a warning, unless the words together are a sentence.
    """
    if not isinstance(sentences, list | tuple) or len(sentences) < 2:
        return
    if not all(isinstance(each, str) and len(each.split()) == 1 for each in sentences):
        return
    closed = engine.vocabulary.closed
    if np.isfinite(engine.log_probabilities(list(closed(set(sentences))))).any():
        return
    message = f"expected a list of sentences, but {sentences!r:.60} looks like the words of one; write [words]"
    if not may_be_impossible or np.isfinite(engine.log_probabilities(list(closed([sentences])))).all():
        raise SentenceError(message)
    warnings.warn(message, stacklevel=2)


def prediction_batches(engine: Reads, sentences: Iterable[Sentence], jobs: int | None) -> Iterator[Predictions]:
    check_not_one_sentence(engine, sentences)
    done = 0
    for batch in batches(engine.vocabulary.closed(sentences), len(engine.vocabulary)):
        yield predictions(engine, batch, jobs, done)
        done += len(batch)


def surprisal_batches(engine: Reads, sentences: Iterable[Sentence], jobs: int | None) -> Iterator[SurprisalBatch]:
    check_not_one_sentence(engine, sentences, may_be_impossible=True)
    strays = StrayWords(engine.vocabulary)
    try:
        for batch in batches(engine.vocabulary.closed(sentences)):
            corpus = engine.vocabulary.encode_verbatim(batch)
            strays.add_sentences(corpus, batch)
            reading = engine.read_corpus(corpus, entropies=True, jobs=jobs)
            surprisal = np.abs(reading.log_probabilities) / math.log(2)
            yield SurprisalBatch(batch, corpus.offsets, surprisal, reading.entropies / math.log(2))
    finally:  # a caller may take only the first
        strays.warn()
