"""Classification losses: the entry points.

Both match PyTorch's, except that the mean over no targets is zero where PyTorch's is NaN, and that
half-precision logits give a float32 loss.
"""

from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for, implementation
from khichdi_kernels.losses.fused import FusedLoss, total_weight

IGNORED = -100
Reduction = Literal["mean", "sum", "none"]


def cross_entropy(
    logits: Tensor,
    targets: Tensor,
    *,
    weight: Tensor | None = None,
    ignore_index: int = IGNORED,
    reduction: Reduction = "mean",
) -> Tensor:
    """logits: (rows, classes). targets: (rows,), class numbers. weight: (classes,).

    A target that is no class raises IndexError on a CPU, and gives NaN on a GPU.
    """
    if logits.ndim != 2 or targets.shape != logits.shape[:1] or targets.is_floating_point():
        raise ValueError("logits must be (rows, classes), and targets (rows,) of class numbers")
    if weight is None:
        weight = logits.new_ones(logits.shape[1], dtype=torch.float32)
    if weight.shape != logits.shape[1:]:
        raise ValueError(f"weight must hold one number for each of the {logits.shape[1]} classes")
    rest = targets.long().contiguous(), weight.contiguous(), ignore_index
    return _compute("cross_entropy", logits, rest, reduction)


def binary_cross_entropy(
    logits: Tensor, targets: Tensor, *, ignore_index: int = IGNORED, reduction: Reduction = "mean"
) -> Tensor:
    """logits and targets: one shape. A target is from 0 to 1, or `ignore_index`, and gets no gradient."""
    if targets.shape != logits.shape:
        raise ValueError("logits and targets must have the same shape")
    flat = logits if logits.ndim == 1 else logits.reshape(-1)
    loss = _compute("binary_cross_entropy", flat, (targets.detach().reshape(-1).contiguous(), ignore_index), reduction)
    return loss.view_as(logits) if reduction == "none" else loss


def _compute(name: str, logits: Tensor, rest: tuple[Any, ...], reduction: Reduction) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be mean, sum or none, not {reduction!r}")
    backend = backend_for(logits)
    function = getattr(implementation("losses", backend), name)
    if backend != "reference":
        needs_gradient = logits.requires_grad and torch.is_grad_enabled()
        return FusedLoss.apply(logits, partial(function, *rest), reduction, needs_gradient)
    losses, weights = function(logits.to(torch.promote_types(logits.dtype, torch.float32)), *rest)
    if reduction == "none":
        return losses
    return losses.sum() / total_weight(weights) if reduction == "mean" else losses.sum()
