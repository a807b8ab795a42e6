"""The fused losses in Triton: one kernel forward, for every row's loss and weight, and one backward.

Backward rebuilds the probabilities from the logits, so no second copy of them is stored.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from khichdi_kernels.losses.reduction import Reduction, total_weight

_TILE_CELLS = 1024


def cross_entropy(
    logits: Tensor, targets: Tensor, weight: Tensor | None, ignore_index: int, reduction: Reduction
) -> Tensor:
    arguments = {
        "targets": targets.contiguous(),
        "class_weights": None if weight is None else weight.contiguous(),
        "ignore_index": ignore_index,
        **cross_entropy_constants(logits.shape[1]),
    }
    kernels = cross_entropy_forward_kernel, cross_entropy_backward_kernel
    return _Loss.apply(logits.contiguous(), kernels, arguments, reduction)


def cross_entropy_constants(classes: int) -> dict[str, int]:
    """Classes are few, so a tile holds many rows. A row wider than a tile is read in parts."""
    lanes = min(triton.next_power_of_2(classes), _TILE_CELLS)
    return {"CLASSES": classes, "LANES": lanes, "ROWS": _TILE_CELLS // lanes}


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    arguments = {"targets": targets.contiguous(), "ignore_index": ignore_index, "ROWS": _TILE_CELLS}
    return _Loss.apply(logits.contiguous(), (binary_forward_kernel, binary_backward_kernel), arguments, reduction)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, kernels: tuple, arguments: dict, reduction: Reduction) -> Tensor:
        losses, weights = (logits.new_empty(len(logits), dtype=torch.float32) for _ in range(2))
        grid = (triton.cdiv(len(logits), arguments["ROWS"]),)
        with torch.cuda.device_of(logits):
            kernels[0][grid](logits, losses, weights, len(logits), **arguments)
        divisor = total_weight(weights) if reduction == "mean" else None
        ctx.save_for_backward(logits, divisor)
        ctx.launch = kernels[1][grid], arguments
        if reduction == "none":
            return losses
        return losses.sum() if divisor is None else losses.sum() / divisor

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        logits, divisor = ctx.saved_tensors
        launch, arguments = ctx.launch
        upstream = (upstream if divisor is None else upstream / divisor).expand(len(logits))
        gradient = torch.empty_like(logits)
        launch(logits, upstream, gradient, upstream.stride(0), len(logits), **arguments)
        return gradient, None, None, None


@triton.jit
def cross_entropy_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, class_weights: tl.tensor, ignore_index: int,
    CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, class_weights, rows, real, ignore_index, CLASSES)
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    is_class = counts & (target >= 0) & (target < CLASSES)
    own = tl.load(logits + rows * CLASSES + target, is_class, 0.0).to(tl.float32)
    tl.store(losses + rows, weight * (high - own + tl.log(total)), real)
    tl.store(weights + rows, weight, real)


@triton.jit
def cross_entropy_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, class_weights: tl.tensor, ignore_index: int,
    CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, class_weights, rows, real, ignore_index, CLASSES)
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    scale = weight * tl.load(upstream + rows * upstream_stride, counts, 0.0)
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        chances = tl.exp(_part(logits, rows, counts, lanes, CLASSES) - high[:, None]) / total[:, None]
        error = chances - tl.where(lanes == target[:, None], 1.0, 0.0)
        cells = rows[:, None] * CLASSES + lanes
        tl.store(gradient + cells, error * scale[:, None], real[:, None] & (lanes < CLASSES))


@triton.jit
def binary_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, ignore_index: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    logit, target, counts = _binary_inputs(logits, targets, rows, real, ignore_index)
    loss = tl.maximum(logit, 0.0) - logit * target + tl.log(1 + tl.exp(-tl.abs(logit)))
    tl.store(losses + rows, tl.where(counts, loss, 0.0), real)
    tl.store(weights + rows, tl.where(counts, 1.0, 0.0), real)


@triton.jit
def binary_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, ignore_index: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    logit, target, counts = _binary_inputs(logits, targets, rows, real, ignore_index)
    odds = tl.exp(-tl.abs(logit))  # of the less likely side, so it cannot overflow
    error = tl.where(logit > 0, 1.0, odds) / (1 + odds) - target
    tl.store(gradient + rows, error * tl.load(upstream + rows * upstream_stride, counts, 0.0), real)


@triton.jit
def _own_rows(count: int, ROWS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """This program's rows, 64-bit so that every address is, and which of them exist."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    return rows, rows < count


@triton.jit
def _targets(
    targets: tl.tensor, class_weights: tl.tensor, rows: tl.tensor, real: tl.tensor,
    ignore_index: int, CLASSES: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:  # fmt: skip
    """Each row's target, whether it counts, and its weight: zero if ignored, NaN if it is no class."""
    target = tl.load(targets + rows, real, 0)
    counts = real & (target != ignore_index)
    is_class = (target >= 0) & (target < CLASSES)
    weight = tl.where(is_class, 1.0, float("nan"))
    if class_weights is not None:
        weight *= tl.load(class_weights + target, is_class, 0.0).to(tl.float32)
    return target, counts, tl.where(counts, weight, 0.0)


@triton.jit
def _part(logits: tl.tensor, rows: tl.tensor, counts: tl.tensor, lanes: tl.tensor, CLASSES: tl.constexpr) -> tl.tensor:
    """A tile of logits. Lanes past the last class are -inf, which keeps them out of the sums."""
    part = tl.load(logits + (rows[:, None] * CLASSES + lanes), counts[:, None] & (lanes < CLASSES), 0.0)
    return tl.where(lanes < CLASSES, part.to(tl.float32), float("-inf"))


@triton.jit
def _softmax_sums(
    logits: tl.tensor, rows: tl.tensor, counts: tl.tensor,
    CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """Each row's largest logit, and its sum of exp(logit - largest)."""
    high = tl.full([ROWS], -3e38, tl.float32)  # finite, as a whole part may be -inf
    total = tl.zeros([ROWS], tl.float32)
    for first in range(0, CLASSES, LANES):
        part = _part(logits, rows, counts, (first + tl.arange(0, LANES))[None, :], CLASSES)
        new_high = tl.maximum(high, tl.max(part, 1))
        total = total * tl.exp(high - new_high) + tl.sum(tl.exp(part - new_high[:, None]), 1)
        high = new_high
    return high, total


@triton.jit
def _binary_inputs(
    logits: tl.tensor, targets: tl.tensor, rows: tl.tensor, real: tl.tensor, ignore_index: int
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    target = tl.load(targets + rows, real, 0).to(tl.float32)
    counts = real & (target != ignore_index)
    return tl.load(logits + rows, counts, 0.0).to(tl.float32), target, counts
