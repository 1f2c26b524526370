"""One run of a study: a learner trained through a regimen, and tested. This is what a worker does."""

import json
import os
import pickle
import platform
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from scfgkit import Grammar, ScfgError, Scores
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import choices_hint, prefixing
from scfgkit.scoring.stimuli import Stimuli
from srn.models import registry
from srn.models.protocol import Learner
from srn.models.revisions import name_and_revisions
from srn.models.storage import is_pretrained, load, load_pretrained, model_bytes
from srn.study.columns import MEASURES
from srn.study.identity import derived_seed, digest
from srn.study.materials import Materials, ideal_reader
from srn.study.plan import GRAMMAR, Run, StudyCondition, TrainingStage
from srn.study.stages import epochs_of, pretrained, word_counts
from srn.study.stimulus_scores import StimulusScorer

Record = dict[str, Any]


@dataclass(frozen=True)
class RunJob:
    """All that a worker needs, so that it reads no file.

    `sources` are the condition's grammars and the sentences of its files, pickled by the process that started the
    study. They stay bytes until needed, because a worker has usually prepared them already. A pretrained model, or
    the table of a memory, is looked for in `home`, the folder of the study file. `stimuli` go by their keys.
    """

    run: Run
    condition: StudyCondition
    sources: bytes
    home: str
    device: str | None
    version: str
    stimuli: Mapping[str, Stimuli]


class Outcome(NamedTuple):
    """`models` are the files to keep, by epoch, and `scores` those for the stimuli, by key."""

    run: Run
    record: Record
    models: dict[int, bytes]
    scores: dict[str, bytes]


_filtered: dict[tuple[str, bytes], tuple[dict[str, Grammar], dict[str, list[Words]]]] = {}
_prepared: dict[int, Materials] = {}
# A Dask worker may run several jobs at once, in threads.
_lock = threading.Lock()


def _materials(job: RunJob) -> Materials:
    """A worker keeps the grammars of its latest condition, and the corpora of its latest edition."""
    edition = job.run.replication if job.condition.resample else 0
    key = (digest(job.condition), job.sources)
    with _lock:
        if key not in _filtered:
            _filtered.clear()
            _prepared.clear()
            unfiltered, given = pickle.loads(job.sources)
            languages = job.condition.languages()
            grammars = {name: unfiltered[name].given(**language.filters) for name, language in languages.items()}
            _filtered[key] = grammars, given
        if edition not in _prepared:
            _prepared.clear()
            _prepared[edition] = Materials(job.condition, *_filtered[key], edition, Path(job.home))
        return _prepared[edition]


def versions() -> dict[str, str]:
    packages = ["scfgkit", "numpy", "scipy", "numba", *filter(find_spec, ["torch", "transformers"])]
    return {"python": platform.python_version(), "machine": platform.machine()} | {
        name: version(name) for name in packages
    }


def make_learner(
    condition: StudyCondition,
    name: str,
    grammar: Grammar,
    vocabulary: tuple[str, ...],
    seed: int,
    device: str | None,
    home: str,
) -> Any:
    plan = condition.learners[name]
    with prefixing(f"in learners.{name}"):
        if plan.type == GRAMMAR:
            return ideal_reader(grammar, Path(home), **plan.settings)
        if is_pretrained(plan.type):
            source = plan.type.partition(":")[2]
            is_beside = any(os.path.isdir(os.path.join(home, each)) for each in (source, name_and_revisions(source)[0]))
            place = f"hf:{os.path.join(home, source)}" if is_beside else plan.type
            return load_pretrained(place, vocabulary, plan.settings, device)
        if plan.type == name and ":" not in name and name not in (known := registry.installed()):
            raise ScfgError(f"unknown learner `{name}`, and no `type` is given; {choices_hint(name, known, 'types')}")
        learner_class = registry.find(plan.type)
        placed = {"device": device} if device and registry.takes(learner_class, "device") else {}
        return registry.create(learner_class, vocabulary, seed, plan.settings | placed)


def _measures(scores: Scores) -> Record:
    over = {"category_divergence": scores.over_categories.divergence, "category_cosine": scores.over_categories.cosine}
    known = vars(scores) | over
    return {name: known[name] for name in (*MEASURES, "sentences", "tokens")} | {"blame": scores.blame or {}}


def _train(learner: Learner, job: RunJob, materials: Materials, at_epoch: Callable[[int], None]) -> list[Record]:
    """Take the learner through its regimen, and give the learning curve. Epoch 0 is before any training."""
    curve: list[Record] = []
    size = job.condition.curve_sentences
    test_corpora = {name: tested.first(size) for name, tested in materials.test_corpora.items() if size}
    stages = job.condition.regimens[job.run.regimen]
    has_steps = any(stage.schedule for stage in job.condition.tested_stages(job.run.regimen))
    point, step = {"stage": 0, "epoch": 0, "words": 0}, 0

    def check(training_loss: float | None) -> None:
        at_epoch(point["epoch"])
        for name, tested in test_corpora.items():
            scores = tested.score(learner.predict_corpus(tested.sentences))
            curve.append({"test_set": name, **point, **_measures(scores)})
            if has_steps:
                losses = {"training_loss": training_loss, "loss": tested.entropy + scores.divergence}
                curve[-1] |= {"step": step, **losses, "entropy": tested.entropy}

    check(None)
    for index in range(TrainingStage.first_tested(stages), len(stages)):
        for epoch in epochs_of(learner, materials, job.run.regimen, index):
            point = {"stage": index + 1, "epoch": point["epoch"] + 1, "words": point["words"] + epoch["words"]}
            step += epoch["steps"]
            check(epoch["loss"])
    return curve


def _test(learner: Learner, materials: Materials, name: str) -> Record:
    tested = materials.test_corpora[name]
    predictions = learner.predict_corpus(tested.sentences)
    scores = tested.score(predictions)
    counted = materials.counted[name].measures(predictions) if name in materials.counted else {}
    parts = {
        f"{place}s": [
            {place: at, "tokens": means.tokens, "divergence": means.divergence, "illegal": means.illegal}
            for at, means in groups.items()
        ]
        for place, groups in {"position": scores.by_position, "length": scores.by_length}.items()
    }
    swapped = materials.twins[name].measures(learner) if name in materials.twins else {}
    return _measures(scores) | counted | swapped | parts


def _stimulus_scorer(job: RunJob, materials: Materials) -> StimulusScorer:
    settings = job.condition.learners[job.run.learner].settings
    frequencies = word_counts(materials, job.run.regimen, settings) if job.stimuli else Counter()
    return StimulusScorer(job.stimuli, materials.grammar, frequencies)


def score_kept_models(job: RunJob, models: Mapping[int, Path]) -> dict[str, bytes]:
    """The `scores` of a finished run, from its models by epoch."""
    with prefixing(f"condition {job.run.condition}"):
        scorer = _stimulus_scorer(job, _materials(job))
        learner_class = registry.find(job.condition.learners[job.run.learner].type)
        device = job.device if registry.takes(learner_class, "device") else None
        for epoch, path in models.items():
            scorer.score(epoch, load(path, learner_class, device))
        return scorer.files()


def perform(job: RunJob) -> Outcome:
    if job.version != version("scfgkit"):
        raise ScfgError(f"a worker has scfgkit {version('scfgkit')}, but the study was started with {job.version}")
    with prefixing(f"condition {job.run.condition}"):
        materials = _materials(job)
        started = time.thread_time()
        seed = derived_seed(job.condition.seed, "learner", *job.run) % 2**32
        learner = make_learner(
            job.condition,
            job.run.learner,
            materials.grammar,
            materials.vocabulary_from(job.run.regimen, 0),
            seed,
            job.device,
            job.home,
        )
        learner = pretrained(learner, materials, job.run.regimen)
        plan = job.condition.learners[job.run.learner]
        settings = plan.settings if plan.type == GRAMMAR else learner.settings
        last, saving = job.condition.epochs(job.run.regimen), job.condition.save_models
        scorer, models = _stimulus_scorer(job, materials), {}

        def at_epoch(epoch: int) -> None:
            scorer.score(epoch, learner)
            if saving == "epochs" or (saving and epoch == last):
                models[epoch] = model_bytes(learner)

        if not (is_trained := bool(job.condition.regimens[job.run.regimen])):
            scorer.score(0, learner)
        record = {
            **job.run._asdict(),
            "seed": seed,
            "corpus_seeds": materials.seeds,
            "settings": json.loads(json.dumps(settings, default=repr)),
            "curve": _train(learner, job, materials, at_epoch) if is_trained else [],
            "tests": {name: _test(learner, materials, name) for name in materials.test_corpora},
            "shown": materials.side_by_side(learner),
            "versions": versions(),
            "device": job.device,
            "cpu_seconds": round(time.thread_time() - started, 2),
        }
        return Outcome(job.run, record, models, scorer.files())
