"""What the Numba and Triton losses share: one pass gives each row's loss, weight and gradient."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# (logits, losses, weights, gradient): fills the last three. The gradient is None when none is needed.
RowKernel = Callable[[Tensor, Tensor, Tensor, Tensor | None], None]


class FusedLoss(torch.autograd.Function):
    """Runs a kernel and reduces its rows, all as one node of the graph."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, kernel: RowKernel, reduction: str, needs_gradient: bool) -> Tensor:
        logits = logits.contiguous()
        losses = logits.new_empty(len(logits), dtype=torch.float32)
        weights = torch.empty_like(losses)
        gradient = torch.empty_like(logits, dtype=torch.float32) if needs_gradient else None
        if len(logits):
            kernel(logits, losses, weights, gradient)
        divisor = total_weight(weights) if reduction == "mean" else None
        ctx.save_for_backward(gradient, divisor)
        if reduction == "none":
            return losses
        return losses.sum() if divisor is None else losses.sum() / divisor

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradient, divisor = ctx.saved_tensors
        if divisor is not None:
            upstream = upstream / divisor
        if upstream.ndim and gradient.ndim == 2:
            upstream = upstream[:, None]
        return gradient * upstream, None, None, None


def total_weight(weights: Tensor) -> Tensor:
    """What a mean divides by. Above zero, so that a batch with no targets has loss zero, not NaN."""
    return weights.sum().clamp(min=1e-20)
