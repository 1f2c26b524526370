"""The kernels that draw sentences and spell them out."""

from typing import NamedTuple

import numpy as np

from scfgkit.core.scfg import Array
from scfgkit.jit import kernel, subroutine

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Choices(NamedTuple):
    first_rule: Array
    cumulative: Array  # (rules,) within each head
    guide: Array  # (rules,) for the k-th of a head's n equal slices of [0, 1), the first rule that reaches into it
    first_symbol: Array
    symbols: Array  # here a negative symbol is ~word


@kernel(allocates=False)
def index_choices(probability: Array, first_rule: Array, cumulative: Array, guide: Array) -> None:
    """Unlike an alias table, a cumulative one barely moves when a probability is rounded another way."""
    for head in range(len(first_rule) - 1):
        first, stop = first_rule[head], first_rule[head + 1]
        total = 0.0
        for rule in range(first, stop):
            total += probability[rule]
            cumulative[rule] = total
        cumulative[stop - 1] = 2.0
        rule = first
        for part in range(stop - first):
            while cumulative[rule] * (stop - first) < part:
                rule += 1
            guide[first + part] = rule


@subroutine(inline=True)
def _mixed(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea & Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel(allocates=False)
def draw(
    choices: Choices,
    key: np.uint64,
    first_index: int,
    as_rules: bool,
    most_words: int,
    most_steps: int,
    stack: Array,
    output: Array,
    stops: Array,
) -> tuple[int, bool]:
    """Writes the words, or the rules of the leftmost derivation, of sentences from `first_index` on.

    Each sentence has a random stream of its own, so it does not depend on how the work is cut up. `output` has
    room for `most_steps` past the point where this stops. Returns how many were drawn, and whether one ran away.
    """
    first_rule, cumulative, guide, first_symbol, symbols = choices
    written = 0
    for sentence in range(len(stops)):
        if written + most_steps > len(output):
            return sentence, False
        state = _mixed(key + np.uint64(first_index + sentence) * _GOLDEN)
        stack[0] = 0
        depth, words, steps = 1, 0, 0
        while depth:
            depth -= 1
            symbol = stack[depth]
            steps += 1
            if symbol < 0:
                output[written] = ~symbol
                written += not as_rules
                words += 1
                continue
            rule = first_rule[symbol]
            options = first_rule[symbol + 1] - rule
            if options > 1:
                state += _GOLDEN
                uniform = np.int64(_mixed(state) >> np.uint64(11)) * 2.0**-53
                rule = guide[rule + np.int64(uniform * options)]
                while cumulative[rule] <= uniform:
                    rule += 1
            output[written] = rule
            written += as_rules
            first, stop = first_symbol[rule], first_symbol[rule + 1]
            if words > most_words or steps + depth + stop - first >= most_steps:
                return sentence, True
            for position in range(stop - 1, first - 1, -1):
                stack[depth] = symbols[position]
                depth += 1
        if words > most_words:
            return sentence, True
        stops[sentence] = written
    return len(stops), False


@kernel(allocates=False)
def spell(words: Array, stops: Array, spellings: Array, first_byte: Array, prints_end: bool, text: Array) -> int:
    """Writes a line for each sentence. Each spelling ends in a space, and the end marker's is the last."""
    written = position = 0
    marker = len(first_byte) - 2
    for stop in stops:
        for at in range(position, stop + (prints_end or position == stop)):
            word = words[at] if at < stop else marker
            for byte in range(first_byte[word], first_byte[word + 1]):
                text[written] = spellings[byte]
                written += 1
        text[written - 1] = ord("\n")
        position = stop
    return written
