"""A model's rows for some stimuli, set beside the grammar's, word by word."""

from collections.abc import Mapping, Sequence

import numpy as np

from scfgkit.corpora.vocabulary import UNKNOWN
from scfgkit.grammar.protocol import Language
from scfgkit.scoring.exact_surprisals import ExactReader
from scfgkit.scoring.measures import UNITS, token_measures
from scfgkit.scoring.scorer import Scorer
from scfgkit.scoring.stimuli import Stimulus

_COMPARISONS = ("exact_surprisal", "divergence", "illegal", "outside_vocabulary", "gpe")
_BY_FREQUENCY = ("gpe_frequency",)


def _prediction_error(is_legal: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Christiansen & Chater's grammatical prediction error: 1 - hits / (hits + false alarms + misses).

    The arrays are tokens x words. The rows of `targets` and `rows` sum to 1, as hits and false alarms therefore do.
    """
    hits, misses = (rows * is_legal).sum(axis=1), (targets - rows).clip(min=0).sum(axis=1)
    return (1 - hits / (1 + misses)).clip(min=0)


class GrammarComparison:
    """Sets a model's rows beside a grammar's. `frequencies` counts the words of training, end markers too."""

    def __init__(self, grammar: Language, jobs: int | None, frequencies: Mapping[str, float] | None = None) -> None:
        self.reader = ExactReader(grammar, jobs)
        self.columns = Scorer(grammar, extra_words=True).columns
        self.names = _COMPARISONS + _BY_FREQUENCY * (frequencies is not None)
        vocabulary = self.reader.vocabulary
        self._counts = np.zeros(len(vocabulary))
        for word, count in (frequencies or {}).items():
            if (number := vocabulary.number(word)) != UNKNOWN:
                self._counts[number] += count

    def figures(self, stimuli: list[Stimulus], columns: Sequence[str], rows: np.ndarray) -> list[np.ndarray]:
        """Those of `names`. After an impossible word the grammar has no row, so those that need one are nan."""
        exact, rows = self.reader.read(stimuli, rows=True), rows[:, self.columns(columns)]
        words = exact.rows.shape[1]
        known = ~np.isnan(exact.surprisal) & rows.any(axis=1)
        wanted = np.pad(exact.rows[known], ((0, 0), (0, rows.shape[1] - words)))
        measures = dict(zip(UNITS, token_measures(wanted, rows[known], np.zeros(len(wanted), int)), strict=True))
        divergence, illegal, error, by_frequency = np.full((4, len(rows)), np.nan)
        divergence[known], illegal[known] = measures["divergence"].clip(min=0), measures["illegal"]
        error[known] = _prediction_error(wanted > 0, wanted, rows[known])
        figures = [exact.surprisal, divergence, illegal, rows[:, words:].sum(axis=1), error]
        if self.names == _COMPARISONS:
            return figures
        targets = np.where(wanted > 0, np.pad(self._counts, (0, rows.shape[1] - words)), 0.0)
        with np.errstate(invalid="ignore"):  # where no legal word was ever seen, there is no target
            targets /= targets.sum(axis=1, keepdims=True)
        by_frequency[known] = _prediction_error(wanted > 0, targets, rows[known])
        return [*figures, by_frequency]
