"""Dual coordinate descent (Hsieh et al. 2008) in Numba, with one SVM in each lane.

All the time goes on waiting for the features' `state`: (features, 2 × LANES), their weights and then their emphasis.
Each half is a cache line, and each loop asks ahead for the one that it will be the first to need.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.simd import Vector, maximum, prefetch, store
from khichdi_kernels.simd import load_sixteen as load
from khichdi_kernels.simd import splat_sixteen as splat
from khichdi_kernels.svm.blocks import add_up_repeats, fill, take_total, value_at
from khichdi_kernels.svm.matrix import AHEAD, Block, Factors

LANES = 16
BIAS_FEATURE = 0.5  # the bias is the weight of a constant feature of this size
_WEIGHTS, _EMPHASIS = 0, LANES
_kernel = compiled(nogil=True, _nrt=False)


class Rows(NamedTuple):
    """All but the last are (rows, LANES)."""

    signs: NDArray[np.float32]
    margins: NDArray[np.float32]
    duals: NDArray[np.float32]
    curvatures: NDArray[np.float32]
    ridges: NDArray[np.float32]  # (rows,)


@_kernel
def descend(
    factors: Factors, block: Block, order: NDArray, is_first: bool,
    rows: Rows, least_dual: np.float32, state: NDArray, bias: NDArray,
) -> None:  # fmt: skip
    """One epoch, in this order of rows. The first also fills their curvatures."""
    floor, bias_square = splat(least_dual), splat(np.float32(BIAS_FEATURE**2))
    while len(order):
        count = fill(block, factors, order)
        for at in range(count):
            place = order[at] * LANES
            prefetch(rows.signs, place)
            prefetch(rows.margins, place)
            prefetch(rows.duals, place)
            prefetch(rows.curvatures, place)
            ridge, scale = splat(rows.ridges[order[at]]), splat(factors.row_scales[order[at]])
            score = scale * _dot(block, at, state) + load(bias, 0)
            if is_first:
                store(rows.curvatures, place, scale * scale * _squared_length(block, at, state) + bias_square)
            sign, dual = load(rows.signs, place), load(rows.duals, place)
            slope = sign * score - load(rows.margins, place) + ridge * dual
            moved = maximum(floor, dual - slope / (load(rows.curvatures, place) + ridge))
            store(rows.duals, place, moved)
            step = (moved - dual) * sign
            store(bias, 0, load(bias, 0) + step * bias_square)
            _move(block, at, step * scale, state)
        order = order[count:]


@_kernel
def score_rows(factors: Factors, block: Block, order: NDArray, state: NDArray, scores: NDArray) -> None:
    """scores: (rows, LANES), without the bias."""
    while len(order):
        count = fill(block, factors, order)
        for at in range(count):
            store(scores, order[at] * LANES, splat(factors.row_scales[order[at]]) * _dot(block, at, state))
        order = order[count:]


@_kernel
def add_rows(factors: Factors, block: Block, order: NDArray, amounts: NDArray, sums: NDArray) -> None:
    """Add each row's amounts, (rows, 2 × LANES), to the sums of its features, (features, 2 × LANES)."""
    while len(order):
        count = fill(block, factors, order)
        for at in range(count):
            add_up_repeats(block, at)
            low, high = load(amounts, order[at] * 2 * LANES), load(amounts, order[at] * 2 * LANES + LANES)
            for entry in range(block.offsets[at], block.offsets[at + 1]):
                _look_ahead(block, entry, sums, 0)
                _look_ahead(block, entry, sums, LANES)
                place, once = _place(block, entry), splat(np.float32(take_total(block, entry) != 0))
                store(sums, place, load(sums, place) + once * low)
                store(sums, place + LANES, load(sums, place + LANES) + once * high)
        order = order[count:]


@_kernel
def add_columns(factors: Factors, block: Block, order: NDArray, totals: NDArray) -> None:
    """totals: (features, 2), the rows that have each feature, and the sum of its squared values."""
    while len(order):
        count = fill(block, factors, order)
        for at in range(count):
            add_up_repeats(block, at)
            for entry in range(block.offsets[at], block.offsets[at + 1]):
                feature = np.uint64(block.features[np.uint64(entry)])
                value = take_total(block, entry) * factors.row_scales[order[at]]
                totals[feature, 0] += value != 0
                totals[feature, 1] += value * value
        order = order[count:]


@helper
def _dot(block: Block, row: int, state: NDArray) -> Vector:
    total = splat(np.float32(0))
    for entry in range(block.offsets[row], block.offsets[row + 1]):
        _look_ahead(block, entry, state, _WEIGHTS)
        total += splat(value_at(block.values, entry)) * load(state, _place(block, entry))
    return total


@helper
def _squared_length(block: Block, row: int, state: NDArray) -> Vector:
    """With each feature's emphasis."""
    add_up_repeats(block, row)
    total = splat(np.float32(0))
    for entry in range(block.offsets[row], block.offsets[row + 1]):
        _look_ahead(block, entry, state, _EMPHASIS)
        value = take_total(block, entry)
        total += splat(value * value) * load(state, _place(block, entry) + _EMPHASIS)
    return total


@helper
def _move(block: Block, row: int, step: Vector, state: NDArray) -> None:
    for entry in range(block.offsets[row], block.offsets[row + 1]):
        _look_ahead(block, entry, state, _EMPHASIS)
        place = _place(block, entry)
        change = step * splat(value_at(block.values, entry)) * load(state, place + _EMPHASIS)
        store(state, place, load(state, place) + change)


@helper
def _look_ahead(block: Block, entry: int, state: NDArray, half: int) -> None:
    prefetch(state, _place(block, entry + AHEAD) + half)


@helper
def _place(block: Block, entry: int) -> int:
    return block.features[np.uint64(entry)] * 2 * LANES
