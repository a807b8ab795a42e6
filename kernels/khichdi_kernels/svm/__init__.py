"""Many linear SVMs on one sparse matrix, one in each lane of a vector: the entry point.

The reference is scikit-learn's LinearSVC, which solves the same problem one SVM at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.memory import aligned_zeros
from khichdi_kernels.svm.cpu import BIAS_FEATURE, LANES, Rows, add_columns, add_rows, descend, score_rows
from khichdi_kernels.svm.matrix import Matrix

__all__ = ["BIAS_FEATURE", "LANES", "Fitted", "Matrix", "column_totals", "count_by_sign", "fit_svms", "new_room"]


class Fitted(NamedTuple):
    weights: NDArray[np.float32]  # (features, lanes)
    bias: NDArray[np.float32]  # (lanes,)
    scores: NDArray[np.float32]  # (rows, lanes): values @ weights + bias


def new_room(features: int) -> NDArray[np.float32]:
    """The largest array that `count_by_sign` and `fit_svms` need. Given the same one, the second reuses its memory."""
    return aligned_zeros(features, 2 * LANES)


def column_totals(values: Matrix) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """For each feature, how many rows have it, and the sum of its squared values."""
    rows, features = values.shape
    totals = np.zeros((features, 2))
    add_columns(values.factors, values.new_block(), np.arange(rows), totals)
    return totals[:, 0].astype(np.int64), totals[:, 1].astype(np.float32) * values.feature_scales**2


def count_by_sign(
    values: Matrix, signs: NDArray, row_weights: NDArray | None = None, room: NDArray | None = None
) -> NDArray[np.float32]:
    """(features, 2, lanes): how many rows of sign 1 have each feature, and how many of sign -1. See `fit_svms`."""
    (rows, features), lanes = values.shape, signs.shape[1]
    if len(signs) != rows or lanes > LANES:
        raise ValueError(f"signs must be (rows, lanes), with at most {LANES} lanes")
    amounts, sums = aligned_zeros(rows, 2 * LANES), new_room(features) if room is None else room
    amounts[:, :lanes], amounts[:, LANES : LANES + lanes] = signs > 0, signs < 0
    amounts *= 1 if row_weights is None else row_weights[:, None]
    add_rows(values.factors, values.new_block(), np.arange(rows), amounts, sums)
    return sums.reshape(features, 2, LANES)[:, :, :lanes]


def fit_svms(
    values: Matrix,
    signs: NDArray,
    emphasis: NDArray,
    *,
    cost: float,
    epochs: int,
    seed: int,
    wanted: NDArray | None = None,
    row_weights: NDArray | None = None,
    room: NDArray | None = None,
) -> Fitted:
    """Minimise, in each lane, sum(weights² / emphasis) / 2 + cost × sum(squared hinge losses).

    values: (rows, features). signs: (rows, lanes), at most LANES wide: 1, -1, or 0 to leave the row out.
    emphasis: (features, lanes).
    wanted: (rows, lanes). With it, the losses are the squared distances of the scores from these.
    row_weights: (rows,), above 0. Each multiplies its row's loss.
    """
    (rows, features), lanes = values.shape, signs.shape[1]
    if len(signs) != rows or emphasis.shape != (features, lanes) or lanes > LANES:
        raise ValueError(f"signs must be (rows, lanes) and emphasis (features, lanes), with at most {LANES} lanes")
    wide_signs, margins, duals, curvatures = (aligned_zeros(rows, LANES) for _ in range(4))
    wide_signs[:, :lanes] = signs
    margins[:, :lanes] = 1 if wanted is None else wanted * signs
    ridges = (0.5 / cost / np.broadcast_to(1 if row_weights is None else row_weights, rows)).astype(np.float32)
    by_row = Rows(wide_signs, margins, duals, curvatures, ridges)
    least_dual = np.float32(0 if wanted is None else -np.inf)

    # The kernels leave the features' scales out. That scales each weight, and its emphasis by the square.
    scales = values.feature_scales[:, None]
    state = new_room(features) if room is None else room
    np.multiply(emphasis, scales**2, out=state[:, LANES : LANES + lanes])
    state[:, :LANES] = 0
    bias = aligned_zeros(1, LANES)

    random, block = np.random.default_rng(seed), values.new_block()
    for epoch in range(epochs):
        descend(values.factors, block, random.permutation(rows), epoch == 0, by_row, least_dual, state, bias)
    scores = curvatures  # which are needed no more
    score_rows(values.factors, block, np.arange(rows), state, scores)
    scores += bias
    weights = state[:, :lanes]
    weights /= scales
    return Fitted(weights, bias[0, :lanes], scores[:, :lanes])
