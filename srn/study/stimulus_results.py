"""What a study's runs gave on its stimuli: figures by region, and the verdicts of formulas."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from scfgkit import ResultTable
from scfgkit.scoring.region_tables import RATES, over_stretches
from srn.evaluation.accuracy import Suite
from srn.study.columns import STIMULUS_MEASURES
from srn.study.folder import Folder
from srn.study.plan import Run, StimulusPlan
from srn.study.results import Results
from srn.study.stimulus_scores import ByEpoch, read_scores

_KEYS = (*Run._fields, "stimuli", "epoch")
_LABELS = ("item", "item_condition", "region", "text", "tokens")
_ALL_FORMULAS = "all together"


class ScoredSet:
    """One set of stimuli in one condition. `files` has the runs' scores, which are read as they are needed."""

    def __init__(self, plan: StimulusPlan, results: Results, folder: Folder) -> None:
        self.plan, self.stimuli = plan, folder.stimuli(plan)
        runs = {run: record for run, record in results.runs.items() if run.condition == plan.condition}
        paths = {run: folder.scores_path(run, record, self.stimuli.key) for run, record in runs.items()}
        self.files = {run: path for run, path in paths.items() if path.is_file()}
        self.unscored = len(runs) - len(self.files)
        self._condition = results.study.conditions[plan.condition]

    def warnings(self) -> Iterator[str]:
        where = f"of {self.plan.condition} are not scored on the stimuli `{self.plan.name}`"
        if self.unscored:
            yield f"warning: {self.unscored:,} runs {where}, and are left out there; `srn study` scores them"
        if epochs := ", ".join(map(str, self._lacking_epochs)):
            yield f"warning: some runs {where} at the epochs {epochs}, which are left out; `srn study` scores them"
        yield from self.suite.warnings if self.suite else ()

    @cached_property
    def _lacking_epochs(self) -> list[int]:
        """Of those that the plan asks for."""
        lacking: set[int] = set()
        for run in self.files if self.plan.epochs else ():
            last = self._condition.epochs(run.regimen)
            lacking |= {epoch for epoch in self.plan.epochs if epoch <= last} - self.scores(run).keys()
        return sorted(lacking)

    @cached_property
    def suite(self) -> Suite | None:
        return self.stimuli.suite(self.plan)

    def scores(self, run: Run) -> ByEpoch:
        return read_scores(self.files[run])

    def verdicts(self, figures: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
        """For each formula and, if there are several, for all together."""
        if not self.suite:
            return []
        holds, undefined = self.suite.verdicts(*self.stimuli.words_and_ends(figures[self.plan.measure]))
        rows = list(zip((formula.text for formula in self.suite.formulas), holds, undefined, strict=True))
        if len(rows) > 1:
            rows.append((_ALL_FORMULAS, holds.all(axis=0), undefined.any(axis=0)))
        return [
            {"formula": text, "measure": self.plan.measure, "items": len(held), "correct": int(held.sum())}
            | {"accuracy": float(held.mean()), "undefined": int(unknown.sum())}
            for text, held, unknown in rows
        ]

    @cached_property
    def labels(self) -> ResultTable:
        """What is known of each region before any run, with the file's other columns last."""
        closed = self.stimuli.closed
        others: dict[str, str] = {}
        for column in (*closed.columns, *closed.region_columns):
            if column not in ("item", "condition"):
                name = column
                while name in (*_KEYS, *_LABELS, *STIMULUS_MEASURES, *others):
                    name = f"input_{name}"
                others[name] = column
        rows = []
        for stimulus in closed.each:
            for region in stimulus.regions:
                fields = {**stimulus.fields, **region.fields}
                own = fields["item"], fields.get("condition"), region.name, " ".join(region.words)
                row = dict(zip(_LABELS, (*own, len(region.words)), strict=True))
                rows.append(row | {name: fields.get(column) for name, column in others.items()})
        return ResultTable.from_rows(rows)

    def by_region(self, figures: Mapping[str, np.ndarray]) -> dict[str, list[float]]:
        lengths = np.array(self.labels["tokens"])
        return {name: over_stretches(name, values, lengths, name in RATES).tolist() for name, values in figures.items()}

    def each_epoch(self) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """Its cells of `_KEYS`, and its figures."""
        for run in self.files:
            for epoch, figures in self.scores(run).items():
                yield dict(zip(_KEYS, (*run, self.plan.name, epoch), strict=True)), figures


class StimulusResults:
    def __init__(self, results: Results, folder: Folder) -> None:
        self.results = results
        self.sets = [ScoredSet(plan, results, folder) for plan in results.study.stimuli]

    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for each in self.sets for warning in each.warnings()))

    def tables(self) -> dict[str, Iterator[ResultTable]]:
        """In pieces, since they can be long."""
        scored = [each for each in self.sets if each.files]
        tables = {"stimuli": self._regions()} if scored else {}
        return tables | ({"formulas": self._formulas()} if any(each.suite for each in scored) else {})

    def _regions(self) -> Iterator[ResultTable]:
        others = (name for each in self.sets for name in each.labels)
        header = dict.fromkeys((*_KEYS, *_LABELS, *STIMULUS_MEASURES, *others))
        for each in self.sets:
            size = len(each.labels["item"])
            for keys, figures in each.each_epoch():
                columns = {name: [cell] * size for name, cell in keys.items()} | each.labels | each.by_region(figures)
                yield ResultTable({name: columns.get(name, [None] * size) for name in header})

    def _formulas(self) -> Iterator[ResultTable]:
        for each in self.sets:
            for keys, figures in each.each_epoch() if each.suite else ():
                yield ResultTable.from_rows(keys | row for row in each.verdicts(figures))
