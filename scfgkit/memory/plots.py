"""The figure of `scfg memory`. Importing this module imports Matplotlib."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scfgkit.plumbing.figures import add_legend, line_look, save_figure, styled
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable


@styled()
def plot_memory_curves(plot: FilePath, curves: Mapping[str, ResultTable], numbers: ResultTable) -> None:
    """`curves` has the `memory_curve` of each grammar, by name."""
    figure, lines = Figure(figsize=(8, 3.6), layout="constrained"), {}
    by_window, by_memory = figure.subplots(1, 2, sharey=True)
    for number, (name, curve) in enumerate(curves.items()):
        by_window.plot(curve["window"], curve["surprisal"], **line_look(number))
        (lines[name],) = by_memory.plot(curve["memory"], curve["surprisal"], **line_look(number))
    by_window.xaxis.set_major_locator(MaxNLocator(integer=True))
    by_window.set(xlabel="window, in words", ylabel="mean surprisal, in bits a token")
    by_memory.set(xlabel="bound on memory, in bits")
    add_legend(figure, lines if len(lines) > 1 else {})
    save_figure(figure, plot, numbers)
