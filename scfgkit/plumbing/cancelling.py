"""Stopping work that runs in another thread. A thread cannot be killed, so long loops ask whether they are wanted."""

from contextvars import ContextVar
from threading import Event

# Whoever starts the work sets this in its thread, and keeps the event.
stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class Cancelled(Exception):
    """Not a ScfgError, since nothing is wrong with the input, and nothing on the way may catch it."""


def stop_if_cancelled() -> None:
    if (signal := stop_signal.get()) and signal.is_set():
        raise Cancelled
