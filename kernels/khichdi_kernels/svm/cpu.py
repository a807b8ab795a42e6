"""Dual coordinate descent (Hsieh et al. 2008) in Numba, with one SVM in each lane."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.simd import LANES, Vector, load, maximum, prefetch, splat, store

BIAS_FEATURE = 0.5  # the bias is the weight of a constant feature of this size
_AHEAD, _LINE = 24, CACHE_LINE // 4
_Matrix = tuple[NDArray, NDArray, NDArray]  # CSR: row offsets, features, values


@compiled(nogil=True)
def descend(
    matrix: _Matrix, signs: NDArray, margins: NDArray, order: NDArray, ridges: NDArray, least_dual: np.float32,
    state: NDArray, bias: NDArray, scores: NDArray, duals: NDArray, curvatures: NDArray,
) -> None:  # fmt: skip
    """Visit the rows in this order, then fill `scores`. state: (features, 2 × LANES), weights then emphasis.

    The order starts with each row once. All the time goes on waiting for `state`, so each loop fetches half of it.
    """
    offsets, features, values = matrix
    floor, bias_square = splat(least_dual), splat(np.float32(BIAS_FEATURE**2))
    for visit in range(len(order)):
        row, following = order[visit], offsets[order[min(visit + 1, len(order) - 1)]]
        later = order[min(visit + 2, len(order) - 1)]
        for entry in range(offsets[later], offsets[later + 1], _LINE):
            prefetch(features, entry)
            prefetch(values, entry)
        if visit < len(scores):
            store(curvatures, row * LANES, _weighted_sum(matrix, row, following, state, LANES) + bias_square)
        score = _weighted_sum(matrix, row, following, state, 0) + load(bias, 0)
        sign, dual, ridge = load(signs, row * LANES), load(duals, row * LANES), splat(ridges[row])
        slope = sign * score - load(margins, row * LANES) + ridge * dual
        moved = maximum(floor, dual - slope / (load(curvatures, row * LANES) + ridge))
        store(duals, row * LANES, moved)
        step = (moved - dual) * sign
        store(bias, 0, load(bias, 0) + step * bias_square)
        end = offsets[row + 1]
        for entry in range(offsets[row], end):
            _look_ahead(features, entry, end, following, state, LANES)
            at = _place(features, entry)
            store(state, at, load(state, at) + step * splat(values[np.uint64(entry)]) * load(state, at + LANES))
    for row in range(len(scores)):
        store(scores, row * LANES, _weighted_sum(matrix, row, offsets[row + 1], state, 0) + load(bias, 0))


@compiled(nogil=True)
def add_rows(offsets: NDArray, features: NDArray, amounts: NDArray, sums: NDArray) -> None:
    """Add each row's amounts, (rows, 2 × LANES), to the sums of its features, (features, 2 × LANES)."""
    for row in range(len(amounts)):
        end = offsets[row + 1]
        for entry in range(offsets[row], end):
            for half in range(0, 2 * LANES, LANES):
                _look_ahead(features, entry, end, end, sums, half)
                at = _place(features, entry) + half
                store(sums, at, load(sums, at) + load(amounts, row * 2 * LANES + half))


@helper
def _weighted_sum(matrix: _Matrix, row: int, following: int, state: NDArray, half: int) -> Vector:
    """Of the weights by the row's values, or, if `half` is LANES, of the emphasis by their squares."""
    offsets, features, values = matrix
    total = splat(np.float32(0))
    end = offsets[row + 1]
    for entry in range(offsets[row], end):
        _look_ahead(features, entry, end, following, state, half)
        value = values[np.uint64(entry)]
        total += splat(value * value if half else value) * load(state, _place(features, entry) + half)
    return total


@helper
def _look_ahead(features: NDArray, entry: int, end: int, following: int, state: NDArray, half: int) -> None:
    """Past the row's `end`, it goes on at the entry `following`."""
    ahead = entry + _AHEAD + (following - end) * (entry + _AHEAD >= end)
    for line in range(0, LANES, _LINE):
        prefetch(state, _place(features, min(ahead, len(features) - 1)) + half + line)


@helper
def _place(features: NDArray, entry: int) -> int:
    return features[np.uint64(entry)] * 2 * LANES
