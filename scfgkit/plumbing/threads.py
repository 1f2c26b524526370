"""Work on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from scfgkit.plumbing.errors import whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(jobs: int | None) -> int:
    return usable_cores() if jobs is None else min(whole_number("jobs", jobs, 1), _MOST_THREADS)


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """As `map`, with the next few results made in other threads. Errors come in the order of the items."""
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        source = iter(items)
        while True:
            try:
                pending.append(pool.submit(function, next(source)))
            except Exception as error:  # the end of the items, or a fault in making one
                while pending:
                    yield pending.popleft().result()
                if isinstance(error, StopIteration):
                    return
                raise
            if len(pending) > threads:
                yield pending.popleft().result()
