"""Seeded, streaming samples from a plain SCFG."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, whole_number
from scfgkit.plumbing.threads import map_ahead, usable_cores
from scfgkit.sampling import sample_kernel
from scfgkit.sampling.fragments import fragments
from scfgkit.sampling.script import Form, write_script

_FIRST_BATCH = 64
_LARGEST_BATCH = 1 << 15
_BATCH_BYTES = 1 << 21
_MOST_STEPS = 20 * limits.SENTENCE_WORDS
_STEPS_A_SENTENCE = 25
_UNCOMPILED_STEPS = 100_000
_UNCOMPILED_BYTES = 1 << 16
# More would only wait for the file.
_MOST_THREADS = 4


class _Batch(NamedTuple):
    content: Array
    stops: Array  # in bytes
    left: range  # the sentences that were asked for but did not fit
    ran_away: bool


class Sampler:
    """Sentence number i under a seed is always the same, whichever method gives it."""

    def __init__(self, scfg: Scfg) -> None:
        self.scfg = scfg
        self._fragments = fragments(scfg)
        self._scripts: dict[Form, sample_kernel.Script] = {}

    def derivations(self, count: int | None, seed: int) -> Iterator[list[int]]:
        """The rules of each sentence's leftmost derivation."""
        for rules, stops in self.rule_batches(count, seed):
            flat = rules.tolist()
            yield from (flat[start:stop] for start, stop in pairwise([0, *stops.tolist()]))

    def rule_batches(self, count: int | None, seed: int) -> Iterator[tuple[Array, Array]]:
        """The same in arrays: the rules end to end, and where each derivation stops."""
        return self._numbers("rules", count, seed)

    def sentences(self, count: int | None, seed: int) -> Iterator[tuple[str, ...]]:
        vocabulary = np.array(self.scfg.vocabulary, dtype=object)
        ending = self.scfg.vocabulary[-1:] * self.scfg.prints_end
        for words, stops in self._numbers("words", count, seed):
            flat = tuple(vocabulary[words].tolist())
            yield from (flat[start:stop] + ending for start, stop in pairwise([0, *stops.tolist()]))

    def text(self, count: int, seed: int) -> Iterator[tuple[memoryview, int]]:
        """Blocks of lines in UTF-8, each with its number of sentences."""
        threads = min(usable_cores(), _MOST_THREADS) if count > _LARGEST_BATCH else 1
        return ((batch.content.data, len(batch.stops)) for batch in self._batches("text", count, seed, threads))

    def _numbers(self, form: Form, count: int | None, seed: int) -> Iterator[tuple[Array, Array]]:
        for batch in self._batches(form, count, seed, threads=1):
            numbers = batch.content.view(np.int32)
            yield numbers, batch.stops // numbers.itemsize

    def _batches(self, form: Form, count: int | None, seed: int, threads: int) -> Iterator[_Batch]:
        key = key_of_seed(seed)
        if form not in self._scripts:
            self._scripts[form] = write_script(self.scfg, self._fragments, form)
        draw = partial(_draw, self._scripts[form], key, count, [])
        for batch in map_ahead(draw, _ranges(count), threads):
            yield batch
            while batch.left and not batch.ran_away:
                yield (batch := draw(batch.left))
            if batch.ran_away:
                raise LimitError(
                    f"sentence {batch.left[0] + 1:,} ran past the limit of {limits.SENTENCE_WORDS:,} words or "
                    f"{_MOST_STEPS:,} steps; bound the length, as with --length ..100, "
                    "or make the recursion less likely"
                )


def key_of_seed(seed: int) -> np.uint64:
    return np.random.SeedSequence(whole_number("seed", seed, most=np.inf)).generate_state(1, np.uint64)[0]


def _ranges(count: int | None) -> Iterator[range]:
    """They start small, so that the first sentences come at once."""
    done, size = 0, _FIRST_BATCH
    while count is None or done < count:
        yield range(done, done + size if count is None else min(done + size, count))
        done, size = done + size, min(2 * size, _LARGEST_BATCH)


def _draw(
    script: sample_kernel.Script, key: np.uint64, count: int | None, idle_stacks: list[Array], wanted: range
) -> _Batch:
    """At least one sentence, unless the first runs away. `count` is the size of the whole job."""
    try:
        stack = idle_stacks.pop()
    except IndexError:
        stack = np.empty(_MOST_STEPS, np.int32)  # pages that are never touched take no memory
    stops, size = np.empty(len(wanted), np.int64), _BATCH_BYTES
    while True:
        output = np.empty(size, np.uint8)
        drawn, ran_away = 0, False
        if sample_kernel.draw.is_small(_STEPS_A_SENTENCE * max(len(wanted), count or 0)):
            # A long sentence looks like a runaway to this short stack, and is left to the compiled kernel.
            arguments = limits.SENTENCE_WORDS, stack[:_UNCOMPILED_STEPS], output[:_UNCOMPILED_BYTES], stops
            drawn, _ = sample_kernel.draw.uncompiled(script, key, wanted.start, *arguments)
        if not drawn:
            drawn, ran_away = sample_kernel.draw(script, key, wanted.start, limits.SENTENCE_WORDS, stack, output, stops)
        if drawn or ran_away:
            idle_stacks.append(stack)
            return _Batch(output[: stops[drawn - 1] if drawn else 0], stops[:drawn], wanted[drawn:], ran_away)
        size *= 4
