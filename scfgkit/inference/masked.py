"""The distribution of one word, given all the others of its sentence.

The outer weight of a word in a gap is the probability of the sentence that has it there. For all the positions at once,
the lattice holds the sentence twice, and a gap leads from each position of the first copy into the second.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Sentence, Words, split
from scfgkit.corpora.vocabulary import UNKNOWN
from scfgkit.inference.engine import Engine
from scfgkit.inference.failure import failure
from scfgkit.inference.inside import Inside, inside_of
from scfgkit.inference.outside import outer_weights
from scfgkit.inference.reading import batches
from scfgkit.parsing.costed import BITS_A_STEP, EXPONENT, MANTISSA
from scfgkit.parsing.span_storage import (
    FIRST_ITEM,
    GAP,
    GAP_FROM,
    NEXT_WORD,
    NODE,
    ORIGIN,
    ROOT,
    WORD,
    WORD_FROM,
    in_a_row,
)
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import LimitError, ScfgError, SentenceError

_SMALLEST_FLOAT = 5e-324


def word_between(engine: Engine, prefix: Sentence, rest: Sentence) -> Array:
    """Each word's probability of standing between the two, given that `rest` finishes the sentence."""
    vocabulary = engine.vocabulary
    before, (after, *others) = split(prefix), vocabulary.finished([rest])
    if others or vocabulary.end in before:
        raise ScfgError(f"there are words after the end marker `{vocabulary.end}`; the gap must be within one sentence")
    numbers = [*map(vocabulary.number, before), GAP, *map(vocabulary.number, after)]
    (row,) = _gap_rows(inside_of(engine), in_a_row(numbers))
    if not row.any():
        raise _no_word_fits(engine, before, after)
    return row


def masked_predictions(engine: Engine, sentences: Iterable[Sentence], jobs: int | None, before: int = 0) -> Predictions:
    """`before` is the number of earlier sentences, for the message if one is impossible."""
    vocabulary, inside = engine.vocabulary, inside_of(engine)
    closed = list(vocabulary.finished(sentences))
    corpus = vocabulary.encode_verbatim(closed)
    try:
        rows = np.zeros((len(corpus.tokens), len(vocabulary)))
    except MemoryError:
        size = 8 * len(corpus.tokens) * len(vocabulary) / 1e9
        raise LimitError(f"these predictions need {size:,.1f} GB of memory; use predict_batches") from None
    places: dict[tuple[int, ...], list[int]] = {}
    for words, start in zip(corpus.sentences(), corpus.offsets.tolist(), strict=False):
        places.setdefault(tuple(words), []).append(start)
    inside.map(partial(_fill_rows, inside, rows), list(places.items()), jobs)
    is_impossible = (corpus.tokens == UNKNOWN) | (rows[np.arange(len(rows)), corpus.tokens] == 0)
    for token in np.flatnonzero(is_impossible)[:1].tolist():
        number = corpus.locate(token)[0]
        position = int(np.isinf(engine.read([closed[number]])[0].log_probabilities).argmax())
        raise failure(engine, closed[number], position, f"sentence {before + number + 1:,}: ")
    return Predictions(vocabulary.words, rows, corpus.offsets, corpus.tokens, masked=True)


def masked_batches(engine: Engine, sentences: Iterable[Sentence], jobs: int | None) -> Iterator[Predictions]:
    done = 0
    for batch in batches(engine.vocabulary.finished(sentences), len(engine.vocabulary)):
        yield masked_predictions(engine, batch, jobs, done)
        done += len(batch)


def _fill_rows(inside: Inside, rows: Array, sentence: tuple[Sequence[int], list[int]]) -> None:
    """Given its words, and the first row of each of its repeats."""
    words, starts = sentence
    found = np.zeros((len(words), inside.words))
    if len(words) > 1:
        found[:-1], found[-1, -1] = _gap_rows(inside, _with_any_one_gap(words)), 1
    else:
        with inside.parser.chart_of(in_a_row(words)) as chart:
            found[-1, -1] = chart.columns[1, ROOT] >= 0
    for start in starts:
        rows[start : start + len(words)] = found


def _with_any_one_gap(words: Sequence[int]) -> Array:
    """After i words, column 2i has had no gap, and column 2i - 1 has had one."""
    lattice = np.full((2 * len(words), 4), -1, np.int64)
    whole, gapped = lattice[0:-2:2], lattice[1::2]
    whole[:, NEXT_WORD], whole[1:, WORD], whole[1:, WORD_FROM] = GAP, words[:-2], np.arange(0, len(lattice) - 4, 2)
    gapped[:-1, GAP_FROM], gapped[:-1, NEXT_WORD] = np.arange(0, len(lattice) - 2, 2), words[1:]
    gapped[1:, WORD], gapped[1:, WORD_FROM] = words[1:], np.arange(1, len(lattice) - 2, 2)
    return lattice


def _gap_rows(inside: Inside, lattice: Array) -> Array:
    """A distribution for each gap, or zeros if no word fits."""
    gaps, tries = lattice[lattice[:, GAP_FROM] >= 0, GAP_FROM], inside.tries
    rows = np.zeros((len(gaps), inside.words))
    with inside.parser.chart_of(lattice) as chart:
        if chart.columns[len(lattice) - 1, ROOT] < 0:
            return rows
        outer = outer_weights(tries, chart, len(lattice))
        nodes = chart.items[: len(outer), NODE]
        items = np.flatnonzero((nodes >= tries.nonterminals) & (nodes < tries.symbols) & (outer[:, MANTISSA] > 0))
        columns = chart.columns[: len(lattice), FIRST_ITEM].searchsorted(items, side="right") - 1
        items = items[chart.items[items, ORIGIN] == lattice[columns, GAP_FROM]]
        gap, word = gaps.searchsorted(chart.items[items, ORIGIN]), nodes[items] - tries.nonterminals
    fraction, bits = np.frexp(outer[items, MANTISSA])
    bits = bits + (outer[items, EXPONENT] * BITS_A_STEP).astype(np.int64)
    peak = np.full(len(gaps), bits.min())
    np.maximum.at(peak, gap, bits)
    weight = np.ldexp(fraction, np.maximum(bits - peak[gap], -2000).astype(np.int32))
    rows[gap, word] = np.maximum(weight / np.bincount(gap, weight)[gap], _SMALLEST_FLOAT)
    return rows


def _no_word_fits(engine: Engine, before: Words, after: Words) -> SentenceError:
    vocabulary = engine.vocabulary
    if before and np.isinf(log_probabilities := engine.read([before])[0].log_probabilities).any():
        return failure(engine, before, int(np.isinf(log_probabilities).argmax()))
    for position, word in enumerate(after):
        if vocabulary.number(word) == UNKNOWN:
            hint = vocabulary.hint(after, position)
            return SentenceError(f"`{word}`, after the gap, is not in the vocabulary" + (hint and f"; {hint}"))
    return SentenceError(f"no one word makes a sentence of `{' '.join([*before, '___', *after[:-1]])}`")
