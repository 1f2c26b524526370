"""A design's mean surprisal in each condition and region, with intervals over items."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from scfgkit.scoring.region_tables import Measured, sums
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion

# A region's name, and how many of that name come before it in its sentence.
Slot = tuple[str, int]


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the 95% interval, by Student's t; nan for one item


class Profiles:
    """Gathers surprisals under the name of their source. Where there are no regions, each word is one."""

    def __init__(self, stimuli: Stimuli) -> None:
        self.has_regions = stimuli.has_regions
        self.slots: list[Slot] = []
        self.examples: dict[Slot, dict[str, str]] = defaultdict(dict)  # the first item's text, by condition
        self.sources: dict[str, None] = {}
        self.conditions: dict[str, None] = {}
        self.items: dict[str, None] = {}
        self._item, self._condition = stimuli.column("item"), stimuli.column("condition")
        self._values: dict[tuple[str, str, Slot], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, source: str, batch: Measured, surprisals: np.ndarray) -> None:
        self.sources[source] = None
        start = 0
        for number, stimulus in enumerate(batch.stimuli, batch.before + 1):
            item = stimulus.fields[self._item] if self._item else str(number)
            condition = stimulus.fields[self._condition] if self._condition else ""
            self.items[item] = self.conditions[condition] = None
            regions, stop = _regions(stimulus), start + len(stimulus.words)
            totals = sums(surprisals[start:stop], [len(region.words) for region in regions]).tolist()
            for slot, region, total in zip(self._place(regions), regions, totals, strict=True):
                if region.words:
                    self._values[source, condition, slot][item].append(total)
                    if item == next(iter(self.items)):
                        self.examples[slot].setdefault(condition, " ".join(region.words))
            start = stop

    def _place(self, regions: list[StimulusRegion]) -> list[Slot]:
        """The regions' slots. A new one goes after the slot of the region before it."""
        seen: Counter[str] = Counter()
        slots: list[Slot] = []
        for region in regions:
            slot = region.name, seen[region.name]
            seen[region.name] += 1
            if slot not in self.examples:
                self.examples[slot] = {}
                self.slots.insert(self.slots.index(slots[-1]) + 1 if slots else 0, slot)
            slots.append(slot)
        return slots

    def estimate(self, source: str, condition: str, slot: Slot) -> Estimate | None:
        """None where the region is always empty. The mean is inf if any item's region is impossible."""
        from scipy.special import stdtrit

        if not (by_item := self._values.get((source, condition, slot))):
            return None
        means = np.array([np.mean(values) for values in by_item.values()])
        if len(means) == 1 or not np.isfinite(means).all():
            return Estimate(np.inf if np.isinf(means).any() else float(means.mean()), np.nan)
        error = means.std(ddof=1) / np.sqrt(len(means))
        return Estimate(float(means.mean()), float(stdtrit(len(means) - 1, 0.975) * error))


def _regions(stimulus: Stimulus) -> list[StimulusRegion]:
    return list(stimulus.regions) or [
        StimulusRegion(str(at), at, (word,), {}) for at, word in enumerate(stimulus.words, 1)
    ]
