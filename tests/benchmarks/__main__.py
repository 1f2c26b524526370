"""Runs the benchmarks: python -m tests.benchmarks [NAME ...] [--grammars FOLDER]"""

import argparse
import importlib
import platform
import tempfile
from pathlib import Path

NAMES = ["prediction", "sampling", "scale", "srn"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"which of {', '.join(NAMES)} to run [all]")
parser.add_argument("--grammars", type=Path, metavar="FOLDER", help="holds white_cotterell.gr and cfg3f.pcfg")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")

print(f"Python {platform.python_version()} on {platform.machine()}")
for name in arguments.names or NAMES:
    print()
    with tempfile.TemporaryDirectory() as scratch:
        given = {"prediction": [Path(scratch), arguments.grammars], "srn": []}.get(name, [Path(scratch)])
        importlib.import_module(f"tests.benchmarks.bench_{name}").main(*given)
