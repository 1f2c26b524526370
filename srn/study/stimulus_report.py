"""The part of a report on stimuli: a figure by region, and the verdict of each formula. The unit is the run."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from scfgkit.plumbing.figures import add_legend, line_look, with_gaps
from scfgkit.plumbing.text import printable
from scfgkit.scoring.profiles import MOST_REGIONS, Profiles, mean_and_margin
from scfgkit.scoring.region_tables import RATES, Measured, over_stretches
from srn.study.columns import STIMULUS_MEASURES
from srn.study.figures import Drawing, naming, panels, spread
from srn.study.folder import file_name
from srn.study.markdown import CELL_HEADINGS, escaped, estimate, table
from srn.study.plan import DesignCell, Run
from srn.study.stimulus_results import ScoredSet, StimulusResults

_KEYS = ("condition", "regimen", "learner", "epoch")
_LABEL_CHARACTERS = 24
_CHARACTERS_UNDER_A_PANEL = 40


@dataclass(frozen=True)
class _Panel:
    """A cell's kept runs at one epoch, which is None for a model that is not trained."""

    condition: str
    regimen: str
    learner: str
    epoch: int | None
    scored: ScoredSet
    figures: list[dict[str, np.ndarray]]


def _panels(stimuli: StimulusResults, scored: ScoredSet) -> Iterator[_Panel]:
    """At those of the plan's epochs that all of a cell's runs have, or else at the last."""
    condition = stimuli.results.study.conditions[scored.plan.condition]
    for regimen, learner in condition.cells:
        cell = DesignCell(condition.name, regimen, learner, next(iter(condition.tests)))
        runs = [Run(*cell[:3], record["replication"]) for record in stimuli.results.kept.get(cell, [])]
        # A model that is not trained is the same in every replication.
        runs = [run for run in runs if run in scored.files][: None if condition.regimens[regimen] else 1]
        if scores := list(map(scored.scores, runs)):
            shared = set.intersection(*map(set, scores))
            for epoch in sorted(shared.intersection(scored.plan.epochs)) or [max(shared)]:
                shown = epoch if condition.regimens[regimen] else None
                yield _Panel(*cell[:3], shown, scored, [each[epoch] for each in scores])


def _profiles(panel: _Panel) -> Profiles:
    """With each run as a source."""
    closed, measure = panel.scored.stimuli.closed, panel.scored.plan.measure
    profiles = Profiles(closed)
    for number, figures in enumerate(panel.figures):
        total = partial(over_stretches, measure, figures[measure], mean=measure in RATES)
        profiles.add(str(number), Measured(list(closed.each), 0, figures), total, skips_undefined=True)
    return profiles


def _interval(sample: Sequence[float]) -> dict[str, Any]:
    mean, margin = mean_and_margin(np.array(sample))
    return {"runs": len(sample), "mean": mean, "low": mean - margin, "high": mean + margin}


def _draw_panel(axes: Axes, panel: _Panel, handles: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Gives the numbers drawn. A condition has the same look in every panel, by its place in `handles`."""
    profiles = _profiles(panel)
    samples: dict[Any, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in profiles.table().rows():
        samples[row["condition"]][row["position"], row["region"]].append(row["mean"])
    for rank, (condition, by_place) in enumerate(samples.items()):
        handles.setdefault(condition, None)
        look, shift = line_look(list(handles).index(condition)), 0.12 * (rank - (len(samples) - 1) / 2)
        rows = [
            {"item_condition": condition, "position": position, "region": region} | _interval(sample)
            for (position, region), sample in by_place.items()
        ]
        places, means, highs = (np.array([row[name] for row in rows]) for name in ("position", "mean", "high"))
        places, finite = places + shift, np.where(np.isinf(means), math.nan, means)
        x, y, margins = with_gaps(places, finite, highs - finite)
        handles[condition] = axes.errorbar(x, y, margins, capsize=2, **look)
        for place, sample in zip(places, by_place.values(), strict=True):
            if len(sample) > 1:
                axes.plot(place + 0.1 * spread(len(sample)), sample, ".", color=look["color"], alpha=0.35, markersize=3)
            if np.isinf(sample).any():
                axes.text(
                    place, 1, "∞", color=look["color"], ha="center", va="top", transform=axes.get_xaxis_transform()
                )
        yield from ({key: getattr(panel, key) for key in _KEYS} | row for row in rows)
    labels = [printable(name[:_LABEL_CHARACTERS]) for name, _ in profiles.positions()]
    is_crowded = len(labels) * max(map(len, labels)) > _CHARACTERS_UNDER_A_PANEL
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(1, len(labels) + 1), labels, **slanted)
    axes.set_xlim(0.5, len(labels) + 0.5)


def by_region(shown: Sequence[_Panel]) -> Drawing:
    has_several_regimens = len({(each.learner, each.regimen) for each in shown}) > len({each.learner for each in shown})
    name_of = naming(shown, ("learner", "condition", *(["regimen"] if has_several_regimens else [])))
    titles = [name_of(panel) + (f", epoch {panel.epoch}" if panel.epoch is not None else "") for panel in shown]
    figure, grid = panels(titles, "region", STIMULUS_MEASURES[shown[0].scored.plan.measure], 2 * (len(shown) == 4))
    handles: dict[str, Any] = {}
    numbers = [row for axes, panel in zip(grid, shown, strict=True) for row in _draw_panel(axes, panel, handles)]
    grid[0].set_ylim(bottom=0)
    add_legend(figure, {condition: handle for condition, handle in handles.items() if condition})
    return Drawing(figure, numbers)


def _verdicts(panel: _Panel) -> Iterator[tuple[object, ...]]:
    for by_run in zip(*map(panel.scored.verdicts, panel.figures), strict=True):
        shares = [each["accuracy"] for each in by_run]
        most = f"{sum(share > 0.5 for share in shares)} of {len(shares)}"
        unknown = max(each["undefined"] for each in by_run)
        share = estimate(shares) + (f" (undefined, and so failed, for up to {unknown} items)" if unknown else "")
        cell = panel.condition, panel.regimen, panel.learner, "" if panel.epoch is None else panel.epoch
        yield *cell, by_run[0]["formula"], share, most


def stimulus_section(stimuli: StimulusResults, picture: Callable[[str, Drawing], str]) -> Iterator[str]:
    """`picture` saves a drawing under a name, and gives the Markdown that shows it."""
    yield from map(escaped, stimuli.warnings())
    for name in dict.fromkeys(each.plan.name for each in stimuli.sets):
        if shown := [panel for each in stimuli.sets if each.plan.name == name for panel in _panels(stimuli, each)]:
            measure, closed = shown[0].scored.plan.measure, shown[0].scored.stimuli.closed
            is_cut = any(
                len(each.regions) > MOST_REGIONS for panel in shown for each in panel.scored.stimuli.closed.each
            )
            yield f"### {escaped(name)}"
            yield escaped(
                f"From {closed.name}. A region's figure is the {'mean' if measure in RATES else 'sum'} over its words. "
                "A dot is one run's mean over the items, and a line the mean over runs, with its 95% interval."
                + (f" Only the first {MOST_REGIONS} regions are drawn." if is_cut else "")
            )
            yield picture(file_name("stimuli", name), by_region(shown))
            headings = ("epoch", "formula", "share of items for which it holds", "runs in which it holds for most")
            yield table((*CELL_HEADINGS[:3], *headings), (row for panel in shown for row in _verdicts(panel)))
