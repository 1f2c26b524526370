"""Taking a stream in pieces."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")


def filled(
    items: Iterable[Item], largest: int, size: Callable[[Any], int] = len, first: int | None = None, growth: int = 4
) -> Iterator[list[Item]]:
    """Lists of the items, each given as soon as their sizes add up to `largest`.

    With a smaller `first` the lists grow from that, so that the first results come at once.
    """
    batch: list[Item] = []
    room = left = min(first or largest, largest)
    for item in items:
        batch.append(item)
        if (left := left - size(item)) <= 0:
            yield batch
            batch, room = [], min(growth * room, largest)
            left = room
    if batch:
        yield batch
