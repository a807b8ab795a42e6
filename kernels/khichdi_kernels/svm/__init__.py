"""Many linear SVMs on one sparse matrix, one in each lane of a vector: the entry point.

The reference is scikit-learn's LinearSVC, which solves the same problem one SVM at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.memory import aligned_zeros
from khichdi_kernels.simd import LANES
from khichdi_kernels.svm.cpu import BIAS_FEATURE, add_rows, descend

__all__ = ["BIAS_FEATURE", "LANES", "Fitted", "count_by_sign", "fit_svms", "new_room"]


class Fitted(NamedTuple):
    weights: NDArray[np.float32]  # (features, lanes)
    bias: NDArray[np.float32]  # (lanes,)
    scores: NDArray[np.float32]  # (rows, lanes): values @ weights + bias


def new_room(features: int) -> NDArray[np.float32]:
    """The largest array that `count_by_sign` and `fit_svms` need. Given the same one, the second reuses its memory."""
    return aligned_zeros(features, 2 * LANES)


def count_by_sign(
    values: Any, signs: NDArray, row_weights: NDArray | None = None, room: NDArray | None = None
) -> NDArray[np.float32]:
    """(features, 2, lanes): how many rows of sign 1 have each feature, and how many of sign -1. See `fit_svms`."""
    (rows, features), lanes = values.shape, signs.shape[1]
    if len(signs) != rows or lanes > LANES:
        raise ValueError(f"signs must be (rows, lanes), with at most {LANES} lanes")
    amounts, sums = aligned_zeros(rows, 2 * LANES), new_room(features) if room is None else room
    amounts[:, :lanes], amounts[:, LANES : LANES + lanes] = signs > 0, signs < 0
    amounts *= 1 if row_weights is None else row_weights[:, None]
    add_rows(values.indptr, values.indices, amounts, sums)
    return sums.reshape(features, 2, LANES)[:, :, :lanes]


def fit_svms(
    values: Any,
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

    values: (rows, features), a float32 CSR matrix with no repeated entry.
    signs: (rows, lanes), at most LANES wide: 1, -1, or 0 to leave the row out. emphasis: (features, lanes).
    wanted: (rows, lanes). With it, the losses are the squared distances of the scores from these.
    row_weights: (rows,), above 0. Each multiplies its row's loss.
    """
    (rows, features), lanes = values.shape, signs.shape[1]
    if len(signs) != rows or emphasis.shape != (features, lanes) or lanes > LANES:
        raise ValueError(f"signs must be (rows, lanes) and emphasis (features, lanes), with at most {LANES} lanes")
    wide_signs, margins, scores, duals, curvatures = (aligned_zeros(rows, LANES) for _ in range(5))
    bias = aligned_zeros(1, LANES)
    state = new_room(features) if room is None else room  # a feature's weights and emphasis are used together
    wide_signs[:, :lanes], state[:, LANES : LANES + lanes] = signs, emphasis
    state[:, :LANES] = 0
    margins[:, :lanes] = 1 if wanted is None else wanted * signs
    ridges = (0.5 / cost / np.broadcast_to(1 if row_weights is None else row_weights, rows)).astype(np.float32)
    least_dual = np.float32(0 if wanted is None else -np.inf)
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(rows) for _ in range(epochs)])
    matrix = values.indptr, values.indices, values.data
    descend(matrix, wide_signs, margins, order, ridges, least_dual, state, bias, scores, duals, curvatures)
    return Fitted(state[:, :lanes], bias[0, :lanes], scores[:, :lanes])
