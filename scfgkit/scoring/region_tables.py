"""Figures for each word of some stimuli, laid out by token, or summed by region or by sentence."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from scfgkit.plumbing.errors import ScfgError
from scfgkit.scoring.stimuli import Stimuli, Stimulus

Column = np.ndarray | Sequence[str]

# This is a state, and not an amount, so a stretch of words has that of its last.
_STATES = ("derivation_entropy",)
_LEADING = {
    "token": ("sentence_id", "token_id", "token"),
    "region": ("sentence_id", "region", "text", "tokens"),
    "sentence": ("sentence_id", "sentence", "tokens"),
}


class Measured(NamedTuple):
    """A batch of stimuli, with a figure of each kind for each of their words."""

    stimuli: list[Stimulus]
    before: int  # the number of earlier stimuli
    figures: Mapping[str, np.ndarray]
    model: str = ""


def sums(values: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """Over stretches of these lengths. One that has an impossible word is inf, whatever follows that."""
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    is_infinite = np.bincount(stretch, np.isposinf(values), len(lengths)) > 0
    return np.where(is_infinite, np.inf, np.bincount(stretch, values, len(lengths)))


class SurprisalTable:
    """The toolkit's columns come first, and then the file's own, each under `input_NAME` if its name is taken."""

    def __init__(self, stimuli: Stimuli, by: str, figures: Sequence[str], names_models: bool = False) -> None:
        if by == "region" and not stimuli.has_regions:
            raise ScfgError(
                f"{stimuli.name} has no regions; for those, give a table of `item`, `condition`, `region` and `text`"
            )
        self._by, self._stimuli, self._figures, self._names_models = by, stimuli, figures, names_models
        self._shows_regions = stimuli.has_regions and by == "token"
        self._region_columns = stimuli.region_columns if by != "sentence" else ()
        self.header = [*_LEADING[by], *figures, *["model"] * names_models]
        for name in (*stimuli.columns, *["region"] * self._shows_regions, *self._region_columns):
            while name in self.header:
                name = f"input_{name}"
            self.header.append(name)

    def columns(self, batch: Measured) -> list[Column]:
        """In the order of the header."""
        stimuli, regions = batch.stimuli, [region for stimulus in batch.stimuli for region in stimulus.regions]
        lengths = np.array([len(stimulus.words) for stimulus in stimuli])
        region_lengths = np.array([len(region.words) for region in regions], np.int64)
        # For each row: its stimulus, and its region.
        owners, parts = np.arange(len(stimuli)), np.arange(len(regions))
        leading: list[Column]
        if self._by == "token":
            owners, parts = owners.repeat(lengths), parts.repeat(region_lengths)
            positions = np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]
            leading = [positions + 1, list(chain.from_iterable(stimulus.words for stimulus in stimuli))]
            leading += [batch.figures[name] for name in self._figures]
        elif self._by == "region":
            owners = owners.repeat([len(stimulus.regions) for stimulus in stimuli])
            leading = [[region.name for region in regions], [" ".join(region.words) for region in regions]]
            leading += self._summed(batch, region_lengths)
        else:
            leading = [[" ".join(stimulus.words) for stimulus in stimuli], *self._summed(batch, lengths)]
        columns = [batch.before + owners + 1, *leading, *[[batch.model] * len(owners)] * self._names_models]
        columns += [_spread([each.fields[name] for each in stimuli], owners) for name in self._stimuli.columns]
        if self._shows_regions:
            columns.append(_spread([region.name for region in regions], parts))
        return columns + [
            _spread([each.fields.get(name, "") for each in regions], parts) for name in self._region_columns
        ]

    def _summed(self, batch: Measured, lengths: np.ndarray) -> list[Column]:
        def total(name: str) -> np.ndarray:
            if name in _STATES:
                return np.where(lengths > 0, batch.figures[name][lengths.cumsum() - 1], np.nan)
            return sums(batch.figures[name], lengths.tolist())

        return [lengths, *map(total, self._figures)]


def _spread(cells: list[str], rows: np.ndarray) -> list[str]:
    return [cells[row] for row in rows.tolist()]
