"""Runs the benchmarks: python -m tests.benchmarks [NAME ...] [--grammars FOLDER] [--release CHECKOUT]"""

import argparse
import compileall
import importlib
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import scfgkit
import srn
from tests.benchmarks.workloads import GRAMMARS_VARIABLE, RELEASE_VARIABLE

# Each file bench_NAME.py has a function main(scratch_folder), which prints.
NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
# This one downloads a model, and takes minutes more.
ONLY_BY_NAME = "pretrained"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"which of {', '.join(NAMES)} to run [all but {ONLY_BY_NAME}]"
)
parser.add_argument("--grammars", type=Path, metavar="FOLDER", help="holds white_cotterell.gr and cfg3f.pcfg")
parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="an earlier release, to compare with")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")
if arguments.grammars:
    os.environ[GRAMMARS_VARIABLE] = str(arguments.grammars.resolve())
if arguments.release:
    os.environ[RELEASE_VARIABLE] = str(arguments.release.resolve())
sys.stdout.reconfigure(line_buffering=True)
for package in (scfgkit, srn):  # as pip does
    compileall.compile_dir(Path(package.__file__).parent, quiet=2)

print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
for name in arguments.names or [name for name in NAMES if name != ONLY_BY_NAME]:
    print(f"\n== {name}")
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            importlib.import_module(f"tests.benchmarks.bench_{name}").main(Path(scratch))
        except ModuleNotFoundError as error:
            print(f"skipped: it needs {error.name}")
    print(f"({time.perf_counter() - started:.0f} s)")
