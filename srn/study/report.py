"""A study's tables, figures and Markdown report."""

from collections.abc import Iterable, Sequence

from scfgkit import ResultTable, ScfgError
from scfgkit.plumbing.errors import choices_hint
from scfgkit.plumbing.figures import figure_bytes, styled
from scfgkit.plumbing.files import written_together
from scfgkit.plumbing.plot_file import PlotFile, numbers_path
from srn.study import figures
from srn.study.closest import closest_section
from srn.study.columns import EMPIRICAL_MEASURES, LABELS, SWAP_MEASURES
from srn.study.design import design_section
from srn.study.folder import Folder, file_name
from srn.study.markdown import CELL_HEADINGS, escaped, estimate, table
from srn.study.plan import DesignCell, Study
from srn.study.results import Results
from srn.study.significance import anova_section
from srn.study.stimulus_report import stimulus_section
from srn.study.stimulus_results import StimulusResults

_MAIN = ("divergence", "cosine", "city_block", "squared_error", "illegal", "perplexity", "grammar_perplexity")


def _runs_kept(results: Results, cell: DesignCell) -> str:
    return f"{len(results.kept[cell])} of {len(results.all_runs[cell])}"


def summary(results: Results) -> ResultTable:
    """Each cell's divergence, as text."""
    headings = (*CELL_HEADINGS, "runs", LABELS["divergence"])
    rows = [(*cell, _runs_kept(results, cell), estimate(results.sample(cell, "divergence"))) for cell in results.kept]
    return ResultTable.from_rows((dict(zip(headings, row, strict=True)) for row in rows), headings)


def _means(results: Results, measures: Sequence[str]) -> str:
    rows = [
        (*cell, _runs_kept(results, cell), *(estimate(results.sample(cell, measure)) for measure in measures))
        for cell in results.kept
        if len(results.sample(cell, measures[0]))
    ]
    return table((*CELL_HEADINGS, "runs", *(LABELS[measure] for measure in measures)), rows)


def _published(results: Results) -> str:
    rows = [
        (*entry.cell, LABELS[entry.measure], entry.value, estimate(results.sample(entry.cell, entry.measure)))
        for entry in results.study.published
        if entry.cell in results.kept
    ]
    return table((*CELL_HEADINGS, "measure", "published", "here"), rows)


def check_next_words(study: Study, condition: str, vocabulary: Sequence[str]) -> None:
    for entry in (entry for entry in study.next_words if entry.condition == condition):
        if vocabulary[-1] in entry.after:
            raise ScfgError(f"in next_word: nothing comes after the end marker `{vocabulary[-1]}`")
        for word in entry.words:
            if word not in vocabulary:
                raise ScfgError(f"in next_word: there is no word `{word}`; {choices_hint(word, vocabulary, 'words')}")


def _next_words(results: Results) -> str:
    rows = []
    for entry in results.study.next_words:
        condition, row = results.study.conditions[entry.condition], len(entry.after)
        for regimen, learner in condition.cells:
            records = results.kept.get(DesignCell(condition.name, regimen, learner, next(iter(condition.tests))), [])
            if records:
                check_next_words(results.study, condition.name, records[0]["shown"][0]["vocabulary"])
                shown = [
                    next(each for each in record["shown"] if tuple(each["sentence"][:row]) == entry.after)
                    for record in records
                ]
                columns = [shown[0]["vocabulary"].index(word) for word in entry.words]
                sums = ([sum(each[key][row][at] for at in columns) for each in shown] for key in ("exact", "model"))
                texts = " ".join(entry.after), ", ".join(entry.words)
                rows.append((condition.name, regimen, learner, *texts, *map(estimate, sums)))
    return table((*CELL_HEADINGS[:3], "after", "words", "exact probability", "output"), rows)


def _blame(results: Results) -> str:
    rows = []
    for cell, records in results.kept.items():
        splits = [record["tests"][cell.test_set]["blame"] for record in records]
        samples = {cause: [split.get(cause, 0) for split in splits] for split in splits for cause in split}
        rows += [
            (*cell, cause, estimate(samples[cause])) for cause in sorted(samples, key=lambda key: -sum(samples[key]))
        ]
    return table((*CELL_HEADINGS, "cause", LABELS["illegal"]), rows)


def _untrained(results: Results) -> str:
    rows = [
        (*cell, *(estimate([curve[0][measure] for curve in curves]) for measure in ("divergence", "illegal")))
        for cell in results.kept
        if (curves := results.curves(cell))[0]
    ]
    return table((*CELL_HEADINGS, LABELS["divergence"], LABELS["illegal"]), rows)


def tables(results: Results, stimuli: StimulusResults) -> dict[str, Iterable[ResultTable]]:
    """By the names of their files, each in pieces."""
    return {**{name: [whole] for name, whole in results.tables().items()}, **stimuli.tables()}


@styled()
@written_together()
def write_report(results: Results, stimuli: StimulusResults, folder: Folder) -> None:
    """All of it or none, so that the tables, the figures and the text are never of different runs."""
    next_words = _next_words(results)
    for name, pieces in tables(results, stimuli).items():
        folder.write_table(f"{name}.csv", pieces)

    study = results.study

    def picture(name: str, drawing: figures.Drawing | None) -> str:
        """Markdown shows the PNG, whatever other format is asked for."""
        if drawing is None:
            return ""
        for kind in dict.fromkeys(("png", study.figure_format)):
            plot = PlotFile(f"figures/{name}.{kind}", study.figure_inches)
            folder.write(str(plot), figure_bytes(drawing.figure, plot))
        folder.write_table(numbers_path(plot), [ResultTable.from_rows(drawing.numbers)])
        return f"![{escaped(name)}](figures/{name}.png)"

    shown = []
    for cell, records in results.kept.items():
        if cell.test_set == next(iter(records[0]["tests"])):
            for number, sentence in enumerate(records[0]["shown"], 1):
                shown.append(escaped(f"The best run of {', '.join(cell[:3])}, on: {' '.join(sentence['sentence'])}"))
                shown.append(
                    picture(file_name("sentence", *cell[:3], number), figures.predictions_beside_exact(sentence))
                )
    sections = {
        "Design": design_section(results),
        "Beside the published figures": [_published(results)],
        "Results": [
            *(picture(measure, figures.bars(results, measure)) for measure in study.figures),
            _means(results, _MAIN),
        ],
        "Stimuli": list(stimulus_section(stimuli, picture)),
        "The closest reader": closest_section(results, picture),
        "Against counted frequencies": [_means(results, list(EMPIRICAL_MEASURES))],
        "Hidden states of twins": [
            picture("twins", figures.separation_by_position(results)),
            _means(results, list(SWAP_MEASURES)),
        ],
        "Particular words": [next_words],
        "Analysis of variance": [part for anova in study.anovas for part in anova_section(results, anova)],
        "Learning curves": [picture("curves", figures.learning_curves(results))],
        "Before training, on the sentences of the curves": [_untrained(results)],
        "Illegal predictions by position": [picture("positions", figures.illegal_by_position(results))],
        "Divergence by length": [picture("lengths", figures.divergence_by_length(results))],
        "Blame": [picture("blame", figures.blame_over_training(results)), _blame(results)],
        "Predictions word by word, as square roots": shown,
    }
    parts = [f"# {escaped(study.title)}"]
    for heading, contents in sections.items():
        if any(contents):
            parts += [f"## {heading}", *filter(None, contents)]
    folder.write("report.md", "\n\n".join(parts) + "\n")
