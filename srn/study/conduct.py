"""A study from start to finish: check it, do the runs that are not done, and report."""

import hashlib
import pickle
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from scfgkit import Grammar, ScfgError
from scfgkit.plumbing.errors import choices_hint
from scfgkit.plumbing.jit import usable_cores
from scfgkit.plumbing.progress import note, progress
from scfgkit.plumbing.text import normalise
from srn.learners.base import BuiltIn
from srn.models import registry
from srn.study.folder import Folder
from srn.study.materials import load_grammar, shared_vocabulary
from srn.study.plan import Study, StudyCondition
from srn.study.report import write_report
from srn.study.results import Results
from srn.study.running import Job, make_learner, versions
from srn.study.sections import located
from srn.study.workers import run_locally, run_on_cluster


class _Grammars:
    """Every grammar of a study, before its filters, with its compiled rules under a name that is their hash."""

    def __init__(self, study: Study) -> None:
        self.rules: dict[str, str] = {}
        self.files: dict[str, dict[str, Any]] = {}
        self.warnings: dict[str, None] = {}
        self._loaded: dict[str, Grammar] = {}
        for condition in study.conditions.values():
            for language in condition.languages().values():
                source = replace(language, filters={})
                if source.key not in self._loaded:
                    with located(f"condition {condition.name}"):
                        self._loaded[source.key] = grammar = load_grammar(source, study.path.parent)
                    self.warnings |= dict.fromkeys(grammar.warnings)
                    rules = grammar.export("grammar")
                    file = f"grammars/{hashlib.sha256(rules.encode()).hexdigest()[:16]}.grammar"
                    self.rules[file] = rules
                    self.files[f"{source.grammar} ({source.key[:8]})"] = {**source.loading, "rules": file}

    def of(self, condition: StudyCondition) -> dict[str, Grammar]:
        languages = condition.languages()
        return {key: self._loaded[replace(language, filters={}).key] for key, language in languages.items()}


def _rehearse(condition: StudyCondition, grammars: dict[str, Grammar]) -> None:
    """Meet the errors that would otherwise come only after some runs."""
    for key, language in condition.languages().items():
        grammars[key].given(**language.filters)
    vocabulary = shared_vocabulary(list(grammars.values()))
    for regimen, name in condition.cells:
        learner = make_learner(condition, name, vocabulary, 0, None)
        for number, stage in enumerate(condition.regimens[regimen], 1):
            with located(f"in regimens.{regimen}.stages[{number}]"):
                try:
                    registry.check_fit(type(learner), stage.fit)
                except ScfgError as error:
                    raise ScfgError(f"{error}; `regimens` under [learners.{name}] lists those that it takes") from None
                if isinstance(learner, BuiltIn):
                    learner.fit([], epochs=0, **stage.fit)


def _identity(study: Study, grammars: _Grammars) -> dict[str, Any]:
    """What decides the results. A seed gives the same sentences only within one version, so that is part of it."""
    conditions = {name: asdict(condition) for name, condition in study.conditions.items()}
    return {"scfgkit": version("scfgkit"), "conditions": conditions, "grammars": grammars.files}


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
    grammars = _Grammars(study)
    for warning in grammars.warnings:
        note(warning)
    folder, identity = Folder(path), _identity(study, grammars)
    folder.check(identity)
    done = folder.finished()
    planned = study.runs(chosen, replications or study.replications)
    waiting = [run for run in planned if run not in done]
    # Runs that share their corpora follow one another, so that a worker draws those once.
    waiting.sort(key=lambda run: (chosen.index(run.condition), run.replication))
    pickled = {}
    for name in dict.fromkeys(run.condition for run in waiting):
        pickled[name] = pickle.dumps(grammars.of(study.conditions[name]))
        with located(f"condition {name}"):
            _rehearse(study.conditions[name], grammars.of(study.conditions[name]))
    path.mkdir(parents=True, exist_ok=True)

    note(f"{len(waiting):,} runs to do, {len(planned) - len(waiting):,} done already.")
    release = version("scfgkit")
    jobs = [Job(run, study.conditions[run.condition], pickled[run.condition], device, release) for run in waiting]
    outcomes = run_on_cluster(jobs, scheduler) if scheduler else run_locally(jobs, processes or usable_cores())
    with progress("Runs", len(jobs)) as advance, closing(outcomes):
        advance(0)
        first = next(outcomes, None)
        # Only now, so that a study whose first run fails can be mended and given the same folder.
        folder.claim(identity, versions(), {"study.toml": study.text, **grammars.rules})
        for outcome in chain([first] if first else [], outcomes):
            folder.keep(outcome)
            advance(1)
    results = Results(study, folder.finished())
    write_report(results, folder)
    return results
