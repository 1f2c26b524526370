"""Curves by shots or by step: a panel for each measure."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure

from scfgkit import ResultTable
from scfgkit.plumbing.figures import line_look, save_figure, styled
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.text import printable

_ACROSS, _MOST_TICKS, _LABEL_CHARACTERS = 3, 8, 34
_WIDEST_LINEAR = 10


@styled()
def plot_curves(plot: FilePath, table: ResultTable, along: str, labels: dict[str, str]) -> None:
    """`labels` names the columns to draw. A column `standard_error` is that of the first."""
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
