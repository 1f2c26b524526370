"""Scoring any model's predictions against a grammar's exact ones, a batch at a time."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from scfgkit.errors import ScfgError, listing
from scfgkit.evaluation.measures import Categories, Scores, Tally, token_measures
from scfgkit.formats.corpus import Sentence, Words, closed
from scfgkit.formats.predictions import Predictions, checked_vocabulary, in_pieces, read_predictions, rows_in_a_piece

if TYPE_CHECKING:
    from scfgkit.grammar import Grammar

__all__ = ["Scorer", "Scores", "score"]

# The names of causes, and tokens x words of places among them, with -1 for a legal word.
Causes = tuple[list[str], np.ndarray]

UNKNOWN_WORD = "unknown word"
# Wide enough for a softmax in half precision.
_SUM_TOLERANCE = 1e-2


def score(
    grammar: "Grammar",
    sentences: Iterable[Sentence],
    predictions: Any,
    *,
    blame: bool = False,
    extra_words: bool = False,
    normalised: bool = True,
    jobs: int | None = None,
) -> Scores:
    """How far a model's predictions for `sentences` are from the grammar's.

    `predictions` is a `Predictions`, an iterable of them, the path of a prediction file, or a learner. The last three
    are taken in batches, so the corpus may be larger than memory. With `extra_words`, words that the grammar lacks
    count as illegal instead of being an error. `normalised=False` accepts rows that do not sum to 1.
    """
    scorer = Scorer(grammar, extra_words)
    corpus = closed(sentences, grammar.vocabulary[-1])
    batches: Iterator[tuple[list[Words], Predictions | None]]
    if hasattr(predictions, "predict_corpus"):
        scorer.columns(predictions.vocabulary)
        batches = ((batch, None) for batch in in_batches(corpus, len(predictions.vocabulary)))
    else:
        batches = _beside(corpus, predictions)
    for batch, given in batches:
        # The grammar goes first, so that a learner never meets an unknown word.
        exact = _exact(grammar, batch, scorer.sentences, jobs)
        model = _as_predictions(given or predictions.predict_corpus(batch))
        causes = causes_of_illegality(grammar, batch, exact) if blame else None
        scorer.add(batch, exact, model if normalised else replace(model, normalised=False), causes)
    return scorer.scores()


def causes_of_illegality(grammar: "Grammar", sentences: list[Words], exact: Predictions) -> Causes:
    from scfgkit.evaluation.blame import Blame

    return Blame.of(grammar).causes(sentences, exact.probabilities)


def _exact(grammar: "Grammar", batch: list[Words], before: int, jobs: int | None) -> Predictions:
    try:
        return grammar.predict_corpus(batch, jobs=jobs)
    except ScfgError as error:
        if not before:
            raise
        raise type(error)(f"after the first {before:,} sentences: {error}") from None


def in_batches(corpus: Iterable[Words], words: int) -> Iterator[list[Words]]:
    """The sentences, in lists whose predictions over so many `words` are small enough to hold."""
    batch: list[Words] = []
    rows, most = 0, rows_in_a_piece(words)
    for sentence in corpus:
        batch.append(sentence)
        rows += len(sentence)
        if rows >= most:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _beside(corpus: Iterator[Words], predictions: Any) -> Iterator[tuple[list[Words], Predictions]]:
    """Each piece of the predictions, with as many sentences of the corpus as it holds."""
    if isinstance(predictions, str | os.PathLike):
        predictions = read_predictions(predictions)
    elif not isinstance(predictions, Iterable):
        predictions = [predictions]
    pieces = chain.from_iterable(in_pieces(_as_predictions(batch)) for batch in predictions)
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


def _as_predictions(given: object) -> Predictions:
    if not isinstance(given, Predictions):
        raise ScfgError(f"expected scfgkit.Predictions(vocabulary, probabilities, offsets), not {type(given).__name__}")
    return given


def _different_sizes(corpus: int, predicted: int) -> ScfgError:
    return ScfgError(
        f"the predictions are for another corpus: they cover {predicted:,} sentences, and this one has {corpus:,}"
    )


def token_ids(sentences: Sequence[Words], vocabulary: Sequence[str]) -> np.ndarray:
    """Each token's place in the vocabulary. An unknown word is a KeyError."""
    index = {word: column for column, word in enumerate(vocabulary)}
    return np.fromiter(map(index.__getitem__, chain.from_iterable(sentences)), np.int32)


def checked_outputs(sentences: Sequence[Words], model: object, before: int = 0) -> np.ndarray:
    """The model's rows in float64, once they are known to be for these sentences and to be what they claim.

    `before` is the number of earlier sentences, for messages.
    """
    model = _as_predictions(model)
    if len(model.offsets) - 1 != len(sentences):
        raise _different_sizes(len(sentences), len(model.offsets) - 1)

    def place(row: int) -> str:
        sentence = np.searchsorted(model.offsets, row, "right") - 1
        return f"sentence {before + sentence + 1:,}, token {row - model.offsets[sentence] + 1:,}"

    lengths, rows = np.fromiter(map(len, sentences), np.int64), np.diff(model.offsets)
    for number in np.flatnonzero(lengths != rows)[:1]:
        hint = "; is the row for the end marker missing?" if (lengths == rows + 1).all() else ""
        raise ScfgError(
            f"the predictions are for another corpus: sentence {before + number + 1:,} has {lengths[number]:,} "
            f"tokens, its end included, but {rows[number]:,} rows{hint}"
        )
    if model.tokens is not None:
        vocabulary = checked_vocabulary(model.vocabulary)
        predicted, words = [vocabulary[token] for token in model.tokens.tolist()], list(chain.from_iterable(sentences))
        if predicted != words:
            row = next(row for row, word in enumerate(words) if word != predicted[row])
            raise ScfgError(
                f"the predictions are for another corpus: {place(row)} is `{words[row]}`, "
                f"but they were made for `{predicted[row]}`"
            )
    outputs = model.probabilities.astype(np.float64, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = outputs.sum(axis=1)
    faults = (
        (~np.isfinite(sums), "holds NaN or infinity"),
        ((outputs < 0).any(axis=1), "holds a negative number; for logits or log probabilities, apply a softmax first"),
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


class Scorer:
    """Running scores, for a caller that has the exact predictions already."""

    def __init__(self, grammar: "Grammar", extra_words: bool) -> None:
        self.sentences = 0
        self._grammar = grammar
        self._extra_words = extra_words
        self._blame: dict[str, float] | None = None
        self._by_position, self._by_length, self._by_category, self._over_categories = (Tally() for _ in range(4))
        self._categories = Categories(grammar.vocabulary, grammar.categories)

    def columns(self, vocabulary: Sequence[str]) -> list[int]:
        """The model's columns in the order of the grammar's words, and then those of its extra words."""
        index = {word: column for column, word in enumerate(checked_vocabulary(vocabulary))}
        missing = [word for word in self._grammar.vocabulary if word not in index]
        columns = [index.pop(word) for word in self._grammar.vocabulary if word in index]
        if missing:
            instead = f"; it has {listing(index)}, which the grammar has not" if index else ""
            raise ScfgError(f"the model lacks these words of the grammar: {listing(missing)}{instead}")
        if index and not self._extra_words:
            raise ScfgError(
                f"the model has words that the grammar lacks: {listing(index)}; "
                "to count them as illegal, use --extra-words (extra_words=True)"
            )
        return [*columns, *index.values()]

    def add(self, sentences: list[Words], exact: Predictions, model: Predictions, causes: Causes | None) -> None:
        """Take in a batch of sentences, each with its end marker."""
        words = len(self._grammar.vocabulary)
        columns = self.columns(_as_predictions(model).vocabulary)
        outputs = checked_outputs(sentences, model, self.sentences)[:, columns]
        extra = outputs[:, words:].sum(axis=1, keepdims=True)
        wanted = np.pad(exact.probabilities, ((0, 0), (0, len(columns) - words)))
        tokens = token_ids(sentences, self._grammar.vocabulary) if exact.tokens is None else exact.tokens
        values = token_measures(wanted, outputs, tokens)

        lengths = np.diff(exact.offsets)
        self._by_position.add(values, np.arange(1, len(tokens) + 1) - np.repeat(exact.offsets[:-1], lengths))
        self._by_length.add(values, np.repeat(lengths - (self._grammar.vocabulary[-1] == "</s>"), lengths))
        categories = self._categories.of_word[tokens]
        self._by_category.add(values, categories)
        # The extra words are one more category.
        summed_wanted = np.pad(self._categories.sums(exact.probabilities), ((0, 0), (0, 1)))
        summed_outputs = np.hstack([self._categories.sums(outputs[:, :words]), extra])
        self._over_categories.add(token_measures(summed_wanted, summed_outputs, categories), categories)

        if causes is not None:
            names, labels = causes
            mass = outputs.sum(axis=1, keepdims=True)
            amounts = np.bincount(labels.ravel() + 1, (outputs[:, :words] / mass).ravel())
            self._blame = self._blame or defaultdict(float)
            for label in np.flatnonzero(np.bincount(labels[labels >= 0])):
                self._blame[names[label]] += float(amounts[label + 1])
            if len(columns) > words:
                self._blame[UNKNOWN_WORD] += float((extra / mass).sum())
        self.sentences += len(sentences)

    def scores(self) -> Scores:
        if not self.sentences:
            raise ScfgError("there are no sentences to score")
        overall = self._by_position.overall()
        blame: Mapping[str, float] | None = None
        if self._blame is not None:
            blame = {cause: self._blame[cause] / overall.tokens for cause in sorted(self._blame)}
        return Scores(
            **vars(overall),
            sentences=self.sentences,
            by_position=self._by_position.by_group(),
            by_length=self._by_length.by_group(),
            by_category={self._categories.names[group]: means for group, means in self._by_category.by_group().items()},
            over_categories=self._over_categories.overall(),
            blame=blame,
        )
