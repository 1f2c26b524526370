"""The compiled forms of the operations in vectors.py.

These are LLVM's portable vectors, which it maps onto whatever registers the processor has. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from scfgkit.plumbing.numba_bridge import item_address
from scfgkit.plumbing.vectors import BYTES


class _Vector(types.Type):
    def __init__(self, number: Any) -> None:
        self.number = number
        self.code = ir.VectorType(
            ir.FloatType() if number == types.float32 else ir.DoubleType(), 8 * BYTES // number.bitwidth
        )
        super().__init__(name=f"vector_of_{number}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.code)


_SINGLES = _Vector(types.float32)
_INTEGERS = ir.VectorType(ir.IntType(32), _SINGLES.code.count)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    return builder.bitcast(
        item_address(context, builder, array, *arguments[:2]), _Vector(array.dtype).code.as_pointer()
    )


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes)))


def _broadcast(builder: Any, value: Any, vector: _Vector) -> Any:
    if value.type == vector.code:
        return value
    first = builder.insert_element(ir.Constant(vector.code, None), value, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * vector.code.count)


def _constant(number: float) -> Any:
    return ir.Constant(_SINGLES.code, [number] * _SINGLES.code.count)


def _multiply_add(builder: Any, *operands: Any) -> Any:
    code = operands[0].type
    name, function_type = f"llvm.fmuladd.v{code.count}f{8 * BYTES // code.count}", ir.FunctionType(code, [code] * 3)
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, function_type, name), operands)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    """Where `right` is NaN, so is the result: a network that has blown up must not look healthy."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _Vector(array.dtype)(array, types.intp), emit


@intrinsic
def load_one(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(
            builder, builder.load(item_address(context, builder, array, *arguments)), signature.return_type
        )

    return _Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _broadcast(builder, arguments[2], _Vector(array.dtype))
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, value if isinstance(value, _Vector) else array.dtype), emit


def _operation(emit: Callable[..., Any], *operands: Any, result: Any = None) -> Any:
    """The signature and code of a function of vectors, for which numbers may stand."""
    vector = next((each for each in operands if isinstance(each, _Vector)), _SINGLES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *(_broadcast(builder, each, vector) for each in arguments))

    return (result or vector)(*(each if each == vector else vector.number for each in operands)), generate


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    return _operation(lambda builder, value: value, number)


@intrinsic
def multiply_add(typing: Any, factor: Any, other_factor: Any, term: Any) -> Any:
    return _operation(_multiply_add, factor, other_factor, term)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return _operation(_larger, left, right)


@intrinsic
def pair_sums(typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        return builder.fadd(*(_shuffle(builder, one, other, range(first, 2 * left.code.count, 2)) for first in (0, 1)))

    return _operation(emit, left, right)


def _across(vector: _Vector, combine: Callable[[Any, Any, Any], Any]) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        distance = lanes = vector.code.count
        while distance := distance // 2:
            value = combine(builder, value, _shuffle(builder, value, value, [lane ^ distance for lane in range(lanes)]))
        return builder.extract_element(value, ir.IntType(32)(0))

    return _operation(emit, vector, result=vector.number)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    return _across(value, ir.IRBuilder.fadd)


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    return _across(value, _larger)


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
        exponent = builder.add(builder.bitcast(shifted, _INTEGERS), ir.Constant(_INTEGERS, [127] * _INTEGERS.count))
        scale = builder.bitcast(builder.shl(exponent, ir.Constant(_INTEGERS, [23] * _INTEGERS.count)), power.type)
        return builder.fmul(series, scale)

    return _operation(emit, value)


@intrinsic
def exp_in_full(typing: Any, value: Any) -> Any:
    def emit(builder: Any, power: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), power.type.count)

        def each(number: float, kind: Any = power.type) -> Any:
            return ir.Constant(kind, [number] * kind.count)

        # As in `exp`. The rounder holds the exponent's bias too.
        rounder = each(1.5 * 2**52 + 1023)
        shifted = _multiply_add(builder, power, each(1 / math.log(2)), rounder)
        doublings = builder.fsub(shifted, rounder)
        rest = _multiply_add(builder, doublings, each(-0.6931471803691238), power)
        rest = _multiply_add(builder, doublings, each(-1.9082149292705877e-10), rest)
        # The series is summed in pairs, so that few steps wait for each other (Estrin's scheme).
        terms = [each(1 / math.factorial(degree)) for degree in range(13)]
        while len(terms) > 1:
            pairs = [
                _multiply_add(builder, odd, rest, even) for even, odd in zip(terms[::2], terms[1::2], strict=False)
            ]
            terms, rest = pairs + terms[2 * len(pairs) :], builder.fmul(rest, rest)
        scale = builder.shl(builder.bitcast(shifted, integers), each(52, integers))
        return builder.fmul(terms[0], builder.bitcast(scale, power.type))

    return _operation(emit, value)


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _operation(getattr(ir.IRBuilder, instruction), left, right)

    # numba insists that the two signatures agree, annotations included, and a lambda can have none.
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _Vector in (type(a), type(b)) else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
