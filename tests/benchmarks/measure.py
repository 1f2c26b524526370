"""Timing a function, or a whole command with its peak memory."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a small process stands between the benchmark and the command.
_MEASURER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def timed(function, *arguments, **options):
    """The result, and the CPU seconds that it took."""
    started = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - started


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def load_chart_kernels(grammar):
    """Builds the grammar's tables, and loads the compiled code that reads it, by reading one word."""
    from scfgkit.plumbing import jit

    with jit.forced(compiled=True):
        grammar.log_probability([])


def command(program, *arguments, **variables):
    line = [sys.executable, "-c", _MEASURER, Path(sys.executable).with_name(program), *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, cpu_seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, cpu_seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))
