"""Many linear SVMs on one sparse matrix, one in each lane of a vector: the entry point.

The reference is scikit-learn's LinearSVC, which solves the same problem one SVM at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.memory import aligned_zeros
from khichdi_kernels.simd import LANES
from khichdi_kernels.svm.cpu import BIAS_FEATURE, descend

__all__ = ["BIAS_FEATURE", "LANES", "Fitted", "fit_svms"]


class Fitted(NamedTuple):
    weights: NDArray[np.float32]  # (features, lanes)
    bias: NDArray[np.float32]  # (lanes,)
    scores: NDArray[np.float32]  # (rows, lanes): values @ weights + bias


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
    wide_signs, margins, scores, duals, bias = (aligned_zeros(size, LANES) for size in (rows, rows, rows, rows, 1))
    state = aligned_zeros(features, 2 * LANES)  # a feature's weights and emphasis are used together
    wide_signs[:, :lanes], state[:, LANES : LANES + lanes] = signs, emphasis
    margins[:, :lanes] = 1 if wanted is None else wanted * signs
    ridges = (0.5 / cost / np.broadcast_to(1 if row_weights is None else row_weights, rows)).astype(np.float32)
    least_dual = np.float32(0 if wanted is None else -np.inf)
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(rows) for _ in range(epochs)])
    matrix = values.indptr, values.indices, values.data
    descend(matrix, wide_signs, margins, order, ridges, least_dual, state, bias, scores, duals)
    return Fitted(state[:, :lanes], bias[0, :lanes], scores[:, :lanes])
