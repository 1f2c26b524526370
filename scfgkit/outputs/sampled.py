"""The source derivations behind a seeded sample."""

from collections.abc import Iterator

import numpy as np

from scfgkit.engine.engine import Engine
from scfgkit.outputs.tracing import Frames, Tracer

# The frames of so many sentences stay in the processor's cache.
_SENTENCES = 4096


def sampled_frames(tracer: Tracer, engine: Engine, count: int | None, seed: int, uniform: bool) -> Iterator[Frames]:
    sampler, done = (engine.uniform if uniform else engine).sampler, 0
    for rules, stops in sampler.rule_batches(count, seed):
        origins, bounds = sampler.scfg.origin.take(rules), np.append(0, stops)
        for first in range(0, len(stops), _SENTENCES):
            wanted = bounds[first : first + _SENTENCES + 1]
            yield tracer.frames(origins, wanted, "uniform" if uniform else "drawn", seed, done + first)
        done += len(stops)
