"""Sentences as paths through principal components, beside a cluster tree of the words' mean states."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from scfgkit import LimitError, ResultTable, ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing import limits
from scfgkit.plumbing.figures import COLOUR, styled
from scfgkit.plumbing.text import printable
from srn.hidden.states import mean_states, principal_components

_MOST_WORDS = 60
_MOST_DOTS = 3000
_PANEL_INCHES = 3.9
# Where a label may go, in points from its dot, and about how much room a letter takes.
_SPOTS = [(side, rise) for rise in (4, -11, 14, -21, 24, -31) for side in (1, -1)]
_LETTER = (5.2, 10)


def _label(axes: Axes, points: np.ndarray, words: Words, span: np.ndarray) -> None:
    """Each word by its dot, in the first spot that is free of dots and of earlier words."""
    places = points / span * _PANEL_INCHES * 55
    taken = [(x, y - _LETTER[1] * 0.35, 0.0) for x, y in places]
    for number, (word, point, (x, y)) in enumerate(zip(words, points, places, strict=True), 1):
        text = printable(f"{number} {word}")
        width = _LETTER[0] * len(text)
        for side, rise in _SPOTS:
            box = (x + side * (3 + width / 2), y + rise, width)
            if all(abs(box[0] - at) > (width + wide) / 2 or abs(box[1] - up) >= _LETTER[1] for at, up, wide in taken):
                break
        taken.append(box)
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
        align = "left" if side > 0 else "right"
        axes.annotate(text, point, (3 * side, rise), textcoords="offset points", ha=align, size=8.5, bbox=backing)


def _draw_path(axes: Axes, cloud: np.ndarray, points: np.ndarray, words: Words) -> None:
    axes.scatter(cloud[:_MOST_DOTS, 0], cloud[:_MOST_DOTS, 1], s=3, color="0.85", linewidths=0)
    axes.scatter(points[:, 0], points[:, 1], s=14, color=COLOUR, zorder=4)
    for start, stop in pairwise(points):
        axes.annotate("", stop, start, arrowprops={"arrowstyle": "-|>", "color": COLOUR, "lw": 0.9})
    _label(axes, points, words, np.ptp(cloud, axis=0).clip(1e-12))
    axes.margins(0.12)
    axes.set_title(textwrap.fill(printable(" ".join(words[:-1])), 52, max_lines=2, placeholder=" …"), size=9)


def _draw_tree(axes: Axes, means: Mapping[str, np.ndarray], categories: Mapping[str, str]) -> list[dict]:
    words = list(means)
    links = hierarchy.linkage(np.array(list(means.values())), "average", optimal_ordering=True)
    names = list(map(printable, words))
    tree = hierarchy.dendrogram(
        links, ax=axes, orientation="left", labels=names, leaf_font_size=8.5, link_color_func=lambda _: "0.35"
    )
    kinds = [categories.get(words[leaf], words[leaf]) for leaf in tree["leaves"]]
    shared = sorted({kind for kind in kinds if kinds.count(kind) > 1})
    for label, kind in zip(axes.get_yticklabels(), kinds, strict=True):
        label.set_color(f"C{shared.index(kind)}" if kind in shared else "black")
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("distance between mean states")
    clusters = list(words)
    for one, other, _, _ in links.tolist():
        clusters.append(f"({clusters[int(one)]} {clusters[int(other)]})")
    joined = zip(clusters[len(words) :], links[:, 2].tolist(), strict=True)
    return [{"panel": "tree", "label": cluster, "x": distance} for cluster, distance in joined]


@styled()
def hidden_figure(
    corpus: Sequence[Words],
    states: np.ndarray,
    paths: Mapping[Words, np.ndarray],
    categories: Mapping[str, str],
    components: tuple[int, int],
) -> tuple[Figure, ResultTable]:
    """The components and the means are those of the `corpus`. `paths` has the states of each sentence to draw."""
    if len(paths) > limits.DRAWN_SENTENCES:
        raise LimitError(f"a picture can show {limits.DRAWN_SENTENCES} sentences at most; is each one in quotes?")
    if max(components) > states.shape[1]:
        raise ScfgError(f"there is no component {max(components)}: the layer's size is {states.shape[1]}")
    found, chosen = principal_components(states), [number - 1 for number in components]
    means = mean_states(states, [word for sentence in corpus for word in sentence], _MOST_WORDS)
    if len(means) < 2:
        raise ScfgError("the sentences have no words, so there is nothing to draw")
    columns = math.ceil(math.sqrt(len(paths))) if len(paths) > 3 else len(paths)
    rows = math.ceil(len(paths) / columns)
    size = (_PANEL_INCHES * columns + 3, max(_PANEL_INCHES * rows, 0.15 * len(means) + 0.7))
    figure = Figure(size, layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=[_PANEL_INCHES * columns, 3])
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    grid = left.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for unused in grid[len(paths) :]:
        unused.remove()
    cloud = found.project(states)[:, chosen]
    drawn = []
    for axes, (words, path) in zip(grid, paths.items(), strict=False):
        _draw_path(axes, cloud, points := found.project(path)[:, chosen], words)
        drawn += _rows(" ".join(words), words, points)
    for name, number in zip((left.supxlabel, left.supylabel), components, strict=True):
        name(f"principal component {number} ({found.shares[number - 1]:.0%} of the variance)", size=10)
    drawn += _draw_tree(right.subplots(), means, categories)
    drawn += _rows("corpus", [word for sentence in corpus for word in sentence], cloud[:_MOST_DOTS])
    return figure, ResultTable.from_rows(drawn)


def _rows(panel: str, words: Sequence[str], points: np.ndarray) -> list[dict]:
    return [
        {"panel": panel, "label": word, "x": x, "y": y} for word, (x, y) in zip(words, points.tolist(), strict=False)
    ]
