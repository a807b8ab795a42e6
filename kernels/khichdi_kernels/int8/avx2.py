"""A product of bytes for processors with AVX2 and no VNNI.

One instruction multiplies 32 pairs of bytes, and adds neighbours in 16 bits. A second widens those sums to 32 bits.
Both need the multipliers, so where the weights leave room in 16 bits, two of the first share one of the second.

A *quad* is four neighbouring inputs. A *panel* has the weights of 16 outputs, quad by quad.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.simd import call
from khichdi_kernels.threads import parallel_kernel

ROWS, _OUTPUTS = 4, 16  # of a tile, whose sums fill half of the registers
_QUAD, _LANES = 4, 8
_BLOCK = 96  # rows that stay in the second-level cache while all panels pass
_ROOM = 128  # the sum of weights of one sign whose products with 255 fit 16 bits
_PANELS_AT_ONCE = 8  # larger working copies would leave holes in the heap between the weights
_ROUNDING = 2  # the most that rounding adds to a sum of four weights

_BYTES = ir.VectorType(ir.IntType(8), 4 * _LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)
_index = ir.IntType(64)


def fits(outputs: int, inputs: int) -> bool:
    return outputs % _OUTPUTS == inputs % (2 * _QUAD) == 0


def panels_of(weights: Tensor) -> NDArray[np.int8]:
    """(outputs, inputs) to (panels, quads, 16, 4)"""
    quads = weights.contiguous().view(torch.int32).unflatten(0, (-1, _OUTPUTS))
    return quads.transpose(1, 2).contiguous().view(torch.int8).unflatten(2, (_OUTPUTS, _QUAD)).numpy()


def weights_of(panels: NDArray[np.int8]) -> Tensor:
    return torch.from_numpy(panels).transpose(1, 2).flatten(2).flatten(0, 1)


def least_scales(weights: Tensor) -> Tensor:
    """(outputs,): for each row of float weights, the finest scale at which its bytes leave room."""
    return _heaviest_sums(weights.unflatten(1, (-1, _QUAD))) / (_ROOM - _ROUNDING)


def has_room(panels: NDArray[np.int8]) -> NDArray[np.bool_]:
    """(panels,): whether the products of two quads can be added in 16 bits, whatever the inputs."""
    parts = torch.from_numpy(panels).flatten(2).split(_PANELS_AT_ONCE)
    return (torch.cat([_heaviest_sums(part.short()) for part in parts]) <= _ROOM).numpy()


def _heaviest_sums(quads: Tensor) -> Tensor:
    """(rows, quads, 4 or more) to (rows,): the largest sum of weights of one sign that meet in 16 bits."""

    def heaviest(of_one_sign: Tensor) -> Tensor:
        two_quads = of_one_sign[:, 0::2] + of_one_sign[:, 1::2]
        return (two_quads[..., 0::2] + two_quads[..., 1::2]).abs_().flatten(1).amax(1)

    return torch.maximum(heaviest(quads.clamp(min=0)), heaviest(quads.clamp(max=0)))


def _tile_multiplier(quads_at_once: int) -> Any:
    """Gives `multiply_tile(levels, panel, sums, first row, first output)`, which fills one tile of the sums."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        levels, panel, sums = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:3], arguments[:3], strict=True)
        )
        first_row, first_output = arguments[3:]
        quads = builder.extract_value(panel.shape, 0)
        vectors = range(_OUTPUTS // _LANES)

        def pointer(array: Any, indices: list[Any], kind: Any) -> Any:
            """To an element of a contiguous array, as if a value of this kind began there."""
            offset = _index(0)
            for size, index in zip(cgutils.unpack_tuple(builder, array.shape), indices, strict=True):
                offset = builder.add(builder.mul(offset, size), index)
            return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

        def fetch_ahead(quad: Any) -> None:
            """Each tile of a block starts to bring a quarter of a later panel from memory. Short texts gain by it."""
            earlier_tiles = builder.sdiv(builder.srem(first_row, _index(_BLOCK)), _index(ROWS))
            quads_done = builder.add(builder.mul(earlier_tiles, quads), quad)
            ahead = builder.mul(quads_done, _index(_OUTPUTS // 4))
            address = pointer(panel, [quads, ahead, _index(0)], ir.IntType(8))
            for_reading, second_level, of_data = map(ir.IntType(32), (0, 2, 1))
            call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, second_level, of_data)

        def pair_sums(row: Any, quad: Any, vector: int) -> Any:
            inputs = builder.load(pointer(levels, [row, builder.mul(quad, _index(_QUAD))], ir.IntType(32)), align=1)
            in_first_lane = builder.insert_element(_INTEGERS(ir.Undefined), inputs, ir.IntType(32)(0))
            in_all_lanes = builder.shuffle_vector(in_first_lane, _INTEGERS(ir.Undefined), _INTEGERS([0] * _LANES))
            weights = builder.load(pointer(panel, [quad, _index(vector * _LANES), _index(0)], _BYTES), align=1)
            return call(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, builder.bitcast(in_all_lanes, _BYTES), weights)

        places = [(builder.add(first_row, _index(row)), vector) for row in range(ROWS) for vector in vectors]
        totals = [cgutils.alloca_once_value(builder, _INTEGERS([0] * _LANES)) for _ in places]
        with cgutils.for_range_slice(builder, _index(0), quads, _index(quads_at_once)) as (quad, _):
            fetch_ahead(quad)
            for (row, vector), total in zip(places, totals, strict=True):
                narrow = pair_sums(row, quad, vector)
                for later in range(1, quads_at_once):
                    narrow = builder.add(narrow, pair_sums(row, builder.add(quad, _index(later)), vector))
                wide = call(builder, "llvm.x86.avx2.pmadd.wd", _INTEGERS, narrow, _SHORTS([1] * 2 * _LANES))
                builder.store(builder.add(builder.load(total), wide), total)
        for (row, vector), total in zip(places, totals, strict=True):
            target = pointer(sums, [row, builder.add(first_output, _index(vector * _LANES))], _FLOATS)
            builder.store(builder.sitofp(builder.load(total), _FLOATS), target, align=4)

    return intrinsic(
        lambda _, levels, panel, sums, row, output: (types.void(levels, panel, sums, types.intp, types.intp), emit)
    )


_multiply_tile, _multiply_roomy_tile = _tile_multiplier(1), _tile_multiplier(2)


@parallel_kernel(_nrt=False, error_model="numpy")
def multiply(levels: NDArray, panels: NDArray, is_roomy: NDArray, sums: NDArray, worker: int, workers: int) -> None:
    """Each worker has its own panels, so that even one short text keeps all at work."""
    for first in range(0, len(levels), _BLOCK):
        for at in range(len(panels) * worker // workers, len(panels) * (worker + 1) // workers):
            for row in range(first, min(first + _BLOCK, len(levels)), ROWS):
                if is_roomy[at]:
                    _multiply_roomy_tile(levels, panels[at], sums, row, at * _OUTPUTS)
                else:
                    _multiply_tile(levels, panels[at], sums, row, at * _OUTPUTS)
