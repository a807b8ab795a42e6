"""The fused losses on a CPU, in Numba: one pass gives each row's loss and gradient.

A batch is small, so the cost is in calls to torch. The reduction is therefore made in the kernel too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels import simd
from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.losses.fused import with_gradient
from khichdi_kernels.losses.reduction import LEAST_MISS, LEAST_WEIGHT, Reduction
from khichdi_kernels.simd import LANES, load, store

_Rows = tuple[NDArray, NDArray]  # the losses, and their gradient
_NO_WEIGHTS = np.empty(0, np.float32)
_kernel = compiled(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def focal_loss(
    logits: Tensor, targets: Tensor, weight: Tensor | None, gamma: float, ignore_index: int, reduction: Reduction
) -> Tensor:
    class_weights = _NO_WEIGHTS if weight is None else _floats(weight)
    return _run(_focal, logits, reduction, np.ascontiguousarray(targets.numpy()), class_weights, gamma, ignore_index)


def hinge_loss(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    return _run(_hinge, logits, reduction, np.ascontiguousarray(targets.numpy()), ignore_index)


def kl_divergence(logits: Tensor, targets: Tensor, smoothing: float, ignore_index: int, reduction: Reduction) -> Tensor:
    wanted = _floats(targets) if targets.ndim == 2 else _one_hot(targets.numpy(), logits.shape[1], ignore_index)
    return _run(_kl_divergence, logits, reduction, wanted, smoothing)


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    return _run(_binary_cross_entropy, logits, reduction, _floats(targets), ignore_index)


def _run(kernel: Callable[..., _Rows], logits: Tensor, reduction: Reduction, *arguments: Any) -> Tensor:
    losses, gradient = kernel(_floats(logits), *arguments, reduction != "none", reduction == "mean")
    loss = torch.from_numpy(losses if reduction == "none" else losses.reshape(()))
    return with_gradient(logits, loss, torch.from_numpy(gradient))


def _floats(tensor: Tensor) -> NDArray:
    if tensor.dtype != torch.float32:
        tensor = tensor.float()
    return np.ascontiguousarray((tensor.detach() if tensor.requires_grad else tensor).numpy())


@_kernel
def _focal(
    logits: NDArray, targets: NDArray, class_weights: NDArray, gamma: float, ignore_index: int,
    summed: bool, averaged: bool,
) -> _Rows:  # fmt: skip
    rows, classes = logits.shape
    losses, weights = np.zeros(rows, np.float32), _row_weights(targets, class_weights, classes, ignore_index)
    gradient, highs = _powers(logits)
    share = _share(weights, averaged)
    for row in range(rows):
        weight = weights[row] * share
        if weight == 0:
            gradient[row] = 0
            continue
        total = np.float32(0)
        for at in range(classes):
            total += gradient[row, at]
        surprise = highs[row] - logits[row, targets[row]] + np.log(total)
        losses[row] = weight * surprise
        if gamma:
            miss = max(-np.expm1(-surprise), LEAST_MISS)
            losses[row] *= miss**gamma
            weight = np.float32(weight * miss**gamma * (1 + gamma * (1 - miss) * surprise / miss))
        for at in range(classes):
            gradient[row, at] *= weight / total
        gradient[row, targets[row]] -= weight
    return _sum(losses) if summed else losses, gradient


@_kernel
def _hinge(logits: NDArray, targets: NDArray, ignore_index: int, summed: bool, averaged: bool) -> _Rows:
    rows, classes = logits.shape
    losses, gradient = np.zeros(rows, np.float32), np.zeros_like(logits)
    weights = _row_weights(targets, np.empty(0, np.float32), classes, ignore_index)
    share = _share(weights, averaged)
    for row in np.flatnonzero(weights):
        target, within = targets[row], np.float32(0)
        for at in range(classes):
            margin = np.float32(1) + (logits[row, at] - logits[row, target])
            is_past = (at == target) | (margin <= 0)
            losses[row] += np.float32(0) if is_past else share * margin
            gradient[row, at] = np.float32(0) if is_past else share
            within += gradient[row, at]
        gradient[row, target] = -within
    return _sum(losses) if summed else losses, gradient


@_kernel
def _kl_divergence(logits: NDArray, targets: NDArray, smoothing: float, summed: bool, averaged: bool) -> _Rows:
    rows, classes = logits.shape
    losses, masses = np.zeros(rows, np.float32), targets.sum(1)
    gradient, highs = _powers(logits)
    share = _share((masses != 0).astype(np.float32), averaged)
    kept, spread = np.float32(1 - smoothing), np.float32(smoothing / classes)
    for row in range(rows):
        if masses[row] == 0:
            gradient[row] = 0
            continue
        total, mass = gradient[row].sum(), masses[row] * kept + np.float32(smoothing)
        log_total = np.log(total)
        for at in range(classes):
            wanted = targets[row, at] * kept + spread
            if wanted:
                losses[row] += share * wanted * (np.log(wanted) + (highs[row] - logits[row, at]) + log_total)
            gradient[row, at] = share * (mass * gradient[row, at] / total - wanted)
    return _sum(losses) if summed else losses, gradient


@_kernel
def _binary_cross_entropy(logits: NDArray, targets: NDArray, ignore_index: int, summed: bool, averaged: bool) -> _Rows:
    zero, one, ignored = np.float32(0), np.float32(1), np.float32(ignore_index)
    losses, weights, gradient = np.empty_like(logits), np.empty_like(logits), np.empty_like(logits)
    for at in range(len(logits)):
        gradient[at] = -abs(logits[at])
        weights[at] = zero if targets[at] == ignored else one
    _exp_in_place(gradient)
    share = _share(weights, averaged)
    for at in range(len(logits)):
        logit, target, odds = logits[at], targets[at], gradient[at]  # the odds of the less likely side
        loss = max(logit, zero) - logit * target + _log1p(odds)
        error = (one if logit > 0 else odds) / (one + odds) - target
        losses[at] = loss * share if weights[at] else zero
        gradient[at] = error * share if weights[at] else zero
    return _sum(losses) if summed else losses, gradient


@_kernel
def _powers(logits: NDArray) -> tuple[NDArray, NDArray]:
    """exp(logit - its row's largest), and each row's largest."""
    rows, classes = logits.shape
    powers, highs = np.empty_like(logits), np.empty(rows, np.float32)
    for row in range(rows):
        high = logits[row, 0]
        for at in range(1, classes):
            high = max(high, logits[row, at])
        for at in range(classes):
            powers[row, at] = logits[row, at] - high
        highs[row] = high
    # Rows are a few classes wide, so the exponentials are taken across rows to fill the vectors.
    _exp_in_place(powers.reshape(-1))
    return powers, highs


@_kernel
def _row_weights(targets: NDArray, class_weights: NDArray, classes: int, ignore_index: int) -> NDArray:
    weights = np.zeros(len(targets), np.float32)
    for row, target in enumerate(targets):
        if target != ignore_index:
            if not 0 <= target < classes:
                raise IndexError("a target is neither a class nor the ignored value")
            weights[row] = class_weights[target] if len(class_weights) else 1
    return weights


@_kernel
def _one_hot(targets: NDArray, classes: int, ignore_index: int) -> NDArray:
    rows = np.zeros((len(targets), classes), np.float32)
    for row in np.flatnonzero(_row_weights(targets, np.empty(0, np.float32), classes, ignore_index)):
        rows[row, targets[row]] = 1
    return rows


@_kernel
def _sum(numbers: NDArray) -> NDArray:
    total = 0.0
    for at in range(len(numbers)):
        total += numbers[at]
    return np.full(1, total, np.float32)


@_kernel
def _share(weights: NDArray, averaged: bool) -> np.float32:
    """What every row's weight is multiplied by."""
    return np.float32(1 / max(_sum(weights)[0], LEAST_WEIGHT) if averaged else 1)


@helper
def _log1p(x: np.float32) -> np.float32:
    """ln(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x)). A library call would stop vectorising."""
    ratio = x / (np.float32(2) + x)
    series = np.float32(0)
    for coefficient in (2 / 15, 2 / 13, 2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3, 2.0):
        series = series * ratio * ratio + np.float32(coefficient)
    return series * ratio


@helper
def _exp_in_place(numbers: NDArray) -> None:
    whole = len(numbers) // LANES * LANES
    for at in range(0, whole, LANES):
        store(numbers, at, simd.exp(load(numbers, at)))
    for at in range(whole, len(numbers)):
        numbers[at] = np.exp(numbers[at])
