"""The style of every figure, and the one way to save one. Importing this module imports Matplotlib."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from scfgkit.plumbing.drafts import written_with
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, atomic_write, extension
from scfgkit.plumbing.ledger import will_write
from scfgkit.plumbing.plot_file import PlotFile, numbers_path
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.plumbing.text import printable

_STYLE: dict[Any, Any] = {
    # Words are text: a pair of dollar signs in one is not mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    # Text stays text, which can be searched and edited; journals refuse the default Type 3 fonts.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "scfgkit",
}
# The first four differ in lightness too. Beyond them, grey print relies on the markers, dashes and hatches.
COLOURS = ("#0072b2", "#e69f00", "#000000", "#009e73", "#882255", "#88ccee", "#d55e00", "#999999")
COLOUR = COLOURS[0]
DASHES = ("-", "--", ":", "-.")

_MARKERS = "osDvPX<>*"
_DOTS_PER_INCH, _DOTS_FOR_PRINT = 120, 300
_UNDATED: dict[str, Any] = {"pdf": {"metadata": {"CreationDate": None}}, "svg": {"metadata": {"Date": None}}}
_LEGEND_CHARACTERS = 40
_ABOVE = "figure legend"


def styled() -> Any:
    """A context, or a decorator, in which to draw."""
    return matplotlib.rc_context(_STYLE)


def line_look(number: int) -> dict[str, Any]:
    """For `plot` or `errorbar`: the colour, marker and dashes of the series with this number."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": DASHES[number % len(DASHES)],
        "markersize": 4,
    }


def with_gaps(places: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """With nan wherever the places, which go up by 1, skip any: a line is not to run through a region that it lacks."""
    gaps = np.flatnonzero(np.diff(places) > 1.5) + 1
    return [np.insert(column.astype(float), gaps, math.nan) for column in (places, *columns)]


def log_scale(axes: Axes, ticks: tuple[int, ...] = (1, 2, 5)) -> None:
    """For the vertical axis, with plain numbers at these multiples of each power of ten."""
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=ticks))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def add_legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    """Above the axes of a figure with constrained layout. It gets as many columns as fit, when it is saved."""
    # Given as lists, since Matplotlib would drop a label that starts with an underscore.
    labels = [textwrap.fill(printable(name), _LEGEND_CHARACTERS, max_lines=3, placeholder="…") for name in handles]
    if labels:
        _legend_above(figure, list(handles.values()), labels, len(labels))


def _legend_above(figure: Figure, handles: list[Any], labels: list[str], columns: int) -> None:
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, handlelength=2.6).set_gid(_ABOVE)


def _fit_legend(figure: Figure) -> None:
    for legend in [each for each in figure.legends if each.get_gid() == _ABOVE]:
        handles, labels = legend.legend_handles, [text.get_text() for text in legend.get_texts()]
        for columns in dict.fromkeys(math.ceil(len(labels) / rows) for rows in range(2, len(labels) + 1)):
            if legend.get_window_extent().width <= 0.98 * figure.bbox.width:
                break
            legend.remove()
            _legend_above(figure, handles, labels, columns)
            legend = figure.legends[-1]


def _fit_labels(figure: Figure) -> None:
    """Constrained layout makes room for a label's thickness, but not for its length."""
    # An axis has only a part of the figure, and its label is centred on that.
    shares = [(text, 0.95) for text in figure.texts]
    for axes in figure.axes:
        if grid := axes.get_gridspec():
            shares += [(axes.xaxis.label, 0.8 / grid.ncols), (axes.yaxis.label, 0.7 / grid.nrows)]
    for text, share in shares:
        box, lines = text.get_window_extent(), text.get_text().split("\n")
        filled = box.height / figure.bbox.height if text.get_rotation() else box.width / figure.bbox.width
        if filled > share:
            width = max(12, int(max(map(len, lines)) * share / filled))
            text.set(text="\n".join(textwrap.fill(line, width) for line in lines), multialignment="center")


def figure_bytes(figure: Figure, plot: FilePath) -> bytes:
    """The file that `plot` names, by its extension, at the size that it may carry."""
    kind, inches = extension(plot), plot.inches if isinstance(plot, PlotFile) else None
    if kind == "pgf" or kind not in FigureCanvasBase.get_supported_filetypes():
        raise ScfgError(f"cannot tell what kind of picture {plot} should be; end its name in .png, .svg or .pdf")
    picture, warn = io.BytesIO(), logging.getLogger("scfgkit").warning
    with styled(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if inches:
            figure.set_size_inches(inches)
            _fit_labels(figure)
        _fit_legend(figure)
        dots = _DOTS_FOR_PRINT if inches else _DOTS_PER_INCH
        figure.savefig(picture, format=kind, dpi=dots, **_UNDATED.get(kind, {}))
        is_cut = inches and figure.bbox_inches.padded(0.02).count_contains(figure.get_tightbbox().corners()) < 4
    messages = " ".join(str(warning.message) for warning in caught)
    if "missing from" in messages:
        warn("warning: the font lacks some of these characters; set font.family in matplotlibrc to one that has them")
    if is_cut or "collapsed to zero" in messages:
        warn(f"warning: the labels of {plot} do not fit; give it a larger size")
    return picture.getvalue()


def save_figure(figure: Figure, plot: FilePath, numbers: ResultTable | None = None) -> None:
    """The figure, and beside it the `numbers` that it shows: both, or neither."""
    picture = figure_bytes(figure, plot)
    if numbers is not None:
        will_write(numbers_path(plot))
    with written_with(plot):
        with atomic_write(plot, binary=True) as file:
            file.write(picture)
        if numbers is not None:
            numbers.write(numbers_path(plot))
