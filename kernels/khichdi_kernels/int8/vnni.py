"""A product of bytes for processors with AVX-512 VNNI. One instruction adds 64 products into 16 sums."""

from numba.core import cgutils
from numpy.typing import NDArray

from khichdi_kernels.int8.tile import BLOCK, QUAD, Tile, tile_multiplier
from khichdi_kernels.simd import call
from khichdi_kernels.threads import parallel_kernel

ROWS, OUTPUTS = 8, 32  # of a tile, whose sums fill half of the registers


def fits(outputs: int, inputs: int) -> bool:
    return outputs % OUTPUTS == inputs % QUAD == 0


def _add_up(tile: Tile) -> None:
    builder = tile.builder
    with cgutils.for_range(builder, tile.quads) as loop:
        tile.fetch_ahead(loop.index, lines=1)
        for (row, output), total in tile.totals.items():
            operands = builder.load(total), tile.inputs(row, loop.index), tile.weights(output, loop.index)
            builder.store(call(builder, "llvm.x86.avx512.vpdpbusd.512", tile.integers, *operands), total)


_multiply_tile = tile_multiplier(_add_up, rows=ROWS, width=OUTPUTS, lanes=16)


@parallel_kernel(_nrt=False, error_model="numpy")
def multiply(levels: NDArray, panels: NDArray, sums: NDArray, worker: int, workers: int) -> None:
    """Each worker has its own panels, so that even one short text keeps all at work."""
    for first in range(0, len(levels), BLOCK):
        for at in range(len(panels) * worker // workers, len(panels) * (worker + 1) // workers):
            for row in range(first, min(first + BLOCK, len(levels)), ROWS):
                _multiply_tile(levels, panels[at], sums, row, at * OUTPUTS)
