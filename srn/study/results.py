"""The finished runs of a study, as tables and as the samples that a report averages."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from scfgkit.plumbing.text import spreadsheet_cell
from srn.study.columns import LABELS, MEASURES
from srn.study.plan import DesignCell, Run, Study
from srn.study.running import Record

_ROW = (*Run._fields, "test_set")
_POINT = ("stage", "epoch", "words")


def _csv(columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {key: spreadsheet_cell(value) if isinstance(value, str) else value for key, value in row.items()}
        )
    return text.getvalue()


class Results:
    """`runs` are in the order of the study file. `kept` has each cell's best runs, the very best first."""

    def __init__(self, study: Study, finished: Mapping[Run, Record]) -> None:
        self.study = study
        most = max((run.replication for run in finished), default=0)
        self.runs = {run: finished[run] for run in study.runs(list(study.conditions), most) if run in finished}
        self.everyone: dict[DesignCell, list[Record]] = defaultdict(list)
        for run, record in self.runs.items():
            for test in record["tests"]:
                self.everyone[DesignCell(*run[:3], test)].append(record)
        self.kept: dict[DesignCell, list[Record]] = {}
        for cell, records in self.everyone.items():
            # One ranking for all test sets, so that they are compared on the same networks.
            first = next(iter(study.conditions[cell.condition].tests))
            ranked = sorted(records, key=lambda record: record["tests"][first]["divergence"])
            self.kept[cell] = ranked[: math.ceil(Fraction(str(study.keep_best)) * len(ranked))]

    def sample(self, cell: DesignCell, measure: str) -> np.ndarray:
        """The measure for each kept run; nothing if the cell has not been run, or has no such measure."""
        tests = [record["tests"][cell.test_set] for record in self.kept.get(cell, [])]
        return np.array([test[measure] for test in tests if measure in test])

    def positions(self, cell: DesignCell, measure: str) -> dict[int, list[float]]:
        """For each position in the sentence, the measure for each kept run whose test set reaches it."""
        samples = defaultdict(list)
        for record in self.kept.get(cell, []):
            for row in record["tests"][cell.test_set].get("twins" if measure == "separation" else "positions", []):
                samples[row["position"]].append(row[measure])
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

    def tables(self) -> dict[str, str]:
        """The CSV files, by name."""
        finals = list(self._finals())
        points = [run._asdict() | point for run, record in self.runs.items() for point in record["curve"]]
        further = [name for name in LABELS if name not in MEASURES and any(name in row for row in finals)]
        positions = (row | position for row in finals for position in row["positions"])
        tables = {
            "results.csv": _csv((*_ROW, *MEASURES, *further, "sentences", "tokens", "seed"), finals),
            "positions.csv": _csv((*_ROW, "position", "tokens", "divergence", "illegal"), positions),
            "curves.csv": _csv((*_ROW, *_POINT, *MEASURES), points),
        }
        causes = [
            row | {"cause": cause, "illegal": amount}
            for row in (*points, *finals)
            for cause, amount in row["blame"].items()
        ]
        if causes:
            tables["blame.csv"] = _csv((*_ROW, *_POINT, "cause", "illegal"), causes)
        if twins := [row | position for row in finals for position in row.get("twins", [])]:
            tables["twins.csv"] = _csv((*_ROW, "position", "pairs", "separation"), twins)
        return tables
