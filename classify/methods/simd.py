"""A sparse row against the weights of sixteen topics, in vector instructions.

Written as plain loops, these stay scalar in Numba and run about ten times slower. Both take
(lanes, weights, indices, data, begin, end), where the row is indices[begin:end] and data[begin:end].
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
"""A feature's weights for this many topics fill one cache line."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def aligned_weights(rows: int) -> Any:
    room = np.empty((rows + 1) * LANES, np.float32)
    first = -room.ctypes.data // room.itemsize % LANES
    return room[first : first + rows * LANES].reshape(rows, LANES)


@intrinsic
def multiply(_: Any, lanes: Any, weights: Any, indices: Any, data: Any, begin: Any, end: Any) -> Any:
    """lanes = row @ weights"""
    return types.void(lanes, weights, indices, data, types.intp, types.intp), _over_row(True)


@intrinsic
def add_outer(_: Any, lanes: Any, weights: Any, indices: Any, data: Any, begin: Any, end: Any) -> Any:
    """weights += outer(row, lanes)"""
    return types.void(lanes, weights, indices, data, types.intp, types.intp), _over_row(False)


def _over_row(into_lanes: bool) -> Callable[..., None]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes, weights, indices, data = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:4], arguments[:4], strict=True)
        )
        lanes, weights = (builder.bitcast(array, _VECTOR.as_pointer()) for array in (lanes, weights))
        register = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_VECTOR(None) if into_lanes else builder.load(lanes, align=4), register)
        with cgutils.for_range(builder, arguments[5], start=arguments[4]) as loop:
            line = builder.gep(weights, [builder.load(builder.gep(indices, [loop.index]))])
            amount, amounts = builder.load(builder.gep(data, [loop.index])), _VECTOR(None)
            for lane in range(LANES):
                amounts = builder.insert_element(amounts, amount, ir.IntType(32)(lane))
            source, target = (line, register) if into_lanes else (register, line)
            product = builder.fmul(amounts, builder.load(source, align=4))
            builder.store(builder.fadd(builder.load(target, align=4), product), target, align=4)
        builder.store(builder.load(register), lanes, align=4)

    return generate
