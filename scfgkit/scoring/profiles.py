"""A design's mean figure in each condition and region, with intervals over items."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from scfgkit.outputs.design import merged_order
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion

MOST_REGIONS = 40

_COLUMNS = ("model", "condition", "position", "region", "items", "mean", "low", "high")


class _Profile(NamedTuple):
    source: str
    condition: str
    item: str
    names: tuple[str, ...]
    values: list[float | None]  # None where the region does not count


class Profiles:
    """Gathers figures under the name of their source. Where there are no regions, each word is one."""

    def __init__(self, stimuli: Stimuli) -> None:
        self.has_regions = stimuli.has_regions
        self.items: dict[str, None] = {}
        self.is_cut = False
        self._item, self._condition = stimuli.column("item"), stimuli.column("condition")
        self._profiles: list[_Profile] = []
        self._orders: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._examples: list[tuple[tuple[str, ...], list[StimulusRegion]]] = []  # the first item's

    def add(
        self, source: str, batch: Measured, total: Callable[[np.ndarray], np.ndarray], skips_undefined: bool = False
    ) -> None:
        """`total` gives a figure for each of the stretches of the batch's words that have these lengths."""
        regions = list(map(_regions, batch.stimuli))
        totals = iter(total(np.array([len(region.words) for each in regions for region in each])).tolist())
        for number, (stimulus, own) in enumerate(zip(batch.stimuli, regions, strict=True), batch.before + 1):
            item = stimulus.fields[self._item] if self._item else str(number)
            self.items[item] = None
            self.is_cut |= len(own) > MOST_REGIONS
            values = [
                value if region.words and not (skips_undefined and math.isnan(value)) else None
                for region, value in zip(own, totals, strict=False)
            ]
            names = tuple(region.name for region in own[:MOST_REGIONS])
            names = self._orders.setdefault(names, names)
            condition = stimulus.fields[self._condition] if self._condition else ""
            self._profiles.append(_Profile(source, condition, item, names, values[:MOST_REGIONS]))
            if item == next(iter(self.items)):
                self._examples.append((names, own))

    def positions(self) -> list[tuple[str, list[str]]]:
        """The name of each place along the sentence, and the texts that the first item has there."""
        names, places = merged_order(self._orders)
        texts: list[dict[str, None]] = [{} for _ in names]
        for order, regions in self._examples:
            for place, region in zip(places[order], regions, strict=False):
                texts[place][" ".join(region.words)] = None
        return [(name, list(filter(None, each))) for name, each in zip(names, texts, strict=True)]

    def table(self) -> ResultTable:
        """Each condition's regions stand in its own order. The mean is inf if any item's region is impossible."""
        places = merged_order(self._orders)[1]
        cells: dict[tuple[str, str], dict[int, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(dict))
        labels: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
        for source, condition, item, names, values in self._profiles:
            for place, name, value in zip(places[names], names, values, strict=True):
                if value is not None:
                    cells[source, condition][place].setdefault(item, []).append(value)
                    labels[condition, place][name] = None

        def rows() -> Iterator[tuple]:
            for (source, condition), by_place in cells.items():
                for place, by_item in sorted(by_place.items()):
                    mean, margin = mean_and_margin(np.array([sum(each) / len(each) for each in by_item.values()]))
                    region = "/".join(labels[condition, place])
                    yield source, condition, place + 1, region, len(by_item), mean, mean - margin, mean + margin

        return ResultTable.from_rows((dict(zip(_COLUMNS, row, strict=True)) for row in rows()), _COLUMNS)


def mean_and_margin(values: np.ndarray) -> tuple[float, float]:
    """The mean, and half its 95% interval by Student's t, which is nan for one item."""
    from scipy.special import stdtrit

    if len(values) == 1 or not np.isfinite(values).all():
        return math.inf if np.isinf(values).any() else float(values.mean()), math.nan
    return float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))


def _regions(stimulus: Stimulus) -> list[StimulusRegion]:
    return list(stimulus.regions) or [StimulusRegion(str(at), at, (word,)) for at, word in enumerate(stimulus.words, 1)]
