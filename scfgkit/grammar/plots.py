"""The figures of `scfg predict` and `scfg check`."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scfgkit.inference.summary import Statistics
from scfgkit.plumbing.figures import COLOUR, save_figure, styled
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.result_table import ResultTable
from scfgkit.plumbing.text import printable

_MOST_BARS = 40
_LABEL_CHARACTERS = 40
_TITLE_CHARACTERS = 60


@styled()
def plot_next_word(
    path: FilePath, prefix: str, distribution: Mapping[str, float], top: int | None = None, rest: str | None = None
) -> None:
    """Draw at `path`, a .png, .pdf or .svg, bars for the `top` words of a `distribution`.

    The title says that they follow the `prefix`, and come before any `rest`.

    >>> scfgkit.plot_next_word("next.svg", "dog that", scfgkit.load("oz").predict("dog that"))
    """
    most = min(top or _MOST_BARS, 5 * _MOST_BARS)
    figure = Figure(figsize=(7, 1.4 + 0.25 * min(len(distribution), most)), layout="constrained")
    shown = prefix if len(prefix) <= _TITLE_CHARACTERS else f"…{prefix[-_TITLE_CHARACTERS:]}"
    title = f"After “{printable(shown)}”" if prefix else "The first word"
    if rest is not None:
        after = rest if len(rest) <= _TITLE_CHARACTERS // 2 else f"{rest[: _TITLE_CHARACTERS // 2]}…"
        before = prefix if len(prefix) <= _TITLE_CHARACTERS // 2 else f"…{prefix[-_TITLE_CHARACTERS // 2 :]}"
        title = f"“{printable(f'{before} ___ {after}'.strip())}”"
    drawn = _bars(figure.subplots(), distribution, most, title, "probability")
    save_figure(figure, path, ResultTable(word=list(drawn), probability=list(drawn.values())))


@styled()
def plot_statistics(path: FilePath, statistics: Statistics) -> None:
    """Draw at `path`, a .png, .pdf or .svg, the lengths, words and nonterminals of a grammar's `statistics`.

    >>> scfgkit.plot_statistics("coin.svg", scfgkit.loads('S -> "heads" | "tails"').statistics())
    """
    figure = Figure(figsize=(14, 7), layout="constrained")
    lengths, words, uses = figure.subplots(1, 3)
    lengths.bar(list(statistics.lengths), list(statistics.lengths.values()), color=COLOUR)
    lengths.xaxis.set_major_locator(MaxNLocator(integer=True))
    rest = f" ({statistics.longer:.2g} of the probability is longer)" if statistics.longer else ""
    lengths.set(
        title=f"Sentence length: mean {statistics.mean_length:.4g}", xlabel=f"words{rest}", ylabel="probability"
    )
    drawn: dict[str, Mapping[Any, float]] = {"length": statistics.lengths}
    for axes, values, title in [
        (words, statistics.word_frequencies, "Words"),
        (uses, statistics.nonterminal_uses, "Nonterminals"),
    ]:
        ranked = dict(sorted(values.items(), key=lambda pair: -pair[1]))
        drawn[title.lower()[:-1]] = _bars(axes, ranked, _MOST_BARS, title, "expected number in a sentence")
    if statistics.entropy is not None:
        figure.suptitle(f"Entropy: {statistics.entropy:.3f} ± {statistics.entropy_standard_error:.3f} bits per word")
    rows = ({"panel": panel, "name": name, "value": each[name]} for panel, each in drawn.items() for name in each)
    save_figure(figure, path, ResultTable.from_rows(rows))


def _bars(axes: Axes, values: Mapping[str, float], most: int, title: str, unit: str) -> dict[str, float]:
    shown = dict(list(values.items())[:most])
    bars = axes.barh(range(len(shown)), [0 if math.isinf(value) else value for value in shown.values()], color=COLOUR)
    axes.bar_label(bars, [f"{value:.3g}" for value in shown.values()], padding=3, fontsize=8)
    axes.set_yticks(range(len(shown)), [printable(name[:_LABEL_CHARACTERS]) for name in shown])
    axes.margins(x=0.1)
    part = f" (the top {most} of {len(values):,})" if len(values) > most else ""
    axes.set(title=title + part, xlabel=unit, ylim=(len(shown) - 0.4, -0.6))
    return shown
