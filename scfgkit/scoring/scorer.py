"""Scoring any model's predictions against a grammar's exact ones, a batch at a time."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from scfgkit.corpora.alignment import as_predictions, beside, checked_outputs
from scfgkit.corpora.prediction_shapes import in_batches, rows_in_a_piece
from scfgkit.corpora.predictions import OTHER_WORDS, Predictions
from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus, Vocabulary
from scfgkit.grammar.grammar import as_grammar, build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.capabilities import Reads, need
from scfgkit.inference.engine import Engine
from scfgkit.inference.reading import ExactRows, check_not_one_sentence, exact_rows
from scfgkit.memory.reader import Reader, reading_engine
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError, listing
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.threads import map_ahead, thread_count
from scfgkit.scoring.blame import Causes, causes_of_illegality
from scfgkit.scoring.comparison import Comparison, Matching
from scfgkit.scoring.measures import Scores, Tally, sums_by_group, token_measures

UNKNOWN_WORD = "unknown word"

# More would only wait for the model, and hold more batches.
_MOST_THREADS = 4
# The more sentences the chart is given at once, the more of their beginnings are shared.
_TOKENS_FOR_THE_CHART = 1 << 15


# From sentences in a learner's own numbers to the inputs of its softmax, in blocks of rows. Each block lasts until the
# next. Several threads may call it at once.
Logits = Callable[[Corpus], Iterable[Array]]


class _Model(Protocol):
    @property
    def vocabulary(self) -> Sequence[str]: ...

    def predict_corpus(self, sentences: list[Words], /) -> Predictions: ...


class _PredictedBatch(NamedTuple):
    sentences: list[Words]
    corpus: Corpus
    model: Predictions
    before: int  # the number of earlier sentences


class _BatchSums(NamedTuple):
    sentences: int
    by_group: list[Array]  # by position, length and category, and over categories
    outside: float | None
    blame: dict[str, float] | None


def score(
    grammar: Language | Reader,
    sentences: Iterable[Sentence],
    predictions: Predictions | Iterable[Predictions] | FilePath | _Model,
    *,
    blame: bool = False,
    extra_words: bool = False,
    normalised: bool = True,
    jobs: int | None = None,
) -> Scores:
    """How far a model's predictions for `sentences` are from those of the `grammar`, or from a `Reader`'s mean rows.

    `predictions` is a `Predictions`, an iterable of them, the path of a prediction file, or a learner. The last three
    are taken in batches, by so many `jobs`, so the corpus may be larger than memory. `blame` splits the illegal mass by
    the constraint that it breaks. With `extra_words`, words that the grammar lacks count as illegal instead of being an
    error. `normalised=False` accepts rows that do not sum to 1.

    >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
    >>> even = scfgkit.Predictions(g.vocabulary, [[1 / 3] * 3] * 2, [0, 2])
    >>> round(scfgkit.score(g, ["b"], even).illegal, 3)
    0.5
    """
    if isinstance(grammar, Reader):
        if blame and grammar.memory is not None:
            raise ScfgError("blame is for words that the grammar rules out, so it cannot be given with a memory")
        engine = reading_engine(grammar)
        grammar = grammar.grammar
    else:
        grammar = as_grammar(grammar)
        engine = need(build_of(grammar).any_engine, Reads, "scoring")
    check_not_one_sentence(engine, sentences)
    scorer, closed = Scorer(grammar, extra_words), engine.vocabulary.closed(sentences)
    batches: Iterator[tuple[list[Words], Predictions | None]]
    learner: Any = predictions
    if hasattr(learner, "predict_corpus"):
        scorer.columns(learner.vocabulary)
        batches = ((batch, None) for batch in in_batches(closed, len(learner.vocabulary)))
    else:
        batches = beside(closed, predictions)
    is_file = isinstance(predictions, str | os.PathLike)
    # This thread reads the corpus and asks the model, while others parse and compare. Blame parses on all cores itself.
    threads = 1 if blame else min(thread_count(jobs), _MOST_THREADS)

    if not blame and isinstance(engine, Engine) and _may_give_logits(learner, engine):
        terminals = engine.predictor.tables.terminals
        columns, matching = scorer.matching(tuple(learner.vocabulary), terminals.of_word, terminals.share)
        if logits := learner._logit_function(matching.logit_columns):
            return _score_logits(scorer, engine, closed, columns.astype(np.int32), matching, logits, threads)

    def with_predictions() -> Iterator[_PredictedBatch]:
        before = 0
        for batch, given in batches:
            corpus = engine.vocabulary.encode_verbatim(batch)
            if (corpus.tokens == UNKNOWN).any():  # the grammar refuses this, before a learner can
                exact_rows(engine, batch, corpus, jobs, before)
            model = as_predictions(given or learner.predict_corpus(batch))
            if model.masked:
                raise ScfgError(
                    "these predictions are masked: each row was given the later words too, so it cannot be set beside "
                    "the grammar's next word; write them without --masked, or use `srn eval --masked`"
                )
            if threads > 1:  # a model may fill the same arrays again
                arrays = ("probabilities", "offsets", "tokens")
                model = replace(model, **{name: copy(getattr(model, name)) for name in arrays})
            yield _PredictedBatch(batch, corpus, model if normalised else replace(model, normalised=False), before)
            before += len(batch)

    def measured(batch: _PredictedBatch) -> _BatchSums:
        exact = exact_rows(engine, batch.sentences, batch.corpus, jobs if threads == 1 else 1, batch.before)
        if is_file and not batch.before and _foresees_the_end(batch, exact, engine.vocabulary.end):
            logging.getLogger("scfgkit").warning(
                "warning: these rows are certain of where each sentence ends, and the grammar is not; if they were "
                "written with --masked, they saw the later words, and these scores mean nothing"
            )
        causes = causes_of_illegality(grammar, batch.sentences, exact.rows[:, exact.column]) if blame else None
        return scorer.measure(batch.sentences, exact, batch.model, causes, batch.before)

    for sums in map_ahead(measured, with_predictions(), threads):
        scorer.take(sums)
    return scorer.scores()


def _may_give_logits(learner: Any, engine: Engine) -> bool:
    """It must read each sentence as the grammar does."""
    has_logits = hasattr(learner, "_logit_function")
    return has_logits and not engine.scfg.spelling and learner.vocabulary[-1] == engine.vocabulary.end


def _score_logits(
    scorer: "Scorer",
    engine: Engine,
    closed: Iterable[Words],
    columns: Array,
    matching: Matching,
    logits: Logits,
    threads: int,
) -> Scores:
    """The threads ask the model too, and no row of probabilities is stored, checked or turned back into logarithms.

    A learner's context runs on within a batch, so it is given the batches that `predict_corpus` would be.
    """
    words = len(columns)
    width = max(len(engine.predictor.tables.terminals.entropy), len(scorer.categories))
    together = max(1, min(_TOKENS_FOR_THE_CHART, rows_in_a_piece(width)) // rows_in_a_piece(words))

    def gathered() -> Iterator[tuple[list[list[Words]], int]]:
        before, batches = 0, in_batches(closed, words)
        while group := list(islice(batches, together)):
            yield group, before
            before += sum(map(len, group))

    def measured(work: tuple[list[list[Words]], int]) -> _BatchSums:
        (group, before), sentences = work, list(chain.from_iterable(work[0]))
        tokens, offsets = corpus = engine.vocabulary.encode_verbatim(sentences)
        exact = exact_rows(engine, sentences, corpus, 1, before)
        outputs = chain.from_iterable(
            logits(Corpus(columns[tokens[offsets[first] : offsets[last]]], offsets[first : last + 1] - offsets[first]))
            for first, last in pairwise(np.cumsum([0, *map(len, group)]))
        )
        return scorer.summed(corpus, matching.compare(exact.rows, outputs, tokens, are_logits=True), words)

    for sums in map_ahead(measured, gathered(), threads):
        scorer.take(sums)
    return scorer.scores()


def _foresees_the_end(batch: _PredictedBatch, exact: ExactRows, end: str) -> bool:
    """Files from earlier releases do not say that they are masked, but such rows give themselves away."""
    if end not in batch.model.vocabulary:
        return False
    is_end = batch.corpus.tokens == len(exact.column) - 1
    theirs = batch.model.probabilities[:, batch.model.vocabulary.index(end)]
    return np.array_equal(theirs, is_end) and not np.allclose(exact.rows[:, exact.column[-1]], is_end)


class Scorer:
    """Running scores, for a caller that has the exact predictions already."""

    def __init__(self, language: Language, extra_words: bool) -> None:
        grammar = as_grammar(language)
        self.sentences = 0
        self._grammar = grammar
        self._vocabulary = build_of(grammar).vocabulary
        self._extra_words = extra_words
        self._blame: dict[str, float] | None = None
        self._outside: float | None = None
        self._tallies = [Tally() for _ in range(4)]
        self._latest: tuple[object, Array, Array, Matching] | None = None
        of_word = grammar.categories
        names, self._category = np.unique([of_word.get(word, word) for word in grammar.vocabulary], return_inverse=True)
        self.categories: list[str] = names.tolist()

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
        tokens = self._vocabulary.encode_verbatim(sentences).tokens if exact.tokens is None else exact.tokens
        words = len(self._vocabulary)
        rows = ExactRows(exact.probabilities, np.arange(words), np.ones(words), Corpus(tokens, exact.offsets))
        self.take(self.measure(sentences, rows, model, causes, self.sentences))

    def measure(
        self, sentences: list[Words], exact: ExactRows, model: Predictions, causes: Causes | None, before: int
    ) -> _BatchSums:
        """This adds nothing to the scores, so several threads may call it."""
        columns, matching = self.matching(as_predictions(model).vocabulary, exact.column, exact.share)
        tokens, words = exact.corpus.tokens, len(self._vocabulary)
        outputs = checked_outputs(sentences, model, before, lambda row: self._vocabulary.words[tokens[row]])
        sums = self.summed(exact.corpus, matching.compare(exact.rows, [outputs], tokens), len(columns))
        if causes is None:
            return sums
        names, labels = causes
        scaled = outputs[:, columns[:words]] / outputs.sum(axis=1, keepdims=True)
        amounts, blame = np.bincount(labels.ravel() + 1, scaled.ravel()), defaultdict[str, float](float)
        for label in np.flatnonzero(np.bincount(labels[labels >= 0])):
            blame[names[label]] += amounts[label + 1].item()
        blame.update({} if sums.outside is None else {UNKNOWN_WORD: sums.outside})
        return sums._replace(blame=blame)

    def summed(self, corpus: Corpus, comparison: Comparison, model_words: int) -> _BatchSums:
        (tokens, offsets), words = corpus, len(self._vocabulary)
        values, summed_exact, summed_outputs = comparison
        lengths, categories = np.diff(offsets), self._category[tokens]
        positions = np.arange(1, len(tokens) + 1) - np.repeat(offsets[:-1], lengths)
        hides_end = (tokens[offsets[1:] - 1] == words - 1) & (not build_of(self._grammar).any_engine.prints_end)
        lengths = np.repeat(lengths - hides_end, lengths)
        by_group = [sums_by_group(values, groups) for groups in (positions, lengths, categories)]
        by_group.append(sums_by_group(token_measures(summed_exact, summed_outputs, categories), categories))
        outside = float((summed_outputs[:, -1] / summed_outputs.sum(axis=1)).sum()) if model_words > words else None
        return _BatchSums(len(offsets) - 1, by_group, outside, None)

    def matching(self, vocabulary: Words, exact_column: Array, exact_share: Array) -> tuple[Array, Matching]:
        latest = self._latest
        if not latest or latest[0] != vocabulary or latest[1] is not exact_column:
            columns, categories = np.array(self.columns(vocabulary)), len(self.categories)
            # The extra words are one more category.
            by_word = [(exact_column, -1), (exact_share, 1), (self._category, categories)]
            column, share, category = (
                np.append(known, [rest] * (len(columns) - len(known))) for known, rest in by_word
            )
            matching = Matching(columns, column.astype(np.int64), share, category.astype(np.int64), categories + 1)
            latest = self._latest = vocabulary, exact_column, columns, matching
        return latest[2:]

    def take(self, sums: _BatchSums) -> None:
        self.sentences += sums.sentences
        for tally, by_group in zip(self._tallies, sums.by_group, strict=True):
            tally.add(by_group)
        if sums.outside is not None:
            self._outside = (self._outside or 0) + sums.outside
        if sums.blame is not None:
            self._blame = self._blame or defaultdict(float)
            for cause, amount in sums.blame.items():
                self._blame[cause] += amount

    def scores(self) -> Scores:
        if not self.sentences:
            raise ScfgError("there are no sentences to score")
        by_position, by_length, by_category, over_categories = self._tallies
        overall = by_position.overall()
        blame: Mapping[str, float] | None = None
        if self._blame is not None:
            blame = {cause: self._blame[cause] / overall.tokens for cause in sorted(self._blame)}
        return Scores(
            **vars(overall),
            sentences=self.sentences,
            by_position=by_position.by_group(),
            by_length=by_length.by_group(),
            by_category={self.categories[group]: means for group, means in by_category.by_group().items()},
            over_categories=over_categories.overall(),
            blame=blame,
            outside_vocabulary=None if self._outside is None else self._outside / overall.tokens,
        )
