"""The figures of `scfg memory` and `srn closest`. Importing this module imports Matplotlib."""

from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from scfgkit.plumbing.figures import add_legend, line_look, save_figure, styled
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.plumbing.text import printable

_LEAST_ON_A_LOG_SCALE = 1e-3


def _series(table: ResultTable, column: str) -> dict[str, ResultTable]:
    names = dict.fromkeys(table.get(column, [""]))
    return {name: ResultTable.from_rows(row for row in table.rows() if row.get(column, "") == name) for name in names}


@styled()
def plot_memory_curve(plot: FilePath, table: ResultTable) -> None:
    """From `memory_curve`, with a column `grammar` if there are several."""
    figure, lines = Figure(figsize=(8, 3.6), layout="constrained"), {}
    by_window, by_memory = figure.subplots(1, 2, sharey=True)
    for number, (name, curve) in enumerate(_series(table, "grammar").items()):
        by_window.plot(curve["window"], curve["surprisal"], **line_look(number))
        (lines[name],) = by_memory.plot(curve["memory"], curve["surprisal"], **line_look(number))
    by_window.xaxis.set_major_locator(MaxNLocator(integer=True))
    by_window.set(xlabel="window, in words", ylabel="mean surprisal, in bits a token")
    by_memory.set(xlabel="bound on memory, in bits")
    add_legend(figure, lines if len(lines) > 1 else {})
    save_figure(figure, plot, table)


@styled()
def plot_closest(plot: FilePath, table: ResultTable) -> None:
    """From `closest_memory`: a panel for each kind of memory, and a line for each model, with its closest ringed."""
    models = _series(table, "model")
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
        grid[0].set_yscale("log")
        grid[0].yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        grid[0].yaxis.set_major_formatter("{x:g}")
        grid[0].yaxis.set_minor_locator(NullLocator())
    add_legend(figure, lines if len(lines) > 1 else {})
    save_figure(figure, plot, table)
