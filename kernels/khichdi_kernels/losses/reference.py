"""The losses in plain PyTorch."""

import torch
from torch import Tensor

from khichdi_kernels.losses.reduction import Reduction, total_weight


def focal_loss(
    logits: Tensor, targets: Tensor, weight: Tensor | None, gamma: float, ignore_index: int, reduction: Reduction
) -> Tensor:
    counts = targets != ignore_index
    targets = targets * counts
    weights = counts if weight is None else weight[targets] * counts
    surprise = -_widened(logits).log_softmax(1).gather(1, targets[:, None]).squeeze(1)
    miss = (-torch.expm1(-surprise)).clamp(min=1e-30)  # at zero, a root has no gradient
    return _reduce(miss**gamma * surprise, weights, reduction)


def hinge_loss(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    logits, counts = _widened(logits), targets != ignore_index
    true_class = (targets * counts)[:, None]
    margins = (1 + logits - logits.gather(1, true_class)).relu()
    return _reduce(margins.scatter(1, true_class, 0).sum(1), counts, reduction)


def kl_divergence(logits: Tensor, targets: Tensor, smoothing: float, ignore_index: int, reduction: Reduction) -> Tensor:
    logits = _widened(logits)
    if targets.ndim == 1:
        counts = (targets != ignore_index)[:, None]
        targets = torch.zeros_like(logits).scatter(1, targets[:, None] * counts, 1) * counts
    wanted = targets.to(logits.dtype) * (1 - smoothing) + smoothing / logits.shape[1]
    terms = torch.where(wanted != 0, wanted * (wanted.log() - logits.log_softmax(1)), 0)
    return _reduce(terms.sum(1), targets.sum(1) != 0, reduction)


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
