"""Studies in real processes: killed, interrupted, and on a Dask cluster that listens only on the loopback address."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from scfgkit import ScfgError
from srn.study import workers
from srn.study.conduct import conduct
from srn.study.reading import read_study
from tests.srn.conftest import needs_dask

STUDY = """
replications = 4
curve_sentences = 0
figures = []
training.sentences = 200
conditions.reber.grammar = "reber"
conditions.dyck.grammar = "dyck"
regimens.plain.stages = [{ epochs = 2 }]
test_sets.test.sentences = 50
learners.net.type = "gated:Gated"
"""
# Lets a test hold a study still, after so many runs in each process.
GATED = """
import itertools, os, time
from srn import SRN

class Gated(SRN):
    finished = itertools.count()

    def predict_corpus(self, sentences):
        if next(self.finished) >= int(os.environ.get("RUNS_BEFORE_GATE", 100)):
            time.sleep(300)
        return super().predict_corpus(sentences)
"""
PATIENCE = 240


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@contextlib.contextmanager
def process(*arguments, **environment):
    started = subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with started:
        try:
            yield started
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(started.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The current folder, with the study and, in `alone`, its results from a single process."""
    home = tmp_path_factory.mktemp("workers")
    (home / "study.toml").write_text(STUDY)
    (home / "gated.py").write_text(GATED)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr(sys, "path", list(sys.path))
        conduct(read_study("study.toml"), home / "alone", processes=1)
        yield home


def finished(folder):
    return {path.name: path.stat().st_ino for path in Path(folder).glob("runs/*.json")}


def tables(folder):
    return [Path(folder, name).read_text() for name in ("results.csv", "positions.csv", "report.md")]


def test_a_study_that_is_killed_and_interrupted_loses_and_repeats_nothing(home):
    command = ("-c", "from srn.cli import main; main()", "study", "study.toml", "-o", "broken", "--jobs", "2")
    with process(*command, RUNS_BEFORE_GATE="1") as study:
        wait_for(lambda: len(finished("broken")) == 2 or study.poll())
        study.kill()
        # This returns only once the workers, which share the pipe, have gone too.
        study.communicate(timeout=PATIENCE)
    first = finished("broken")
    with process(*command, RUNS_BEFORE_GATE="1") as study:
        wait_for(lambda: len(finished("broken")) == 4 or study.poll())
        os.killpg(study.pid, signal.SIGINT)
        messages = study.communicate(timeout=PATIENCE)[1]
    assert (study.returncode, messages.splitlines()[-1]) == (130, "Interrupted.")
    assert "6 runs to do, 2 done" in messages
    assert "Traceback" not in messages
    second = finished("broken")
    conduct(read_study("study.toml"), home / "broken", replications=1, conditions=["dyck"], processes=1)
    assert len(finished("broken")) == 5
    conduct(read_study("study.toml"), home / "broken", processes=1)
    assert first.items() < second.items() < finished("broken").items()
    assert tables("broken") == tables("alone")


def test_windows_gets_no_more_workers_than_it_takes(monkeypatch):
    def pool(size, *rest):
        raise LookupError(size)

    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    for platform, size in {"win32": "61", "linux": "100"}.items():
        monkeypatch.setattr(workers, "sys", SimpleNamespace(platform=platform))
        with pytest.raises(LookupError, match=size):
            next(workers.run_locally([None] * 100, 128))


@needs_dask
def test_a_dask_cluster_gives_the_same_results(home):
    from distributed import Client

    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    file = home / "scheduler.json"
    with contextlib.ExitStack() as running:
        running.enter_context(process("-m", "dask", "scheduler", *loopback, "--port", "0", "--scheduler-file", file))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for threads in "12":
            running.enter_context(
                process("-m", "dask", "worker", address, *loopback, "--no-nanny", "--nthreads", threads)
            )
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
            conduct(read_study("study.toml"), home / "cluster", scheduler=address)
            assert list(client.run(lambda: "gated" in sys.modules).values()) == [True, True]
    assert tables("cluster") == tables("alone")


@needs_dask
def test_a_scheduler_that_does_not_answer_is_named(home, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ScfgError, match=f"cannot reach a Dask scheduler at {address}"):
            conduct(read_study("study.toml"), home / "nowhere", scheduler=address)
