"""A study's tables, figures and Markdown report."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scfgkit.plumbing.text import printable
from srn.study import figures
from srn.study.columns import EMPIRICAL_MEASURES, LABELS
from srn.study.folder import Folder, file_name
from srn.study.plan import Anova, DesignCell
from srn.study.results import Results
from srn.study.statistics import Effect, mean_and_error, two_way_anova

_CELL_HEADINGS = ("condition", "regimen", "learner", "test set")
_MAIN = ("divergence", "cosine", "city_block", "squared_error", "illegal", "perplexity", "grammar_perplexity")


def _escaped(text: object) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", printable(str(text)).replace("\n", " "))


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[*map(_escaped, row)] for row in (headings, ["---"] * len(headings), *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _estimate(sample: Sequence[float] | np.ndarray) -> str:
    """The mean, and its standard error if the runs differ."""
    if not len(sample):
        return ""
    mean, error = mean_and_error(sample)
    return f"{mean:.4g}" + (f" ± {error:.2g}" if error > 1e-12 else "")


def _runs_kept(results: Results, cell: DesignCell) -> str:
    return f"{len(results.kept[cell])} of {len(results.everyone[cell])}"


def summary(results: Results) -> list[Sequence[str]]:
    """A table of each cell's divergence, headings first."""
    rows = [(*cell, _runs_kept(results, cell), _estimate(results.sample(cell, "divergence"))) for cell in results.kept]
    return [(*_CELL_HEADINGS, "runs", LABELS["divergence"]), *rows]


def _means(results: Results, measures: Sequence[str]) -> str:
    rows = [
        (*cell, _runs_kept(results, cell), *(_estimate(results.sample(cell, measure)) for measure in measures))
        for cell in results.kept
        if len(results.sample(cell, measures[0]))
    ]
    return _table((*_CELL_HEADINGS, "runs", *(LABELS[measure] for measure in measures)), rows) if rows else ""


def _published(results: Results) -> str:
    rows = [
        (*entry.cell, LABELS[entry.measure], entry.value, _estimate(results.sample(entry.cell, entry.measure)))
        for entry in results.study.published
        if entry.cell in results.kept
    ]
    return _table((*_CELL_HEADINGS, "measure", "published", "here"), rows) if rows else ""


def _effects(samples: Sequence[Sequence[Sequence[float] | np.ndarray]]) -> dict[str, Effect]:
    """The effects in conditions x regimens of samples, or none if they cannot be tested."""
    sizes = {len(sample) for row in samples for sample in row}
    if len(sizes) > 1 or min(sizes) < 2 or not np.isfinite(np.array(samples)).all():
        return {}
    return two_way_anova(np.array(samples))


def _test_of(effect: Effect) -> tuple[str, str]:
    if math.isnan(effect.f):
        return "the runs do not vary; try resample = true", ""
    return f"F({effect.freedom}, {effect.error_freedom}) = {effect.f:.4g}", f"{effect.p:.2g}"


def _anova(results: Results, anova: Anova) -> Iterator[str]:
    cells = [
        [DesignCell(name, regimen, anova.learner, anova.test_set) for regimen in anova.regimens]
        for name in anova.conditions
    ]
    yield "### " + _escaped(f"{', '.join(anova.conditions)} × {', '.join(anova.regimens)}: {LABELS[anova.measure]}")
    yield _escaped(f"Learner: {anova.learner}. Test set: {anova.test_set}.")
    if anova.published:
        yield f"Published: {_escaped(anova.published)}"
    effects = _effects([[results.sample(cell, anova.measure) for cell in row] for row in cells])
    if not effects:
        yield "Not tested: every cell needs the same number of runs, two or more, with finite results."
        return
    yield _table(("effect", "F", "p"), ((name, *_test_of(effect)) for name, effect in effects.items()))
    if anova.by_position:
        illegal = [[results.positions(cell, "illegal") for cell in row] for row in cells]
        rows = []
        for position in illegal[0][0]:
            samples = [[by_position.get(position, []) for by_position in row] for row in illegal]
            if effect := _effects(samples).get("regimen"):
                rows.append((position, *(f"{mean:.4g}" for mean in np.mean(samples, axis=(0, 2))), *_test_of(effect)))
        yield "The effect of regimen on the probability on illegal words, at each position:"
        yield _table(("position", *anova.regimens, "F", "p"), rows)


def _blame(results: Results) -> str:
    rows = []
    for cell, records in results.kept.items():
        splits = [record["tests"][cell.test_set]["blame"] for record in records]
        samples = {cause: [split.get(cause, 0) for split in splits] for split in splits for cause in split}
        rows += [
            (*cell, cause, _estimate(samples[cause])) for cause in sorted(samples, key=lambda key: -sum(samples[key]))
        ]
    return _table((*_CELL_HEADINGS, "cause", LABELS["illegal"]), rows) if rows else ""


def _untrained(results: Results) -> str:
    rows = [
        (*cell, *(_estimate([curve[0][measure] for curve in curves]) for measure in ("divergence", "illegal")))
        for cell in results.kept
        if (curves := results.curves(cell))[0]
    ]
    return _table((*_CELL_HEADINGS, LABELS["divergence"], LABELS["illegal"]), rows) if rows else ""


def write_report(results: Results, folder: Folder) -> None:
    for name, text in results.tables().items():
        folder.write(name, text)

    def picture(name: str, png: bytes | None) -> str:
        if png is None:
            return ""
        folder.write(f"figures/{name}.png", png)
        return f"![{_escaped(name)}](figures/{name}.png)"

    shown = []
    for cell, records in results.kept.items():
        if cell.test_set == next(iter(records[0]["tests"])):
            for number, sentence in enumerate(records[0]["shown"], 1):
                png = figures.as_png(figures.predictions_beside_exact, sentence)
                shown.append(_escaped(f"The best run of {', '.join(cell[:3])}, on: {' '.join(sentence['sentence'])}"))
                shown.append(picture(file_name("sentence", *cell[:3], number), png))
    study = results.study
    sections = {
        "Beside the published figures": [_published(results)],
        "Results": [
            *(picture(measure, figures.as_png(figures.bars, results, measure)) for measure in study.figures),
            _means(results, _MAIN),
        ],
        "Against counted frequencies": [_means(results, list(EMPIRICAL_MEASURES))],
        "Analysis of variance": [part for anova in study.anovas for part in _anova(results, anova)],
        "Learning curves": [picture("curves", figures.as_png(figures.learning_curves, results))],
        "Before training, on the sentences of the curves": [_untrained(results)],
        "Illegal predictions by position": [picture("positions", figures.as_png(figures.illegal_by_position, results))],
        "Blame": [picture("blame", figures.as_png(figures.blame_over_training, results)), _blame(results)],
        "Predictions word by word, as square roots": shown,
    }
    best = "each cell's best runs, by divergence on its first test set" if study.keep_best < 1 else "each cell's runs"
    parts = [
        f"# {_escaped(study.title)}",
        f"Runs: {len(results.runs):,}. Figures are means ± standard errors over {best}.",
    ]
    for heading, contents in sections.items():
        if any(contents):
            parts += [f"## {heading}", *filter(None, contents)]
    folder.write("report.md", "\n\n".join(parts) + "\n")
