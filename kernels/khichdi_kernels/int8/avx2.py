"""A product of bytes for processors with AVX2 and no VNNI.

One instruction multiplies 32 pairs of bytes, and adds neighbours in 16 bits. A second widens those sums to 32 bits.
Both need the multipliers, so where the weights leave room in 16 bits, two of the first share one of the second.
"""

from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.int8.tile import BLOCK, QUAD, Tile, index, tile_multiplier
from khichdi_kernels.simd import call
from khichdi_kernels.threads import parallel_kernel

ROWS, OUTPUTS = 4, 16  # of a tile, whose sums fill half of the registers
_LANES = 8
_ROOM = 128  # the sum of weights of one sign whose products with 255 fit 16 bits
_PANELS_AT_ONCE = 8  # larger working copies would leave holes in the heap between the weights
_ROUNDING = 2  # the most that rounding adds to a sum of four weights

_BYTES = ir.VectorType(ir.IntType(8), 4 * _LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _LANES)


def fits(outputs: int, inputs: int) -> bool:
    return outputs % OUTPUTS == inputs % (2 * QUAD) == 0


def least_scales(weights: Tensor) -> Tensor:
    """(outputs,): for each row of float weights, the finest scale at which its bytes leave room."""
    return _heaviest_sums(weights.unflatten(1, (-1, QUAD))) / (_ROOM - _ROUNDING)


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


def _add_up(quads_at_once: int, tile: Tile) -> None:
    builder = tile.builder

    def pair_sums(row: int, output: int, quad: Any) -> Any:
        operands = (builder.bitcast(four, _BYTES) for four in (tile.inputs(row, quad), tile.weights(output, quad)))
        return call(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, *operands)

    with cgutils.for_range_slice(builder, index(0), tile.quads, index(quads_at_once)) as (first, _):
        tile.fetch_ahead(first, lines=0.25)  # so four tiles fetch one panel
        quads = [builder.add(first, index(later)) for later in range(quads_at_once)]
        for (row, output), total in tile.totals.items():
            narrow = reduce(builder.add, [pair_sums(row, output, quad) for quad in quads])
            wide = call(builder, "llvm.x86.avx2.pmadd.wd", tile.integers, narrow, _SHORTS([1] * 2 * _LANES))
            builder.store(builder.add(builder.load(total), wide), total)


_multiply_tile = tile_multiplier(partial(_add_up, 1), rows=ROWS, width=OUTPUTS, lanes=_LANES)
_multiply_roomy_tile = tile_multiplier(partial(_add_up, 2), rows=ROWS, width=OUTPUTS, lanes=_LANES)


@parallel_kernel(_nrt=False, error_model="numpy")
def multiply(levels: NDArray, panels: NDArray, is_roomy: NDArray, sums: NDArray, worker: int, workers: int) -> None:
    """Each worker has its own panels, so that even one short text keeps all at work."""
    for first in range(0, len(levels), BLOCK):
        for at in range(len(panels) * worker // workers, len(panels) * (worker + 1) // workers):
            for row in range(first, min(first + BLOCK, len(levels)), ROWS):
                if is_roomy[at]:
                    _multiply_roomy_tile(levels, panels[at], sums, row, at * OUTPUTS)
                else:
                    _multiply_tile(levels, panels[at], sums, row, at * OUTPUTS)
