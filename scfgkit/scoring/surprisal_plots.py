"""The picture of `surprisal --plot`: a design's conditions by region, or the first sentences word by word."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scfgkit.corpora.sentences import Words
from scfgkit.plain.scfg import Array
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.figures import STYLE, save_figure
from scfgkit.plumbing.progress import note
from scfgkit.plumbing.text import printable
from scfgkit.scoring.profiles import Profiles, Slot
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimuli import Stimuli

_EXACT = "exact grammar"
# Okabe and Ito's, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_MARKERS = "osDv"
_MOST_CONDITIONS = 16
_MOST_SLOTS = 40
MOST_PANELS = 8
_MOST_WORDS = 60
_LABEL_CHARACTERS = 24


class SurprisalPlot:
    def __init__(self, stimuli: Stimuli) -> None:
        self._name = stimuli.name
        self._profiles = Profiles(stimuli) if stimuli.has_regions or stimuli.column("condition") else None
        self._sentences: dict[tuple[int, Words], dict[str, np.ndarray]] = {}
        self._total = 0
        self._first_model: str | None = None

    def gathering(self, batches: Iterable[Measured]) -> Iterator[Measured]:
        for batch in batches:
            self._add(batch)
            yield batch

    def _add(self, batch: Measured) -> None:
        self._first_model = batch.model if self._first_model is None else self._first_model
        series = {batch.model or "surprisal": batch.figures["surprisal"]}
        if "exact_surprisal" in batch.figures and batch.model == self._first_model:
            series[_EXACT] = batch.figures["exact_surprisal"]
        if "entropy_reduction" in batch.figures:
            series["entropy reduction"] = batch.figures["entropy_reduction"]
        self._total = max(self._total, batch.before + len(batch.stimuli))
        if self._profiles:
            for source, values in series.items():
                self._profiles.add(source, batch, values)
            return
        start = 0
        for number, stimulus in enumerate(batch.stimuli[: max(0, MOST_PANELS - batch.before)], batch.before):
            stop = start + len(stimulus.words)
            panel = self._sentences.setdefault((number, stimulus.words), {})
            panel.update((source, values[start:stop]) for source, values in series.items())
            start = stop

    def save(self, path: str) -> None:
        if not self._total:
            raise ScfgError(f"{self._name} holds no sentences to draw")
        if self._profiles:
            _plot_profiles(path, self._profiles)
        else:
            panels = sorted(self._sentences.items(), key=lambda panel: panel[0][0])[:MOST_PANELS]
            plot_surprisals(path, [(words, series) for (_, words), series in panels], total=self._total)


@rc_context(STYLE)  # type: ignore[arg-type]
def _plot_profiles(path: str, profiles: Profiles) -> None:
    sources = sorted(profiles.sources, key=lambda source: source == _EXACT)
    conditions, slots = list(profiles.conditions)[:_MOST_CONDITIONS], profiles.slots[:_MOST_SLOTS]
    if len(conditions) < len(profiles.conditions) or len(slots) < len(profiles.slots):
        note(f"warning: the picture has only the first {len(conditions)} conditions and {len(slots)} regions")
    labels = [_label(profiles, slot) for slot in slots]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    width = max(3.2, len(slots) * max(0.5, 0.085 * longest))
    shape = (1, len(sources)) if width * len(sources) <= 14 else (len(sources), 1)
    figure = Figure(figsize=(1 + width * shape[1], 1.2 + 2.6 * shape[0]), layout="constrained")
    panels = figure.subplots(*shape, sharey=True, squeeze=False).ravel()
    has_impossible = False
    for axes, source in zip(panels, sources, strict=True):
        for number, condition in enumerate(conditions):
            shift = 0.3 * (number - (len(conditions) - 1) / 2) / max(len(conditions), 3)
            estimates = [profiles.estimate(source, condition, slot) for slot in slots]
            points = [(place + shift, *estimate) for place, estimate in enumerate(estimates) if estimate]
            has_impossible |= _draw_line(axes, np.reshape(points, (-1, 3)), number)
        axes.set_xticks(range(len(slots)), labels)
        axes.set(title="" if sources == ["surprisal"] else _short(source, 60), xlim=(-0.5, len(slots) - 0.5))
        axes.grid(axis="y", color="0.92")
    panels[0].set_ylim(0, 1.08 * panels[0].get_ylim()[1])
    for axes in panels[: shape[0]]:
        axes.set_ylabel("bits" if "entropy reduction" in sources else "surprisal (bits)")
    keys = [Line2D([], [], label=_short(name), **_look(number)) for number, name in enumerate(conditions) if name]
    keys += [Line2D([], [], color="0.3", marker="^", linestyle="", label="impossible")] * has_impossible
    if keys:
        figure.legend(handles=keys, loc="outside upper center", ncols=min(len(keys), 2 + 2 * shape[1]), frameon=False)
    if len(profiles.items) > 1:
        example = "the text is the first item's"
        figure.supxlabel(f"Means of {len(profiles.items):,} items, with 95% intervals; {example}", fontsize=9)
    save_figure(figure, path)


def _draw_line(axes: Axes, points: np.ndarray, number: int) -> bool:
    """Points are a place, a mean and a margin. Gives whether any is infinite, and so drawn at the top."""
    places, means, margins = points.T
    is_infinite = np.isinf(means)
    axes.errorbar(places, np.where(is_infinite, math.nan, means), margins, capsize=2, markersize=4, **_look(number))
    tops = np.full(is_infinite.sum(), 0.97)
    axes.plot(places[is_infinite], tops, "^", color=_look(number)["color"], transform=axes.get_xaxis_transform())
    return bool(is_infinite.any())


def _look(number: int) -> dict:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[(number + number // 8) % len(_MARKERS)]}


def _label(profiles: Profiles, slot: Slot) -> str:
    """The region's name, and what the first item has there, if that is short."""
    texts = list(dict.fromkeys(profiles.examples[slot].values()))
    lines = texts if len(texts) <= 2 else [texts[0], "…"]
    if profiles.has_regions or not lines:
        lines = [slot[0], *(f"“{line}”" if line in texts else line for line in lines)]
    return "\n".join(map(_short, lines))


def _short(text: str, most: int = _LABEL_CHARACTERS) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 1]}…")


@rc_context(STYLE)  # type: ignore[arg-type]
def plot_surprisals(path: str, sentences: Sequence[tuple[Sequence[str], Mapping[str, Array]]], total: int = 0) -> None:
    """A panel for each sentence, with a line for each named figure, in bits. An infinite one is marked at the top."""
    shown = [(words[:_MOST_WORDS], len(words), figures) for words, figures in sentences[:MOST_PANELS]]
    width = max((len(words) for words, _, _ in shown), default=1)
    figure = Figure(figsize=(max(6, 1.5 + 0.7 * width), 0.6 + 2.1 * max(len(shown), 1)), layout="constrained")
    panels = figure.subplots(max(len(shown), 1), sharey=True, squeeze=False)[:, 0]
    lines = {}
    for axes, (words, length, figures) in zip(panels, shown, strict=False):
        for (name, values), colour, marker in zip(figures.items(), cycle(_COLOURS), cycle("os^Dv"), strict=False):
            bits = np.asarray(values[: len(words)], dtype=float)
            finite = np.where(np.isinf(bits), np.nan, bits)
            (lines[printable(name)],) = axes.plot(finite, color=colour, marker=marker, markersize=5, clip_on=False)
            for place in np.flatnonzero(np.isinf(bits)).tolist():
                axes.text(
                    place, 1, "∞", color=colour, size=14, ha="center", va="top", transform=axes.get_xaxis_transform()
                )
        labels = [printable(word[:_LABEL_CHARACTERS]) for word in words]
        is_crowded = max(map(len, labels)) > 8
        axes.set_xticks(range(len(words)), labels, rotation=30 * is_crowded, ha="right" if is_crowded else "center")
        axes.grid(axis="y", alpha=0.3)
        part = f"the first {len(words)} of {length:,} words" if length > len(words) else ""
        axes.set(xlim=(-0.6, width - 0.4), xlabel=part, ylabel="bits")
    if shown:
        panels[0].set_ylim(0, 1.1 * max(panels[0].get_ylim()[1], 1))
        title = f"the first {len(shown)} of {total:,} sentences" if total > len(shown) else None
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=3, frameon=False, title=title)
    save_figure(figure, path)
