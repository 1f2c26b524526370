"""Which finished runs lack scores on the stimuli, and whether their kept models can give those."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from scfgkit.scoring.stimuli import Stimuli
from srn.study.folder import Folder
from srn.study.plan import Run, StimulusPlan, Study
from srn.study.running import Record
from srn.study.stimulus_scores import read_scores
from srn.study.stimulus_sets import StimulusSet


def kept_models(study: Study, folder: Folder, run: Run) -> dict[int, Path]:
    """By epoch; none if the finished one is not among them."""
    last = study.conditions[run.condition].epochs(run.regimen)
    paths = {epoch: folder.model_path(run, epoch) for epoch in range(last)} | {last: folder.model_path(run)}
    return {epoch: path for epoch, path in paths.items() if path.is_file()} if paths[last].is_file() else {}


def to_score_and_to_repeat(
    study: Study, folder: Folder, finished: Mapping[Run, Record], sets: Sequence[tuple[StimulusPlan, StimulusSet]]
) -> tuple[dict[Run, dict[str, Stimuli]], set[Run]]:
    """The runs whose models will do, with their stimuli by key; and those that must be done again.

    A set needs the last epoch, those that its plan asks for, and all that stimuli.csv has under its name.
    """
    reported = folder.reported_epochs() if sets else lambda *_: set()
    to_score: dict[Run, dict[str, Stimuli]] = {}
    to_repeat = set()
    for run, record in finished.items():
        last = study.conditions[run.condition].epochs(run.regimen)
        for plan, found in (each for each in sets if each[0].condition == run.condition):
            needed = {epoch for epoch in (last, *plan.epochs, *reported(run, plan.name)) if epoch <= last}
            path = folder.scores_path(run, record, found.key)
            scored = read_scores(path).keys() if path.is_file() else set()
            if needed <= scored:
                continue
            if needed | scored <= kept_models(study, folder, run).keys():
                to_score.setdefault(run, {})[found.key] = found.closed
            else:
                to_repeat.add(run)
    return {run: stimuli for run, stimuli in to_score.items() if run not in to_repeat}, to_repeat
