"""Setting a model's predictions beside a corpus, and checking that they are for it and are distributions."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import numpy as np

from scfgkit.corpora.predictions import Predictions, in_pieces, read_predictions
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError

# Wide enough for a softmax in half precision.
_SUM_TOLERANCE = 1e-2
_OFF_BY_ROWS = {
    -1: "is the row for the first word missing (a model gives it after a start token), or the row for the end token?",
    -2: "are the rows for the first word (a model gives it after a start token) and for the end token missing?",
    1: "is there a row for a start token, or one after the end token? Neither belongs",
}


def beside(corpus: Iterator[Words], predictions: Any) -> Iterator[tuple[list[Words], Predictions]]:
    """Each piece of the predictions, with as many sentences of the corpus as it holds."""
    if isinstance(predictions, str | os.PathLike):
        predictions = read_predictions(predictions)
    elif not isinstance(predictions, Iterable):
        predictions = [predictions]
    pieces = chain.from_iterable(in_pieces(as_predictions(batch)) for batch in predictions)
    done = 0
    for piece in pieces:
        wanted = len(piece.offsets) - 1
        batch = list(islice(corpus, wanted))
        if len(batch) < wanted:
            raise _different_sizes(done + len(batch), done + wanted + sum(len(rest.offsets) - 1 for rest in pieces))
        done += wanted
        yield batch, piece
    if left := sum(1 for _ in corpus):
        raise _different_sizes(done + left, done)


def as_predictions(given: object) -> Predictions:
    if not isinstance(given, Predictions):
        raise ScfgError(f"expected scfgkit.Predictions(vocabulary, probabilities, offsets), not {type(given).__name__}")
    return given


def _different_sizes(corpus: int, predicted: int) -> ScfgError:
    return ScfgError(
        f"the predictions are for another corpus: they cover {predicted:,} sentences, and this one has {corpus:,}"
    )


@lru_cache(maxsize=1)
def _words(vocabulary: tuple[str, ...]) -> np.ndarray:
    return np.array(Vocabulary(vocabulary).words, dtype=object)


def checked_outputs(
    sentences: Sequence[Words], model: object, before: int = 0, read_as: Callable[[int], str] | None = None
) -> np.ndarray:
    """The model's rows in float64, once they are known to be for these sentences and to be what they claim.

    `before` is the number of earlier sentences, for messages. `read_as` gives the word that the grammar took a token
    for, which may be a class of spelling.
    """
    model = as_predictions(model)
    if len(model.offsets) - 1 != len(sentences):
        raise _different_sizes(len(sentences), len(model.offsets) - 1)

    def place(row: int) -> str:
        sentence = np.searchsorted(model.offsets, row, "right") - 1
        return f"sentence {before + sentence + 1:,}, token {row - model.offsets[sentence] + 1:,}"

    lengths, rows = np.fromiter(map(len, sentences), np.int64), np.diff(model.offsets)
    for number in np.flatnonzero(lengths != rows)[:1]:
        counts = (
            f"sentence {before + number + 1:,} has {lengths[number]:,} tokens, its end included, "
            f"but {rows[number]:,} rows"
        )
        if mend := _OFF_BY_ROWS.get(int((rows - lengths)[0])) if np.ptp(rows - lengths) == 0 else None:
            raise ScfgError(f"{counts}{', and the others are off by as many' * (len(rows) > 1)}; {mend}")
        raise ScfgError(f"the predictions are for another corpus: {counts}")
    if model.tokens is not None:
        predicted, words = _words(model.vocabulary)[model.tokens].tolist(), list(chain.from_iterable(sentences))
        differing = () if predicted == words else (row for row, word in enumerate(words) if word != predicted[row])
        for row in (row for row in differing if not read_as or read_as(row) != predicted[row]):
            raise ScfgError(
                f"the predictions are for another corpus: {place(row)} is `{words[row]}`, "
                f"but they were made for `{predicted[row]}`"
            )
    outputs = model.probabilities.astype(np.float64, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.einsum("ij->i", outputs)
        negative = outputs.min(initial=0) < 0 and (outputs < 0).any(axis=1)
    faults = (
        (~np.isfinite(sums), "holds NaN or infinity"),
        (negative, "holds a negative number; for logits or log probabilities, apply a softmax first"),
        (sums == 0, "is all zeros"),
        (
            model.normalised & (np.abs(sums - 1) > _SUM_TOLERANCE),
            "sums to {:.6g}, not 1; for outputs that need not, such as sigmoids, use --unnormalised (normalised=False)",
        ),
    )
    for faulty, fault in faults:
        for row in np.flatnonzero(faulty)[:1].tolist():
            raise ScfgError(f"the prediction for {place(row)} is not a distribution: it {fault.format(sums[row])}")
    return outputs
