"""Whole commands, on a first run with no compiled code and on a later one, beside an earlier release."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import scfgkit
from tests.benchmarks.workloads import RELEASE_VARIABLE

E = "rohde-plaut/e"
COMMANDS = [
    ["scfg", "predict", "oz", "dog that dorothy"],
    ["scfg", "check", E],
    ["scfg", "sample", E, "-n", "100000", "-o", "corpus.txt"],
    ["scfg", "surprisal", E, "corpus.txt"],
    ["srn", "train", E, "-n", "10000", "--epochs", "1", "-o", "net.npz"],
]
LATER_RUNS = 3


def installed(checkout, folder):
    """A copy with bytecode, as pip leaves it, and without any kernel that the checkout has cached."""
    for name in ("scfgkit", "srn", "grammars"):
        shutil.copytree(checkout / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=2)
    return folder


def seconds(installation, cache, program, *arguments):
    code = f"from {'scfgkit' if program == 'scfg' else 'srn'}.cli import main; main()"
    variables = os.environ | {"PYTHONPATH": str(installation), "NUMBA_CACHE_DIR": str(installation / cache)}
    line, started = [sys.executable, "-c", code, *arguments], time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(line, env=variables, cwd=installation, process_group=0, **quiet)
    if process.wait():
        raise RuntimeError(f"{program} {' '.join(arguments)} failed in {installation}")
    spent = time.perf_counter() - started
    # A job that ends uncompiled may leave its kernel being compiled, which would slow whatever is timed next.
    with suppress(ProcessLookupError):
        while time.perf_counter() < started + spent + 15:
            os.killpg(process.pid, 0)
            time.sleep(0.1)
    return spent


def main(scratch):
    checkouts = [Path(scfgkit.__file__).parents[1], *map(Path, filter(None, [os.environ.get(RELEASE_VARIABLE)]))]
    if len(checkouts) == 1:
        print("For ratios, give a checkout of an earlier release with --release")
    copies = [installed(checkout, scratch / str(number)) for number, checkout in enumerate(checkouts)]
    print(f"{'Seconds':52}{'first':>7}{'later':>7}{'release: first':>16}{'later':>7}{'ratio: first':>14}{'later':>7}")
    for number, command in enumerate(COMMANDS):
        first = [seconds(copy, f"cache-{number}", *command) for copy in copies]
        turns = [[seconds(copy, f"cache-{number}", *command) for copy in copies] for _ in range(LATER_RUNS)]
        later = [min(times) for times in zip(*turns, strict=True)]
        line = f"{' '.join(command)[:51]:52}{first[0]:7.2f}{later[0]:7.2f}"
        if len(copies) > 1:
            line += f"{first[1]:16.2f}{later[1]:7.2f}{first[1] / first[0]:13.1f}x{later[1] / later[0]:6.1f}x"
        print(line)
