"""A binary heap for kernels, which cannot use heapq: pairs of a key and a value, with the last one's place at 0."""

import numpy as np

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import subroutine, unsigned

_u = unsigned


def new_agenda(room: int) -> Array:
    return np.zeros(2 * room + 2)


@subroutine(inline=True)
def is_waiting(agenda: Array) -> bool:
    return agenda[0] > 0


@subroutine()
def push(agenda: Array, key: float, value: int) -> None:
    agenda[0] += 2
    at = int(agenda[0])
    while at > 2 and agenda[_u(at // 4 * 2)] > key:
        parent = at // 4 * 2
        agenda[_u(at)], agenda[_u(at + 1)], at = agenda[_u(parent)], agenda[_u(parent + 1)], parent
    agenda[_u(at)], agenda[_u(at + 1)] = key, value


@subroutine()
def pop(agenda: Array) -> int:
    """The value of the lowest key."""
    last, lowest, at = int(agenda[0]), int(agenda[3]), 2
    agenda[0] -= 2
    while 2 * at < last:
        child = 2 * at
        if child + 2 < last and agenda[_u(child + 2)] < agenda[_u(child)]:
            child += 2
        if agenda[_u(child)] >= agenda[_u(last)]:
            break
        agenda[_u(at)], agenda[_u(at + 1)], at = agenda[_u(child)], agenda[_u(child + 1)], child
    agenda[_u(at)], agenda[_u(at + 1)] = agenda[_u(last)], agenda[_u(last + 1)]
    return lowest
