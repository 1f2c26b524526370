"""The compiled forms of the operations in lanes.py, in LLVM's portable vectors. Nothing here checks bounds."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from scfgkit.parsing.lanes import LANES
from scfgkit.plumbing.numba_bridge import item_address

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


def _on_places(emit: Callable[..., Any]) -> Callable[..., Any]:
    """`emit` gets a pointer for each index, and a vector for each float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def operand(value: Any) -> Any:
            if isinstance(value.type, ir.IntType):
                address = item_address(context, builder, signature.args[0], arguments[0], value)
                return builder.bitcast(address, _FLOATS.as_pointer())
            first = builder.insert_element(ir.Constant(_FLOATS, None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.Constant(_INDICES, [0] * LANES))

        return emit(builder, *map(operand, arguments[1:]))

    return generate


@intrinsic
def clear(typing: Any, cells: Any, target: Any) -> Any:
    def emit(builder: Any, target: Any) -> None:
        builder.store(ir.Constant(_FLOATS, None), target, align=8)

    return types.void(cells, types.intp), _on_places(emit)


@intrinsic
def add_scaled(typing: Any, cells: Any, target: Any, source: Any, factor: Any) -> Any:
    def emit(builder: Any, target: Any, source: Any, factor: Any) -> None:
        scaled = builder.fmul(builder.load(source, align=8), factor)
        builder.store(builder.fadd(builder.load(target, align=8), scaled), target, align=8)

    return types.void(cells, types.intp, types.intp, types.float64), _on_places(emit)


@intrinsic
def set_product(typing: Any, cells: Any, target: Any, left: Any, right: Any, factor: Any) -> Any:
    def emit(builder: Any, target: Any, left: Any, right: Any, factor: Any) -> None:
        product = builder.fmul(builder.load(left, align=8), builder.load(right, align=8))
        builder.store(builder.fmul(product, factor), target, align=8)

    return types.void(cells, types.intp, types.intp, types.intp, types.float64), _on_places(emit)


@intrinsic
def lane_sum(typing: Any, cells: Any, source: Any) -> Any:
    def emit(builder: Any, source: Any) -> Any:
        value = builder.load(source, align=8)
        for distance in (4, 2, 1):
            partners = ir.Constant(_INDICES, [lane ^ distance for lane in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
        return builder.extract_element(value, ir.IntType(32)(0))

    return types.float64(cells, types.intp), _on_places(emit)
