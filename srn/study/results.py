"""The finished runs of a study, as tables and as the samples that a report averages."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from scfgkit import ResultTable
from srn.study.columns import LABELS, MEASURES
from srn.study.plan import DesignCell, Run, Study
from srn.study.running import Record

_ROW = (*Run._fields, "test_set")
_POINT = ("stage", "epoch", "words")
_BY_STEPS = ("step", "training_loss", "loss", "entropy")
# How a run's record breaks a test set down. Each part is a table, whose first column is the place.
_PARTS = {
    "positions": ("position", "tokens", "divergence", "illegal"),
    "lengths": ("length", "tokens", "divergence", "illegal"),
    "twins": ("position", "pairs", "separation"),
}


def _sample(records: list[Record], cell: DesignCell, measure: str) -> np.ndarray:
    tests = [record["tests"][cell.test_set] for record in records]
    return np.array([test[measure] for test in tests if measure in test])


class Results:
    """`runs` are in the order of the study file. Of `all_runs` in a cell, `kept` has the best, the very best first."""

    def __init__(self, study: Study, finished: Mapping[Run, Record]) -> None:
        self.study = study
        most = max((run.replication for run in finished), default=0)
        self.runs = {run: finished[run] for run in study.runs(list(study.conditions), most) if run in finished}
        self.all_runs: dict[DesignCell, list[Record]] = defaultdict(list)
        for run, record in self.runs.items():
            for test in record["tests"]:
                self.all_runs[DesignCell(*run[:3], test)].append(record)
        self.kept: dict[DesignCell, list[Record]] = {}
        for cell, records in self.all_runs.items():
            # One ranking for all test sets, so that they are compared on the same networks.
            first = next(iter(study.conditions[cell.condition].tests))
            ranked = sorted(records, key=lambda record: record["tests"][first]["divergence"])
            self.kept[cell] = ranked[: math.ceil(Fraction(str(study.keep_best)) * len(ranked))]

    def sample(self, cell: DesignCell, measure: str) -> np.ndarray:
        """The measure for each kept run; nothing if the cell has not been run, or has no such measure."""
        return _sample(self.kept.get(cell, []), cell, measure)

    def left_out(self, cell: DesignCell, measure: str) -> np.ndarray:
        """The same for the runs that are not kept."""
        kept = {record["replication"] for record in self.kept[cell]}
        return _sample([record for record in self.all_runs[cell] if record["replication"] not in kept], cell, measure)

    def by(self, part: str, cell: DesignCell, measure: str) -> dict[int, list[float]]:
        """At each place of one of `_PARTS`, the measure for each kept run whose test set has that place."""
        tests = [record["tests"][cell.test_set] for record in self.kept.get(cell, [])]
        samples = defaultdict(list)
        # Runs of an earlier release may lack a part, and the rest alone are not the cell.
        for test in tests if all(part in test for test in tests) else ():
            for row in test[part]:
                samples[row[_PARTS[part][0]]].append(row[measure])
        return dict(sorted(samples.items()))

    def curves(self, cell: DesignCell) -> list[list[Record]]:
        """For each kept run, its points."""
        return [
            [point for point in record["curve"] if point["test_set"] == cell.test_set] for record in self.kept[cell]
        ]

    def mixed_conditions(self) -> list[str]:
        """Those with runs that should share a test set and do not, as when releases draw sentences differently."""
        first: dict[tuple[str, int, str], Record] = {}
        mixed = {}
        for run, record in self.runs.items():
            edition = run.replication if self.study.conditions[run.condition].resample else 0
            for name, test in record["tests"].items():
                other = first.setdefault((run.condition, edition, name), test)
                is_same = math.isclose(test["grammar_perplexity"], other["grammar_perplexity"], rel_tol=1e-6)
                if not is_same or test["tokens"] != other["tokens"]:
                    mixed[run.condition] = True
        return list(mixed)

    def _finals(self) -> Iterator[Record]:
        for run, record in self.runs.items():
            for name, test in record["tests"].items():
                yield {**run._asdict(), "test_set": name, "seed": record["seed"], **test}

    def tables(self) -> dict[str, ResultTable]:
        """By the names of their files. Those that few studies have are left out where they would be empty."""
        finals = list(self._finals())
        points = [run._asdict() | point for run, record in self.runs.items() for point in record["curve"]]
        further = [name for name in LABELS if name not in MEASURES and any(name in row for row in finals)]
        by_steps = _BY_STEPS if any("step" in point for point in points) else ()
        tables = {
            "results": ResultTable.from_rows(finals, (*_ROW, *MEASURES, *further, "sentences", "tokens", "seed")),
            "curves": ResultTable.from_rows(points, (*_ROW, *_POINT, *MEASURES, *by_steps)),
        }
        causes = [
            row | {"cause": cause, "illegal": amount}
            for row in (*points, *finals)
            for cause, amount in row["blame"].items()
        ]
        if causes:
            tables["blame"] = ResultTable.from_rows(causes, (*_ROW, *_POINT, "cause", "illegal"))
        for part, columns in _PARTS.items():
            if rows := [row | place for row in finals for place in row.get(part, [])]:
                tables[part] = ResultTable.from_rows(rows, (*_ROW, *columns))
        return tables
