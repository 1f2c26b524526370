"""The picture of `surprisal --plot`: a design's conditions by region, or the first sentences word by word."""

import logging
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import ScfgError, choice, choices_hint
from scfgkit.plumbing.figures import DASHES, add_legend, line_look, save_figure, styled, with_gaps
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.plot_file import PlotFile
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.plumbing.text import printable
from scfgkit.scoring.profiles import MOST_REGIONS, Profiles
from scfgkit.scoring.region_tables import RATES, Measured, over_stretches
from scfgkit.scoring.stimuli import Stimuli

_PANELS = ("model", "condition", "none")
_EXACT, _REDUCTION = "exact grammar", "entropy reduction"
_MOST_CONDITIONS, _MOST_SENTENCES, _MOST_WORDS = 16, 8, 60
_LABEL_CHARACTERS = 24
_INCHES_A_CHARACTER = 0.078
_WIDEST_INCHES = 14
_MODEL_FILE = re.compile(r"(?:[^@]*[/\\])?([^/\\]+)\.(?:npz|grammar|[pf]?cfg|gr)(@.*)?")


class SurprisalPlot:
    def __init__(self, stimuli: Stimuli, figures: Sequence[str], measure: str, panels: str, mean: bool) -> None:
        if measure not in figures:
            raise ScfgError(f"there is no figure `{measure}` to draw; {choices_hint(str(measure), figures, 'figures')}")
        choice("panels", panels, _PANELS)
        self._name, self._measure, self._panels, self._mean = stimuli.name, measure, panels, mean or measure in RATES
        self._profiles = Profiles(stimuli) if stimuli.has_regions or stimuli.column("condition") else None
        self._sentences: dict[tuple[int, Words], dict[str, np.ndarray]] = {}
        self._total = 0
        self._first_model: str | None = None
        self._y_label = measure + ("" if measure in RATES else " (nats)" if measure == "divergence" else " (bits)")
        if self._mean and stimuli.has_regions:
            self._y_label += "\nmean per word"
        if measure == "surprisal" and "entropy_reduction" in figures:
            self._y_label = self._y_label.replace("surprisal (bits)", "bits")

    def gathering(self, batches: Iterable[Measured]) -> Iterator[Measured]:
        for batch in batches:
            self._add(batch)
            yield batch

    def _add(self, batch: Measured) -> None:
        self._first_model = batch.model if self._first_model is None else self._first_model
        series = {batch.model or self._measure: batch.figures[self._measure]}
        if self._measure == "surprisal":
            beside = {_EXACT: "exact_surprisal"} if batch.model == self._first_model else {}
            beside[_REDUCTION] = "entropy_reduction"
            series |= {source: batch.figures[name] for source, name in beside.items() if name in batch.figures}
        self._total = max(self._total, batch.before + len(batch.stimuli))
        if self._profiles:
            for source, values in series.items():
                total = partial(over_stretches, self._measure, values, mean=self._mean)
                self._profiles.add(source, batch, total, skips_undefined=self._mean)
            return
        start = 0
        for number, stimulus in enumerate(batch.stimuli[: max(0, _MOST_SENTENCES - batch.before)], batch.before):
            stop = start + len(stimulus.words)
            panel = self._sentences.setdefault((number, stimulus.words), {})
            panel.update((source, values[start:stop]) for source, values in series.items())
            start = stop

    def save(self, plot: FilePath) -> None:
        if not self._total:
            raise ScfgError(f"{self._name} holds no sentences to draw")
        inches = plot.inches if isinstance(plot, PlotFile) else None
        with styled():
            figure, numbers = self._by_region(self._profiles, inches) if self._profiles else self._by_word()
            top = figure.axes[0].get_ylim()[1]
            top = min(1.08 * top, 1.03) if self._measure in RATES else 1.08 * top
            figure.axes[0].set_ylim(0, top if top > 0.001 else 1)
        save_figure(figure, plot, numbers)

    def _by_region(self, profiles: Profiles, inches: tuple[float, float] | None) -> tuple[Figure, ResultTable]:
        everything, positions = profiles.table(), profiles.positions()
        conditions = list(dict.fromkeys(everything["condition"]))
        if not conditions:
            raise ScfgError(f"`{self._measure}` is defined at no word, so there is nothing to draw")
        if len(conditions) > _MOST_CONDITIONS or len(positions) > MOST_REGIONS or profiles.is_cut:
            logging.getLogger("scfgkit").warning(
                f"warning: the picture has only the first {_MOST_CONDITIONS} conditions and {MOST_REGIONS} regions"
            )
        conditions, positions = conditions[:_MOST_CONDITIONS], positions[:MOST_REGIONS]
        sources = _exact_last(everything["model"])
        shown: list[Any] = [
            row
            for row in everything.rows()
            if row["condition"] in conditions and row["position"] in range(MOST_REGIONS + 1)
        ]
        lines = defaultdict(list)
        for row in shown:
            lines[row["model"], row["condition"]].append([row[key] for key in ("position", "mean", "low", "high")])
        titles = {"model": sources, "condition": conditions, "none": [""]}[self._panels]
        figure, panels, has_examples = _grid(len(titles), positions, profiles.has_regions, inches)
        has_impossible = False
        for axes, title in zip(panels, titles, strict=True):
            own_sources = [title] if self._panels == "model" else sources
            own_conditions = [title] if self._panels == "condition" else conditions
            looks, keys = _looks(own_sources, own_conditions)
            for number, (line, look) in enumerate(looks.items()):
                shift = 0.3 * (number - (len(looks) - 1) / 2) / max(len(looks), 3)
                has_impossible |= _draw_line(axes, np.reshape(lines[line], (-1, 4)), shift - 1, look)
            characters = (figure.get_figwidth() - 0.6) / axes.get_gridspec().ncols / _INCHES_A_CHARACTER  # type: ignore[union-attr]
            if titles != [self._measure]:
                name = _names(sources)[title] if self._panels == "model" else title
                axes.set_title(textwrap.fill(_short(name, 100), max(8, int(characters))), size="medium")
        for axes in (axes for axes in panels if axes.get_subplotspec().is_first_col()):  # type: ignore[union-attr]
            axes.set_ylabel(self._y_label)
        add_legend(figure, keys | _impossible(has_impossible))
        least, most = (extreme(row["items"] for row in shown) for extreme in (min, max))
        items = f"{least:,} to {most:,}" if least < most else f"{most:,}"
        if most > 1 and not inches:  # a paper's figure has a caption for that
            example = "; the text is the first item's" if has_examples else ""
            figure.supxlabel(f"Means of {items} items, with 95% intervals{example}", fontsize=8)
        return figure, ResultTable.from_rows(shown, list(everything))

    def _by_word(self) -> tuple[Figure, ResultTable]:
        """A panel for each sentence, with a line for each source."""
        shown = sorted(self._sentences.items(), key=lambda panel: panel[0][0])[:_MOST_SENTENCES]
        width = min(max(len(words) for (_, words), _ in shown), _MOST_WORDS)
        figure = Figure(figsize=(max(6, 1.5 + 0.7 * width), 0.6 + 2.1 * len(shown)), layout="constrained")
        panels = figure.subplots(len(shown), sharey=True, squeeze=False)[:, 0]
        looks, keys = _looks(_exact_last(source for _, series in shown for source in series), [""])
        rows, has_impossible = [], False
        for axes, ((number, whole), series) in zip(panels, shown, strict=True):
            words = whole[:_MOST_WORDS]
            for source, values in series.items():
                points = np.array([(at, value, math.nan, math.nan) for at, value in enumerate(values[: len(words)])])
                has_impossible |= _draw_line(axes, points, 0, looks[source, ""])
                rows += [
                    {"model": source, "sentence_id": number + 1, "token_id": at, "token": word, self._measure: value}
                    for at, (word, value) in enumerate(zip(words, values.tolist(), strict=False), 1)
                ]
            _set_ticks(axes, list(map(_short, words)), is_crowded=max(map(len, words)) > 8)
            part = f"the first {len(words)} of {len(whole):,} words" if len(whole) > len(words) else ""
            axes.set(xlim=(-0.6, width - 0.4), xlabel=part, ylabel=self._y_label)
        add_legend(figure, keys | _impossible(has_impossible))
        if self._total > len(shown):
            figure.supxlabel(f"The first {len(shown)} of {self._total:,} sentences", fontsize=8)
        return figure, ResultTable.from_rows(rows)


def _exact_last(sources: Iterable[str]) -> list[str]:
    return sorted(dict.fromkeys(sources), key=lambda source: source == _EXACT)


def _names(sources: list[str]) -> dict[str, str]:
    """A model's file goes without its folder and extension, unless those tell two apart."""
    names = {each: "".join(match.groups("")) if (match := _MODEL_FILE.fullmatch(each)) else each for each in sources}
    return names if len(set(names.values())) == len(names) else {each: each for each in sources}


def _grid(
    count: int, positions: list[tuple[str, list[str]]], has_regions: bool, inches: tuple[float, float] | None
) -> tuple[Figure, list[Axes], bool]:
    """Also whether the labels show an item's text, which a small figure has no room for."""

    def width_of(labels: list[str]) -> float:
        return len(labels) * max(
            0.3, _INCHES_A_CHARACTER * max(len(line) for each in labels for line in each.split("\n"))
        )

    labels = [_label(name, texts, has_regions) for name, texts in positions]
    width = max(3.6, width_of(labels))
    room = inches[0] - 0.6 if inches else max(_WIDEST_INCHES, width)
    columns = max(1, min(count, int(room / (min(width, 2.2) if inches else width))))
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    if not (has_examples := width_of(labels) <= room / columns):
        labels = [_short(name) for name, _ in positions]
    figure = Figure(figsize=inches or (1 + width * columns, 1.2 + 2.6 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).ravel())
    for unused in panels[count:]:
        unused.remove()
    for axes in panels[:count]:
        _set_ticks(axes, labels, is_crowded=width_of(labels) > room / columns)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    return figure, panels[:count], has_examples


def _set_ticks(axes: Axes, labels: list[str], is_crowded: bool) -> None:
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slanted)
    axes.grid(axis="y", color="0.92")


def _looks(
    sources: list[str], conditions: list[str]
) -> tuple[dict[tuple[str, str], dict[str, Any]], dict[str, Line2D]]:
    """Each line's look, and the legend. Where both vary, markers tell the conditions, and dashes the sources."""
    if len(sources) == 1 or len(conditions) == 1:
        pairs = [(source, condition) for source in sources for condition in conditions]
        looks = {pair: line_look(number) for number, pair in enumerate(pairs)}
        names = _names(sources).values() if len(sources) > 1 else conditions if len(conditions) > 1 else []
        return looks, {name: Line2D([], [], **line_look(number)) for number, name in enumerate(names)}
    fills = {
        source: {"linestyle": DASHES[at % len(DASHES)], **({"markerfacecolor": "white"} if (at + at // 4) % 2 else {})}
        for at, source in enumerate(sources)
    }
    looks = {(source, name): line_look(at) | fills[source] for at, name in enumerate(conditions) for source in sources}
    keys: dict[str, dict[str, Any]] = {name: line_look(at) | {"linestyle": ""} for at, name in enumerate(conditions)}
    # The space keeps a model apart from a condition of the same name.
    keys |= {f"{name} ": line_look(0) | fills[source] | {"color": "0.4"} for source, name in _names(sources).items()}
    return looks, {name: Line2D([], [], **look) for name, look in keys.items()}


def _draw_line(axes: Axes, points: np.ndarray, shift: float, look: dict[str, Any]) -> bool:
    """Points are a place, a mean and its interval. Gives whether any is infinite, and so drawn at the top."""
    places, means, lows, highs = points.T
    is_infinite = np.isinf(means)
    means = np.where(is_infinite, math.nan, means)
    x, y, margins = with_gaps(places + shift, means, (highs - lows) / 2)
    axes.errorbar(x, y, margins, capsize=2, elinewidth=0.8, linewidth=1.2, **look)
    for place in places[is_infinite] + shift:
        axes.plot(place, 0.96, "^", color=look["color"], transform=axes.get_xaxis_transform(), clip_on=False)
    return bool(is_infinite.any())


def _impossible(is_shown: bool) -> dict[str, Line2D]:
    return {"impossible": Line2D([], [], color="0.3", marker="^", linestyle="")} if is_shown else {}


def _label(name: str, texts: list[str], has_regions: bool) -> str:
    """The region's name, and what the first item has there, if that is short."""
    lines = [_short(f"“{text}”" if has_regions else text) for text in texts]
    lines = lines if len(lines) <= 2 else [lines[0], "…"]
    return "\n".join([_short(name), *lines] if has_regions or not lines else lines)


def _short(text: str, most: int = _LABEL_CHARACTERS) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 1]}…")
