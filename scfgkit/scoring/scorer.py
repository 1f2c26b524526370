"""Scoring any model's predictions against a grammar's exact ones, a batch at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scfgkit.corpora.predictions import Predictions, rows_in_a_piece
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.scoring.alignment import as_predictions, beside, checked_outputs
from scfgkit.scoring.blame import Causes, causes_of_illegality
from scfgkit.scoring.measures import Categories, Scores, Tally, token_measures

UNKNOWN_WORD = "unknown word"
OTHER_WORDS = "<other words>"  # a column for all that the vocabulary lacks; no word has a space in it


def score(
    grammar: Grammar,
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
    corpus = build_of(grammar).engine.vocabulary.closed(sentences)
    batches: Iterator[tuple[list[Words], Predictions | None]]
    if hasattr(predictions, "predict_corpus"):
        scorer.columns(predictions.vocabulary)
        batches = ((batch, None) for batch in in_batches(corpus, len(predictions.vocabulary)))
    else:
        batches = beside(corpus, predictions)
    for batch, given in batches:
        # The grammar goes first, so that a learner never meets an unknown word.
        exact = _exact(grammar, batch, scorer.sentences, jobs)
        model = as_predictions(given or predictions.predict_corpus(batch))
        causes = causes_of_illegality(grammar, batch, exact.probabilities) if blame else None
        scorer.add(batch, exact, model if normalised else replace(model, normalised=False), causes)
    return scorer.scores()


def _exact(grammar: Grammar, batch: list[Words], before: int, jobs: int | None) -> Predictions:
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


class Scorer:
    """Running scores, for a caller that has the exact predictions already."""

    def __init__(self, grammar: Grammar, extra_words: bool) -> None:
        self.sentences = 0
        self._grammar = grammar
        self._vocabulary = build_of(grammar).engine.vocabulary
        self._extra_words = extra_words
        self._blame: dict[str, float] | None = None
        self._outside: float | None = None
        self._by_position, self._by_length, self._by_category, self._over_categories = (Tally() for _ in range(4))
        self._categories = Categories(grammar.vocabulary, grammar.categories)

    def columns(self, vocabulary: Sequence[str]) -> list[int]:
        """The model's columns in the order of the grammar's words, and then those of its extra words."""
        index = Vocabulary(vocabulary).numbers
        missing = [word for word in self._grammar.vocabulary if word not in index]
        columns = [index.pop(word) for word in self._grammar.vocabulary if word in index]
        if missing:
            instead = f"; it has {listing(index)}, which the grammar has not" if index else ""
            raise ScfgError(f"the model lacks these words of the grammar: {listing(missing)}{instead}")
        if index.keys() - {OTHER_WORDS} and not self._extra_words:
            raise ScfgError(
                f"the model has words that the grammar lacks: {listing(index)}; "
                "to count them as illegal, use --extra-words (extra_words=True)"
            )
        return [*columns, *index.values()]

    def add(self, sentences: list[Words], exact: Predictions, model: Predictions, causes: Causes | None) -> None:
        """Take in a batch of sentences, each with its end marker."""
        words = len(self._grammar.vocabulary)
        columns = self.columns(as_predictions(model).vocabulary)
        outputs = checked_outputs(sentences, model, self.sentences)[:, columns]
        extra = outputs[:, words:].sum(axis=1, keepdims=True)
        wanted = np.pad(exact.probabilities, ((0, 0), (0, len(columns) - words)))
        tokens = self._vocabulary.encode_verbatim(sentences).tokens if exact.tokens is None else exact.tokens
        values = token_measures(wanted, outputs, tokens)

        lengths = np.diff(exact.offsets)
        self._by_position.add(values, np.arange(1, len(tokens) + 1) - np.repeat(exact.offsets[:-1], lengths))
        self._by_length.add(values, np.repeat(lengths - (not build_of(self._grammar).engine.scfg.prints_end), lengths))
        categories = self._categories.of_word[tokens]
        self._by_category.add(values, categories)
        # The extra words are one more category.
        summed_wanted = np.pad(self._categories.sums(exact.probabilities), ((0, 0), (0, 1)))
        summed_outputs = np.hstack([self._categories.sums(outputs[:, :words]), extra])
        self._over_categories.add(token_measures(summed_wanted, summed_outputs, categories), categories)

        if len(columns) > words:
            self._outside = (self._outside or 0) + float((extra[:, 0] / outputs.sum(axis=1)).sum())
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
            outside_vocabulary=None if self._outside is None else self._outside / overall.tokens,
        )
