"""The kernel that draws sentences: it chooses fragments, and copies out their ready-made bytes."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine

# A piece is a fragment up to its next hole or its end. The first piece of fragment k is piece k.
PIECE = np.dtype(
    [
        ("cumulative", np.float64),  # for a first piece: the probability of its head's fragments up to this one
        ("first_byte", np.uint32),
        ("bytes", np.uint32),
        ("hole", np.int32),  # or -1
        ("following", np.int32),  # the piece after the hole, or -1
        ("words", np.uint32),
        ("steps", np.uint32),
    ]
)
# Bytes are copied so many at a time, and both arrays have room for the excess.
STRIDE = 32
SLICES_PER_FRAGMENT = 2

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_u = np.uint64  # an unsigned index spares numba's test for a negative one


class Script(NamedTuple):
    """The fragments of a grammar, written out in one form: as text, word numbers or rule numbers."""

    first_slice: Array  # by head
    guide: Array  # for each of a head's equal slices of [0, 1), the first fragment that reaches into it
    pieces: Array
    content: Array
    # What is taken off the end of a sentence that has any bytes, and the pieces that close such a one and an empty one.
    trimmed: int
    closing: int
    closing_if_empty: int


@kernel(allocates=False)
def index_choices(probability: Array, first_fragment: Array, cumulative: Array, guide: Array) -> None:
    """Unlike an alias table, a cumulative one barely moves when a probability is rounded another way."""
    for head in range(len(first_fragment) - 1):
        first, stop = first_fragment[head], first_fragment[head + 1]
        total = 0.0
        for fragment in range(first, stop):
            total += probability[fragment]
            cumulative[fragment] = total
        cumulative[stop - 1] = 2.0
        fragment, slices = first, SLICES_PER_FRAGMENT * (stop - first)
        for part in range(slices):
            while cumulative[fragment] * slices < part:
                fragment += 1
            guide[SLICES_PER_FRAGMENT * first + part] = fragment


@intrinsic
def _copy_stride(typing: Any, target: Any, place: Any, source: Any, start: Any) -> Any:
    """A copy of fixed size is one or two instructions, where a loop over a word's bytes is mispredicted."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, of = (
            builder.gep(
                context.make_array(signature.args[at])(context, builder, arguments[at]).data, [arguments[at + 1]]
            )
            for at in (0, 2)
        )
        cgutils.raw_memcpy(builder, to, of, context.get_constant(types.intp, STRIDE), 1)

    return types.void(target, types.intp, source, types.intp), emit


@subroutine(inline=True)
def _copy(piece: Any, content: Array, output: Array, written: int) -> int:
    _copy_stride(output, written, content, piece["first_byte"])
    for done in range(STRIDE, piece["bytes"], STRIDE):
        _copy_stride(output, written + done, content, piece["first_byte"] + done)
    return written + piece["bytes"]


@subroutine(inline=True)
def _mixed(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea & Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@subroutine(inline=True)
def _choose(script: Script, head: int, state: np.uint64) -> int:
    uniform = np.int64(_mixed(state) >> np.uint64(11)) * 2.0**-53
    first, stop = script.first_slice[_u(head)], script.first_slice[_u(head + 1)]
    fragment = np.int64(script.guide[_u(first + np.int64(uniform * (stop - first)))])
    # One step is often needed, and at random, so it is taken without a branch.
    fragment += script.pieces[_u(fragment)]["cumulative"] <= uniform
    while script.pieces[_u(fragment)]["cumulative"] <= uniform:
        fragment += 1
    return int(fragment)


@kernel(allocates=False)
def draw(
    script: Script, key: np.uint64, first_index: int, most_words: int, stack: Array, output: Array, stops: Array
) -> tuple[int, bool]:
    """Writes sentences from `first_index` on, and where each stops, while they fit.

    Each sentence has a random stream of its own, so it does not depend on how the work is cut up. Returns how many
    were drawn, and whether the next ran away: past `most_words`, or past as many steps as the stack is long.
    """
    pieces, content = script.pieces, script.content
    room = len(output) - STRIDE - max(pieces[script.closing]["bytes"], pieces[script.closing_if_empty]["bytes"])
    written = 0
    for sentence in range(len(stops)):
        state = _mixed(key + np.uint64(first_index + sentence) * _GOLDEN)
        start, depth, words, steps = written, 0, 0, 0
        at = _choose(script, 0, state)
        while True:
            piece = pieces[_u(at)]
            words += piece["words"]
            steps += piece["steps"]
            if words > most_words or steps >= len(stack):
                return sentence, True
            if written + piece["bytes"] > room:
                return sentence, False
            written = _copy(piece, content, output, written)
            if piece["hole"] >= 0:
                stack[_u(depth)] = piece["following"]
                depth += piece["following"] >= 0
                state += _GOLDEN
                at = _choose(script, piece["hole"], state)
            elif depth:
                depth -= 1
                at = stack[_u(depth)]
            else:
                break
        if written > start:
            written = _copy(pieces[_u(script.closing)], content, output, written - script.trimmed)
        else:
            written = _copy(pieces[_u(script.closing_if_empty)], content, output, written)
        stops[sentence] = written
    return len(stops), False
