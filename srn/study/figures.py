"""The pictures of a study's report. Each function gives a figure, or None if it would be empty."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter

from scfgkit.plumbing.text import printable
from srn.study.columns import LABELS
from srn.study.plan import DesignCell
from srn.study.results import Results
from srn.study.running import Record
from srn.study.statistics import mean_and_error

_STYLE = {
    # Words such as $x$ are words.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_PANELS_IN_A_ROW = 3
_CHARACTERS_AN_INCH = 13
_MOST_WORDS = 60
_MOST_CAUSES = 8


def as_png(draw: Callable[..., Figure | None], *arguments: object) -> bytes | None:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if (figure := draw(*arguments)) is None:
            return None
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        return picture.getvalue()


def _naming(cells: Iterable[DesignCell], fields: Sequence[str]) -> Callable[[DesignCell], str]:
    """Names a cell by those of `fields` that vary among `cells`, or else by the first."""
    cells = list(cells)
    varying = [field for field in fields if len({getattr(cell, field) for cell in cells}) > 1] or fields[:1]
    return lambda cell: printable(", ".join(getattr(cell, field) for field in varying))


def _groups_and_series(cells: Sequence[DesignCell]) -> tuple[Callable[[DesignCell], str], Callable[[DesignCell], str]]:
    """Conditions and test sets make groups, and regimens and learners make the series that are compared within one.

    With a single regimen and learner, conditions that share test sets are compared instead.
    """
    tests = {cell.test_set for cell in cells}
    if len({(cell.regimen, cell.learner) for cell in cells}) == 1 and 1 < len(tests) < len(cells):
        return _naming(cells, ("test_set",)), _naming(cells, ("condition",))
    return _naming(cells, ("condition", "test_set")), _naming(cells, ("regimen", "learner"))


def _colour(series: Sequence[str], name: str) -> Any:
    """Matplotlib's own cycle repeats after ten."""
    return f"C{series.index(name)}" if len(series) <= 10 else matplotlib.colormaps["tab20"](series.index(name) % 20)


def _legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    fitting = int(_CHARACTERS_AN_INCH * figure.get_figwidth() / (max(map(len, handles), default=0) + 6))
    # Given as lists, since matplotlib would drop a label that starts with an underscore.
    figure.legend(list(handles.values()), list(handles), loc="outside upper center", ncols=max(1, fitting))


def _log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _dots(axes: Axes, place: float, width: float, kept: np.ndarray, left_out: np.ndarray) -> dict[str, Any]:
    """Spread over `width`, in an order that says nothing of their values. Gives the keys for the legend."""
    count = len(kept) + len(left_out)
    places = place + width * ((np.random.default_rng(0).permutation(count) + 0.5) / count - 0.5)
    looks = {"a run": (places[: len(kept)], kept, "."), "not in the mean": (places[len(kept) :], left_out, "x")}
    return {
        name: axes.plot(across, values, marker, color="0.15", markersize=3, markeredgewidth=0.6)[0]
        for name, (across, values, marker) in looks.items()
        if len(values)
    }


def bars(results: Results, measure: str) -> Figure | None:
    """The mean and standard error of each cell, with a dot for each run, and any published figure marked."""
    cells = [cell for cell in results.kept if np.isfinite(results.sample(cell, measure)).any()]
    if not cells:
        return None
    group_of, series_of = _groups_and_series(cells)
    groups, series = defaultdict(list), list(dict.fromkeys(map(series_of, cells)))
    for cell in cells:
        groups[group_of(cell)].append(cell)
    figure = Figure((min(30, max(6.5, 0.32 * len(cells) + 0.3 * len(groups))), 3.8), layout="constrained")
    axes, handles = figure.subplots(), {}
    width = 0.8 / max(map(len, groups.values()))
    published = {entry.cell: entry.value for entry in results.study.published if entry.measure == measure}
    marks: dict[str, Any] = {}
    for number, members in enumerate(groups.values()):
        for rank, cell in enumerate(members):
            place, label = number + (rank - (len(members) - 1) / 2) * width, series_of(cell)
            mean, error = mean_and_error(results.sample(cell, measure))
            if math.isfinite(mean):
                handles[label] = axes.bar(place, mean, width, yerr=error, capsize=2, color=_colour(series, label))
            if len(results.all_runs[cell]) > 1:
                marks |= _dots(axes, place, 0.7 * width, results.sample(cell, measure), results.left_out(cell, measure))
            if cell in published:
                (marks["published"],) = axes.plot(place, published[cell], "D", color="white", markeredgecolor="black")
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, groups)) > 55 else {}
    axes.set_xticks(range(len(groups)), list(groups), **slanted)
    axes.set_ylabel(LABELS[measure])
    _legend(figure, {**handles, **marks})
    return figure


def _panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, dict[str, Axes]]:
    columns = min(len(titles), _PANELS_IN_A_ROW)
    rows = math.ceil(len(titles) / columns)
    figure = Figure((max(7.5, 3.1 * columns), 1.6 + 2.3 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for unused in grid[len(titles) :]:
        unused.remove()
    for title, axes in zip(titles, grid, strict=False):
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.supxlabel(x_label)
    figure.supylabel(y_label)
    return figure, dict(zip(titles, grid, strict=False))


def _lines(
    lines: dict[DesignCell, dict[int, list[float]]], x_label: str, measure: str, marks: Mapping[DesignCell, int] = {}
) -> Figure | None:
    """A panel for each group, with a line for each series. A dotted line stands at a cell's mark."""
    cells = [cell for cell, samples in lines.items() if any(np.isfinite(sample).all() for sample in samples.values())]
    if not cells:
        return None
    panel_of, series_of = _groups_and_series(cells)
    figure, panels = _panels(list(dict.fromkeys(map(panel_of, cells))), x_label, LABELS[measure])
    series, handles = list(dict.fromkeys(map(series_of, cells))), {}
    for cell in cells:
        axes, label, places = panels[panel_of(cell)], series_of(cell), list(lines[cell])
        means, errors = np.transpose([mean_and_error(sample) for sample in lines[cell].values()])
        (handles[label],) = axes.plot(places, means, color=_colour(series, label))
        axes.fill_between(places, means - errors, means + errors, color=_colour(series, label), alpha=0.25, lw=0)
        if cell in marks:
            axes.axvline(marks[cell], color="0.4", linestyle=":", lw=1)
    _legend(figure, handles)
    return figure


def learning_curves(results: Results) -> Figure | None:
    lines = {
        cell: {
            points[0]["epoch"]: [point["divergence"] for point in points]
            for points in zip(*results.curves(cell), strict=True)
        }
        for cell in results.kept
    }
    figure = _lines(lines, "epoch", "divergence")
    if figure and any(min(sample) > 0 for samples in lines.values() for sample in samples.values()):
        _log_scale(figure.axes[0])
    return figure


def illegal_by_position(results: Results) -> Figure | None:
    lines = {cell: results.by("positions", cell, "illegal") for cell in results.kept}
    return _lines(lines, "position in the sentence", "illegal")


def divergence_by_length(results: Results) -> Figure | None:
    """A test set of just one length is left out."""
    lines = {cell: results.by("lengths", cell, "divergence") for cell in results.kept}
    return _lines({cell: line for cell, line in lines.items() if len(line) > 1}, "length of the sentence", "divergence")


def separation_by_position(results: Results) -> Figure | None:
    lines = {cell: results.by("twins", cell, "separation") for cell in results.kept}
    swaps = {cell: results.study.conditions[cell.condition].tests[cell.test_set].swap for cell in lines}
    marks = {cell: swap.read for cell, swap in swaps.items() if swap}
    return _lines(lines, "words read (the dotted line is where twins are compared)", "separation", marks)


def blame_over_training(results: Results) -> Figure | None:
    """The largest causes of illegal predictions, epoch by epoch."""
    means: dict[DesignCell, dict[str, np.ndarray]] = {}
    for cell in results.kept:
        curves = results.curves(cell)
        if causes := sorted({cause for curve in curves for point in curve for cause in point["blame"]}):
            means[cell] = {
                cause: np.mean([[point["blame"].get(cause, 0) for point in curve] for curve in curves], axis=0)
                for cause in causes
            }
    if not means:
        return None
    totals: dict[str, float] = defaultdict(float)
    for amounts in means.values():
        for cause, by_epoch in amounts.items():
            totals[cause] += by_epoch.sum()
    largest = sorted(totals, key=lambda cause: -totals[cause])[:_MOST_CAUSES]
    title_of = _naming(means, DesignCell._fields)
    figure, panels = _panels([title_of(cell) for cell in means], "epoch", LABELS["illegal"])
    handles = {}
    for cell, amounts in means.items():
        for colour, cause in enumerate(largest):
            if cause in amounts:
                (handles[printable(cause)],) = panels[title_of(cell)].plot(amounts[cause], color=f"C{colour}")
    if any(totals.values()):
        _log_scale(figure.axes[0])
        bottom, top = figure.axes[0].get_ylim()
        figure.axes[0].set_ylim(max(bottom, 1e-4 * min(top, 1)), min(top, 1))
    _legend(figure, handles)
    return figure


def predictions_beside_exact(shown: Record) -> Figure:
    """A row of bars after each word of a sentence. Heights are square roots, which bring out small errors."""
    exact, model, vocabulary = np.array(shown["exact"]), np.array(shown["model"]), shown["vocabulary"]
    likeliest = np.argsort(-np.maximum(exact, model).max(axis=0), kind="stable")[:_MOST_WORDS]
    columns = sorted(
        likeliest, key=lambda column: (shown["categories"].get(vocabulary[column], ""), vocabulary[column])
    )
    contexts = ["(start)", *shown["sentence"][:-1]][:_MOST_WORDS]
    figure = Figure((max(6.5, 0.26 * len(columns) + 1), 0.5 * len(contexts) + 1.3), layout="constrained")
    grid = figure.subplots(len(contexts), sharex=True, squeeze=False).ravel()
    places, handles = np.arange(len(columns)), {}
    for row, (axes, word) in enumerate(zip(grid, contexts, strict=True)):
        handles["grammar"] = axes.bar(places - 0.2, np.sqrt(exact[row, columns]), 0.4, color="0.2")
        handles["learner"] = axes.bar(places + 0.2, np.sqrt(model[row, columns]), 0.4, color="white", ec="0.2", lw=0.7)
        axes.set(ylim=(0, 1), yticks=[])
        axes.set_ylabel(printable(word), rotation=0, ha="right", va="center")
    grid[-1].set_xticks(places, [printable(vocabulary[column]) for column in columns], rotation=90)
    _legend(figure, handles)
    return figure
