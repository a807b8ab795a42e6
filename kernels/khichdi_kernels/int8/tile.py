"""What our products of bytes share: how their weights lie, and the LLVM code that reads and writes one tile of sums.

A *quad* is four neighbouring inputs. A *panel* has the weights of some outputs, quad by quad.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.simd import call

QUAD = 4
BLOCK = 96  # rows that stay in the second-level cache while all panels pass. Whole tiles must fill it
index, int32 = ir.IntType(64), ir.IntType(32)


def panels_of(weights: Tensor, width: int) -> NDArray[np.int8]:
    """(outputs, inputs) to (panels, quads, width, 4)"""
    quads = weights.contiguous().view(torch.int32).unflatten(0, (-1, width))
    return quads.transpose(1, 2).contiguous().view(torch.int8).unflatten(2, (width, QUAD)).numpy()


def weights_of(panels: NDArray[np.int8]) -> Tensor:
    return torch.from_numpy(panels).transpose(1, 2).flatten(2).flatten(0, 1)


class Tile:
    """Some rows by one panel's outputs. Its sums stay in registers, `lanes` outputs to each."""

    def __init__(self, builder: Any, arrays: list[Any], corner: list[Any], rows: int, width: int, lanes: int) -> None:
        self.builder = builder
        self.integers = ir.VectorType(int32, lanes)
        self._levels, self._panel, self._sums = arrays
        self._first_row, self._first_output = corner
        self._rows = rows
        self.quads = builder.extract_value(self._panel.shape, 0)
        places = [(row, output) for row in range(rows) for output in range(0, width, lanes)]
        self.totals = {place: cgutils.alloca_once_value(builder, self.integers(None)) for place in places}

    def inputs(self, row: int, quad: Any) -> Any:
        """The row's quad, in every lane."""
        builder, unset = self.builder, self.integers(ir.Undefined)
        place = [builder.add(self._first_row, index(row)), builder.mul(quad, index(QUAD))]
        four_bytes = builder.load(self._pointer(self._levels, place, int32), align=1)
        return builder.shuffle_vector(builder.insert_element(unset, four_bytes, int32(0)), unset, self.integers(None))

    def weights(self, output: int, quad: Any) -> Any:
        """For this output and the next few, a quad to each lane."""
        return self.builder.load(self._pointer(self._panel, [quad, index(output), index(0)], self.integers), align=1)

    def fetch_ahead(self, quad: Any, lines: float) -> None:
        """Start to bring later panels from memory, so many cache lines a quad. Short texts gain by it.

        The address may lie past the last panel: a prefetch never faults.
        """
        builder = self.builder
        earlier_tiles = builder.sdiv(builder.srem(self._first_row, index(BLOCK)), index(self._rows))
        quads_done = builder.add(builder.mul(earlier_tiles, self.quads), quad)
        ahead = builder.mul(quads_done, index(int(lines * CACHE_LINE)))
        address = self._pointer(self._panel, [self.quads, index(0), ahead], ir.IntType(8))
        for_reading, second_level, of_data = map(int32, (0, 2, 1))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, second_level, of_data)

    def write(self) -> None:
        builder = self.builder
        floats = ir.VectorType(ir.FloatType(), self.integers.count)
        for (row, output), total in self.totals.items():
            place = [builder.add(self._first_row, index(row)), builder.add(self._first_output, index(output))]
            builder.store(
                builder.sitofp(builder.load(total), floats), self._pointer(self._sums, place, floats), align=4
            )

    def _pointer(self, array: Any, indices: list[Any], kind: Any) -> Any:
        """To an element of a contiguous array, as if a value of this kind began there."""
        builder = self.builder
        offset = index(0)
        for size, at in zip(cgutils.unpack_tuple(builder, array.shape), indices, strict=True):
            offset = builder.add(builder.mul(offset, size), at)
        return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())


def tile_multiplier(add_up: Callable[[Tile], None], *, rows: int, width: int, lanes: int) -> Any:
    """Gives `multiply_tile(levels, panel, sums, first row, first output)`. `add_up` emits its loop over the quads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        given = zip(signature.args[:3], arguments[:3], strict=True)
        arrays = [context.make_array(kind)(context, builder, array) for kind, array in given]
        tile = Tile(builder, arrays, arguments[3:], rows, width, lanes)
        add_up(tile)
        tile.write()

    return intrinsic(
        lambda _, levels, panel, sums, row, output: (types.void(levels, panel, sums, types.intp, types.intp), emit)
    )
