"""A corpus whose exact rows are kept, since many models are to be scored on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scfgkit.corpora.predictions import Predictions
from scfgkit.corpora.sentences import Words
from scfgkit.grammar.grammar import Grammar
from scfgkit.scoring.blame import Causes, causes_of_illegality
from scfgkit.scoring.measures import Categories, Scores, cosines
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


def in_order(predictions: Predictions, vocabulary: tuple[str, ...]) -> np.ndarray:
    """The rows with a column for each word of `vocabulary`, which is 0 for a word that the predictions lack."""
    columns = {word: column for column, word in enumerate(predictions.vocabulary)}
    rows = np.pad(predictions.probabilities.astype(np.float64, copy=False), ((0, 0), (0, 1)))
    return rows[:, [columns.get(word, -1) for word in vocabulary]]


class CountedFrequencies:
    """The frequencies of next words in a corpus, as a reference in place of the exact rows."""

    def __init__(self, tested: TestCorpus, counted: Predictions, floor: float) -> None:
        """`counted` has the frequencies before each token of `tested`. One baseline raises them to the `floor`."""
        self._counted, vocabulary = counted, counted.vocabulary
        self._words = set(vocabulary)
        self._categories = Categories(vocabulary, tested.grammar.categories)
        plain = tested.score(counted)
        floored = tested.score(replace(counted, probabilities=counted.probabilities.clip(floor), normalised=False))
        self._baseline = {
            "baseline_divergence": plain.divergence,
            "baseline_floored_divergence": floored.divergence,
            "baseline_cosine": plain.cosine,
            "baseline_city_block": plain.city_block,
        }

    def measures(self, predictions: Predictions) -> dict[str, float]:
        wanted, outputs = self._counted.probabilities, in_order(predictions, self._counted.vocabulary)
        summed_wanted, summed_outputs = self._categories.sums(wanted), self._categories.sums(outputs)
        # What a model gives to words outside the vocabulary counts against it, as it does in the scorer.
        if outside := [at for at, word in enumerate(predictions.vocabulary) if word not in self._words]:
            extra = predictions.probabilities[:, outside]
            wanted, outputs = np.pad(wanted, ((0, 0), (0, len(outside)))), np.hstack([outputs, extra])
            summed_wanted = np.pad(summed_wanted, ((0, 0), (0, 1)))
            summed_outputs = np.column_stack([summed_outputs, extra.sum(axis=1)])
        values = {
            "empirical_cosine": cosines(wanted, outputs),
            "empirical_category_cosine": cosines(summed_wanted, summed_outputs),
            "empirical_city_block": np.abs(wanted - outputs).sum(axis=1),
            "empirical_squared_error": np.square(wanted - outputs).sum(axis=1),
        }
        return {name: float(by_token.mean()) for name, by_token in values.items()} | self._baseline
