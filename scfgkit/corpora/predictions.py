"""Next-word predictions for a corpus, and the choice of a file's format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.corpora import prediction_archive, prediction_table
from scfgkit.corpora.prediction_archive import Arrays
from scfgkit.corpora.prediction_shapes import (
    bad_offsets,
    check_indices,
    check_probabilities,
    pieces,
    rows_in_a_piece,
)
from scfgkit.corpora.prediction_table import SentenceRows
from scfgkit.plumbing.batches import filled
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, extension, warn_of_other_format
from scfgkit.plumbing.notebook import data_frame, html_table

if TYPE_CHECKING:
    import pandas

OTHER_WORDS = "<other words>"  # a column for all that the vocabulary lacks; no word has a space in it


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model expects before each token of a corpus, end markers included.

    `probabilities` is tokens x `vocabulary`. `offsets` has the start of each sentence, and then the total. `tokens`, if
    given, is the column of the word that really came, and lets a wrong corpus be noticed. `normalised` is false for
    rows that are not meant to sum to 1, such as the outputs of sigmoid units.
    `masked` is true for rows that were given the rest of the sentence too, and so cannot be scored as predictions.

    >>> scfgkit.Predictions(["a", "."], [[1.0, 0.0], [0.0, 1.0]], [0, 2]).vocabulary
    ('a', '.')
    """

    vocabulary: tuple[str, ...]
    probabilities: np.ndarray
    offsets: np.ndarray
    tokens: np.ndarray | None = None
    normalised: bool = True
    masked: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "vocabulary", tuple(self.vocabulary))
        object.__setattr__(self, "probabilities", _array(self.probabilities, "probabilities"))
        object.__setattr__(self, "offsets", _array(self.offsets, "offsets"))
        check_probabilities(self.probabilities.shape, self.probabilities.dtype, len(self.vocabulary))
        rows = len(self.probabilities)
        check_indices("offsets", self.offsets.shape, self.offsets.dtype)
        offsets = self.offsets.astype(np.int64, copy=False)
        object.__setattr__(self, "offsets", offsets)
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != rows or (np.diff(offsets) <= 0).any():
            raise bad_offsets(rows)
        if self.tokens is not None:
            tokens = _array(self.tokens, "tokens")
            object.__setattr__(self, "tokens", tokens)
            check_indices("tokens", tokens.shape, tokens.dtype, rows)
            if rows and not 0 <= tokens.min() <= tokens.max() < len(self.vocabulary):
                raise ScfgError(f"`tokens` must be positions in `vocabulary`, from 0 to {len(self.vocabulary) - 1}")

    def to_frame(self) -> "pandas.DataFrame":
        """A column for each word. The index is `sentence_id` and `token_id`, both from 1."""
        frame = data_frame(self.probabilities, columns=self.vocabulary)
        sentence = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        position = np.arange(len(sentence)) - self.offsets[sentence]
        return frame.set_index([sentence + 1, position + 1]).rename_axis(["sentence_id", "token_id"])

    def _repr_html_(self) -> str:
        def likeliest(row: np.ndarray) -> str:
            best = np.argsort(-row.astype(float), kind="stable")[:5]
            return ", ".join(f"{self.vocabulary[word]} {row[word]:.3g}" for word in best if row[word])

        rows = (
            ("" if self.tokens is None else self.vocabulary[self.tokens[at]], likeliest(row))
            for at, row in enumerate(self.probabilities)
        )
        caption = f"{len(self.probabilities):,} tokens × {len(self.vocabulary):,} words"
        return html_table(("token", "likeliest before it"), rows, caption)

    def save(self, path: FilePath) -> None:
        """Write a prediction file: a table if the `path` ends in .tsv, .csv or .jsonl, and else an .npz archive."""
        write_predictions(path, self.vocabulary, [self], len(self.probabilities))


def _array(value: object, name: str) -> np.ndarray:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ScfgError(f"`{name}` must be an array: {error}") from None


def load_predictions(path: FilePath) -> Predictions:
    """The whole prediction file at `path`. To score one, pass its path to `score`, which reads it in pieces.

    >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
    >>> g.predict_corpus(["a b"]).save("rows.npz")
    >>> scfgkit.load_predictions("rows.npz").offsets.tolist()
    [0, 3]
    """
    if prediction_table.is_table(path):
        vocabulary, sentences = prediction_table.read_table(path)
        return _joined(vocabulary, list(sentences))
    arrays = prediction_archive.read_whole(path)
    with prediction_archive.naming(path):
        return Predictions(*arrays)


def read_predictions(path: FilePath) -> Iterator[Predictions]:
    """A prediction file in pieces of whole sentences."""
    return _read_table(path) if prediction_table.is_table(path) else _read_archive(path)


def _read_archive(path: FilePath) -> Iterator[Predictions]:
    for arrays in prediction_archive.read_pieces(path):
        with prediction_archive.naming(path):
            piece = Predictions(*arrays)
        yield piece


def _read_table(path: FilePath) -> Iterator[Predictions]:
    vocabulary, sentences = prediction_table.read_table(path)
    for piece in filled(sentences, rows_in_a_piece(len(vocabulary)), lambda each: len(each.probabilities)):
        yield _joined(vocabulary, piece)


def _joined(vocabulary: tuple[str, ...], sentences: list[SentenceRows]) -> Predictions:
    rows = [sentence.probabilities for sentence in sentences]
    tokens = [sentence.tokens for sentence in sentences if sentence.tokens is not None]
    return Predictions(
        vocabulary,
        np.concatenate([np.empty((0, len(vocabulary))), *rows]),
        np.cumsum([0, *map(len, rows)]),
        np.concatenate([np.empty(0, np.int64), *tokens]) if len(tokens) == len(rows) else None,
        all(sentence.normalised for sentence in sentences),
        any(sentence.masked for sentence in sentences),
    )


def _arrays_of(batch: Predictions) -> Arrays:
    return Arrays(batch.vocabulary, batch.probabilities, batch.offsets, batch.tokens, batch.normalised, batch.masked)


def _by_sentence(batch: Predictions) -> Iterator[SentenceRows]:
    for start, stop in pairwise(batch.offsets.tolist()):
        tokens = None if batch.tokens is None else batch.tokens[start:stop]
        yield SentenceRows(batch.probabilities[start:stop], tokens, bool(batch.normalised), bool(batch.masked))


def in_pieces(predictions: Predictions) -> Iterator[Predictions]:
    """The same predictions, in views of whole sentences that are small enough to work on."""
    for piece in pieces(predictions.offsets, len(predictions.vocabulary)):
        rows = slice(piece[0], piece[-1])
        tokens = None if predictions.tokens is None else predictions.tokens[rows]
        yield replace(
            predictions, probabilities=predictions.probabilities[rows], offsets=piece - piece[0], tokens=tokens
        )


def write_predictions(
    path: FilePath, vocabulary: Sequence[str], batches: Iterable[Predictions], token_count: int
) -> None:
    """Write batches, of `token_count` rows in all, as one prediction file. Only one batch is held at a time."""
    vocabulary = tuple(vocabulary)
    batches = _sharing(vocabulary, batches, path)
    if extension(path) in prediction_table.EXTENSIONS:
        prediction_table.write_table(path, vocabulary, (rows for batch in batches for rows in _by_sentence(batch)))
    else:
        warn_of_other_format(path, "npz", ("npz", *prediction_table.EXTENSIONS))
        prediction_archive.write(path, vocabulary, map(_arrays_of, batches), token_count)


def _sharing(vocabulary: tuple[str, ...], batches: Iterable[Predictions], path: FilePath) -> Iterator[Predictions]:
    for batch in batches:
        if batch.vocabulary != vocabulary:
            raise ScfgError(f"cannot write {path}: the batches do not share one vocabulary")
        yield batch
