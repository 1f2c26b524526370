"""The pictures of a study's report. Each function gives a figure with its numbers, or None if it would be empty."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scfgkit.plumbing.figures import add_legend, line_look, log_scale
from scfgkit.plumbing.text import printable
from srn.study.columns import LABELS
from srn.study.plan import DesignCell
from srn.study.results import Results
from srn.study.running import Record
from srn.study.statistics import mean_and_error

_PANELS_IN_A_ROW = 3
_TITLE_CHARACTERS = 40
_MARKERS_ON_A_LINE = 10
_MOST_WORDS = 60
_MOST_CAUSES = 8
_LOG_TICKS = (1, 3)
_HATCHES = ("", "///", "...", "xxx", "\\\\\\", "---", "|||")


class Drawing(NamedTuple):
    figure: Figure
    numbers: list[dict[str, Any]]


def naming(cells: Iterable[Any], fields: Sequence[str]) -> Callable[[Any], str]:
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
        return naming(cells, ("test_set",)), naming(cells, ("condition",))
    return naming(cells, ("condition", "test_set")), naming(cells, ("regimen", "learner"))


def _bar_look(number: int) -> dict[str, Any]:
    return {"color": line_look(number)["color"], "hatch": _HATCHES[number % len(_HATCHES)], "edgecolor": "white"}


def _summary(sample: Sequence[float] | np.ndarray) -> dict[str, Any]:
    mean, error = mean_and_error(sample)
    return {"runs": len(sample), "mean": mean, "standard_error": error}


def spread(count: int) -> np.ndarray:
    """Places from -0.5 to 0.5 for so many dots, in an order that says nothing of their values."""
    return (np.random.default_rng(0).permutation(count) + 0.5) / count - 0.5


def _dots(axes: Axes, place: float, width: float, kept: np.ndarray, left_out: np.ndarray) -> dict[str, Any]:
    """Gives the keys for the legend."""
    places = place + width * spread(len(kept) + len(left_out))
    marks = {}
    if len(kept):
        (marks["a run"],) = axes.plot(places[: len(kept)], kept, "o", mfc="white", mec="0.1", ms=3, mew=0.5)
    if len(left_out):
        (marks["a run not in the mean"],) = axes.plot(places[len(kept) :], left_out, "x", color="0.1", ms=3, mew=0.6)
    return marks


def bars(results: Results, measure: str) -> Drawing | None:
    """The mean and standard error of each cell, with a dot for each run, and any published figure marked."""
    cells = [cell for cell in results.kept if np.isfinite(results.sample(cell, measure)).any()]
    if not cells:
        return None
    group_of, series_of = _groups_and_series(cells)
    groups, series = defaultdict(list), list(dict.fromkeys(map(series_of, cells)))
    for cell in cells:
        groups[group_of(cell)].append(cell)
    figure = Figure((min(30, max(6.5, 0.32 * len(cells) + 0.3 * len(groups))), 3.8), layout="constrained")
    axes, handles, numbers = figure.subplots(), {}, []
    width = 0.8 / max(map(len, groups.values()))
    published = {entry.cell: entry.value for entry in results.study.published if entry.measure == measure}
    marks: dict[str, Any] = {}
    for number, members in enumerate(groups.values()):
        for rank, cell in enumerate(members):
            place, label = number + (rank - (len(members) - 1) / 2) * width, series_of(cell)
            row = _summary(sample := results.sample(cell, measure))
            numbers.append(cell._asdict() | row | {"published": published.get(cell)})
            if math.isfinite(row["mean"]):
                handles[label] = axes.bar(place, row["mean"], width, alpha=0.6, **_bar_look(series.index(label)))
                axes.errorbar(place, row["mean"], row["standard_error"], color="black", capsize=3, zorder=3)
            if len(results.all_runs[cell]) > 1:
                marks |= _dots(axes, place, 0.7 * width, sample, results.left_out(cell, measure))
            if cell in published:
                (marks["published"],) = axes.plot(place, published[cell], "D", color="#d55e00", mec="black", zorder=4)
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, groups)) > 55 else {}
    axes.set_xticks(range(len(groups)), list(groups), **slanted)
    axes.set_ylabel(LABELS[measure])
    add_legend(figure, {**handles, **marks})
    return Drawing(figure, numbers)


def panels(titles: Sequence[str], x_label: str, y_label: str, columns: int = 0) -> tuple[Figure, list[Axes]]:
    columns = columns or min(len(titles), _PANELS_IN_A_ROW)
    rows = math.ceil(len(titles) / columns)
    figure = Figure((max(7.5, 3.1 * columns), 1.6 + 2.3 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for unused in grid[len(titles) :]:
        unused.remove()
    for title, axes in zip(titles, grid, strict=False):
        axes.set_title(textwrap.fill(title, _TITLE_CHARACTERS))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.supxlabel(x_label)
    figure.supylabel(y_label)
    return figure, list(grid[: len(titles)])


def _line(axes: Axes, places: Sequence[int], values: Any, number: int) -> Any:
    return axes.plot(places, values, markevery=math.ceil(len(places) / _MARKERS_ON_A_LINE), **line_look(number))[0]


def _lines(
    lines: dict[DesignCell, dict[int, list[float]]],
    place: str,
    x_label: str,
    measure: str,
    marks: Mapping[DesignCell, int] = {},
) -> Drawing | None:
    """A panel for each group, with a line for each series. A dotted line stands at a cell's mark."""
    cells = [cell for cell, samples in lines.items() if any(np.isfinite(sample).all() for sample in samples.values())]
    if not cells:
        return None
    panel_of, series_of = _groups_and_series(cells)
    titles, series = (list(dict.fromkeys(map(name_of, cells))) for name_of in (panel_of, series_of))
    figure, grid = panels(titles, x_label, LABELS[measure])
    handles, numbers = {}, []
    for cell in cells:
        axes, label, places = grid[titles.index(panel_of(cell))], series_of(cell), list(lines[cell])
        rows = [cell._asdict() | {place: at} | _summary(sample) for at, sample in lines[cell].items()]
        means, errors = np.transpose([(row["mean"], row["standard_error"]) for row in rows])
        handles[label] = _line(axes, places, means, series.index(label))
        axes.fill_between(places, means - errors, means + errors, color=handles[label].get_color(), alpha=0.25, lw=0)
        if cell in marks:
            axes.axvline(marks[cell], color="0.4", linestyle=":", lw=1)
        numbers += rows
    add_legend(figure, handles)
    return Drawing(figure, numbers)


def learning_curves(results: Results) -> Drawing | None:
    conditions = results.study.conditions.values()
    stages = [stage for each in conditions for regimen in each.regimens for stage in each.tested_stages(regimen)]
    time = "step" if all(stage.schedule for stage in stages) else "epoch"
    lines = {
        cell: {
            points[0][time]: [point["divergence"] for point in points]
            for points in zip(*results.curves(cell), strict=True)
        }
        for cell in results.kept
    }
    drawing = _lines(lines, time, time, "divergence")
    if drawing and any(min(sample) > 0 for samples in lines.values() for sample in samples.values()):
        log_scale(drawing.figure.axes[0], _LOG_TICKS)
    return drawing


def illegal_by_position(results: Results) -> Drawing | None:
    lines = {cell: results.by("positions", cell, "illegal") for cell in results.kept}
    return _lines(lines, "position", "position in the sentence", "illegal")


def divergence_by_length(results: Results) -> Drawing | None:
    """A test set of just one length is left out."""
    lines = {cell: line for cell in results.kept if len(line := results.by("lengths", cell, "divergence")) > 1}
    return _lines(lines, "length", "length of the sentence", "divergence")


def separation_by_position(results: Results) -> Drawing | None:
    lines = {cell: results.by("twins", cell, "separation") for cell in results.kept}
    swaps = {cell: results.study.conditions[cell.condition].tests[cell.test_set].swap for cell in lines}
    marks = {cell: swap.read for cell, swap in swaps.items() if swap}
    return _lines(lines, "position", "words read (the dotted line is where twins are compared)", "separation", marks)


def blame_over_training(results: Results) -> Drawing | None:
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
    figure, grid = panels(list(map(naming(means, DesignCell._fields), means)), "epoch", LABELS["illegal"])
    handles, numbers = {}, []
    for axes, (cell, amounts) in zip(grid, means.items(), strict=True):
        for cause in filter(amounts.__contains__, largest):
            values = amounts[cause].tolist()
            handles[cause] = _line(axes, range(len(values)), values, largest.index(cause))
            numbers += [cell._asdict() | {"cause": cause, "epoch": at, "mean": mean} for at, mean in enumerate(values)]
    if any(totals.values()):
        log_scale(grid[0], _LOG_TICKS)
        bottom, top = grid[0].get_ylim()
        grid[0].set_ylim(max(bottom, 1e-4 * min(top, 1)), min(top, 1))
    add_legend(figure, handles)
    return Drawing(figure, numbers)


def predictions_beside_exact(shown: Record) -> Drawing:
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
    add_legend(figure, handles)
    numbers = [
        {"position": row + 1, "after": word, "word": vocabulary[at]}
        | {"exact": shown["exact"][row][at], "learner": shown["model"][row][at]}
        for row, word in enumerate(contexts)
        for at in columns
    ]
    return Drawing(figure, numbers)
