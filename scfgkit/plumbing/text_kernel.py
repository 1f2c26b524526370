"""The kernels that turn text into numbers and back. Each has a plain way beside it, in columns.py."""

import math

import numpy as np

from scfgkit.plumbing.jit import copy_stride, kernel, unsigned
from scfgkit.plumbing.kernel_forms import STRIDE

DECIMALS = 12
GROUP = 10**4  # decimals are looked up four at a time
_ONE = 10**DECIMALS
_BREAK, _SPACE, _POINT, _ZERO = b"\n .0"
_u = unsigned


@kernel("reading text", patience=math.inf)
def number_words(text: np.ndarray, slots: np.ndarray, spans: np.ndarray, codes: np.ndarray) -> tuple[int, int]:
    """Numbers the words as they first occur, and gives how many there are, and how many distinct ones.

    A line break is a word, and must be the last. `slots` is an empty hash table, and `spans` gets where each word is.
    """
    at = words = distinct = 0
    while at < len(text):
        start, key = at, np.uint64(0)
        while text[_u(at)] > _SPACE or text[_u(at)] < 9 or 13 < text[_u(at)] < 28:  # as `str.split` has it
            key = (key + np.uint64(text[_u(at)])) * np.uint64(0x9E3779B97F4A7C15)
            at += 1
        if at == start:
            at += 1
            if text[_u(start)] != _BREAK:
                continue
        slot = np.int64(key >> np.uint64(32))
        while True:
            slot = (slot + 1) & (len(slots) - 1)
            if not slots[_u(slot)]:
                spans[_u(2 * distinct)], spans[_u(2 * distinct + 1)] = start, at
                distinct += 1
                slots[_u(slot)] = distinct
            code = slots[_u(slot)] - 1
            old, new = np.int64(spans[_u(2 * code)]), start
            if spans[_u(2 * code + 1)] - old == at - start:
                while new < at and text[_u(old)] == text[_u(new)]:
                    old, new = old + 1, new + 1
                if new == at:
                    break
        codes[_u(words)] = code
        words += 1
    return words, distinct


@kernel("writing tables", patience=math.inf)
def write_rows(
    cells: np.ndarray, has_point: np.ndarray, bounds: np.ndarray, texts: np.ndarray, delimiter: int, output: np.ndarray
) -> int:
    """Gives the number of bytes. `cells` is columns x rows, and a negative cell `c` is the text `~c`.

    Any other is a whole number or, in a column that `has_point`, a number of its smallest decimal. The `texts` start
    with the digits of each GROUP. They, and the output, have STRIDE bytes to spare.
    """
    at = 0
    for row in range(cells.shape[1]):
        for column in range(len(has_point)):
            cell = cells[_u(column), _u(row)]
            if cell < 0:
                start, stop = bounds[_u(~cell)], bounds[_u(~cell + 1)]
                while start < stop:
                    copy_stride(output, at, texts, start)
                    at, start = at + STRIDE, start + STRIDE
                at -= start - stop
            else:
                whole = cell // _ONE if has_point[_u(column)] else cell
                rest, power = cell - whole * _ONE, 10
                while power <= whole:
                    at, power = at + 1, 10 * power
                place = at = at + 1
                while power > 1:
                    place -= 1
                    output[_u(place)] = _ZERO + whole % 10
                    whole, power = whole // 10, power // 10
                if has_point[_u(column)]:
                    output[_u(at)] = _POINT
                    copy_stride(output, at + 1, texts, 4 * (rest // (GROUP * GROUP)))
                    copy_stride(output, at + 5, texts, 4 * (rest // GROUP % GROUP))
                    copy_stride(output, at + 9, texts, 4 * (rest % GROUP))
                    at += 1 + DECIMALS if rest else 2
                    while rest and output[_u(at - 1)] == _ZERO:
                        at -= 1
            output[_u(at)] = delimiter
            at += 1
        output[_u(at - 1)] = _BREAK
    return at
