"""A corpus whose exact rows are kept, since many models are to be scored on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Words
from scfgkit.grammar.grammar import Grammar
from scfgkit.scoring.blame import Causes, causes_of_illegality
from scfgkit.scoring.measures import Scores
from scfgkit.scoring.scorer import Scorer


@dataclass(frozen=True)
class TestCorpus:
    """Sentences, with the grammar that judges predictions for them and its exact answers."""

    grammar: Grammar
    sentences: list[Words]
    exact: Predictions
    causes: Causes | None

    @classmethod
    def of(cls, grammar: Grammar, sentences: list[Words], blame: bool = False) -> "TestCorpus":
        exact = grammar.predict_corpus(sentences, jobs=1)
        causes = causes_of_illegality(grammar, sentences, exact.probabilities) if blame else None
        return cls(grammar, sentences, exact, causes)

    def score(self, predictions: Predictions) -> Scores:
        scorer = Scorer(self.grammar, extra_words=True)
        scorer.add(self.sentences, self.exact, predictions, self.causes)
        return scorer.scores()

    @cached_property
    def entropy(self) -> float:
        """The mean over the exact rows, in nats."""
        possible = self.exact.probabilities[self.exact.probabilities > 0]
        return abs(float(possible @ np.log(possible))) / len(self.exact.probabilities)

    def first(self, count: int) -> "TestCorpus":
        offsets = self.exact.offsets[: count + 1]
        exact = Predictions(self.exact.vocabulary, self.exact.probabilities[: offsets[-1]], offsets)
        causes = self.causes and (self.causes[0], self.causes[1][: offsets[-1]])
        return TestCorpus(self.grammar, self.sentences[:count], exact, causes)
