"""Curves by shots, by step, or by a reader's memory."""

import math
import textwrap
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure

from scfgkit import ResultTable
from scfgkit.plumbing.figures import add_legend, line_look, log_scale, save_figure, styled
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.text import printable

_ACROSS, _MOST_TICKS, _LABEL_CHARACTERS = 3, 8, 34
_WIDEST_LINEAR = 10
_LEAST_ON_A_LOG_SCALE = 1e-3


@styled()
def plot_curves(plot: FilePath, table: ResultTable, along: str, labels: dict[str, str]) -> None:
    """`labels` names the columns to draw, each in a panel. A column `standard_error` is that of the first."""
    across, down = min(len(labels), _ACROSS), math.ceil(len(labels) / _ACROSS)
    figure = Figure((max(4.6, 3.4 * across), 3.1 * down), layout="constrained")
    ticks = table[along]
    are_names = any(isinstance(tick, str) for tick in ticks)
    places = list(range(len(ticks))) if are_names else ticks
    for number, (measure, label) in enumerate(labels.items()):
        axes = figure.add_subplot(down, across, number + 1)
        errors = _numbers(table["standard_error"]) if "standard_error" in table and not number else None
        axes.errorbar(places, _numbers(table[measure]), errors, capsize=3, clip_on=False, **line_look(0))
        least = min(filter(None, places), default=1)
        if not are_names and max(places) > _WIDEST_LINEAR * least:
            axes.set_xscale("symlog", linthresh=least, linscale=0.4)
            axes.minorticks_off()
            axes.autoscale_view()
        if are_names:
            axes.set_xticks(places, [printable(tick) for tick in ticks], rotation=30, ha="right")
        elif len(ticks) <= _MOST_TICKS:
            axes.set_xticks(places, [f"{tick:,}" for tick in ticks])
        if not any(value < 0 for value in _numbers(table[measure])):
            axes.set_ylim(0, max(axes.get_ylim()[1], 1.0 if measure.endswith("accuracy") else 0))
        label = textwrap.fill(printable(label), _LABEL_CHARACTERS) + ("\n± standard error" if errors else "")
        axes.set(xlabel=along, ylabel=label)
    save_figure(figure, plot, table)


def _numbers(cells: Sequence[float | None]) -> list[float]:
    return [cell if cell is not None and math.isfinite(cell) else math.nan for cell in cells]


@styled()
def plot_closest(plot: FilePath, table: ResultTable) -> None:
    """From `closest_memory`: a panel for each kind of memory, and a line for each model, with its closest ringed."""
    rows = groupby(table.rows(), lambda row: str(row.get("model", "")))
    models = {name: ResultTable.from_rows(own) for name, own in rows}
    memories = [memory.rpartition("=") for memory in next(iter(models.values()))["memory"]]
    panels = [list(places) for _, places in groupby(range(len(memories)), lambda at: memories[at][0])]
    figure, lines = Figure(figsize=(max(6, 1.5 + 0.5 * len(memories)), 3.8), layout="constrained"), dict[str, object]()
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False, width_ratios=list(map(len, panels)))[0]
    for axes, places in zip(grid, panels, strict=True):
        kind = memories[places[0]][0]
        for number, (name, own) in enumerate(models.items()):
            divergence, look = np.array(own["divergence"])[places], line_look(number)
            finite = np.where(np.isinf(divergence), np.nan, divergence)
            lines.setdefault(name, axes.plot(finite, **look | ({} if kind else {"linestyle": "none"}))[0])
            closest = np.flatnonzero(np.array(own["closest"])[places])
            axes.scatter(closest, divergence[closest], s=130, facecolors="none", edgecolors=look["color"])
            for place in np.flatnonzero(np.isinf(divergence)).tolist():
                axes.text(place, 1, "∞", color=look["color"], ha="center", transform=axes.get_xaxis_transform())
        axes.set_xticks(range(len(places)), [printable(memories[at][2][-20:]) for at in places])
        axes.set(xlabel=printable(kind), xlim=(-0.5, len(places) - 0.5))
    grid[0].set(ylabel="divergence from the reader, in nats a token")
    if min(table["divergence"]) > _LEAST_ON_A_LOG_SCALE:
        log_scale(grid[0])
        grid[0].minorticks_off()
    add_legend(figure, lines if len(lines) > 1 else {})
    save_figure(figure, plot, table)
