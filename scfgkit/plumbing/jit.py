"""Kernels: functions that numba compiles for a large job, and that run as they are written for a small one.

Importing numba takes longer than a small job, and compiling far longer, so nothing here imports it before it pays.
A kernel must name its subroutines directly, not through their module.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

import numpy as np

from scfgkit.plumbing.kernel_forms import STRIDE, ByType, Jitted, Primitive, with_form

if TYPE_CHECKING:
    from scfgkit.plumbing.numba_bridge import CompiledKernel

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SECONDS_A_STEP = 1e-6
# Uncompiled kernels get this long before numba is imported.
_SECONDS_BEFORE_LOADING = 0.1


class _Policy:
    forced: bool | None = False if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0") else None
    behind = False
    seconds_uncompiled = 0.0
    thread = threading.local()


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


class Kernel(Generic[Arguments, Result]):
    """Calling it runs the compiled code. `sized` gives a small job the uncompiled start."""

    def __init__(
        self, function: Callable[Arguments, Result], patience: float, only_indexes: bool, options: dict[str, Any]
    ) -> None:
        update_wrapper(self, function)
        self.function, self.patience, self.only_indexes, self.options = function, patience, only_indexes, options
        with_form(self, Jitted(function, options))
        self._seconds_uncompiled = 0.0
        self._is_loaded = False
        self._compiler: threading.Thread | None = None

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        if getattr(_Policy.thread, "is_uncompiled", False):
            return self.function(*arguments, **named)
        if _Policy.forced is False:
            return self.uncompiled(*arguments, **named)
        result = self._compiled.call(*arguments, **named)
        self._is_loaded = True
        return result

    def sized(self, steps: float) -> Callable[Arguments, Result]:
        """What to call for a job of about so many steps. A step is a line or two, or a microsecond uncompiled."""
        return self.uncompiled if self.is_small(steps) else self

    def is_small(self, steps: float) -> bool:
        """Whether such a job is done sooner uncompiled. Small jobs add up, so the answer comes to be no."""
        if _Policy.forced is not None:
            return not _Policy.forced
        if self._is_loaded:
            return False
        seconds = steps * _SECONDS_A_STEP
        if "numba" not in sys.modules and _Policy.seconds_uncompiled + seconds < _SECONDS_BEFORE_LOADING:
            return True
        if _Policy.behind:
            return seconds < self.patience
        return self._seconds_uncompiled + seconds < self.patience and not self._compiled.is_cached

    def uncompiled(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        if _Policy.behind and not self._compiler and _Policy.seconds_uncompiled > _SECONDS_BEFORE_LOADING:
            self._compiler = threading.Thread(target=self._compile, args=arguments, daemon=True)
            self._compiler.start()
        started, _Policy.thread.is_uncompiled = time.thread_time(), True
        try:
            with np.errstate(all="ignore"):  # as in compiled code, integers wrap and 1 / 0 is infinite
                return self.function(*(_as_views(arguments) if self.only_indexes else arguments), **named)
        finally:
            _Policy.thread.is_uncompiled = False
            self._seconds_uncompiled += (seconds := time.thread_time() - started)
            _Policy.seconds_uncompiled += seconds

    def _compile(self, *arguments: Any) -> None:
        if _Policy.forced is None:
            self._compiled.prepare(*arguments)
            self._is_loaded = True

    @cached_property
    def _compiled(self) -> "CompiledKernel":
        from scfgkit.plumbing.numba_bridge import CompiledKernel

        return CompiledKernel(Jitted(self.function, self.options))


def _as_views(value: Any) -> Any:
    """The same memory, whose items Python reads as its own numbers, which are faster than NumPy's."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_views, value))
    return value.data if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf" else value


def kernel(
    allocates: bool = True, patience: float = 1.2, only_indexes: bool = False, **options: Any
) -> Callable[[Callable[Arguments, Result]], Kernel[Arguments, Result]]:
    """Compiled, it releases the interpreter lock, and is cached on disk until anything that it uses is edited.

    A kernel that never `allocates` an array does without reference counts, which dominate short calls. Until it is
    cached, it runs small jobs uncompiled for `patience` seconds in all; that is faster if it `only_indexes` its flat
    arrays. A `name` keeps apart the caches of two kernels that are made of one function.
    """
    return lambda function: Kernel(function, patience, only_indexes, {"allocates": allocates, **options})


def subroutine(inline: bool = False) -> Callable[[Function], Function]:
    """For a function that only kernels call, and that allocates nothing. It is cached as part of them."""
    return lambda function: with_form(function, Jitted(function, {"allocates": False, "forceinline": inline}))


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


@_machine
def integer_dict() -> dict[int, int]:
    return {}
