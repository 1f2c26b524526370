"""A learner's predictions against counted frequencies, as the papers scored theirs."""

from dataclasses import replace

import numpy as np

from scfgkit import Predictions
from scfgkit.scoring.fixed_corpus import TestCorpus
from srn.study.columns import FLOOR


def in_order(predictions: Predictions, vocabulary: tuple[str, ...]) -> np.ndarray:
    """The rows with a column for each word of `vocabulary`, which is 0 for a word that the predictions lack."""
    columns = {word: column for column, word in enumerate(predictions.vocabulary)}
    rows = np.pad(predictions.probabilities.astype(np.float64, copy=False), ((0, 0), (0, 1)))
    return rows[:, [columns.get(word, -1) for word in vocabulary]]


class CountedFrequencies:
    """The frequencies of next words in a corpus, as a reference in place of the exact rows."""

    def __init__(self, tested: TestCorpus, counted: Predictions) -> None:
        """`counted` has the frequencies before each token of `tested`. One baseline raises them to the `FLOOR`."""
        self._counted, vocabulary = counted, counted.vocabulary
        self._words = set(vocabulary)
        of_word = tested.grammar.categories
        categories = np.array([of_word.get(word, word) for word in vocabulary])
        self._order = np.argsort(categories, kind="stable")
        self._starts = np.unique(categories[self._order], return_index=True)[1]
        plain = tested.score(counted)
        floored = tested.score(replace(counted, probabilities=counted.probabilities.clip(FLOOR), normalised=False))
        self._baseline = {
            "baseline_divergence": plain.divergence,
            "baseline_floored_divergence": floored.divergence,
            "baseline_cosine": plain.cosine,
            "baseline_city_block": plain.city_block,
        }

    def measures(self, predictions: Predictions) -> dict[str, float]:
        wanted, outputs = self._counted.probabilities, in_order(predictions, self._counted.vocabulary)
        summed_wanted, summed_outputs = self._by_category(wanted), self._by_category(outputs)
        # What a model gives to words outside the vocabulary counts against it, as it does in the scorer.
        if outside := [at for at, word in enumerate(predictions.vocabulary) if word not in self._words]:
            extra = predictions.probabilities[:, outside]
            wanted, outputs = np.pad(wanted, ((0, 0), (0, len(outside)))), np.hstack([outputs, extra])
            summed_wanted = np.pad(summed_wanted, ((0, 0), (0, 1)))
            summed_outputs = np.column_stack([summed_outputs, extra.sum(axis=1)])
        values = {
            "empirical_cosine": _cosines(wanted, outputs),
            "empirical_category_cosine": _cosines(summed_wanted, summed_outputs),
            "empirical_city_block": np.abs(wanted - outputs).sum(axis=1),
            "empirical_squared_error": np.square(wanted - outputs).sum(axis=1),
        }
        return {name: float(by_token.mean()) for name, by_token in values.items()} | self._baseline

    def _by_category(self, rows: np.ndarray) -> np.ndarray:
        return np.add.reduceat(rows[:, self._order], self._starts, axis=1)


def _cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    products, lefts, rights = (np.einsum("ij,ij->i", *pair) for pair in [(left, right), (left, left), (right, right)])
    return products / np.sqrt(lefts * rights)
