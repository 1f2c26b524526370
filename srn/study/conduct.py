"""A study from start to finish: check it, do the runs that are not done, and report."""

from collections.abc import Container, Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from scfgkit import ScfgError
from scfgkit.plumbing.errors import choices_hint, prefixing
from scfgkit.plumbing.progress import note, progress
from scfgkit.plumbing.text import normalise
from scfgkit.plumbing.threads import usable_cores
from scfgkit.scoring.stimuli import Stimuli
from srn.learners.base import BuiltIn
from srn.models import registry
from srn.models.readers import in_place_of_length
from srn.study.design import mixing_warning
from srn.study.folder import STUDY_FILE, Folder
from srn.study.identity import described
from srn.study.materials import ideal_reader, shared_vocabulary, vocabulary_from
from srn.study.plan import Run, Study, StudyCondition
from srn.study.reading import read_study
from srn.study.report import check_next_words, write_report
from srn.study.rescoring import kept_models, to_score_and_to_repeat
from srn.study.results import Results
from srn.study.running import Record, RunJob, make_learner, score_kept_models, versions
from srn.study.sources import Sources
from srn.study.stimulus_results import StimulusResults
from srn.study.workers import run_locally, run_on_cluster
from srn.training.start import change_words


def _check_early(study: Study, condition: StudyCondition, sources: Sources) -> None:
    """Meet the errors that would otherwise come only after some runs."""
    unfiltered = sources.grammars_of(condition)
    grammars = {key: unfiltered[key].given(**language.filters) for key, language in condition.languages().items()}
    given = sources.sentences_of(condition)
    for name, test in condition.tests.items():
        with prefixing(f"in test_sets.{name}"):
            # A language may be small enough to sample, and too large to predict.
            with in_place_of_length('In a study that is `length`; or give the test set reference = "condition"'):
                grammars[test.reference.key].predict()
            ideal_reader(grammars[test.reference.key], study.path.parent, test.memory, test.draws)
            grammars[test.reference.key].predict_corpus(grammars[test.draw.language.key].closed(given.get(name, [])))
    vocabulary = shared_vocabulary(condition, grammars)
    check_next_words(study, condition.name, vocabulary)
    for regimen, name in condition.cells:
        learner = make_learner(
            condition, name, grammars[condition.language.key], vocabulary, 0, None, str(study.path.parent)
        )
        for number, stage in enumerate(condition.regimens[regimen], 1):
            with prefixing(f"in regimens.{regimen}.stages[{number}]"):
                try:
                    registry.check_fit(type(learner), stage.fit)
                except ScfgError as error:
                    raise ScfgError(f"{error}; `regimens` under [learners.{name}] lists those that it takes") from None
                if issubclass(type(learner), BuiltIn):
                    learner.fit([], epochs=0, **stage.fit)
                words = vocabulary_from(condition.regimens[regimen], number - 1, grammars)
                if stage.embeddings:
                    change_words(learner, words or vocabulary, stage.embeddings)


def _design(study: Study) -> dict[str, Any]:
    return {"conditions": described(study.conditions)}


def _without_models(study: Study, folder: Folder, runs: Sequence[Run]) -> list[Run]:
    """Those of these finished runs whose models should be in the folder, and are not."""

    def lacks_any(run: Run) -> bool:
        condition = study.conditions[run.condition]
        if not (condition.save_models and condition.regimens[run.regimen]):
            return False
        wanted = condition.epochs(run.regimen) + 1 if condition.save_models == "epochs" else 1
        return len(kept_models(study, folder, run)) < wanted

    return list(filter(lacks_any, runs))


def _report(study: Study, folder: Folder, said: Container[str] = ()) -> Results:
    results = Results(study, folder.finished())
    stimuli = StimulusResults(results, folder)
    write_report(results, stimuli, folder)
    for warning in stimuli.warnings():
        if warning not in said:
            note(warning)
    if warning := mixing_warning(results):
        note(warning)
    if lost := _without_models(study, folder, list(results.runs)):
        note(f"warning: {folder.path / 'models'} lacks {len(lost):,} of the runs' models; `srn study` remakes them")
    return results


def report_again(path: Path) -> Results:
    """Write a folder's tables, figures and report again, from its runs and its own copy of the study file."""
    folder = Folder(path)
    title = folder.title()
    if not (path / STUDY_FILE).is_file():
        raise ScfgError(f"{path / STUDY_FILE} is missing; copy the study file there")
    study = read_study(str(path / STUDY_FILE), title=title)
    folder.check_design(_design(study))
    if not folder.finished():
        raise ScfgError(f"{path} has no finished runs; `srn study` does them")
    return _report(study, folder)


def _score_kept(study: Study, folder: Folder, jobs: Sequence[RunJob], done: Mapping[Run, Record]) -> None:
    """Score finished runs on new stimuli. That reads the folder, and so is not for workers."""
    models = {job.run: kept_models(study, folder, job.run) for job in jobs}
    note(f"{len(jobs):,} finished runs are scored on the new stimuli, from the models that were kept.")
    if any(len(each) == 1 for each in models.values()):
        note(
            "Only the last epoch's models were kept, so the new stimuli have only that epoch. For the others, name "
            'them in `epochs`, or set save_models = "epochs"; the runs are then done again, from the same seeds.'
        )
    with progress("Scoring", len(jobs)) as advance:
        for job in jobs:
            folder.store_scores(job.run, done[job.run], score_kept_models(job, models[job.run]))
            advance(1)


def conduct(
    study: Study,
    path: Path,
    replications: int | None = None,
    conditions: Sequence[str] = (),
    processes: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
) -> Results:
    chosen = list(dict.fromkeys(map(normalise, conditions))) or list(study.conditions)
    for name in chosen:
        if name not in study.conditions:
            raise ScfgError(
                f"the study has no condition `{name}`; {choices_hint(name, study.conditions, 'conditions')}"
            )
    sources = Sources(study)
    for warning in sources.warnings:
        note(warning)
    folder = Folder(path)
    identity = _design(study) | {"grammars": sources.grammars, "test_sets": sources.test_sets}
    folder.check(identity, sources.copies)
    folder.guard_inputs()
    done = folder.finished()
    planned = study.runs(chosen, replications or study.replications)
    # Runs that share their corpora follow one another, so that a worker draws those once.
    planned.sort(key=lambda run: (chosen.index(run.condition), run.replication))
    finished = [run for run in planned if run in done]
    stimuli = {name: sources.stimuli_of(name) for name in chosen}
    lost = set(_without_models(study, folder, finished))
    intact = {run: done[run] for run in finished if run not in lost}
    to_score, to_repeat = to_score_and_to_repeat(study, folder, intact, sources.stimuli)
    waiting = [run for run in planned if run not in intact or run in to_repeat]
    pickled = {}
    for name in dict.fromkeys(run.condition for run in (*waiting, *to_score)):
        pickled[name] = sources.pickled(study.conditions[name])
        with prefixing(f"condition {name}"):
            _check_early(study, study.conditions[name], sources)
    path.mkdir(parents=True, exist_ok=True)

    note(f"{len(waiting):,} runs to do, {len(planned) - len(waiting):,} done already.")
    if lost:
        note(f"Of those, {len(lost):,} are done again because their models are missing from {path / 'models'}.")
    if to_repeat:
        note(
            f"Of those, {len(to_repeat):,} are done again for the stimuli, from the same seeds, since no models were "
            'kept of some epochs that stimuli.csv has or needs; save_models = "epochs" keeps them all.'
        )
    home, release = str(study.path.parent.absolute()), version("scfgkit")

    def job(run: Run, to_read: Mapping[str, Stimuli]) -> RunJob:
        return RunJob(run, study.conditions[run.condition], pickled[run.condition], home, device, release, to_read)

    jobs = [job(run, stimuli[run.condition]) for run in waiting]
    outcomes = run_on_cluster(jobs, scheduler) if scheduler else run_locally(jobs, processes or usable_cores())
    with progress("Runs", len(jobs)) as advance, closing(outcomes):
        advance(0)
        first = next(outcomes, None)
        # Only now, so that a study whose first run fails can be mended and given the same folder.
        folder.claim(study, identity, versions(), sources.copies)
        for plan, found in sources.stimuli:
            folder.store_stimuli(plan, found)
        for outcome in chain([first] if first else [], outcomes):
            folder.store_run(outcome)
            advance(1)
    if to_score:
        _score_kept(study, folder, [job(run, each) for run, each in to_score.items()], done)
    return _report(study, folder, sources.warnings)
