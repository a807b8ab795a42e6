"""Small matrix work on scratch tiles, for Numba kernels.

A tile is a contiguous float32 matrix whose width is a whole number of vectors.
"""

from numpy.typing import NDArray

from khichdi_kernels.compiling import routine
from khichdi_kernels.simd import LANES, load, splat, store


@routine
def multiply(out: NDArray, left: NDArray, right: NDArray, columns: int, add: bool) -> None:
    """out = left @ right, or out += left @ right, on the first `columns` columns of two tiles.

    left: (rows, inner), with any strides. Four rows of sums stay in registers.
    """
    rows, inner = left.shape
    width = out.shape[1]
    for a in range(0, rows, 4):
        # At the ragged end a row is computed again, which is cheaper than a second loop.
        b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
        row_a, row_b, row_c, row_d = left[a], left[b], left[c], left[d]
        for at in range(0, columns, LANES):
            sum_a = sum_b = sum_c = sum_d = splat(0.0)
            if add:
                sum_a, sum_b = load(out, a * width + at), load(out, b * width + at)
                sum_c, sum_d = load(out, c * width + at), load(out, d * width + at)
            for step in range(inner):
                part = load(right, step * right.shape[1] + at)
                sum_a += splat(row_a[step]) * part
                sum_b += splat(row_b[step]) * part
                sum_c += splat(row_c[step]) * part
                sum_d += splat(row_d[step]) * part
            store(out, a * width + at, sum_a)
            store(out, b * width + at, sum_b)
            store(out, c * width + at, sum_c)
            store(out, d * width + at, sum_d)


@routine
def read(tile: NDArray, packed: NDArray, first: int, last: int, head: int) -> None:
    """tile = packed[first:last, head], where packed is (tokens, heads, head size)."""
    for row in range(last - first):
        source, target = packed[first + row, head], tile[row]
        for at in range(len(source)):
            target[at] = source[at]


@routine
def read_transposed(tile: NDArray, packed: NDArray, first: int, last: int, head: int) -> None:
    """tile = packed[first:last, head].T"""
    for row in range(last - first):
        source = packed[first + row, head]
        for at in range(len(source)):
            tile[at, row] = source[at]


@routine
def write(tile: NDArray, packed: NDArray, first: int, last: int, head: int) -> None:
    """packed[first:last, head] = tile"""
    for row in range(last - first):
        source, target = tile[row], packed[first + row, head]
        for at in range(len(target)):
            target[at] = source[at]
