"""Spreading jobs over local processes or a Dask cluster. Workers write nothing; outcomes come back as they finish."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from scfgkit import ScfgError
from srn.study.running import Outcome, RunJob, perform

_CONNECT_SECONDS = 10
# What `ProcessPoolExecutor` takes there.
_MOST_ON_WINDOWS = 61
_RESUME = "finished runs are kept, and the same command goes on from them"


def _start_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and stop as soon as it lets go of the lifeline, even by being killed."""

    def watch() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started meanwhile inherit this, so Ctrl-C cannot catch one before it has learnt to ignore it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def run_locally(jobs: Sequence[RunJob], processes: int) -> Generator[Outcome, None, None]:
    processes = min(processes, len(jobs), _MOST_ON_WINDOWS if sys.platform == "win32" else processes)
    if processes <= 1:
        yield from map(perform, jobs)
        return
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, context, _start_worker, (lifeline,))
    try:
        with _interrupts_held():
            futures = as_completed([pool.submit(perform, job) for job in jobs])
        for future in futures:
            yield future.result()
    except BrokenProcessPool:
        raise ScfgError(f"a worker was killed, perhaps for lack of memory (try fewer --jobs); {_RESUME}") from None
    finally:
        held.close()
        pool.shutdown()


def run_on_cluster(jobs: Sequence[RunJob], address: str) -> Generator[Outcome, None, None]:
    try:
        import distributed
    except ImportError:
        raise ScfgError("--scheduler needs Dask: install scfgkit with its extra `cluster`") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ScfgError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("scfgkit").info("The scheduler has no workers yet; waiting for one.")
        # Earlier jobs go first, so that a worker stays with the condition that it has prepared.
        futures = distributed.as_completed(
            [client.submit(perform, job, pure=False, priority=-number) for number, job in enumerate(jobs)],
            loop=client.loop,
        )
        try:
            for future in futures:
                yield future.result()
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise ScfgError(f"the cluster lost a run ({error}); {_RESUME}") from None
