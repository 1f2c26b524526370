"""Steps on fresh samples: how many, of what, and at what rate."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from scfgkit import Grammar, ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import choice, whole_number
from srn.learners.base import number
from srn.models import registry

DECAYS = ("cosine", "linear", "none")

_BATCH = 64
_LOG_POINTS = 20
_STEPS_FOR_EACH_OF_WARMUP = 20
# Each block of steps has a random stream of its own, so a resumed run need not draw all the earlier batches again.
_STEPS_IN_A_BLOCK = 1024
# A step drives the sampler out of the processor's caches, so it is quicker to draw for several at once.
_STEPS_DRAWN_AHEAD = 16


@dataclass(frozen=True)
class Schedule:
    """With no `batch`, it is the learner's own. A learner that has no rate has no warm-up and no decay."""

    steps: int
    batch: int | None
    warmup: int
    decay: str
    log_every: int

    @classmethod
    def checked(
        cls,
        steps: int,
        batch: int | None = None,
        warmup: int | None = None,
        decay: str = "cosine",
        log_every: int | None = None,
    ) -> "Schedule":
        steps = whole_number("steps", steps, 1)
        return cls(
            steps,
            None if batch is None else whole_number("batch", batch, 1),
            steps // _STEPS_FOR_EACH_OF_WARMUP if warmup is None else whole_number("warmup", warmup, 0, steps),
            choice("decay", decay, DECAYS),
            math.ceil(steps / _LOG_POINTS) if log_every is None else whole_number("log_every", log_every, 1),
        )

    def batch_for(self, settings: Mapping[str, Any]) -> int:
        return self.batch or settings.get("batch", _BATCH)

    def share_of_rate(self, step: int) -> float:
        """Steps count from 1. The decay would reach 0 one step after the last."""
        if step <= self.warmup:
            return step / self.warmup
        past = (step - 1 - self.warmup) / (self.steps - self.warmup)
        return {"cosine": (1 + math.cos(math.pi * past)) / 2, "linear": 1 - past, "none": 1.0}[self.decay]


class Stretch(NamedTuple):
    """The steps since the last pause. It ends with `step`, which had that `rate`."""

    step: int
    words: int
    rate: float | None
    loss: float | None


def drawn(language: Grammar, seed: int) -> Iterator[Words]:
    """No end of sentences, as a learner is given them."""
    return language.closed(language.stream(None, seed))


def batches(language: Grammar, size: int, seeds: tuple[int, ...], done: int) -> Iterator[list[Words]]:
    """Those that follow the first `done`."""
    first, skipped = divmod(done, _STEPS_IN_A_BLOCK)
    for block in count(first):
        seed = int(np.random.SeedSequence([*seeds, block]).generate_state(1, np.uint64)[0] >> np.uint64(1))
        sentences = islice(drawn(language, seed), skipped * size, None)
        for _ in range(skipped, _STEPS_IN_A_BLOCK):
            yield list(islice(sentences, size))
        skipped = 0


def take_steps(
    learner: Any,
    language: Grammar,
    schedule: Schedule,
    seeds: tuple[int, ...],
    for_fit: Mapping[str, Any],
    done: int = 0,
    advance: Callable[[int], None] = lambda steps: None,
) -> Iterator[Stretch]:
    """Take the steps after the first `done`, with a pause after each `log_every` of them, and after the last."""
    has_loss = hasattr(learner, "fit_batch")
    update = learner.fit_batch if has_loss else partial(learner.fit, epochs=1)
    peak = for_fit.get("rate", learner.settings.get("rate")) if registry.takes(update, "rate") else None
    peak = None if peak is None else number("rate", peak)
    words, total = 0, 0.0
    fresh = batches(language, schedule.batch_for(learner.settings), seeds, done)
    ahead: deque[list[Words]] = deque()
    for step in range(done + 1, schedule.steps + 1):
        if not ahead:  # never past a pause, where the run may be saved or stopped
            ahead += islice(fresh, min(_STEPS_DRAWN_AHEAD, -step % schedule.log_every + 1, schedule.steps - step + 1))
        batch = ahead.popleft()
        rate = None if peak is None else peak * schedule.share_of_rate(step)
        tokens = sum(map(len, batch))
        loss = update(batch, **{**for_fit, **({} if rate is None else {"rate": rate})})
        has_loss &= loss is not None
        # It may be a tensor. Reading it at each step would make the CPU wait for the GPU.
        words, total = words + tokens, total + loss * tokens if has_loss else 0.0
        advance(1)
        if step % schedule.log_every == 0 or step == schedule.steps:
            if not math.isfinite(total):
                raise ScfgError(f"training overflowed by step {step:,}; try a lower rate")
            yield Stretch(step, words, rate, float(total) / words if has_loss else None)
            words, total = 0, 0.0
