"""What a stage of a regimen does to a learner."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from scfgkit.plumbing.errors import prefixing
from srn.study.materials import Materials
from srn.study.plan import TrainingStage
from srn.training.schedule import batches, take_steps
from srn.training.start import change_words


def epochs_of(learner: Any, materials: Materials, regimen: str, index: int) -> Iterator[dict[str, Any]]:
    """Train through one stage. After each epoch, give its `words`, and in a stage by steps its `steps` and `loss`."""
    stage = materials.regimens[regimen][index]
    with prefixing(f"in regimens.{regimen}.stages[{index + 1}]"):
        if stage.schedule:
            done, (grammar, seeds) = 0, materials.fresh[regimen, index]
            for stretch in take_steps(learner, grammar, stage.schedule, seeds, stage.fit):
                yield {"words": stretch.words, "steps": stretch.step - done, "loss": stretch.loss}
                done = stretch.step
            return
        corpus = materials.training[regimen][index]
        for _ in range(stage.epochs):
            # A copy, since other runs share the corpus and a learner may shuffle what it is given.
            learner.fit(list(corpus), epochs=1, **stage.fit)
            yield {"words": sum(map(len, corpus)), "steps": 0, "loss": None}


def pretrained(learner: Any, materials: Materials, regimen: str) -> Any:
    """The learner after the stages of pretraining, if there are any, and with the condition's words."""
    stages = materials.regimens[regimen]
    for index in range(TrainingStage.first_tested(stages)):
        for _ in epochs_of(learner, materials, regimen, index):
            pass
        if embeddings := stages[index + 1].embeddings:
            learner = change_words(learner, materials.vocabulary_from(regimen, index + 1), embeddings)
    return learner


def word_counts(materials: Materials, regimen: str, settings: Mapping[str, Any]) -> Counter[str]:
    """How often a learner with these settings meets each word, after any pretraining."""
    counts: Counter[str] = Counter()
    stages = materials.regimens[regimen]
    for index in range(TrainingStage.first_tested(stages), len(stages)):
        if schedule := stages[index].schedule:
            grammar, seeds = materials.fresh[regimen, index]
            for batch in islice(batches(grammar, schedule.batch_for(settings), seeds, 0), schedule.steps):
                counts.update(chain.from_iterable(batch))
        else:
            once = Counter(chain.from_iterable(materials.training[regimen][index]))
            counts.update({word: count * stages[index].epochs for word, count in once.items()})
    return counts
