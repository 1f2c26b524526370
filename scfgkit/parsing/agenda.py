"""A binary heap for kernels, which may not allocate: rows of a key and a value, with their number in row 0."""

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import subroutine


def new_agenda(room: int) -> Array:
    return np.zeros((room + 1, 2))


@subroutine(inline=True)
def is_waiting(agenda: Array) -> bool:
    return agenda[0, 0] > 0


@subroutine()
def push(agenda: Array, key: float, value: int) -> None:
    agenda[0, 0] += 1
    at = int(agenda[0, 0])
    while at > 1 and agenda[at // 2, 0] > key:
        agenda[at, 0], agenda[at, 1] = agenda[at // 2, 0], agenda[at // 2, 1]
        at //= 2
    agenda[at, 0], agenda[at, 1] = key, value


@subroutine()
def pop(agenda: Array) -> int:
    """The value of the lowest key."""
    last, lowest = int(agenda[0, 0]), int(agenda[1, 1])
    agenda[0, 0] -= 1
    at = 1
    while 2 * at < last:
        child = 2 * at
        if child + 1 < last and agenda[child + 1, 0] < agenda[child, 0]:
            child += 1
        if agenda[child, 0] >= agenda[last, 0]:
            break
        agenda[at, 0], agenda[at, 1] = agenda[child, 0], agenda[child, 1]
        at = child
    agenda[at, 0], agenda[at, 1] = agenda[last, 0], agenda[last, 1]
    return lowest
