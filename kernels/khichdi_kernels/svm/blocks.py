"""Multiplying out a few rows of a `Matrix`, just before they are used."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import helper, routine
from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.simd import load_sixteen, prefetch, store
from khichdi_kernels.svm.matrix import Block, Factors

_LINE = CACHE_LINE // 4


@routine
def fill(block: Block, factors: Factors, rows: NDArray) -> int:
    """With the first few of these rows. Gives how many."""
    most = len(block.offsets) - 1
    count = end = 0
    while count < len(rows) and count < most and end < most:
        if count + 2 < len(rows):
            _ask_for(factors, rows[count + 1], rows[count + 2])
        for at in range(factors.row_offsets[rows[count]], factors.row_offsets[rows[count] + 1]):
            part = factors.parts[np.uint64(at)]
            first = factors.part_offsets[np.uint64(part)]
            size = factors.part_offsets[np.uint64(part + 1)] - first
            _copy(factors.features, first, size, block.features, end)
            _copy(factors.values, first, size, block.values, end)
            end += size
        count += 1
        block.offsets[count] = end
    return count


@helper
def value_at(values: NDArray | None, entry: int) -> np.float32:
    if values is None:
        return np.float32(1)
    return values[np.uint64(entry)]


@helper
def add_up_repeats(block: Block, row: int) -> None:
    """Then `take_total` must follow for each of the row's entries."""
    for entry in range(block.offsets[row], block.offsets[row + 1]):
        block.sums[np.uint64(block.features[np.uint64(entry)])] += value_at(block.values, entry)


@helper
def take_total(block: Block, entry: int) -> np.float32:
    """The row's whole value for this entry's feature. The feature's later entries get zero."""
    feature = np.uint64(block.features[np.uint64(entry)])
    total = block.sums[feature]
    block.sums[feature] = 0
    return total


@helper
def _ask_for(factors: Factors, next_row: int, later_row: int) -> None:
    for at in range(factors.row_offsets[later_row], factors.row_offsets[later_row + 1], _LINE):
        prefetch(factors.parts, at)
    for at in range(factors.row_offsets[next_row], factors.row_offsets[next_row + 1]):
        first = factors.part_offsets[np.uint64(factors.parts[np.uint64(at)])]
        prefetch(factors.features, first)
        prefetch(factors.features, first + _LINE)


@helper
def _copy(source: NDArray | None, first: int, size: int, target: NDArray, start: int) -> None:
    """Of numbers of four bytes. It may write past the end, as whole vectors spare most of the branches."""
    if source is None:
        return
    if first + size + _LINE <= len(source):
        for at in range(0, size, _LINE):
            store(target, start + at, load_sixteen(source, first + at))
    else:
        for at in range(size):
            target[start + at] = source[first + at]
