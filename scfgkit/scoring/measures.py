"""The distances between a model's rows and the exact ones, and their means."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.notebook import data_frame, html_table
from scfgkit.scoring.comparison import Matching

if TYPE_CHECKING:
    import pandas

UNITS = {
    "divergence": "nats a token",
    "cosine": "of the angle between rows",
    "city_block": "sum of absolute differences",
    "squared_error": "sum of squared differences",
    "illegal": "probability on illegal words",
    "perplexity": "of the model on these tokens",
    "grammar_perplexity": "of the grammar on these tokens",
}
_LOGARITHMIC = slice(5, 7)


@dataclass(frozen=True)
class Measures:
    """Means over `tokens` tokens, end markers included. Divergence is in nats."""

    tokens: int
    divergence: float
    cosine: float
    city_block: float
    squared_error: float
    illegal: float
    perplexity: float
    grammar_perplexity: float


@dataclass(frozen=True)
class Scores(Measures):
    """The measures over a whole corpus, and over parts of it.

    `by_position` counts from 1. `by_category` groups tokens by the category of the word that came, whereas
    `over_categories` compares the distributions after summing each category's words. `blame`, if it was asked for,
    splits `illegal` by cause. `outside_vocabulary` is the part of it on words that the grammar lacks, if the model
    has any.
    """

    sentences: int
    by_position: Mapping[int, Measures] = field(repr=False)
    by_length: Mapping[int, Measures] = field(repr=False)
    by_category: Mapping[str, Measures] = field(repr=False)
    over_categories: Measures = field(repr=False)
    blame: Mapping[str, float] | None = field(repr=False)
    outside_vocabulary: float | None = field(default=None, repr=False)

    def to_frame(self, by: str | None = None) -> "pandas.DataFrame":
        """A pandas frame of one row or, `by` "position", "length" or "category", a row for each.

        >>> g = scfgkit.loads('S -> "a" S [0.25] | "b"')
        >>> len(scfgkit.score(g, ["b", "a b"], g).to_frame("position"))
        3
        """
        if by not in (None, "position", "length", "category"):
            raise ScfgError(f'`by` must be "position", "length" or "category", not {by!r}')
        groups = getattr(self, f"by_{by}") if by else {"all": self}
        columns = ["tokens", *UNITS]
        rows = [[getattr(means, name) for name in columns] for means in groups.values()]
        return data_frame(rows, columns=columns, index=list(groups)).rename_axis(by)

    def _repr_html_(self) -> str:
        rows = [(name, getattr(self, name), getattr(self.over_categories, name), UNITS[name]) for name in UNITS]
        caption = f"{self.sentences:,} sentences, {self.tokens:,} tokens"
        blame = html_table(("cause", "illegal"), self.blame.items(), bars=1) if self.blame else ""
        return html_table(("measure", "over words", "over categories", ""), rows, caption) + blame


def token_measures(exact: np.ndarray, outputs: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """A row for each of `UNITS` and a column for each token; the perplexities are still surprisals in nats.

    `exact` and `outputs` are tokens x words. The outputs are scaled to sum to 1 only where a probability is needed.
    """
    return Matching.plain(exact.shape[1]).compare(exact, [outputs], tokens).values


def sums_by_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The number of tokens in each group, and then the sums of their `token_measures`."""
    return np.array([np.bincount(groups, weights) for weights in (None, *values)], np.float64)


class Tally:
    """Running sums of `token_measures`, for groups of tokens that are numbered from 0."""

    def __init__(self) -> None:
        self._sums = np.zeros((1 + len(UNITS), 0))

    def add(self, sums: np.ndarray) -> None:
        """Takes in what `sums_by_group` gave."""
        if sums.shape[1] > self._sums.shape[1]:
            self._sums = np.pad(self._sums, ((0, 0), (0, sums.shape[1] - self._sums.shape[1])))
        self._sums[:, : sums.shape[1]] += sums

    def by_group(self) -> dict[int, Measures]:
        return {int(group): _means(self._sums[:, group]) for group in np.flatnonzero(self._sums[0])}

    def overall(self) -> Measures:
        return _means(self._sums.sum(axis=1))


def _means(sums: np.ndarray) -> Measures:
    means = sums[1:] / sums[0]
    with np.errstate(over="ignore"):
        means[_LOGARITHMIC] = np.exp(means[_LOGARITHMIC])
    return Measures(int(sums[0]), *means.tolist())
