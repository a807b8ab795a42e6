"""Handing autograd a loss whose gradient was computed in the same pass."""

from typing import Any

import torch
from torch import Tensor


def with_gradient(logits: Tensor, loss: Tensor, gradient: Tensor) -> Tensor:
    """loss: () or (rows,). gradient: the logits' shape, in float32."""
    return _apply(logits, (loss, gradient)) if logits.requires_grad else loss


class _Known(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, known: tuple[Tensor, Tensor]) -> Tensor:
        loss, ctx.gradient = known
        return loss

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        if torch.is_grad_enabled():
            raise RuntimeError("the fused losses have no second derivative: use_backend('reference') has")
        is_per_row = upstream.ndim == 1 and ctx.gradient.ndim == 2
        return ctx.gradient.mul(upstream[:, None] if is_per_row else upstream), None


# `Function.apply` first prepares for torch.func, which no kernel supports. On 32 rows that costs a tenth of a loss.
_apply = super(torch.autograd.Function, _Known).apply
