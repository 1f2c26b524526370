"""Figures for each word of some stimuli, laid out by token, region or sentence, or beside the input's own rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from scfgkit.plumbing.columns import CodedTexts, Column
from scfgkit.plumbing.errors import ScfgError, choice, listing, whole_number
from scfgkit.scoring.line_stimuli import LineBlock
from scfgkit.scoring.stimuli import Stimuli, Stimulus
from scfgkit.scoring.table_request import TableRequest

# These are shares, from 0 to 1, whose sum over a region is hard to read.
RATES = ("illegal", "outside_vocabulary", "gpe", "gpe_frequency")
MOST_SPILLOVER = 20

# This is a state, and not an amount, so a stretch of words has that of its last.
_STATES = ("derivation_entropy",)
# What an earlier join may have left in a file, beside `surprisal` and `entropy`.
_OF_A_MODEL = (
    *(*RATES, *_STATES, "entropy_reduction", "pooled_surprisal", "standard_error"),
    *("exact_surprisal", "divergence", "model"),
)
_LEADING = {
    "token": ("sentence_id", "token_id", "token"),
    "region": ("sentence_id", "region", "text", "tokens"),
    "sentence": ("sentence_id", "sentence", "tokens"),
    "row": (),
}


class Measured(NamedTuple):
    """A batch of stimuli, with a figure of each kind for each of their words."""

    stimuli: Sequence[Stimulus]
    before: int  # the number of earlier stimuli
    figures: Mapping[str, np.ndarray]
    model: str = ""
    end: str = ""  # the marker that closed them, if one did


def sums(values: np.ndarray, lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Over stretches of these lengths. One that has an impossible word is inf, whatever follows that."""
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    is_infinite = np.bincount(stretch, np.isposinf(values), len(lengths)) > 0
    return np.where(is_infinite, np.inf, np.bincount(stretch, values, len(lengths)))


def means(values: np.ndarray, lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Over the words of each stretch at which the figure is defined; nan if there are none."""
    is_defined = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return sums(np.where(is_defined, values, 0), lengths) / sums(is_defined, lengths)


def over_stretches(name: str, values: np.ndarray, lengths: np.ndarray, mean: bool) -> np.ndarray:
    if name in _STATES:
        return np.where(lengths > 0, values[lengths.cumsum() - 1], np.nan)
    if mean:
        return means(values, lengths)
    return sums(values, lengths).astype(np.int64 if values.dtype.kind == "i" else float)


class _Spans(NamedTuple):
    """The tokens, regions or sentences of a batch."""

    lengths: np.ndarray
    owners: np.ndarray  # the stimulus of each


class _Picks(NamedTuple):
    """For each row of the output: its region in the batch, and the input's row that it comes from or follows."""

    regions: np.ndarray
    rows: np.ndarray
    is_added: np.ndarray  # the region `end`, which the input lacks


class SurprisalTable:
    """The toolkit's columns come first or, by row, last. One of the file's whose name is taken is `input_NAME`."""

    def __init__(self, stimuli: Stimuli, figures: Sequence[str], names_models: bool, request: TableRequest) -> None:
        self._by = by = stimuli.by if request.by is None else request.by
        _check(stimuli, by, request)
        self._stimuli, self._figures, self._names_models, self._request = stimuli, figures, names_models, request
        self._uncounted: dict[str, None] = {}
        self._shows_regions = stimuli.has_regions and by == "token"
        self._region_columns = stimuli.region_columns if by != "sentence" else ()
        names = [
            *figures,
            *(["length"] if request.word_length else []),
            *(["log_frequency"] if request.counted else []),
        ]
        names += [f"{name}_{back}" for back in range(1, request.spillover + 1) for name in list(names)]
        if by == "row" and stimuli.across:
            names = [f"{region}_{name}" for region in stimuli.across for name in names]
        ours = [*_LEADING[by], *names, *(["model"] if names_models else [])]
        theirs = [*stimuli.columns, *(["region"] if self._shows_regions else []), *self._region_columns]
        self.carried = _carried(list(stimuli.rows.columns) if stimuli.rows and by == "row" else theirs, ours, stimuli)
        self.header = [*self.carried, *ours] if by == "row" else [*ours, *self.carried]

    def columns(self, batch: Measured) -> list[Column]:
        """In the order of the header. The rows of a table of regions or words come in the order of the input."""
        if isinstance(batch.stimuli, LineBlock) and self._by == "token":
            return self._tokens_of_lines(batch, batch.stimuli)
        stimuli, regions = batch.stimuli, [region for stimulus in batch.stimuli for region in stimulus.regions]
        everyone, words = np.arange(len(stimuli)), list(chain.from_iterable(each.words for each in stimuli))
        sentences = _Spans(np.array([len(stimulus.words) for stimulus in stimuli]), everyone)
        counts = np.array([len(stimulus.regions) for stimulus in stimuli])
        parts = _Spans(np.array([len(region.words) for region in regions], np.int64), everyone.repeat(counts))
        picks, figures = self._picks(batch, counts), self._by_token(batch, CodedTexts.of(words))
        if self._by == "row":
            return self._beside_rows(batch, self._values(figures, parts), picks, counts)
        leading: list[Column]
        if self._by == "sentence":
            spans, chosen = sentences, everyone
            leading = [[" ".join(stimulus.words) for stimulus in stimuli], sentences.lengths]
        elif self._by == "region":
            spans, chosen = parts, picks.regions
            texts = [region.name for region in regions], [" ".join(region.words) for region in regions]
            leading = [*(_spread(each, chosen) for each in texts), parts.lengths[chosen]]
        else:
            spans, chosen = (
                _Spans(np.ones(len(words), np.int64), everyone.repeat(sentences.lengths)),
                np.arange(len(words)),
            )
            if regions:
                sizes = parts.lengths[picks.regions]
                chosen = np.arange(sizes.sum()) + (parts.lengths.cumsum()[picks.regions] - sizes.cumsum()).repeat(sizes)
                picks, words = _Picks(*(each.repeat(sizes) for each in picks)), _spread(words, chosen)
            leading = [chosen - (sentences.lengths.cumsum() - sentences.lengths)[spans.owners[chosen]] + 1, words]
        owners = spans.owners[chosen]
        columns = [batch.before + owners + 1, *leading, *(each[chosen] for each in self._values(figures, spans))]
        if self._names_models:
            columns.append([batch.model] * len(owners))
        columns += [_spread([each.fields[name] for each in stimuli], owners) for name in self._stimuli.columns]
        if self._shows_regions:
            columns.append(_spread([region.name for region in regions], picks.regions))
        return columns + [self._varying(name, picks) for name in self._region_columns]

    def _tokens_of_lines(self, batch: Measured, block: LineBlock) -> list[Column]:
        owners = np.arange(len(block)).repeat(np.diff(block.offsets))
        values = self._values(self._by_token(batch, block.words), _Spans(np.ones(len(owners), np.int64), owners))
        leading = batch.before + 1 + owners, np.arange(1, len(owners) + 1) - block.offsets[owners], block.words
        return [*leading, *values, *([batch.model] * len(owners) for _ in range(self._names_models))]

    def warnings(self) -> list[str]:
        lacking = f"the frequencies lack {len(self._uncounted):,} of the words, whose count is taken as 0"
        return [f"warning: {lacking}: {listing(self._uncounted, 8)}"] if self._uncounted else []

    def _picks(self, batch: Measured, counts: np.ndarray) -> _Picks:
        if not (given := self._stimuli.rows):
            return _Picks(np.arange(counts.sum()), np.zeros(counts.sum(), np.int64), np.zeros(counts.sum(), bool))
        rows = np.flatnonzero((given.stimulus >= batch.before) & (given.stimulus < batch.before + len(counts)))
        owners, places, last = given.stimulus[rows] - batch.before, given.region[rows], np.zeros_like(counts)
        np.maximum.at(last, owners, places)
        repeats = 1 + ((places == last[owners]) & (counts[owners] > places + 1) & (self._by != "row"))
        rows, regions = rows.repeat(repeats), ((counts.cumsum() - counts)[owners] + places).repeat(repeats)
        is_added = np.diff(rows, prepend=-1) == 0
        return _Picks(regions + is_added, rows, is_added)

    def _varying(self, name: str, picks: _Picks) -> list[str]:
        """An added region has a reader, but no reading time."""
        assert self._stimuli.rows
        cells = _spread(self._stimuli.rows.columns[name], picks.rows)
        for at in () if name in self._stimuli.rows.readers else np.flatnonzero(picks.is_added).tolist():
            cells[at] = ""
        return cells

    def _beside_rows(
        self, batch: Measured, values: list[np.ndarray], picks: _Picks, counts: np.ndarray
    ) -> list[Column]:
        columns: list[Column]
        if given := self._stimuli.rows:
            columns = [_spread(cells, picks.rows) for cells in given.columns.values()]
            columns += [each[picks.regions] for each in values]
        else:
            columns = [[each.fields[name] for each in batch.stimuli] for name in self._stimuli.columns]
            starts = counts.cumsum() - counts
            columns += [each[starts + at] for at in range(len(self._stimuli.across)) for each in values]
        return columns + ([[batch.model] * len(columns[0])] if self._names_models else [])

    def _by_token(self, batch: Measured, words: CodedTexts) -> dict[str, np.ndarray]:
        figures = {name: batch.figures[name] for name in self._figures}
        if self._request.word_length:
            figures["length"] = np.fromiter(map(len, words.texts), np.int64)[words.codes]
        if frequencies := self._request.counted:
            found, total = frequencies.of(dict.fromkeys(words.tolist()), batch.end), frequencies.total
            self._uncounted |= {word: None for word, count in found.items() if not count}
            counts = np.array([found.get(word, 0) for word in words.texts], float)
            figures["log_frequency"] = np.log2((counts[words.codes] + 1) / (total + 1))
        return figures

    def _values(self, figures: dict[str, np.ndarray], spans: _Spans) -> list[np.ndarray]:
        """Each figure for each span, and then those of the spans before it in its sentence, the empty ones aside."""
        own = list(figures.values())
        if self._by != "token":
            own = [over_stretches(name, values, spans.lengths, self._request.mean) for name, values in figures.items()]
        spilt = []
        for back in range(1, self._request.spillover + 1):
            filled = np.flatnonzero(spans.lengths)
            rank = filled.searchsorted(np.arange(len(spans.lengths))) - back
            earlier = filled[rank.clip(min=0)]
            is_there = (rank >= 0) & (spans.owners[earlier] == spans.owners)
            spilt += [np.where(is_there, values[earlier], np.nan) for values in own]
        return own + spilt


def _carried(theirs: list[str], ours: list[str], stimuli: Stimuli) -> list[str]:
    """The names for the file's columns. An earlier join's figures all get one prefix, lest any pass for ours."""
    regions = "|".join(re.escape(f"{region}_") for region in stimuli.across)

    def figure_of(name: str) -> str:
        return re.sub(rf"^(?:{regions})(?=surprisal|entropy|{'|'.join(_OF_A_MODEL)})|_[0-9]+$", "", name)

    taken = {figure_of(name) for name in theirs if name in ours}
    taken.update(_OF_A_MODEL if taken >= {"surprisal", "entropy"} else ())
    moved, prefix = {name for name in theirs if figure_of(name) in taken}, "input_"
    while any(prefix + name in (*theirs, *ours) for name in moved):
        prefix += "input_"
    carried: list[str] = []
    for name in (prefix + name if name in moved else name for name in theirs):
        while name in carried:
            name = f"input_{name}"
        carried.append(name)
    return carried


def _check(stimuli: Stimuli, by: str, request: TableRequest) -> None:
    choice("by", by, _LEADING)
    if by == "region" and not stimuli.has_regions:
        raise ScfgError(
            f"{stimuli.name} has no regions; for those, give a table of `item`, `condition`, `region` and `text`, "
            "or name the columns that hold them with --regions"
        )
    if by == "row" and not (stimuli.rows or stimuli.across):
        raise ScfgError(f"{stimuli.name} is no table of regions or words; use --by sentence or --by token")
    if whole_number("spillover", request.spillover, most=MOST_SPILLOVER) and by == "sentence":
        raise ScfgError("--spillover is from the earlier words or regions of a sentence, so not for --by sentence")


def _spread(cells: list[str], rows: np.ndarray) -> list[str]:
    return [cells[row] for row in rows.tolist()]
