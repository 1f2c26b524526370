"""The kernel that writes out the texts of traced derivations, by following their templates."""

from typing import Any, NamedTuple

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, subroutine, unsigned
from scfgkit.plumbing.kernel_forms import STRIDE
from scfgkit.sampling.sample_kernel import GOLDEN, copy_piece

# A template is a run of steps: write an expression's words, write a text of an item, note a position, or return.
# The words are in an entry, which is found by adding up the numbers of the inputs or, if it could be any of too many,
# by hashing them one after another.
WORDS, HASHED_WORDS, WORDS_BY_POSITION, TEXT, POSITION, RETURN = range(6)
# For words: the expression's first entry, and the range of its inputs. Otherwise a slot, and in `first` a text.
STEP = np.dtype([(name, np.int32) for name in ("kind", "target", "first", "stop")])
# A variable of an expression, and where its row of `Templates.numbers` starts, or -1 if its value is its number.
INPUT = np.dtype([("slot", np.int32), ("first_number", np.int32)])
# An expression's words for some inputs, each with a space after it. `bytes` may be one of these instead.
UNKNOWN, ASKED = -1, -2
ENTRY = np.dtype([("first_byte", np.int64), ("bytes", np.int32), ("words", np.int32)])
# A link of a hash table, from an entry and the value of the next input to another entry. The key 0 marks a free one.
LINK = np.dtype([("key", np.int64), ("entry", np.int64)])
# A text to write, and the entries that close it if it has words, and if not. A column of -1 for those is not shown.
COLUMN = np.dtype([(name, np.int32) for name in ("text", "closing", "closing_if_empty")])

DONE, NO_ROOM, MEMORY_FULL, TOO_LONG = range(4)


class Templates(NamedTuple):
    first_step: Array  # (alternatives, texts)
    steps: Array
    inputs: Array
    numbers: Array  # by value; those that the expression cannot tell apart have the same


class Memory(NamedTuple):
    """The words of the expressions met so far, and the questions that the kernel leaves for its caller."""

    links: Array  # a power of 2 of them, and twice as many as there is room for in `entries`
    entries: Array
    content: Array
    questions: Array  # rows of an entry, its step and a frame
    counts: Array  # of entries, and of questions


@subroutine(inline=True)
def _entry(templates: Templates, memory: Memory, step: Any, tape: Array, frame: int) -> int:
    """The entry for the frame's values, which is added if it is new; or -1 if there is no room for it."""
    entry, mask = np.int64(step["target"]), len(memory.links) - 1
    for each in range(step["first"], step["stop"]):
        variable = templates.inputs[unsigned(each)]
        value = tape[unsigned(frame + variable["slot"])]
        if value < 0:
            value = tape[unsigned(~value)]
        if variable["first_number"] >= 0:
            value = templates.numbers[unsigned(variable["first_number"] + value)]
        if step["kind"] == WORDS:
            entry += value
            continue
        key = (entry << 32) + np.int64(value) + 1
        place = np.int64((np.uint64(key) * GOLDEN) >> np.uint64(36)) & mask
        while memory.links[unsigned(place)]["key"] != key:
            if memory.links[unsigned(place)]["key"] == 0:
                if memory.counts[0] == len(memory.entries):
                    return -1
                memory.links[place]["key"], memory.links[place]["entry"] = key, memory.counts[0]
                memory.entries[memory.counts[0]]["bytes"] = UNKNOWN
                memory.counts[0] += 1
            else:
                place = (place + 1) & mask
        entry = memory.links[unsigned(place)]["entry"]
    return int(entry)


@kernel("writing outputs")
def write(
    templates: Templates,
    memory: Memory,
    columns: Array,
    tape: Array,
    roots: Array,
    most_words: int,
    most_steps: int,
    stack: Array,
    output: Array,
) -> tuple[int, int, int, int]:
    """Writes a line for each root while they fit. The first column is the sentence, which settles the positions.

    Words that are not known are left out and asked for, so the lines count only if no question is left. Returns the
    outcome, the number of whole lines, their bytes, and the column at which it stopped.
    """
    written = 0
    for line in range(len(roots)):
        line_start, lacks_words = written, False
        for column in range(len(columns)):
            start, words, steps, depth, frame = written, 0, 0, 0, int(roots[line])
            at = int(templates.first_step[unsigned(tape[unsigned(frame)]), columns[column]["text"]])
            while True:
                step = templates.steps[unsigned(at)]
                at += 1
                if step["kind"] <= WORDS_BY_POSITION:
                    if step["kind"] == WORDS_BY_POSITION and lacks_words:
                        continue
                    number = _entry(templates, memory, step, tape, frame)
                    if number < 0:
                        return MEMORY_FULL, line, line_start, column
                    entry = memory.entries[unsigned(number)]
                    if entry["bytes"] < 0:
                        lacks_words |= column == 0
                        if entry["bytes"] == UNKNOWN:
                            asked = memory.counts[1]
                            if asked == len(memory.questions):
                                return NO_ROOM, line, line_start, column
                            memory.questions[asked, 0], memory.questions[asked, 1] = number, at - 1
                            memory.questions[asked, 2], entry["bytes"] = frame, ASKED
                            memory.counts[1] += 1
                        continue
                    words += int(entry["words"])
                    if words > most_words:
                        return TOO_LONG, line, line_start, column
                    if written + entry["bytes"] + STRIDE > len(output):
                        return NO_ROOM, line, line_start, column
                    written = copy_piece(entry, memory.content, output, written)
                elif step["kind"] == TEXT:
                    steps += 1
                    if steps > most_steps:
                        return TOO_LONG, line, line_start, column
                    if templates.steps[unsigned(at)]["kind"] != RETURN:
                        stack[unsigned(depth)], stack[unsigned(depth + 1)] = at, frame
                        depth += 2
                    frame = int(tape[unsigned(frame + step["target"])])
                    at = int(templates.first_step[unsigned(tape[unsigned(frame)]), unsigned(step["first"])])
                elif step["kind"] == POSITION:
                    if column == 0:
                        tape[unsigned(frame + step["target"])] = words + 1
                elif depth:
                    depth -= 2
                    at, frame = int(stack[unsigned(depth)]), int(stack[unsigned(depth + 1)])
                else:
                    break
            if columns[column]["closing"] < 0:
                written = start
                continue
            closing = memory.entries[columns[column]["closing"] if words else columns[column]["closing_if_empty"]]
            if written + closing["bytes"] + STRIDE > len(output):
                return NO_ROOM, line, line_start, column
            written = copy_piece(closing, memory.content, output, written - 1 if words else written)
    return DONE, len(roots), written, 0
