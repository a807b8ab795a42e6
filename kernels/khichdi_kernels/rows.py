"""Work on single rows of a contiguous float32 table, for Numba kernels."""

from numpy.typing import NDArray

from khichdi_kernels.compiling import helper
from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.simd import LANES, load, prefetch, splat, store


@helper
def prefetch_row(table: NDArray, row: int) -> None:
    width = table.shape[1]
    for at in range(row * width, (row + 1) * width, CACHE_LINE // 4):
        prefetch(table, at)


@helper
def add_row(total: NDArray, row: NDArray, share: float) -> None:
    """total += share * row"""
    whole = len(row) - len(row) % LANES
    for at in range(0, whole, LANES):
        store(total, at, load(total, at) + splat(share) * load(row, at))
    for at in range(whole, len(row)):
        total[at] += share * row[at]
