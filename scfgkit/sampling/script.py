"""Writing out a grammar's fragments for the sampling kernel."""

from typing import Literal

import numpy as np

from scfgkit.plain.scfg import Array, Scfg, starts
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError
from scfgkit.plumbing.kernel_forms import STRIDE
from scfgkit.sampling.fragments import Fragments
from scfgkit.sampling.sample_kernel import PIECE, SLICES_PER_FRAGMENT, Script
from scfgkit.sampling.script_kernel import cut_at_holes

Form = Literal["text", "words", "rules"]

_NUMBER_BYTES = 4
_STEPS_A_TOKEN = 0.2


def write_script(scfg: Scfg, fragments: Fragments, form: Form) -> Script:
    """Numbers are written as int32. The form has no say in which fragments are drawn."""
    tokens, words = fragments.tokens, len(scfg.vocabulary)
    closings = [b"", b""]
    if form == "rules":
        content = (~tokens[tokens < -words] - words).astype(np.int32).view(np.uint8)
        word_bytes = np.zeros(words, np.int64)
    elif form == "words":
        content = (~tokens[(tokens < 0) & (tokens >= -words)]).astype(np.int32).view(np.uint8)
        word_bytes = np.full(words, _NUMBER_BYTES)
    else:
        word_bytes, content = _spelt(scfg.vocabulary, ~tokens[(tokens < 0) & (tokens >= -words)])
        marker = scfg.vocabulary[-1].encode()
        closings = [b" " + marker + b"\n" if scfg.prints_end else b"\n", marker + b"\n"]
    count, last_tokens = len(fragments.head), tokens[np.cumsum(fragments.length) - 1]
    pieces = np.zeros(count + np.count_nonzero(tokens >= 0) - np.count_nonzero(last_tokens >= 0) + 2, PIECE)
    inner, last = pieces[:-2], pieces[-2:]
    task = np.asarray(tokens, np.int32), fragments.length, word_bytes, _NUMBER_BYTES * (form == "rules"), inner
    if not cut_at_holes.if_ready(_STEPS_A_TOKEN * len(tokens), *task):
        _cut_at_holes(*task)
    last["first_byte"], last["bytes"] = [len(content), len(content) + len(closings[0])], list(map(len, closings))
    content = np.append(content, np.frombuffer(b"".join(closings) + bytes(STRIDE), np.uint8))
    first_fragment = starts(fragments.head, scfg.size)
    pieces["cumulative"][:count], guide = _index_choices(fragments.probability, first_fragment)
    first_slice = SLICES_PER_FRAGMENT * first_fragment
    return Script(first_slice, guide, pieces, content, int(form == "text"), len(inner), len(inner) + 1)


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
    """The width of each word of the vocabulary with a space after it, and the bytes of these words."""
    spellings = [f"{word} ".encode() for word in vocabulary]
    widths = np.array(list(map(len, spellings)))
    if widths[words].sum() > limits.SAMPLER_BYTES:
        raise LimitError(f"the words of the grammar's rules pass the limit of {limits.SAMPLER_BYTES:,} bytes in all")
    return widths, np.frombuffer(b"".join(np.array(spellings, dtype=object)[words].tolist()), np.uint8)


def _cut_at_holes(tokens: Array, lengths: Array, word_bytes: Array, rule_bytes: int, pieces: Array) -> None:
    """Fills in the pieces: the first of each fragment, and then the others."""
    is_bound = np.zeros(len(tokens) + 1, dtype=bool)
    is_bound[np.append(0, np.cumsum(lengths))] = True
    cuts = np.flatnonzero(is_bound | np.append(False, tokens >= 0))
    order = np.argsort(~is_bound[cuts[:-1]], kind="stable")
    number = np.empty(len(cuts), np.int64)
    number[order] = np.arange(len(order))
    start, stop, words = cuts[order], cuts[order + 1], len(word_bytes)
    widths = np.concatenate([[0], word_bytes, [rule_bytes]]).take(-tokens, mode="clip")
    bytes_before, words_before = (np.append(0, np.cumsum(each)) for each in (widths, (tokens < 0) & (tokens >= -words)))
    pieces["first_byte"], pieces["bytes"] = bytes_before[start], bytes_before[stop] - bytes_before[start]
    pieces["hole"], pieces["following"] = (
        np.maximum(tokens[stop - 1], -1),
        np.where(is_bound[stop], -1, number[order + 1]),
    )
    pieces["words"], pieces["steps"] = words_before[stop] - words_before[start], stop - start
