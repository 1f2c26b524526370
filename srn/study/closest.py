"""The part of a report that says which reader who forgets each learner is closest to, epoch by epoch."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from scfgkit.plumbing.figures import COLOUR
from scfgkit.plumbing.text import printable
from srn.study.figures import Drawing, panels
from srn.study.markdown import CELL_HEADINGS, table
from srn.study.plan import DesignCell
from srn.study.results import Results
from srn.study.statistics import mean_and_error

Row = dict[str, Any]

_LARGEST_DOT = 90


def _rivals(results: Results) -> list[list[DesignCell]]:
    """Sets of cells with learning curves that differ only in the memory of their test sets."""
    groups = defaultdict(list)
    for cell in results.kept:
        test = results.study.conditions[cell.condition].tests[cell.test_set]
        if test.memory is not None and results.curves(cell)[0]:
            groups[cell[:3], repr(replace(test, memory=None, draws=None))].append(cell)
    return [cells for cells in groups.values() if len(cells) > 1]


def _rows(results: Results, cells: list[DesignCell]) -> Iterator[Row]:
    """For each epoch and reader, the mean divergence, and in how many runs it is the least."""
    divergences = np.array([[[point["divergence"] for point in run] for run in results.curves(cell)] for cell in cells])
    for at, point in enumerate(results.curves(cells[0])[0]):
        wins = np.bincount(divergences[:, :, at].argmin(axis=0), minlength=len(cells)).tolist()
        for cell, sample, count in zip(cells, divergences[:, :, at], wins, strict=True):
            mean, error = mean_and_error(sample)
            figures = {"runs": len(sample), "closest_in": count, "mean": mean, "standard_error": error}
            yield cell._asdict() | {"epoch": point["epoch"], **figures}


def closest_section(results: Results, picture: Callable[[str, Drawing | None], str]) -> list[str]:
    if not (rivals := _rivals(results)):
        return []
    figure, grid = panels([printable(", ".join(cells[0][:3])) for cells in rivals], "epoch", "the closest reader")
    numbers, lines = [], []
    for axes, cells in zip(grid, rivals, strict=True):
        numbers += (rows := list(_rows(results, cells)))
        areas = [_LARGEST_DOT * row["closest_in"] / row["runs"] for row in rows]
        axes.scatter([row["epoch"] for row in rows], [printable(row["test_set"]) for row in rows], areas, COLOUR)
        axes.grid(axis="y", alpha=0.3)
        best = [min(same, key=lambda row: row["mean"]) for _, same in groupby(rows, lambda row: row["epoch"])]
        for name, (first, *later) in groupby(best, lambda row: row["test_set"]):
            last = later[-1] if later else first
            epochs = f"{first['epoch']}" + (f" to {last['epoch']}" if later else "")
            lines.append(
                (*cells[0][:3], epochs, name, f"{last['mean']:.4g}", f"{last['closest_in']} of {last['runs']}")
            )
    return [
        "A dot's area is the share of runs with their least divergence from that reader, on the sentences of the "
        "curves. The table goes by the mean, and its figures are for the last epoch of each row.",
        picture("closest", Drawing(figure, numbers)),
        table((*CELL_HEADINGS[:3], "epochs", "closest reader", "divergence", "closest in"), lines),
    ]
