"""The process that compiles one kernel: numba turns it into LLVM's language, and LLVM optimises the whole once."""

import gc
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from importlib import import_module
from itertools import count
from types import CellType, FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from scfgkit.plumbing.kernel_forms import STRIDE, ByType, Form, Primitive, fingerprint, form_of, globals_used
from scfgkit.plumbing.machine_code import ENTRY, keep, target_machine

_NUMBERS = {"q": types.int64, "Q": types.uint64, "d": types.float64, "?": types.boolean}
_WORD = ir.IntType(64)
_WORDS = types.CPointer(types.int64)
# The fields of NumPy's PyArrayObject, which is part of its binary interface, in words from its start.
_DATA, _, _SHAPE, _STRIDES = (object.__basicsize__ // 8 + field for field in range(4))
# numba's helpers that the C library can stand in for, so that the code runs without numba.
_IN_C_LIBRARY = {"numba_frexp": "frexp", "numba_ldexp": "ldexp"}

_options: dict[str, Any] = {"error_model": "numpy"}
_made: dict[int, Any] = {}


def main(shortcuts: bool) -> None:
    gc.disable()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a KeyboardInterrupt would be lost in LLVM's finalisers
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or numba would import it, for its linear algebra
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    request, folders = pickle.load(sys.stdin.buffer)
    form = form_of(getattr(import_module(request.module), request.name))
    if form is None or fingerprint(form) != request.fingerprint:
        sys.exit("its source has changed since it was imported; start Python again")
    tuple_type = types.BaseTuple.from_types
    if shortcuts:
        from scfgkit.plumbing import numba_shortcuts

        _options.update(numba_shortcuts.OPTIONS)
        tuple_type = numba_shortcuts.Fields
    compiled = _machine_code(_compiled(form), tuple(_types(iter(request.signature), tuple_type)))
    keep(request, compiled, folders)
    output.write(compiled)
    output.flush()
    os._exit(0)  # clearing up would take a tenth of the time


def _types(signature: Iterator[Any], tuple_type: Callable[..., Any]) -> Iterator[Any]:
    for kind in signature:
        if isinstance(kind, np.dtype):
            yield types.Array(numba.from_dtype(kind), next(signature), "C" if next(signature) else "A")
        elif isinstance(kind, type):
            yield tuple_type([next(_types(signature, tuple_type)) for _ in vars(kind)["_fields"]], kind)
        else:
            yield _NUMBERS[kind]


def _letters(kind: Any) -> str:
    if hasattr(kind, "types"):
        return "".join(map(_letters, kind.types))
    if isinstance(kind, types.Array) or kind == types.uint64:
        return "Q"
    return "" if kind == types.none else "?" if kind == types.boolean else "d" if kind in types.real_domain else "q"


def _machine_code(function: Any, argument_types: tuple[Any, ...]) -> bytes:
    """A line of JSON, and an object file whose entry takes the words of the arguments and room for the results."""
    arguments = types.Tuple(argument_types)
    facts: dict[str, Any] = {}

    @intrinsic
    def read(typing: Any, words: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return _read(context, builder, arguments, (_word(builder, given[0], at) for at in count()))

        return arguments(words), emit

    @intrinsic
    def write(typing: Any, words: Any, result: Any) -> Any:
        facts["results"] = letters = _letters(types.unliteral(result))

        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            is_tuple = isinstance(result, types.BaseTuple)
            for at, letter in enumerate(letters):
                value, kind = (builder.extract_value(given[1], at), result[at]) if is_tuple else (given[1], result)
                value = context.cast(builder, value, kind, _NUMBERS["q" if letter == "?" else letter])
                builder.store(builder.bitcast(value, _WORD), builder.gep(given[0], [_WORD(at)]))

        return types.void(words, result), emit

    def entry(words: Any, results: Any) -> int:
        write(results, function(*read(words)))
        return 1

    made = numba.cfunc(types.int64(_WORDS, _WORDS), **{k: v for k, v in _options.items() if "wrapper" not in k})(entry)
    module = llvm.parse_assembly(made.inspect_llvm())
    module.get_function(made.native_name).name = ENTRY
    machine = _optimise(module)
    needs = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    facts |= {"arguments": _letters(arguments), "needs": [name for name in needs if not name.startswith("llvm.")]}
    return json.dumps(facts).encode() + b"\n" + machine.emit_object(module)


def _optimise(module: Any) -> Any:
    for each in (*module.functions, *module.global_variables):
        if each.is_declaration:
            each.name = _IN_C_LIBRARY.get(each.name, each.name)
        elif each.name != ENTRY and not each.name.startswith("llvm."):
            each.linkage = "internal"
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    tuning.loop_unrolling = False  # it is a third of LLVM's time, and no kernel is the faster for it
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine


def _word(builder: Any, words: Any, at: int) -> Any:
    return builder.load(builder.gep(words, [_WORD(at)]))


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """Code that makes a value of this type from the next words."""
    if hasattr(kind, "types"):
        fields = [_read(context, builder, field, words) for field in kind.types]
        is_plain = isinstance(kind, types.BaseTuple)
        return context.make_tuple(builder, kind, fields) if is_plain else kind.made_of(context, builder, fields)
    if kind == types.boolean:
        return builder.trunc(next(words), ir.IntType(1))
    if not isinstance(kind, types.Array):
        return builder.bitcast(next(words), context.get_value_type(kind))
    array = cgutils.create_struct_proxy(kind)(context, builder)
    header = builder.inttoptr(next(words), _WORD.as_pointer())
    shape, strides = (builder.inttoptr(_word(builder, header, at), _WORD.as_pointer()) for at in (_SHAPE, _STRIDES))
    shape, strides = ([_word(builder, each, axis) for axis in range(kind.ndim)] for each in (shape, strides))
    array.data = builder.inttoptr(_word(builder, header, _DATA), array.data.type)
    array.itemsize = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    array.nitems = reduce(builder.mul, shape)
    array.shape, array.strides = cgutils.pack_array(builder, shape), cgutils.pack_array(builder, strides)
    return array._getvalue()


def _with_compiled_globals(function: Callable[..., Any]) -> Any:
    """A copy that calls the compiled form of whatever the function calls."""
    used = globals_used(function)
    for name, value in used.items():
        if form := form_of(value):
            if id(form) not in _made:
                _made[id(form)] = _compiled(form)
            used[name] = _made[id(form)]
    closure = tuple(CellType(used[name]) for name in function.__code__.co_freevars)
    return FunctionType(function.__code__, function.__globals__ | used, None, function.__defaults__, closure)


def _compiled(form: Form) -> Any:
    if isinstance(form, Primitive):
        return getattr(import_module(form.module), form.name)
    if isinstance(form, ByType):
        return _overloaded(*map(_with_compiled_globals, form))
    # Once a named tuple's users are all inlined, LLVM takes it apart, and knows that no array's address changes.
    takes_tuple = any(hasattr(kind, "_fields") for kind in form.function.__annotations__.values())
    return numba.njit(forceinline=form.inline or takes_tuple, **_options)(_with_compiled_globals(form.function))


def _overloaded(for_floats: Any, for_complex: Any) -> Any:
    def unary(a: Any) -> Any:
        return for_complex if isinstance(a, types.Complex) else for_floats

    def binary(a: Any, b: Any) -> Any:
        return for_complex if isinstance(a, types.Complex) or isinstance(b, types.Complex) else for_floats

    overload(for_floats, strict=False, jit_options=_options)(unary if for_floats.__code__.co_argcount == 1 else binary)
    return for_floats


def item_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """For an intrinsic: a pointer to an item of a flat array."""
    return builder.gep(cgutils.create_struct_proxy(array_type)(context, builder, array).data, [index])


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
