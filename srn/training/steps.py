"""`train_by_steps`: fresh sentences for every batch, with a log and a checkpoint."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scfgkit import Grammar, Language, ScfgError
from scfgkit.corpora.sentences import Sentence
from scfgkit.plumbing.errors import whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.progress import progress
from srn.models import registry, storage
from srn.models.history import History, LoggedRun, LogLine, history_of
from srn.models.protocol import Learner
from srn.training.fixed_sentences import FixedSentences, fixed_sample
from srn.training.schedule import Schedule, Stretch, take_steps
from srn.training.start import grammar_of, knows, started, with_vocabulary


def train_by_steps(
    language: Language,
    learner: str | Learner = "srn",
    *,
    steps: int,
    batch: int | None = None,
    warmup: int | None = None,
    decay: str = "cosine",
    log_every: int | None = None,
    tests: Mapping[str, Language | Iterable[Sentence]] | None = None,
    test_size: int | None = None,
    reference: Language | None = None,
    checkpoint: FilePath | None = None,
    seed: int | None = None,
    settings: Mapping[str, object] | None = None,
    embeddings: str | None = None,
    device: str | None = None,
) -> Learner:
    """The learner after so many steps, each on new sentences of the `language`. `training_log` gives its log.

    learner, seed, settings, embeddings, device: as for `train`.
    steps, batch: the updates, and the sentences in each; by default the learner's own batch, or 64.
    warmup: the steps over which the rate rises to the learner's; by default a twentieth of them.
    decay: how it then falls towards 0: "cosine", "linear" or "none".
    log_every: the steps between measurements; by default a twentieth of them.
    tests: sets to measure on, besides `test`, a sample of the language. Each is sentences, or a language to sample.
    test_size: the sentences in such a sample; by default 1,000, or as many as have 50,000 tokens.
    reference: the language whose exact rows the `tests` are measured against; by default the one that is learnt.
    checkpoint: a model file to write at each measurement. If it holds this run already, the run goes on from there.

    >>> import scfgkit, srn
    >>> dyck = scfgkit.load("dyck")
    >>> net = srn.train_by_steps(dyck, steps=4, batch=8, log_every=2, tests={"long": dyck.given("20..30")}, test_size=9)
    >>> log = srn.training_log(net)
    >>> log["step"], log["test_set"][:2]
    ([0, 0, 2, 2, 4, 4], ['test', 'long'])
    """
    grammar, schedule = grammar_of(language), Schedule.checked(steps, batch, warmup, decay, log_every)
    seed = getattr(learner, "seed", 0) if seed is None else whole_number("seed", seed)
    model, for_fit = started(learner, grammar.vocabulary, seed, settings or {}, device)
    if embeddings or not knows(model, grammar.vocabulary):
        model = with_vocabulary(model, grammar.vocabulary, embeddings or "shared")
    if (warmup or decay == "linear") and not registry.takes(getattr(model, "fit_batch", model.fit), "rate"):
        logging.getLogger("scfgkit").warning("warning: this learner has no rate, so warm-up and decay change nothing")
    sets = _test_sets(grammar, tests or {}, grammar_of(reference or grammar), test_size)
    earlier, tested = history_of(model), [(each.name, each.sentences, _rounded(each.entropy)) for each in sets]
    identity = _hash(_model_hash(model), schedule, seed, sorted(for_fit.items()), tested, len(earlier))
    # A language may have no rules to hash, so it is known by what it gives.
    sample = fixed_sample(grammar, None) if test_size else sets[0].sentences
    run = LoggedRun(_hash(grammar.vocabulary, grammar.params, sample), identity, schedule.steps, 0, ())
    before = earlier[-1].lines[-1] if earlier and earlier[-1].language == run.language else None
    first_step, first_words = (before.step, before.words) if before else (0, 0)

    def logged(run: LoggedRun, stretch: Stretch) -> LoggedRun:
        words = (run.lines[-1].words if run.lines else first_words) + stretch.words
        point = first_step + stretch.step, words, stretch.rate, stretch.loss
        lines = [LogLine(*point, each.name, *each.figures(model)) for each in sets]
        run = replace(run, done=stretch.step, lines=(*run.lines, *lines))
        model.training_history = (*earlier, run)
        if checkpoint:
            storage.save(model, checkpoint)
        logging.getLogger("scfgkit").info(_described(lines))
        return run

    if stored := checkpoint and _taken_up(checkpoint, model, identity):
        model.training_history, run = stored, stored[-1]
    else:
        run = logged(run, Stretch(0, 0, None, None))
    with progress("Steps", schedule.steps - run.done) as advance:
        for stretch in take_steps(model, grammar, schedule, (seed, first_step), for_fit, run.done, advance):
            run = logged(run, stretch)
    return model


def _test_sets(
    grammar: Grammar, tests: Mapping[str, Any], reference: Grammar, size: int | None
) -> list[FixedSentences]:
    size = None if size is None else whole_number("test_size", size, 1)
    if "test" in tests:
        raise ScfgError("`test` is the sample of the language itself; give this test set another name")
    sets = [FixedSentences("test", fixed_sample(grammar, size), grammar)]
    for name, given in tests.items():
        is_language = hasattr(given, "sample") and hasattr(given, "vocabulary")
        sentences = fixed_sample(grammar_of(given), size) if is_language else reference.closed(given)
        sets.append(FixedSentences(str(name), sentences, reference))
    return sets


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _rounded(entropy: float | None) -> float | None:
    """So that another machine's last digits do not make it another run."""
    return entropy and round(entropy, 7)


def _model_hash(model: Any) -> str:
    weights = hashlib.sha256()
    for _, array in sorted(model.state().items()):
        weights.update(np.asarray(array).tobytes())
    return _hash(registry.name_of(type(model)), model.vocabulary, model.settings, weights.hexdigest())


def _taken_up(checkpoint: FilePath, model: Any, identity: str) -> History:
    """The history in the checkpoint, whose state the model is given; or none, if there is no work in it to keep."""
    if not os.path.exists(checkpoint):
        return ()
    state, history = storage.read_model(checkpoint)[1:]
    if history and not history[-1].done:
        return ()
    if not history or history[-1].identity != identity:
        raise ScfgError(
            f"{checkpoint} holds a run with another language, learner or settings; give those again to go on with "
            "it, or delete it"
        )
    model.restore(state)
    logging.getLogger("scfgkit").info(f"Going on from step {history[-1].done:,}, in {checkpoint}.")
    return history


def _described(lines: Sequence[LogLine]) -> str:
    def figures(line: LogLine, *names: str) -> str:
        known = [(name, value) for name in names if (value := getattr(line, name)) is not None]
        return ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in known)

    tested = [f"{line.test_set}: {figures(line, 'loss', 'entropy', 'divergence')}" for line in lines]
    return "; ".join(filter(None, [f"step {lines[0].step:,}", figures(lines[0], "training_loss"), *tested]))
