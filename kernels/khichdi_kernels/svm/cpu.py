"""Dual coordinate descent (Hsieh et al. 2008) in Numba, with one SVM in each lane."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.memory import CACHE_LINE
from khichdi_kernels.simd import LANES, Vector, load, maximum, prefetch, splat, store

BIAS_FEATURE = 0.5  # the bias is the weight of a constant feature of this size
_AHEAD = 12
_Matrix = tuple[NDArray, NDArray, NDArray]  # CSR: row offsets, features, values


@compiled(nogil=True)
def descend(
    matrix: _Matrix, signs: NDArray, margins: NDArray, order: NDArray, ridges: NDArray, least_dual: np.float32,
    state: NDArray, bias: NDArray, scores: NDArray, duals: NDArray,
) -> None:  # fmt: skip
    """Visit the rows in this order, then fill `scores`. state: (features, 2 × LANES), weights then emphasis."""
    offsets, features, values = matrix
    floor, bias_square = splat(least_dual), splat(np.float32(BIAS_FEATURE**2))
    for row in order:
        score, curvature = _score_and_curvature(matrix, row, state)
        sign, dual, ridge = load(signs, row * LANES), load(duals, row * LANES), splat(ridges[row])
        slope = sign * (score + load(bias, 0)) - load(margins, row * LANES) + ridge * dual
        moved = maximum(floor, dual - slope / (curvature + bias_square + ridge))
        store(duals, row * LANES, moved)
        step = (moved - dual) * sign
        store(bias, 0, load(bias, 0) + step * bias_square)
        for entry in range(offsets[row], offsets[row + 1]):
            at = features[entry] * 2 * LANES
            store(state, at, load(state, at) + step * splat(values[entry]) * load(state, at + LANES))
    for row in range(len(scores)):
        store(scores, row * LANES, _score_and_curvature(matrix, row, state)[0] + load(bias, 0))


@helper
def _score_and_curvature(matrix: _Matrix, row: int, state: NDArray) -> tuple[Vector, Vector]:
    offsets, features, values = matrix
    score = curvature = splat(np.float32(0))
    for entry in range(offsets[row], offsets[row + 1]):
        ahead = features[min(entry + _AHEAD, len(features) - 1)] * 2 * LANES
        for line in range(0, 2 * LANES, CACHE_LINE // 4):
            prefetch(state, ahead + line)
        at, value = features[entry] * 2 * LANES, splat(values[entry])
        score += value * load(state, at)
        curvature += value * value * load(state, at + LANES)
    return score, curvature
