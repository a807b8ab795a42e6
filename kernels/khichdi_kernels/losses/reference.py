"""The losses in plain PyTorch."""

import torch
from torch import Tensor

from khichdi_kernels.losses.reduction import Reduction, total_weight


def cross_entropy(
    logits: Tensor, targets: Tensor, weight: Tensor | None, ignore_index: int, reduction: Reduction
) -> Tensor:
    counts = targets != ignore_index
    targets = targets * counts
    weights = counts if weight is None else weight[targets] * counts
    surprise = -_widened(logits).log_softmax(1).gather(1, targets[:, None]).squeeze(1)
    return _reduce(surprise, weights, reduction)


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    logits = _widened(logits)
    losses = torch.logaddexp(logits, torch.zeros_like(logits)) - logits * targets
    return _reduce(losses, targets != ignore_index, reduction)


def _widened(logits: Tensor) -> Tensor:
    return logits.to(torch.promote_types(logits.dtype, torch.float32))


def _reduce(losses: Tensor, weights: Tensor, reduction: Reduction) -> Tensor:
    weights = weights.to(losses.dtype)
    losses = torch.where(weights != 0, losses, 0) * weights
    if reduction == "none":
        return losses
    return losses.sum() / total_weight(weights) if reduction == "mean" else losses.sum()
