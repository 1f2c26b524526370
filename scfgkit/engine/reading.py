"""Reading a corpus, whole or in batches: its next-word rows, or its surprisals."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.engine.engine import Engine
from scfgkit.engine.failure import failure
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import LimitError

_CELLS_IN_A_BATCH = 1 << 22
_TOKENS_IN_A_BATCH = 1 << 17
_FIRST_BATCH = 1 << 10


class SurprisalBatch(NamedTuple):
    """Closed sentences, where each starts, and two figures in bits for each token."""

    sentences: list[Words]
    offsets: Array
    surprisal: Array
    entropy: Array


def batches(sentences: Iterable[Words], row_width: int = 1) -> Iterator[list[Words]]:
    """Pieces of bounded memory. They start small, so that the first results come at once."""
    largest = min(_TOKENS_IN_A_BATCH, _CELLS_IN_A_BATCH // row_width)
    room, tokens = min(_FIRST_BATCH, largest), 0
    batch: list[Words] = []
    for sentence in sentences:
        batch.append(sentence)
        tokens += len(sentence)
        if tokens >= room:
            yield batch
            batch, tokens, room = [], 0, min(4 * room, largest)
    if batch:
        yield batch


def predictions(engine: Engine, sentences: Iterable[Sentence], jobs: int | None, before: int = 0) -> Predictions:
    """`before` is the number of earlier sentences, for the message if one is impossible."""
    vocabulary = engine.vocabulary
    sentences = vocabulary.listed(sentences)
    corpus = vocabulary.encode(sentences)
    try:
        reading = engine.predictor.read(*corpus, rows=True, jobs=jobs)
    except MemoryError:
        size = 8 * len(corpus.tokens) * len(vocabulary) / 1e9
        raise LimitError(f"these predictions need {size:,.1f} GB of memory; use predict_batches") from None
    for token in np.flatnonzero(np.isinf(reading.log_probabilities))[:1].tolist():
        number, position = corpus.locate(token)
        words = vocabulary.sentence_at(sentences, number)
        raise failure(engine, words, position, f"sentence {before + number + 1:,}: ")
    return Predictions(vocabulary.words, reading.rows, corpus.offsets, corpus.tokens)


def prediction_batches(engine: Engine, sentences: Iterable[Sentence], jobs: int | None) -> Iterator[Predictions]:
    done = 0
    for batch in batches(engine.vocabulary.closed(sentences), len(engine.vocabulary)):
        yield predictions(engine, batch, jobs, done)
        done += len(batch)


def surprisal_batches(engine: Engine, sentences: Iterable[Sentence], jobs: int | None) -> Iterator[SurprisalBatch]:
    for batch in batches(engine.vocabulary.closed(sentences)):
        tokens, offsets = engine.vocabulary.encode_verbatim(batch)
        reading = engine.predictor.read(tokens, offsets, entropies=True, jobs=jobs)
        surprisal = np.abs(reading.log_probabilities) / math.log(2)
        yield SurprisalBatch(batch, offsets, surprisal, reading.entropies / math.log(2))
