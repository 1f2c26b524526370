"""Kernels: functions that numba compiles for a large job, and that run as they are written for a small one.

Loading machine code takes longer than a small job, and compiling far longer, so neither is done before it pays.
A kernel takes arrays, numbers and named tuples of those, allocates nothing, and returns nothing but numbers. It must
name its subroutines directly, not through their module.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

import numpy as np

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.kernel_forms import (
    STRIDE,
    ByType,
    Flat,
    Jitted,
    Primitive,
    Request,
    Signature,
    fingerprint,
    flattened,
    with_form,
)
from scfgkit.plumbing.progress import progress
from scfgkit.plumbing.threads import map_ahead, usable_cores

if TYPE_CHECKING:
    from scfgkit.plumbing.machine_code import MachineCode

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SECONDS_A_STEP = 1e-6
# Uncompiled kernels get this long before the loader is imported, which takes as long.
_SECONDS_BEFORE_LOADING = 0.05
_SECONDS_BEFORE_COMPILING = 0.2
# Threads that wait for one kernel share a failure. After Ctrl-C, each would otherwise start the compiler anew.
_SECONDS_A_FAILURE_STANDS = 0.5
_LOADER = "scfgkit.plumbing.machine_code"
_NOT_KEPT = "warning: the compiled code cannot be kept for the next run; set NUMBA_CACHE_DIR to a writable folder"

_log = logging.getLogger("scfgkit")
_said: dict[str, object] = {}


class _Policy:
    forced: bool | None = False if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0") else None
    behind = False
    seconds_uncompiled = 0.0
    called: dict[Request, None] | None = None


def compile_behind() -> None:
    """For a server: from now on a small job never waits for the compiler, which works in a thread of its own."""
    _Policy.behind = True


@contextmanager
def forced(compiled: bool) -> Iterator[None]:
    """For tests and benchmarks: every job runs one way, whatever its size."""
    before, _Policy.forced = _Policy.forced, compiled
    try:
        yield
    finally:
        _Policy.forced = before


def compile_ahead(rehearsal: Callable[[], object]) -> Path:
    """Compiles each kernel that the rehearsal calls, into the installation if it may. Gives the folder."""
    from scfgkit.plumbing import machine_code

    def prepared(request: Request) -> Path:
        compiled = machine_code.cached(request) or machine_code.compile_apart(request, [])
        if folder := machine_code.keep(request, compiled, folders):
            return folder
        raise ScfgError(f"cannot write to {' or '.join(map(str, folders))}; set NUMBA_CACHE_DIR to another folder")

    folders = machine_code.cache_folders()
    folders = folders[:1] if os.environ.get("NUMBA_CACHE_DIR") else folders[::-1]
    requests = kernels_called(rehearsal)
    with progress("Compiling", len(requests)) as advance:
        for folder in map_ahead(prepared, requests, usable_cores()):  # noqa: B007
            advance(1)
    return folder


def kernels_called(rehearsal: Callable[[], object]) -> list[Request]:
    """It runs uncompiled."""
    called: dict[Request, None] = {}
    _Policy.called = called
    try:
        with forced(compiled=False):
            rehearsal()
    finally:
        _Policy.called = None
    return list(called)


class Kernel(Generic[Arguments, Result]):
    """Calling it runs the compiled code. `sized` gives a small job the uncompiled start."""

    def __init__(self, function: Callable[Arguments, Result], job: str, patience: float, only_indexes: bool) -> None:
        update_wrapper(self, function)
        self.function, self.job, self.patience, self.only_indexes = function, job, patience, only_indexes
        self._form = Jitted(function, inline=True)
        with_form(self, self._form)
        self._seconds_uncompiled = 0.0
        self._loaded: dict[Signature, MachineCode] = {}
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork would inherit one that is held
        self._compiler: threading.Thread | None = None
        self._failure: tuple[BaseException, float] | None = None

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        if _Policy.forced is False:
            return self.uncompiled(*arguments, **named)
        signature, words = flattened(*arguments, **named)
        return (self._loaded.get(signature) or self._load(signature))(words)

    def sized(self, steps: float) -> Callable[Arguments, Result]:
        """What to call for a job of about so many steps. A step is a line or two, or a microsecond uncompiled."""
        return self.uncompiled if self.is_small(steps) else self

    def if_ready(self, steps: float, *arguments: Any) -> Result | None:
        """For a kernel of endless patience, whose job has a plain way too: None until its code is there.

        `steps` are the plain way's. Once they add up the code is compiled in another thread, and nobody waits for it.
        """
        if not self.is_small(steps):
            return self(*arguments)  # type: ignore[call-arg]
        self._seconds_uncompiled += steps * _SECONDS_A_STEP
        self._note_uncompiled(arguments)
        return None

    def is_small(self, steps: float) -> bool:
        """Whether such a job is done sooner uncompiled. Small jobs add up, so the answer comes to be no."""
        if _Policy.forced is not None:
            return not _Policy.forced
        if self._loaded:
            return False
        seconds = steps * _SECONDS_A_STEP
        if _LOADER not in sys.modules and _Policy.seconds_uncompiled + seconds < _SECONDS_BEFORE_LOADING:
            return True
        if _Policy.behind:
            return seconds < self.patience
        return self._seconds_uncompiled + seconds < self.patience and not self._is_cached

    def uncompiled(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        self._note_uncompiled(arguments)
        given: Any = tuple(each.value if isinstance(each, Flat) else each for each in arguments)
        started = time.thread_time()
        try:
            with np.errstate(all="ignore"):  # as in compiled code, integers wrap and 1 / 0 is infinite
                return self.function(*(_as_views(given) if self.only_indexes else given), **named)
        finally:
            self._seconds_uncompiled += (seconds := time.thread_time() - started)
            _Policy.seconds_uncompiled += seconds

    def _note_uncompiled(self, arguments: tuple[Any, ...]) -> None:
        if _Policy.called is not None:
            _Policy.called[self._request(flattened(*arguments)[0])] = None
        if not self._compiler and _Policy.forced is None and self._is_worth_compiling():
            self._compiler = threading.Thread(target=self._load_behind, args=flattened(*arguments)[:1], daemon=True)
            self._compiler.start()

    def _is_worth_compiling(self) -> bool:
        """A job that is not done at once may prove large, and by then another core can have compiled for it."""
        if _Policy.behind:
            return _Policy.seconds_uncompiled > _SECONDS_BEFORE_LOADING
        return self._seconds_uncompiled > _SECONDS_BEFORE_COMPILING and usable_cores() > 1

    def _load_behind(self, signature: Signature) -> None:
        with suppress(ScfgError, KeyboardInterrupt):  # the job will meet that itself, if it comes to need the code
            self._load(signature, is_awaited=False)

    def _load(self, signature: Signature, is_awaited: bool = True) -> "MachineCode":
        from scfgkit.plumbing import machine_code

        request = self._request(signature)
        if is_awaited and not machine_code.cached(request):
            _say_once(_log.info, f"Compiling the code for {self.job}. This takes a few seconds, once on each machine.")
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if signature not in self._loaded:
                compiled = machine_code.cached(request) or self._compile(request)
                self._loaded[signature] = machine_code.MachineCode(compiled)
        return self._loaded[signature]

    def _compile(self, request: Request) -> bytes:
        from scfgkit.plumbing import machine_code

        if self._failure and time.monotonic() < self._failure[1]:
            raise self._failure[0]
        try:
            compiled = machine_code.compile_apart(request, machine_code.cache_folders())
        except (ScfgError, KeyboardInterrupt) as error:
            self._failure = error, time.monotonic() + _SECONDS_A_FAILURE_STANDS
            raise
        if not machine_code.cached(request):
            _say_once(_log.warning, _NOT_KEPT)
        return compiled

    def _request(self, signature: Signature) -> Request:
        return Request(self.function.__module__, self.function.__name__, self._fingerprint, signature)

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._form)

    @cached_property
    def _is_cached(self) -> bool:
        from scfgkit.plumbing import machine_code

        return machine_code.is_cached(self._request(()))


def _say_once(say: Callable[[str], None], message: str) -> None:
    """However many kernels and threads come to it."""
    if _said.setdefault(message, first := object()) is first:
        say(message)


def _as_views(value: Any) -> Any:
    """The same memory, whose items Python reads as its own numbers, which are faster than NumPy's."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_views, value))
    return value.data if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf" else value


def kernel(
    job: str, patience: float = 1.0, only_indexes: bool = False
) -> Callable[[Callable[Arguments, Result]], Kernel[Arguments, Result]]:
    """Compiled, it releases the interpreter lock, and is cached on disk until anything that it uses is edited.

    The `job` tells the user what is being compiled. Until it is cached, it runs small jobs uncompiled for `patience`
    seconds in all; that is faster if it `only_indexes` its flat arrays.
    """
    return lambda function: Kernel(function, job, patience, only_indexes)


def subroutine(inline: bool = False) -> Callable[[Function], Function]:
    """For a function that only kernels call. It is cached as part of them."""
    return lambda function: with_form(function, Jitted(function, inline))


def primitive(module: str) -> Callable[[Function], Function]:
    """For a function that numba cannot compile well. Compiled kernels call its namesake in `module` instead."""
    return lambda function: with_form(function, Primitive(module, function.__name__))


def by_type(for_floats: Callable[..., Any], for_complex: Callable[..., Any]) -> Callable[..., Any]:
    """A subroutine of one or two numbers, which is `for_complex` if either is complex."""

    def unary(a: Any) -> Any:
        return for_complex(a) if isinstance(a, complex) else for_floats(a)

    def binary(a: Any, b: Any) -> Any:
        return for_complex(a, b) if isinstance(a, complex) or isinstance(b, complex) else for_floats(a, b)

    return with_form(unary if for_floats.__code__.co_argcount == 1 else binary, ByType(for_floats, for_complex))


_machine = primitive("scfgkit.plumbing.numba_bridge")


@_machine
def unsigned(index: Any) -> Any:
    """An index that is not negative, and below 2³². This spares numba's test for one that counts from the end."""
    return index


@_machine
def trailing_zeros(bits: Any) -> int:
    """The position of the lowest bit that is set. One must be."""
    return (int(bits) & -int(bits)).bit_length() - 1


@_machine
def copy_stride(target: Any, place: int, source: Any, start: int) -> None:
    """Copies STRIDE bytes, in one or two instructions. Nothing checks that both arrays have them."""
    target[place : place + STRIDE] = source[start : start + STRIDE]
