import os
import subprocess
import sys

import pytest
from hypothesis import assume, given, settings

import scfgkit
import srn
from scfgkit.plumbing import numba_bridge
from tests.plumbing.kernels import both_ways
from tests.reference.random_scfgs import plain_grammars
from tests.support import bundled, engine_of

FILES = {
    "helper.py": "from scfgkit.plumbing.jit import subroutine\n@subroutine()\ndef helped(n):\n    return n + 1",
    "constants.py": "FACTOR = 10",
    "shapes.py": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    left: int\n    right: int",
    "user.py": """
import numpy
from constants import FACTOR
from helper import helped
from shapes import Pair
from scfgkit.plumbing.jit import kernel

@kernel(allocates=False, only_indexes=True)
def compute(pair: Pair):
    return helped(pair.left) * FACTOR

pair = Pair(left=1, right=numpy.arange(5))
""",
}
NOTICES = "import logging, sys; logging.basicConfig(level='INFO', stream=sys.stdout, format='compiling%(msg).0s')\n"


@pytest.fixture
def run(tmp_path):
    """Runs Python with an empty cache of its own, beside FILES, and gives the words that it prints."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(code, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-B", "-c", NOTICES + code]
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True).split()

    return run


def test_the_cache_notices_every_edit_and_mends_itself(run, tmp_path):
    compute = "from user import *; print(compute(pair), 'numba.np.linalg' in sys.modules)"
    assert run(compute) == ["compiling", "20", "True"]
    assert run(compute) == ["20", str(not numba_bridge.USES_INTERNALS)]
    for name, old, new, expected in [
        ("helper.py", "+ 1", "+ 2", "30"),
        ("constants.py", "10", "11", "33"),
        ("shapes.py", "left: int\n    right", "right: int\n    left", "33"),
    ]:
        (tmp_path / name).write_text(FILES[name].replace(old, new))
        assert run(compute)[:2] == ["compiling", expected]
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert run(compute)[:2] == ["compiling", "33"]


def test_an_untested_numba_is_used_only_as_documented(run):
    code = """
import numba
numba.__version__ = "9.0.0"
from user import *
print(compute(pair), *compute._compiled._dispatcher.targetoptions, *vars(compute._compiled._dispatcher._cache))
"""
    printed = run(code)
    assert printed[1] == "20"
    assert "nogil" in printed
    assert not {"_nrt", "load_overload"} & set(printed)


def test_small_jobs_add_up_and_a_server_compiles_behind_them(run):
    code = """
from user import *
from scfgkit.plumbing import jit
print(compute.is_small(10), "numba" in sys.modules, compute.is_small(1e8))
jit._SECONDS_BEFORE_LOADING, compute.patience = 0, 1e-3
while compute.is_small(10):
    compute.uncompiled(pair)
jit.compile_behind()
print(compute.is_small(10), compute.sized(10)(pair), flush=True)
compute._compiler.join()
print(compute.is_small(10), compute(pair), len(compute._compiled._dispatcher.signatures))
"""
    assert " ".join(word for word in run(code) if word != "compiling") == "True False False True 20 False 20 1"


def test_the_first_small_jobs_compile_nothing(run):
    code = "import scfgkit; g = scfgkit.load('rohde-plaut/e'); g.sample(5), g.predict('boy who'); print(*sys.modules)"
    assert not {"compiling", "numba"} & set(run(code))


def test_everything_runs_with_the_compiler_disabled(run):
    code = """
import scfgkit, srn
grammar = scfgkit.load("oz").given(length="..6")
corpus = grammar.sample(10)
print(scfgkit.score(grammar, corpus, srn.SRN(grammar.vocabulary, hidden=5).fit(corpus)).divergence)
"""
    grammar = bundled("oz").given(length="..6")
    corpus = grammar.sample(10)
    expected = srn.SRN(grammar.vocabulary, hidden=5).fit(corpus)
    (printed,) = run(code, NUMBA_DISABLE_JIT="1")
    assert float(printed) == pytest.approx(scfgkit.score(grammar, corpus, expected).divergence, rel=1e-4)


@settings(max_examples=30)
@given(plain_grammars())
def test_compiling_changes_no_sample(plain):
    grammar = plain.load()
    assume(grammar.mean_length < 8)
    engine = engine_of(grammar)
    compiled, uncompiled = both_ways(
        lambda: (
            grammar.sample(100, 3),
            list(engine.sampler.derivations(20, 3)),
            b"".join(block for block, _ in engine.sampler.text(20, 3)),
        )
    )
    assert compiled == uncompiled
