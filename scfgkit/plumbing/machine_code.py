"""A kernel's machine code: making it in another process, keeping it on disk, loading it and calling it.

numba takes longer to import than most jobs take to run, so only the process that compiles imports it. What that makes
stands alone, and LLVM's loader is enough to run it.
"""

import ctypes
import hashlib
import json
import logging
import os
import signal
import struct
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.kernel_forms import Request

ENTRY = "run_kernel"
INSTALLATION = Path(__file__).parent / "__pycache__"
_DIGEST_BYTES = 32
_TOOLCHAIN = "machine_code", "numba_bridge", "numba_shortcuts"

# These come from outside, and so say nothing against the shortcuts.
_STOPPED_BY = {-getattr(signal, name): name for name in ("SIGKILL", "SIGTERM", "SIGHUP") if hasattr(signal, name)}

_log = logging.getLogger("scfgkit")

# Code is loaded in threads that the user knows nothing of. A fork in the midst of that would leave LLVM locked.
_loading = threading.Lock()
if sys.platform != "win32":
    os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


class MachineCode:
    """Calling it with the words of `flattened` releases the interpreter lock."""

    def __init__(self, compiled: bytes) -> None:
        header, _, code = compiled.partition(b"\n")
        facts = json.loads(header)
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.c_char_p)
        with _loading:
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
            if not all(map(llvm.address_of_symbol, facts["needs"])):
                import numba

                numba.njit(lambda: 0)()  # which makes its helpers, written in C, known to LLVM
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            self._entry = prototype(self._engine.get_function_address(ENTRY))
        self._arguments, self._results = (
            struct.Struct("=" + facts[part].replace("?", "?7x")) for part in ("arguments", "results")
        )

    def __call__(self, words: list[Any]) -> Any:
        room = ctypes.create_string_buffer(self._results.size)
        if not self._entry(self._arguments.pack(*words), room):
            raise RuntimeError("a kernel failed; NUMBA_DISABLE_JIT=1 will show where")
        results = self._results.unpack(room)
        return results if len(results) > 1 else results[0] if results else None


@cache
def _processor() -> tuple[str, str]:
    """The name and features to compile for. numba's variables choose others, for code that must suit many machines."""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return name, os.environ.get("NUMBA_CPU_FEATURES", "")
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, codemodel="jitdefault", jit=True)


def cache_folders() -> list[Path]:
    """Code is looked for in each, and kept in the first that can be written to."""
    # For a user with no home, `~` stays as it is, and would be a folder of that name wherever the job was started.
    usual = os.getenv("XDG_CACHE_HOME", ""), os.getenv("LOCALAPPDATA", ""), os.path.expanduser("~/.cache")
    own = os.getenv("NUMBA_CACHE_DIR") or next(filter(os.path.isabs, usual), None)
    return [Path(own, "scfgkit"), INSTALLATION] if own else [INSTALLATION]


@cache
def _toolchain() -> str:
    sources = hashlib.sha256(b"".join(Path(__file__).with_stem(name).read_bytes() for name in _TOOLCHAIN)).digest()
    versions = llvmlite.__version__, np.__version__.partition(".")[0], object.__basicsize__
    return _short_hash((sources, versions, llvm.get_process_triple(), _processor(), os.getenv("NUMBA_BOUNDSCHECK")))


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _stem(request: Request) -> str:
    return f"{request.module}.{request.name}-{_short_hash((request.fingerprint, _toolchain()))}"


def _file_name(request: Request) -> str:
    kinds = [getattr(kind, "_fields", kind) for kind in request.signature]
    return f"{_stem(request)}-{_short_hash(kinds)}.kernel"


def is_cached(request: Request) -> bool:
    """For any signature."""
    for folder in cache_folders():
        with suppress(OSError):
            if any(folder.glob(f"{_stem(request)}-*.kernel")):
                return True
    return False


def cached(request: Request) -> bytes | None:
    for folder in cache_folders():
        with suppress(OSError):
            content = (folder / _file_name(request)).read_bytes()
            if hashlib.sha256(content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
                return content[_DIGEST_BYTES:]
    return None


def keep(request: Request, compiled: bytes, folders: list[Path]) -> Path | None:
    """Gives the folder that took it. A file's name tells its content, and it appears whole, so none needs a lock."""
    for folder in folders:
        draft = folder / f"{os.urandom(8).hex()}.part"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(compiled).digest() + compiled)
            draft.replace(folder / _file_name(request))
            return folder
        except OSError:
            with suppress(OSError):
                draft.unlink()
    return None


def compile_apart(request: Request, folders: list[Path]) -> bytes:
    """First with the shortcuts that numba does not document, and if any of those fails, without.

    The other process keeps the code itself, so that its work is not lost if the job ends first, uncompiled.
    """
    import pickle
    import subprocess

    start = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import scfgkit.plumbing.numba_bridge as b"
    for shortcuts in (True, False):
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"{start}; b.main({shortcuts})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "NUMBA_DISABLE_JIT": "0"},
        )
        try:
            compiled, errors = child.communicate(pickle.dumps(sys.path) + pickle.dumps((request, folders)))
        finally:
            child.kill()
        # While Python starts, and within some imports, Ctrl-C ends it as any error does.
        if child.returncode == -signal.SIGINT or (child.returncode and b"KeyboardInterrupt" in errors):
            raise KeyboardInterrupt
        if stop := _STOPPED_BY.get(child.returncode):
            raise ScfgError(f"the compiler was stopped by {stop}; if nobody stopped it, it may have run out of memory")
        if child.returncode == 0:
            if not shortcuts:
                _log.warning("This version of numba compiles several times slower than 0.61 to 0.68 do.")
            return compiled
    cause = errors.decode(errors="replace").strip()[-2000:] or f"the compiler ended with status {child.returncode}"
    raise ScfgError(
        f"cannot compile {request.module}.{request.name}; numba 0.61 to 0.68 are known to work, "
        f"and NUMBA_DISABLE_JIT=1 does without, slowly. The cause:\n{cause}"
    )
