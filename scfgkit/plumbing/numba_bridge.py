"""Compiling kernels with numba. Whatever numba does not document is used here alone, and only in tested versions."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import event
from numba.extending import intrinsic, overload

from scfgkit.plumbing.kernel_forms import STRIDE, ByType, Form, Jitted, Primitive, fingerprint, form_of, globals_used

TESTED_VERSIONS = (0, 61), (0, 68)
USES_INTERNALS = TESTED_VERSIONS[0] <= tuple(map(int, numba.__version__.split(".")[:2])) <= TESTED_VERSIONS[1]

_made: dict[int, Any] = {}
_making = threading.RLock()


class CompiledKernel:
    def __init__(self, form: Jitted) -> None:
        with _making:
            function = _with_compiled_globals(form.function)
        function.__qualname__ = form.options.get("name", function.__qualname__)
        # numba names its cache files after the function, so an edit anywhere leads to other files.
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._version = fingerprint(form) + ("" if USES_INTERNALS else "p")
        function.__qualname__ += f".{self._version}"
        function.is_kernel = True
        options = _options(form.options) | {"nogil": True}
        self._folder: Path | None = None
        try:
            self._dispatcher = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither the install nor the home folder can be written to
            _FirstRunNotice.message = "Compiling kernels; to keep them, set NUMBA_CACHE_DIR to a writable folder."
            self._dispatcher = numba.njit(**options)(function)
            return
        self._folder = Path(self._dispatcher.stats.cache_path)
        if not self.is_cached:
            self._remove_files()
        if USES_INTERNALS and not form.options["allocates"]:
            _load_without_the_compiler(self._dispatcher)

    @cached_property
    def is_cached(self) -> bool:
        return bool(self._folder and any(self._folder.glob(f"{self._stem}.{self._version}-*.nbi")))

    def call(self, *arguments: Any, **named: Any) -> Any:
        try:
            return self._dispatcher(*arguments, **named)
        except (EOFError, UnpicklingError):  # a damaged cache file
            self._remove_files(self._version)
            return self._dispatcher(*arguments, **named)

    def prepare(self, *arguments: Any) -> None:
        with suppress(EOFError, UnpicklingError):  # `call` mends that
            self._dispatcher.compile(tuple(map(numba.typeof, arguments)))

    def _remove_files(self, version: str | None = None) -> None:
        """Those of one version of this kernel or, by default, of all the others."""
        for path in self._folder.glob(f"{self._stem}[.-]*.nb[ic]") if self._folder else []:
            if version in path.name if version else self._version not in path.name:
                with suppress(OSError):
                    path.unlink()


def _options(given: dict[str, Any]) -> dict[str, Any]:
    options = {"error_model": "numpy", **given}
    options.pop("name", None)
    if not options.pop("allocates") and USES_INTERNALS:
        options["_nrt"] = False
    return options


def _load_without_the_compiler(dispatcher: Any) -> None:
    """Before it loads cached code numba imports all that compiling could need, which takes a third of a second.

    Code that allocates nothing needs only numba's runtime. Compiling does those imports for itself.
    """
    try:
        from numba.core.runtime import rtsys

        load, start_runtime = dispatcher._cache.load_overload, rtsys.initialize
    except (AttributeError, ImportError):
        return

    def load_quickly(signature: Any, context: Any) -> Any:
        context.refresh = lambda: start_runtime(context)
        try:
            return load(signature, context)
        finally:
            del context.refresh

    dispatcher._cache.load_overload = load_quickly


def _with_compiled_globals(function: Callable[..., Any]) -> Any:
    """A copy that calls the compiled form of whatever the function calls."""
    names = dict(function.__globals__)
    for name, value in globals_used(function).items():
        if form := form_of(value):
            if id(form) not in _made:
                _made[id(form)] = form, _compiled(form)
            names[name] = _made[id(form)][1]
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy


def _compiled(form: Form) -> Any:
    if isinstance(form, Primitive):
        return getattr(import_module(form.module), form.name)
    if isinstance(form, ByType):
        return _overloaded(*map(_with_compiled_globals, form))
    # Without an entry from Python it compiles several times faster.
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True} if USES_INTERNALS else {}
    return numba.njit(**_options(form.options), **bare)(_with_compiled_globals(form.function))


def _overloaded(for_floats: Any, for_complex: Any) -> Any:
    def unary(a: Any) -> Any:
        return for_complex if isinstance(a, types.Complex) else for_floats

    def binary(a: Any, b: Any) -> Any:
        return for_complex if isinstance(a, types.Complex) or isinstance(b, types.Complex) else for_floats

    chooser = unary if for_floats.__code__.co_argcount == 1 else binary
    overload(for_floats, strict=False, jit_options=_options({"allocates": False}))(chooser)
    return for_floats


class _FirstRunNotice(event.Listener):
    """Says once that a kernel is being compiled. numba sends no such event for one that it finds cached."""

    said = False
    message = "Compiling kernels for this machine; later runs will start at once."

    def on_start(self, compilation: Any) -> None:
        if not self.said and hasattr(compilation.data["dispatcher"].py_func, "is_kernel"):
            self.said = True
            logging.getLogger("scfgkit").info(self.message)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


def item_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """For an intrinsic: a pointer to an item of a flat array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


# The compiled forms of the primitives in jit.py.

unsigned = np.uint32


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), emit


@intrinsic
def copy_stride(typing: Any, target: Any, place: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = ir.VectorType(ir.IntType(8), STRIDE).as_pointer()
        to, of = (item_address(context, builder, signature.args[at], *arguments[at : at + 2]) for at in (0, 2))
        builder.store(builder.load(builder.bitcast(of, block), align=1), builder.bitcast(to, block), align=1)

    return types.void(target, types.intp, source, types.intp), emit


@numba.njit
def integer_dict() -> Any:
    known = {0: 0}  # which gives it a type
    known.clear()
    return known
