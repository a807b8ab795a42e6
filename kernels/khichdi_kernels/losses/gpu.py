"""The fused losses on a GPU: tiling, launching and reducing."""

from typing import Any

import torch
import triton
from torch import Tensor

from khichdi_kernels.losses import gpu_kernels
from khichdi_kernels.losses.reduction import Reduction, total_weight

_TILE_CELLS = 1024


def focal_loss(
    logits: Tensor, targets: Tensor, weight: Tensor | None, gamma: float, ignore_index: int, reduction: Reduction
) -> Tensor:
    own = {"class_weights": None if weight is None else weight.contiguous(), "GAMMA": gamma}
    return _over_classes(gpu_kernels.FOCAL, logits, targets, own, ignore_index, reduction)


def hinge_loss(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    return _over_classes(gpu_kernels.HINGE, logits, targets, {}, ignore_index, reduction)


def kl_divergence(logits: Tensor, targets: Tensor, smoothing: float, ignore_index: int, reduction: Reduction) -> Tensor:
    own = {"smoothing": smoothing, "SOFT": targets.ndim == 2}
    return _over_classes(gpu_kernels.KL, logits, targets, own, ignore_index, reduction)


def _over_classes(
    kernels: tuple, logits: Tensor, targets: Tensor, own: dict, ignore_index: int, reduction: Reduction
) -> Tensor:
    arguments = {"targets": targets.contiguous(), "ignore_index": ignore_index, **tiling(logits.shape[1]), **own}
    return _Loss.apply(logits.contiguous(), kernels, arguments, reduction)


def tiling(classes: int) -> dict[str, int]:
    """Classes are few, so a tile holds many rows. A row wider than a tile is read in parts."""
    lanes = min(triton.next_power_of_2(classes), _TILE_CELLS)
    return {"CLASSES": classes, "LANES": lanes, "ROWS": _TILE_CELLS // lanes}


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    arguments = {"targets": targets.contiguous(), "ignore_index": ignore_index, "ROWS": _TILE_CELLS}
    return _Loss.apply(logits.contiguous(), gpu_kernels.BINARY, arguments, reduction)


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
