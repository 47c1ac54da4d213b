"""Vectors of 32 unsigned 16-bit numbers for kernels.

The compiler does not find saturating vector arithmetic in plain loops. These operations name it in
LLVM's portable form, which becomes AVX-512, AVX2 or NEON, as the processor allows.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32  # 512 bits, the widest vector of today's processors
SATURATED = 0xFFFF
AS_PAIR = 0x10001
"""A number times this is the pair that `repeat` takes."""

_LANE, _PAIR = ir.IntType(16), ir.IntType(32)
_VECTOR = ir.VectorType(_LANE, WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _lane_by_lane(name: str) -> Callable[[Any, Any], Any]:
    def operation(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _call(builder, f"llvm.{name}.v{WIDTH}i16", _VECTOR, *arguments)

        return _lanes(_lanes, _lanes), emit

    return intrinsic(operation)  # type: ignore[no-any-return]


plus = _lane_by_lane("uadd.sat")
"""The sums, or SATURATED where they would overflow."""

excess = _lane_by_lane("usub.sat")
"""The differences, or 0 where they would be negative."""

lesser = _lane_by_lane("umin")


def _load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + WIDTH]` of a uint16 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(table)(context, builder, arguments[0])
        start = cgutils.get_item_pointer(context, builder, table, array, arguments[1:])
        return builder.load(builder.bitcast(start, _VECTOR.as_pointer()), align=2, typ=_VECTOR)

    return _lanes(table, types.intp, types.intp), emit


def _repeat(_: Any, pair: Any) -> Any:
    """One number in every lane. It comes as a pair, since 32 bits are cheaper to broadcast."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(ir.VectorType(_PAIR, WIDTH // 2), None)
        first = builder.insert_element(zeros, arguments[0], _PAIR(0))
        return builder.bitcast(builder.shuffle_vector(first, zeros, zeros), _VECTOR)

    return _lanes(types.uint32), emit


def _where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_unsigned("<", *arguments[:2]), *arguments[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


def _least(_: Any, costs: Any, labels: Any) -> Any:
    """The least cost, its label (a byte) and its lane, as `cost << 16 | label << 8 | lane`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(_PAIR, WIDTH)
        labels = builder.shl(arguments[1], _VECTOR([8] * WIDTH))
        places = builder.zext(builder.or_(labels, _VECTOR(list(range(WIDTH)))), wide)
        costs = builder.shl(builder.zext(arguments[0], wide), wide([16] * WIDTH))
        key = _call(
            builder, f"llvm.vector.reduce.umin.v{WIDTH}i32", _PAIR, builder.or_(costs, places)
        )
        return builder.zext(key, ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


def _zeros(_: Any, numbers: Any) -> Any:
    """A bit for each lane that holds 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("==", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_lanes), emit


load: Callable[[Any, int, int], Any] = intrinsic(_load)
repeat: Callable[[Any], Any] = intrinsic(_repeat)
where_less: Callable[[Any, Any, Any, Any], Any] = intrinsic(_where_less)
least: Callable[[Any, Any], int] = intrinsic(_least)
zeros: Callable[[Any], int] = intrinsic(_zeros)
