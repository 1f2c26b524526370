"""Learning curves: a column for each test set, with the loss above and the divergence below."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scfgkit.plumbing.figures import add_legend, line_look, log_scale, styled
from scfgkit.plumbing.text import printable
from srn.models.history import LogLine

_MOST_MARKERS = 10


@styled()
def curves_figure(curves: Mapping[str, Mapping[str, list[LogLine]]]) -> Figure:
    """`curves` has the lines of each test set and model."""
    names = list(dict.fromkeys(name for each in curves.values() for name in each))
    is_exact = any(lines[-1].entropy is not None for each in curves.values() for lines in each.values())
    figure = Figure((max(5.5, 3.6 * len(curves)), 3.2 + 2.2 * is_exact), layout="constrained")
    grid = figure.subplots(1 + is_exact, len(curves), sharex=True, squeeze=False)
    handles, floor = {}, {}
    for (test_set, each), column in zip(curves.items(), grid.T, strict=True):
        column[0].set_title(printable(test_set))
        for name, lines in each.items():
            steps = [line.step for line in lines]
            look = line_look(names.index(name)) | {"markevery": len(lines) // _MOST_MARKERS or 1}
            [handles[printable(name) or "loss"]] = column[0].plot(steps, [line.loss for line in lines], **look)
            if lines[-1].entropy is not None:
                entropies = [line.entropy for line in lines]
                [floor["exact entropy"]] = column[0].plot(steps, entropies, color="0.65", linewidth=2.5, zorder=1)
                column[1].plot(steps, [line.divergence for line in lines], **look)
        if any(0 < (line.divergence or 0) < math.inf for lines in each.values() for line in lines):
            log_scale(column[1])
        column[-1].set_xlabel("step")
        column[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    for axes, measure in zip(grid[:, 0], ("loss", "divergence"), strict=False):
        axes.set_ylabel(f"{measure} (nats a token)")
    add_legend(figure, handles | floor)
    return figure
