"""The decorator for compiled kernels. Importing this module imports numba."""

import logging
import os
from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstRunNotice(event.Listener):
    """Says once that a kernel is being compiled. numba sends no such event for one that it finds cached."""

    said = False
    message = "Compiling kernels for this machine; later runs will start at once."

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith(("scfgkit.", "srn.")):
            self.said = True
            logging.getLogger("scfgkit").info(self.message)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


class _Cache(caching.FunctionCache):
    """numba reads an index before it checks its date, so one that an earlier release left would be an error."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (AttributeError, EOFError, ImportError, TypeError, UnpicklingError):
            self.flush()
            return None


class _QuickCache(_Cache):
    """Skips numba's `refresh`, which imports all that compiling could need: a third of a short run.

    Cached code that allocates nothing needs only numba's runtime. Compiling does its own refresh.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = lambda: rtsys.initialize(context)
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def kernel(allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile with numba, release the interpreter lock, and cache on disk.

    A kernel that never `allocates` an array does without reference counts, which dominate short calls.
    """
    options = {"nogil": True, "error_model": "numpy", **options}
    if not allocates:
        options["_nrt"] = False

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither the install nor the home folder can be written to
            _FirstRunNotice.message = "Compiling kernels; to keep them, set NUMBA_CACHE_DIR to a writable folder."
            return cast(Function, numba.njit(**options)(function))
        compiled._cache = (_Cache if allocates else _QuickCache)(function)
        return cast(Function, compiled)

    return decorate


def subroutine(inline: bool = False) -> Callable[[Function], Function]:
    """For a function that only kernels call, and that allocates nothing. It is cached as part of them.

    Without an entry from Python it compiles several times faster.
    """
    options = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=inline, **options)
