"""One run of a study: a learner trained through a regimen, and tested. This is what a worker does."""

import json
import os
import pickle
import platform
import threading
import time
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

from scfgkit import Grammar, ScfgError, Scores
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import choices_hint
from srn.models import registry
from srn.models.protocol import Learner
from srn.models.storage import is_pretrained, load_pretrained, model_bytes
from srn.study.columns import MEASURES
from srn.study.identity import derived_seed, digest
from srn.study.materials import Materials
from srn.study.plan import Run, StudyCondition
from srn.study.sections import located

Record = dict[str, Any]


@dataclass(frozen=True)
class RunJob:
    """All that a worker needs, so that it reads no file.

    `sources` are the condition's grammars and the sentences of its files, pickled by the process that started the
    study. They stay bytes until needed, because a worker has usually prepared them already. A pretrained model is
    looked for in `home`, the folder of the study file.
    """

    run: Run
    condition: StudyCondition
    sources: bytes
    home: str
    device: str | None
    version: str


class Outcome(NamedTuple):
    run: Run
    record: Record
    model: bytes | None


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
            _prepared[edition] = Materials(job.condition, *_filtered[key], edition)
        return _prepared[edition]


def versions() -> dict[str, str]:
    packages = ["scfgkit", "numpy", "scipy", "numba", *filter(find_spec, ["torch", "transformers"])]
    return {"python": platform.python_version(), "machine": platform.machine()} | {
        name: version(name) for name in packages
    }


def make_learner(
    condition: StudyCondition, name: str, vocabulary: tuple[str, ...], seed: int, device: str | None, home: str
) -> Any:
    plan = condition.learners[name]
    with located(f"in learners.{name}"):
        if is_pretrained(plan.type):
            beside = os.path.join(home, plan.type.partition(":")[2])
            place = f"hf:{beside}" if os.path.isdir(beside) else plan.type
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


def _train(learner: Learner, job: RunJob, materials: Materials) -> list[Record]:
    """Take the learner through its regimen. Gives the learning curve."""
    curve: list[Record] = []
    size = job.condition.curve_sentences
    test_corpora = {name: tested.first(size) for name, tested in materials.test_corpora.items() if size}
    point = {"stage": 0, "epoch": 0, "words": 0}

    def check() -> None:
        for name, tested in test_corpora.items():
            scores = tested.score(learner.predict_corpus(tested.sentences))
            curve.append({"test_set": name, **point, **_measures(scores)})

    check()
    stages = zip(job.condition.regimens[job.run.regimen], materials.training[job.run.regimen], strict=True)
    for number, (stage, corpus) in enumerate(stages, 1):
        words = sum(map(len, corpus))
        for _ in range(stage.epochs):
            with located(f"in regimens.{job.run.regimen}.stages[{number}]"):
                # A copy, since other runs share the corpus and a learner may shuffle what it is given.
                learner.fit(list(corpus), epochs=1, **stage.fit)
            point = {"stage": number, "epoch": point["epoch"] + 1, "words": point["words"] + words}
            check()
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


def perform(job: RunJob) -> Outcome:
    if job.version != version("scfgkit"):
        raise ScfgError(f"a worker has scfgkit {version('scfgkit')}, but the study was started with {job.version}")
    with located(f"condition {job.run.condition}"):
        materials = _materials(job)
        started = time.thread_time()
        seed = derived_seed(job.condition.seed, "learner", *job.run) % 2**32
        learner = make_learner(job.condition, job.run.learner, materials.vocabulary, seed, job.device, job.home)
        is_trained = bool(job.condition.regimens[job.run.regimen])
        record = {
            **job.run._asdict(),
            "seed": seed,
            "corpus_seeds": materials.seeds,
            "settings": json.loads(json.dumps(learner.settings, default=repr)),
            "curve": _train(learner, job, materials) if is_trained else [],
            "tests": {name: _test(learner, materials, name) for name in materials.test_corpora},
            "shown": materials.side_by_side(learner),
            "versions": versions(),
            "device": job.device,
            "cpu_seconds": round(time.thread_time() - started, 2),
        }
        return Outcome(job.run, record, model_bytes(learner) if job.condition.save_models and is_trained else None)
