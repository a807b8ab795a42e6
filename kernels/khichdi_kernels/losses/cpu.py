"""The fused losses on a CPU, in Numba. Each function is a `RowKernel` once its targets are bound."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels import simd
from khichdi_kernels.simd import LANES, load, store


def cross_entropy(
    targets: Tensor, class_weights: Tensor, ignore_index: int,
    logits: Tensor, losses: Tensor, weights: Tensor, gradient: Tensor | None,
) -> None:  # fmt: skip
    inputs = _floats(logits), targets.numpy(), _floats(class_weights), ignore_index
    _cross_entropy(*inputs, losses.numpy(), weights.numpy(), _room_for(gradient, logits))


def binary_cross_entropy(
    targets: Tensor, ignore_index: int, logits: Tensor, losses: Tensor, weights: Tensor, gradient: Tensor | None
) -> None:
    inputs = _floats(logits), _floats(targets), ignore_index
    _binary_cross_entropy(*inputs, losses.numpy(), weights.numpy(), _room_for(gradient, logits))


def _floats(tensor: Tensor) -> NDArray:
    return tensor.detach().float().numpy()


def _room_for(gradient: Tensor | None, logits: Tensor) -> NDArray:
    """The kernels work in the gradient's memory, so they need it even when nobody else does."""
    return np.empty(logits.shape, np.float32) if gradient is None else gradient.numpy()


@njit(cache=True, nogil=True, error_model="numpy")
def _cross_entropy(
    logits: NDArray, targets: NDArray, class_weights: NDArray, ignore_index: int,
    losses: NDArray, weights: NDArray, gradient: NDArray,
) -> None:  # fmt: skip
    rows, classes = logits.shape
    for row in range(rows):
        target = targets[row]
        if target != ignore_index and not 0 <= target < classes:
            raise IndexError("a target is neither a class nor the ignored value")
        high = logits[row, 0]
        for at in range(1, classes):
            high = max(high, logits[row, at])
        for at in range(classes):
            gradient[row, at] = logits[row, at] - high
        losses[row] = 0 if target == ignore_index else -gradient[row, target]
    # Rows are a few classes wide, so the exponentials are taken across rows to fill the vectors.
    _exp_in_place(gradient.reshape(-1))
    for row in range(rows):
        target = targets[row]
        if target == ignore_index:
            weights[row] = gradient[row] = 0
            continue
        total = np.float32(0)
        for at in range(classes):
            total += gradient[row, at]
        weight = weights[row] = class_weights[target]
        losses[row] = weight * (losses[row] + np.log(total))
        for at in range(classes):
            gradient[row, at] *= weight / total
        gradient[row, target] -= weight


@njit(cache=True, nogil=True, error_model="numpy")
def _binary_cross_entropy(
    logits: NDArray, targets: NDArray, ignore_index: int, losses: NDArray, weights: NDArray, gradient: NDArray
) -> None:
    zero, one = np.float32(0), np.float32(1)
    for at, logit in enumerate(logits):
        gradient[at] = -abs(logit)
    _exp_in_place(gradient)
    for at, logit in enumerate(logits):
        odds, target = gradient[at], targets[at]  # the odds of the less likely side
        counts = target != ignore_index
        weights[at] = counts
        losses[at] = max(logit, zero) - logit * target + _log1p(odds) if counts else zero
        gradient[at] = (one if logit > 0 else odds) / (one + odds) - target if counts else zero


@simd.helper
def _log1p(x: np.float32) -> np.float32:
    """ln(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x)). A library call would stop vectorising."""
    ratio = x / (np.float32(2) + x)
    series = np.float32(0)
    for power in range(15, 0, -2):
        series = series * ratio * ratio + np.float32(2 / power)
    return series * ratio


@simd.helper
def _exp_in_place(numbers: NDArray) -> None:
    whole = len(numbers) // LANES * LANES
    for at in range(0, whole, LANES):
        store(numbers, at, simd.exp(load(numbers, at)))
    for at in range(whole, len(numbers)):
        numbers[at] = np.exp(numbers[at])
