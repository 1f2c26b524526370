"""The memories that contexts may leave: all of them with their chances, or a seeded sample.

A *context* is the words before a token, or the last of them, as a row of numbers that NO_TRACE pads.
"""

from typing import NamedTuple

import numpy as np

from scfgkit.memory.chart import NO_TRACE
from scfgkit.memory.noise import Noise
from scfgkit.plain.scfg import Array, runs

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Recalled(NamedTuple):
    """By memory, in the order of the contexts."""

    context: Array
    traces: Array
    chance: Array


def count_memories(noise: Noise, contexts: Array) -> Array:
    """As floats, since there may be very many. Two ways to the same memory count as two."""
    lengths, counts = (contexts != NO_TRACE).sum(axis=1), np.ones(len(contexts))
    for place in range(contexts.shape[1]):
        some = np.flatnonzero(lengths > place)
        ways = np.count_nonzero(noise.outcomes(contexts[some, place], lengths[some] - place)[1], axis=1)
        counts[some] = np.minimum(counts[some] * ways, 1e300)
    return counts


def recall(noise: Noise, contexts: Array, counts: Array, is_drawn: Array, seed: int) -> Recalled:
    """So many memories of each context: all that it has, unless it `is_drawn`.

    A word's fate in a draw depends only on the seed, the draw and the words up to it. So the memories of a sentence's
    tokens begin alike, and a context has the same ones in any corpus.
    """
    lengths, context = (contexts != NO_TRACE).sum(axis=1), np.repeat(np.arange(len(contexts)), counts)
    number = runs(np.zeros_like(counts), counts)  # of a draw; or else its digits are the choices still to be made
    traces = np.full((len(context), contexts.shape[1]), NO_TRACE, np.int32)
    chance, filled = np.where(is_drawn, 1 / counts, 1)[context], np.zeros(len(context), np.int64)
    stream = _mixed(np.full(len(contexts), seed, np.uint64))
    for place, words in enumerate(contexts.T):
        options, chances = noise.outcomes(words, np.maximum(lengths - place, 1))
        ways, goes_on = np.count_nonzero(chances, axis=1), lengths > place
        stream = _mixed(stream ^ words.astype(np.uint64))
        choice = np.zeros(len(context), np.int64)
        listed, drawn = (np.flatnonzero((goes_on & kind)[context]) for kind in (~is_drawn, is_drawn))
        number[listed], choice[listed] = np.divmod(number[listed], ways[context[listed]])
        chance[listed] *= chances[context[listed], choice[listed]]
        uniform = (_mixed(stream[context[drawn]] + number[drawn].astype(np.uint64) * _GOLDEN) >> np.uint64(11)) / 2**53
        for bound in chances.cumsum(axis=1).T[:-1]:
            choice[drawn] += uniform >= bound[context[drawn]]
        trace = options[context, np.minimum(choice, ways[context] - 1)]
        kept = np.flatnonzero(goes_on[context] & (trace != NO_TRACE))
        traces[kept, filled[kept]] = trace[kept]
        filled[kept] += 1
    return Recalled(context, traces, np.maximum(chance, 5e-324))


def _mixed(bits: Array) -> Array:
    """A step of SplitMix64."""
    bits = bits + _GOLDEN
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
