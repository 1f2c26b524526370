"""The source derivations behind a seeded sample."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from scfgkit.inference.capabilities import Derives
from scfgkit.outputs.tracing import Frames, Tracer
from scfgkit.plumbing.threads import usable_cores

_Batch = TypeVar("_Batch")

_WORTH_THREADS = 100_000


def sampled_frames(tracer: Tracer, engine: Derives, count: int | None, seed: int, uniform: bool) -> Iterator[Frames]:
    """For a large sample, drawing and tracing each have a thread, and run ahead of the caller."""
    sampler = (engine.uniform if uniform else engine).sampler
    ahead = _ahead if count and count >= _WORTH_THREADS and usable_cores() > 1 else iter

    def traced() -> Iterator[Frames]:
        done = 0
        for rules, stops in ahead(sampler.rule_batches(count, seed)):
            origins = sampler.scfg.origin.take(rules)
            yield tracer.frames(origins, np.append(0, stops), "uniform" if uniform else "drawn", seed, done)
            done += len(stops)

    return ahead(traced())


def _ahead(batches: Iterator[_Batch]) -> Iterator[_Batch]:
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, batches, None)
        while (batch := pending.result()) is not None:
            pending = pool.submit(next, batches, None)
            yield batch
