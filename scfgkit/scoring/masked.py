"""Scoring a masked model against the exact distribution of each word, given all the others of its sentence."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice, tee

import numpy as np

from scfgkit.corpora.predictions import OTHER_WORDS, Predictions, in_pieces
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.grammar.grammar import Grammar
from scfgkit.scoring.measures import Scores
from scfgkit.scoring.scorer import Scorer

# From closed sentences to two arrays of gaps x words: a model's probabilities, and the words that it is told may fit.
Filling = Callable[[list[Words]], tuple[np.ndarray, np.ndarray]]


def score_masked(grammar: Grammar, sentences: Iterable[Words], fill: Filling, jobs: int | None) -> Scores:
    """The end marker is never a gap. The grammar is told what the model is: how many tokens the word has."""
    scorer, vocabulary = Scorer(grammar, extra_words=False), grammar.vocabulary
    ahead, behind = tee(Vocabulary(vocabulary).finished(sentences))
    for batch in grammar.predict_batches(ahead, jobs=jobs, masked=True):
        for exact in in_pieces(batch):
            assert exact.tokens is not None
            is_gap = exact.tokens != len(vocabulary) - 1
            # An empty sentence has no gap.
            tokens, offsets = exact.tokens[is_gap], np.unique(exact.offsets - np.arange(len(exact.offsets)))
            numbers = [part.tolist() for part in np.split(tokens, offsets[1:])[:-1]]
            closed = list(islice(behind, len(exact.offsets) - 1))
            if not numbers:
                continue
            outputs, fits = (np.pad(each, ((0, 0), (0, 1))) for each in fill(closed))
            wanted = exact.probabilities[is_gap] * fits
            outside = (1 - outputs.sum(axis=1, keepdims=True)).clip(min=0)
            scorer.add(
                [tuple(vocabulary[number] for number in words) for words in numbers],
                Predictions(vocabulary, wanted / wanted.sum(axis=1, keepdims=True), offsets, tokens),
                Predictions((*vocabulary, OTHER_WORDS), np.hstack([outputs, outside]), offsets),
                None,
            )
    scores = scorer.scores()
    # The scorer took each sentence's last token for its end marker, which a length counts only if it is declared.
    by_length = {length + 1: means for length, means in scores.by_length.items()}
    return replace(scores, by_length=by_length)
