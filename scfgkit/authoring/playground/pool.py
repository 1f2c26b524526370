"""Processes that do the work, so that a slow grammar blocks nothing and can be stopped."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

_BUSY_WORKERS = 3
_LINE_BYTES = 1 << 30
# Most work that a keystroke makes useless ends by itself sooner than a new process would start.
_GRACE_SECONDS = 1.5
_HEARTBEAT_SECONDS = 0.25
_STOPPED = json.dumps({"error": "the work stopped before its end, perhaps for want of memory"}).encode() + b"\n"


class WorkerPool:
    def __init__(self) -> None:
        # The last worker to finish is asked first, as it holds the latest grammar.
        self._idle: list[Process] = []
        self._slots = asyncio.Semaphore(_BUSY_WORKERS)
        self._jobs: set[asyncio.Task[None]] = set()

    async def keep_a_spare(self) -> None:
        while not self._idle:
            # -P: a file in the user's folder must not stand in for a module. Its own session: Ctrl-C is the server's.
            command = [sys.executable, "-P", "-m", "scfgkit.authoring.playground.worker"]
            self._idle.insert(
                0,
                await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, limit=_LINE_BYTES, start_new_session=True
                ),
            )

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, *map(_kill, self._idle), return_exceptions=True)

    async def answers(self, question: dict[str, Any]) -> AsyncIterator[bytes]:
        """JSON lines as they come. Blank ones in between let the server notice a reader who has gone."""
        lines: asyncio.Queue[bytes] = asyncio.Queue()
        started = asyncio.Event()
        job = asyncio.create_task(self._work(question, lines, started))
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)
        try:
            while True:
                try:
                    async with asyncio.timeout(_HEARTBEAT_SECONDS):
                        line = await lines.get()
                except TimeoutError:
                    line = b"\n"
                if not line:
                    return
                yield line
        finally:
            asyncio.get_running_loop().call_later(_GRACE_SECONDS * started.is_set(), job.cancel)

    async def _work(self, question: dict[str, Any], lines: asyncio.Queue[bytes], started: asyncio.Event) -> None:
        async with self._slots:
            started.set()
            await self.keep_a_spare()
            worker = self._idle.pop()
            assert worker.stdin
            assert worker.stdout
            line = b""
            try:
                worker.stdin.write(json.dumps(question).encode() + b"\n")
                await self.keep_a_spare()
                while (line := await worker.stdout.readline()).strip() and line.endswith(b"\n"):
                    lines.put_nowait(line)
            finally:
                if line == b"\n":
                    self._idle.append(worker)
                else:
                    lines.put_nowait(_STOPPED)
                    await _kill(worker)
                lines.put_nowait(b"")


async def _kill(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
