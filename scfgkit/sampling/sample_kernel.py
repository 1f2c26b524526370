"""The kernel that draws sentences: it chooses fragments, and copies out their ready-made bytes."""

from typing import Any, NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import copy_stride, kernel, subroutine, unsigned
from scfgkit.plumbing.kernel_forms import STRIDE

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
SLICES_PER_FRAGMENT = 2

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 64
_u = unsigned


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


@subroutine(inline=True)
def copy_piece(piece: Any, content: Array, output: Array, written: int) -> int:
    """Both arrays have room for the excess. A loop over the exact number of bytes would be mispredicted."""
    copy_stride(output, written, content, piece["first_byte"])
    for done in range(STRIDE, piece["bytes"], STRIDE):
        copy_stride(output, written + done, content, piece["first_byte"] + done)
    return written + int(piece["bytes"])


@subroutine(inline=True)
def mixed(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea & Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@subroutine(inline=True)
def uniform_of(state: np.uint64) -> float:
    return np.int64(mixed(state) >> np.uint64(11)) * 2.0**-53


@subroutine(inline=True)
def search(cumulative: Array, low: int, high: int, uniform: float) -> int:
    """The first place from `low` to `high` that is above `uniform`, or else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if cumulative[unsigned(middle)] <= uniform:
            low = middle + 1
        else:
            high = middle
    return low


@subroutine(inline=True)
def _choose(script: Script, head: int, state: np.uint64) -> int:
    uniform = uniform_of(state)
    first, stop = script.first_slice[_u(head)], script.first_slice[_u(head + 1)]
    fragment = np.int64(script.guide[_u(first + np.int64(uniform * (stop - first)))])
    # One step is often needed, and at random, so it is taken without a branch.
    fragment += script.pieces[_u(fragment)]["cumulative"] <= uniform
    while script.pieces[_u(fragment)]["cumulative"] <= uniform:
        fragment += 1
    return int(fragment)


@subroutine(inline=True)
def _choose_ahead(script: Script, key: np.uint64, first_index: int, choices: Array) -> None:
    """The first fragment of each sentence, kept for now where its stop will be.

    With no branch to mispredict, the processor waits for the memory of many choices at once.
    """
    for sentence in range(len(choices)):
        choices[sentence] = _choose(script, 0, mixed(key + np.uint64(first_index + sentence) * GOLDEN))


@kernel("sampling")
def draw(
    script: Script, key: np.uint64, first_index: int, most_words: int, stack: Array, output: Array, stops: Array
) -> tuple[int, bool]:
    """Writes sentences from `first_index` on, and where each stops, while they fit.

    Each sentence has a random stream of its own, so it does not depend on how the work is cut up. Returns how many
    were drawn, and whether the next ran away: past `most_words`, or past as many steps as the stack is long.
    """
    pieces, content = script.pieces, script.content
    room = len(output) - STRIDE - int(max(pieces[script.closing]["bytes"], pieces[script.closing_if_empty]["bytes"]))
    written = 0
    for sentence in range(len(stops)):
        if sentence % _BLOCK == 0:
            _choose_ahead(script, key, first_index + sentence, stops[sentence : sentence + _BLOCK])
        state = mixed(key + np.uint64(first_index + sentence) * GOLDEN)
        start, depth, words, steps = written, 0, 0, 0
        at = stops[sentence]
        while True:
            piece = pieces[_u(at)]
            words += piece["words"]
            steps += piece["steps"]
            if words > most_words or steps >= len(stack):
                return sentence, True
            if written + piece["bytes"] > room:
                return sentence, False
            written = copy_piece(piece, content, output, written)
            if piece["hole"] >= 0:
                stack[_u(depth)] = piece["following"]
                depth += int(piece["following"] >= 0)
                state += GOLDEN
                at = _choose(script, piece["hole"], state)
            elif depth:
                depth -= 1
                at = stack[_u(depth)]
            else:
                break
        if written > start:
            written = copy_piece(pieces[_u(script.closing)], content, output, written - script.trimmed)
        else:
            written = copy_piece(pieces[_u(script.closing_if_empty)], content, output, written)
        stops[sentence] = written
    return len(stops), False
