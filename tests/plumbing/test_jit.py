import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import assume, given, settings

import scfgkit
import srn
from scfgkit.experiments import preparing
from scfgkit.plumbing import jit, machine_code
from srn.learners import preparing as srn_preparing
from tests.plumbing.kernels import both_ways, crossing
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

@kernel("a test", only_indexes=True)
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
    compute = "from user import *; print(compute(pair), 'numba' in sys.modules)"
    assert run(compute) == ["compiling", "20", "False"]
    assert run(compute) == ["20", "False"]
    (kept,) = tmp_path.rglob("*.kernel")
    kept.write_bytes(kept.read_bytes()[:-40])
    assert run(compute)[:2] == ["compiling", "20"]
    for name, old, new in [
        ("helper.py", "+ 1", "+ 2"),
        ("constants.py", "10", "11"),
        ("shapes.py", "left: int\n    right", "right: int\n    left"),
    ]:
        (tmp_path / name).write_text(FILES[name].replace(old, new))
        assert run("from user import *; print(compute._is_cached)") == ["False"]
        (tmp_path / name).write_text(FILES[name])
    assert run("from user import *; print(compute._is_cached)") == ["True"]


def test_the_shortcuts_are_taken_on_any_numba_and_a_broken_one_is_reported(run, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    variables = {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
    code = "logging.root.handlers[0].setFormatter(None); from user import *; print(compute(pair))"
    (site / "sitecustomize.py").write_text("import numba; numba.__version__ = '9.0.0'")
    assert "slower" not in run(code, **variables)
    (site / "sitecustomize.py").write_text("import sys; sys.modules['scfgkit.plumbing.numba_shortcuts'] = None")
    printed = run(code, **variables, NUMBA_CACHE_DIR=str(tmp_path / "other"))
    assert "slower" in printed
    assert printed[-1] == "20"


def test_a_source_that_changed_after_it_was_imported_is_not_compiled():
    from scfgkit.sampling.by_length_kernel import spell

    with pytest.raises(scfgkit.ScfgError, match="has changed since"):
        machine_code.compile_apart(spell._request(())._replace(fingerprint="older"), [])


@pytest.mark.parametrize(
    ("status", "errors", "error"),
    [
        (-signal.SIGKILL, b"", scfgkit.ScfgError),
        (-signal.SIGTERM, b"", scfgkit.ScfgError),
        (-signal.SIGINT, b"", KeyboardInterrupt),
        (1, b"Fatal Python error: init_import_site\nKeyboardInterrupt\n", KeyboardInterrupt),
    ],
)
def test_a_compiler_that_was_stopped_is_not_started_again(status, errors, error, monkeypatch):
    start = Mock(return_value=Mock(returncode=status, communicate=lambda _: (b"", errors)))
    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(jit, "_SECONDS_A_FAILURE_STANDS", 1000)
    kernel = jit.kernel("a test")(crossing.function)
    for _waiting_thread in range(2):
        with pytest.raises(error):
            kernel._load(())
    assert start.call_count == 1


def test_a_user_with_no_home_gets_no_cache_in_the_current_folder(monkeypatch):
    monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": "relative"})
    monkeypatch.setattr("pwd.getpwuid", Mock(side_effect=KeyError))
    assert machine_code.cache_folders() == [machine_code.INSTALLATION]


def test_kernels_of_one_job_say_each_thing_once(monkeypatch, caplog):
    for name, result in {"cached": None, "compile_apart": b"", "MachineCode": None}.items():
        monkeypatch.setattr(machine_code, name, Mock(return_value=result))
    monkeypatch.setattr(jit, "_said", {})
    caplog.set_level("INFO", "scfgkit")
    for _ in range(2):
        jit.kernel("a test")(crossing.function)._load(())
    assert [message[:22] for message in caplog.messages] == ["Compiling the code for", "warning: the compiled "]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_waits_for_code_that_is_being_loaded(monkeypatch):
    begun, forked, events = threading.Event(), threading.Event(), []

    def slowly(*arguments):
        begun.set()
        forked.wait(0.05)
        events.append("loaded")
        return Mock(get_function_address=lambda name: 0)

    monkeypatch.setattr(machine_code.llvm, "create_mcjit_compiler", slowly)
    monkeypatch.setattr(machine_code.llvm, "ObjectFileRef", Mock())
    header = b'{"needs": [], "arguments": "", "results": ""}'
    threading.Thread(target=machine_code.MachineCode, args=[header]).start()
    begun.wait()
    if not (child := os.fork()):
        os._exit(events != ["loaded"] or machine_code._loading.locked())
    forked.set()
    assert os.waitpid(child, 0)[1] == 0


def test_arguments_and_results_cross_whole():
    def call():
        rows = np.arange(12.0).reshape(3, 4)
        return crossing(rows[::-2, 1::2], np.True_, np.int32(-3), np.uint64(2**64 - 2), 0.5), rows[0].tolist()

    assert both_ways(call) == [((5.5, False, 2**64 - 1, 5), [0, -3, 2, 3])] * 2


def test_preparing_reaches_every_kernel_with_one_signature():
    called = jit.kernels_called(lambda: (preparing.rehearse(), srn_preparing.rehearse()))
    root = Path(scfgkit.__file__).parents[1]
    defined = [
        (".".join(path.relative_to(root).with_suffix("").parts), name)
        for package in ("scfgkit", "srn")
        for path in (root / package).rglob("*.py")
        for name in re.findall(r"^@kernel.*\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    assert sorted(request[:2] for request in called) == sorted(defined)


def test_prepared_code_is_found_in_the_installation_by_a_user_who_can_write_nowhere(run, tmp_path):
    start = "from scfgkit.plumbing import jit, machine_code as m; m.INSTALLATION = m.Path('kept'); from user import *\n"
    nowhere = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "user.py")}
    assert run(start + "print(jit.compile_ahead(lambda: compute(pair)))", **nowhere) == ["kept"]
    assert run(start + "m.keep = None; print(compute(pair))", **nowhere) == ["20"]


def test_small_jobs_add_up_and_a_server_compiles_behind_them(run):
    code = """
from user import *
from scfgkit.plumbing import jit
print(compute.is_small(10), "llvmlite" in sys.modules, compute.is_small(1e8))
jit._SECONDS_BEFORE_LOADING, compute.patience, jit.usable_cores = 0, 1e-3, lambda: 1
while compute.is_small(10):
    compute.uncompiled(pair)
jit.compile_behind()
print(compute.is_small(10), compute.sized(10)(pair), flush=True)
compute._compiler.join()
print(compute.is_small(10), compute(pair), len(compute._loaded))
"""
    assert " ".join(word for word in run(code) if word != "compiling") == "True False False True 20 False 20 1"


def test_the_first_small_jobs_compile_nothing_and_import_nothing_heavy(run):
    code = """
from scfgkit.cli import main
for command in ["sample oz -n 5", "predict oz dog"]:
    main(command.split(), standalone_mode=False)
print(*sys.modules)
"""
    assert not {"llvmlite", "scipy", "scfgkit.cli.commands.check"} & set(run(code))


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
