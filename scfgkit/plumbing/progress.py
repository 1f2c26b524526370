"""Notes and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from scfgkit.plumbing.text import printable

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 30.0


def note(message: object) -> None:
    """Tell the user something that is not a result."""
    print(printable(str(message)), file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount done. Short work shows nothing; a log gets a line now and then."""
    bar = None
    done = 0
    live = sys.stderr.isatty()
    due = time.monotonic() + (_SECONDS_BEFORE_BAR if live else _SECONDS_BETWEEN_LINES)

    def advance(amount: int) -> None:
        nonlocal bar, done, due
        done += amount
        if time.monotonic() < due:
            return
        if live:
            bar = bar or _start_bar(label, total)
            bar.update(bar.task_ids[0], completed=done)
        else:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            note(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    try:
        yield advance
    finally:
        if bar:
            bar.stop()


def _start_bar(label: str, total: int | None) -> Any:
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(label, total=total)
    bar.start()
    return bar


def counted(items: Iterable[Item], advance: Callable[[int], None]) -> Iterator[Item]:
    """The items, reported to a progress bar by the thousand."""
    for number, item in enumerate(items, 1):
        if number % 1000 == 0:
            advance(1000)
        yield item
