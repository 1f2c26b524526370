"""Writing out a grammar's fragments for the sampling kernel."""

from typing import Literal

import numpy as np

from scfgkit.plain.scfg import Array, Scfg, starts
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError
from scfgkit.plumbing.kernel_forms import STRIDE
from scfgkit.sampling.fragments import Fragments
from scfgkit.sampling.sample_kernel import PIECE, SLICES_PER_FRAGMENT, Script

Form = Literal["text", "words", "rules"]


def write_script(scfg: Scfg, fragments: Fragments, form: Form) -> Script:
    """Numbers are written as int32. The form has no say in which fragments are drawn."""
    tokens, words = fragments.tokens, len(scfg.vocabulary)
    is_word = (tokens < 0) & (~tokens < words)
    closings = [b"", b""]
    if form == "text":
        shown = is_word
        widths, content = _spelt(scfg.vocabulary, ~tokens[shown])
        marker = scfg.vocabulary[-1].encode()
        closings = [b" " + marker + b"\n" if scfg.prints_end else b"\n", marker + b"\n"]
    else:
        shown = is_word if form == "words" else ~tokens >= words
        numbers = (~tokens[shown] - (words if form == "rules" else 0)).astype(np.int32)
        widths, content = np.full(len(numbers), numbers.itemsize), numbers.view(np.uint8)
    start, stop, following = _cut_at_holes(fragments)
    bytes_before = np.append(0, np.cumsum(widths))[np.append(0, np.cumsum(shown))]
    words_before = np.append(0, np.cumsum(is_word))
    pieces = np.zeros(len(start) + 2, PIECE)
    inner, last = pieces[:-2], pieces[-2:]
    inner["first_byte"], inner["bytes"] = bytes_before[start], bytes_before[stop] - bytes_before[start]
    inner["hole"], inner["following"] = np.maximum(tokens[stop - 1], -1), following
    inner["words"], inner["steps"] = words_before[stop] - words_before[start], stop - start
    last["first_byte"], last["bytes"] = [len(content), len(content) + len(closings[0])], list(map(len, closings))
    content = np.append(content, np.frombuffer(b"".join(closings) + bytes(STRIDE), np.uint8))
    count, first_fragment = len(fragments.head), starts(fragments.head, scfg.size)
    pieces["cumulative"][:count], guide = _index_choices(fragments.probability, first_fragment)
    first_slice = SLICES_PER_FRAGMENT * first_fragment
    return Script(first_slice, guide, pieces, content, int(form == "text"), len(start), len(start) + 1)


def _index_choices(probability: Array, first_fragment: Array) -> tuple[Array, Array]:
    """Unlike an alias table, a cumulative one barely moves when a probability is rounded another way."""
    counts, cumulative = np.diff(first_fragment), np.empty(len(probability))
    for count in set(counts.tolist()):  # each head is summed by itself, so that no digits are lost
        places = first_fragment[:-1][counts == count, None] + np.arange(count)
        cumulative[places] = probability[places].cumsum(axis=1)
    cumulative[first_fragment[1:] - 1] = 2.0
    slices, first_slice = (np.repeat(SLICES_PER_FRAGMENT * each, counts) for each in (counts, first_fragment[:-1]))
    reach = first_slice + np.minimum((cumulative * slices).astype(np.int64) + 1, slices)
    return cumulative, np.repeat(np.arange(len(reach), dtype=np.int32), np.diff(reach, prepend=0))


def _spelt(vocabulary: tuple[str, ...], words: Array) -> tuple[Array, Array]:
    """The width of each word with a space after it, and their bytes."""
    spellings = [f"{word} ".encode() for word in vocabulary]
    widths = np.array(list(map(len, spellings)))[words]
    if widths.sum() > limits.SAMPLER_BYTES:
        raise LimitError(f"the words of the grammar's rules pass the limit of {limits.SAMPLER_BYTES:,} bytes in all")
    return widths, np.frombuffer(b"".join(np.array(spellings, dtype=object)[words].tolist()), np.uint8)


def _cut_at_holes(fragments: Fragments) -> tuple[Array, Array, Array]:
    """For each piece: where its tokens start and stop, and the next piece of its fragment, or -1."""
    bounds = np.append(0, np.cumsum(fragments.length))
    is_bound = np.zeros(bounds[-1] + 1, dtype=bool)
    is_bound[bounds] = True
    cuts = np.flatnonzero(is_bound | np.append(False, fragments.tokens >= 0))
    order = np.argsort(~is_bound[cuts[:-1]], kind="stable")
    number = np.empty(len(cuts), np.int64)
    number[order] = np.arange(len(order))
    return cuts[order], cuts[order + 1], np.where(is_bound[cuts[order + 1]], -1, number[order + 1])
