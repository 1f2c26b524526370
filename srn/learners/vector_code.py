"""The compiled forms of the operations in vectors.py.

These are LLVM's portable vectors, which it maps onto whatever registers the processor has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from scfgkit.plumbing.numba_bridge import item_address
from srn.learners.vectors import LANES

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="srn_vector")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return item_address(context, builder, signature.args[0], *arguments[:2])


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(_INTEGERS, list(lanes)))


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, None), number, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _constant(number: float) -> Any:
    return ir.Constant(_FLOATS, [number] * LANES)


def _multiply_add(builder: Any, *operands: Any) -> Any:
    name, function_type = f"llvm.fmuladd.v{LANES}f32", ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, function_type, name), operands)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    """Where `right` is NaN, so is the result: a network that has blown up must not look healthy."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), _FLOATS.as_pointer())
        return builder.load(address, align=4)

    return _vector(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), _FLOATS.as_pointer())
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, _vector), emit


@intrinsic
def load_one(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, builder.load(_address(context, builder, signature, arguments)))

    return _vector(array, types.intp), emit


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    return _vector(types.float32), lambda context, builder, signature, arguments: _broadcast(builder, arguments[0])


def _operation(operands: int, emit: Callable[..., Any]) -> Any:
    """The signature and code of a function from vectors to a vector."""
    return _vector(*[_vector] * operands), lambda context, builder, signature, arguments: emit(builder, *arguments)


@intrinsic
def multiply_add(typing: Any, factor: Any, other_factor: Any, term: Any) -> Any:
    return _operation(3, _multiply_add)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _operation(2, _larger)


@intrinsic
def pair_sums(typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.fadd(*(_shuffle(builder, left, right, range(first, 2 * LANES, 2)) for first in (0, 1)))

    return _operation(2, emit)


def _across(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for distance in (8, 4, 2, 1):
        value = combine(value, _shuffle(builder, value, value, (lane ^ distance for lane in range(LANES))))
    return value


@intrinsic
def total(typing: Any, value: Any) -> Any:
    return _operation(1, lambda builder, value: _across(builder, value, builder.fadd))


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    return _operation(1, lambda builder, value: _across(builder, value, lambda a, b: _larger(builder, a, b)))


@intrinsic
def exp(typing: Any, value: Any) -> Any:
    def emit(builder: Any, power: Any) -> Any:
        power = _larger(builder, _constant(-40.0), power)
        power = builder.select(builder.fcmp_ordered(">", power, _constant(40.0)), _constant(40.0), power)
        # Adding 1.5 * 2**23 rounds to a whole number, and leaves that number in the low bits.
        rounder = _constant(12582912.0)
        shifted = _multiply_add(builder, power, _constant(1.4426950408889634), rounder)
        doublings = builder.fsub(shifted, rounder)
        # ln 2 in two parts, the first of which multiplies exactly.
        rest = _multiply_add(builder, doublings, _constant(-0.693359375), power)
        rest = _multiply_add(builder, doublings, _constant(2.1219444005469057e-4), rest)
        series = _constant(1 / 720)
        for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
            series = _multiply_add(builder, series, rest, _constant(coefficient))
        exponent = builder.add(builder.bitcast(shifted, _INTEGERS), ir.Constant(_INTEGERS, [127] * LANES))
        scale = builder.bitcast(builder.shl(exponent, ir.Constant(_INTEGERS, [23] * LANES)), _FLOATS)
        return builder.fmul(series, scale)

    return _operation(1, emit)


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _operation(2, lambda builder, *operands: getattr(builder, instruction)(*operands))

    # numba insists that the two signatures agree, annotations included, and a lambda can have none.
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _vector else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
