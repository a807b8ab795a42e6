"""The losses in plain PyTorch. Each gives one loss per target, zero where the target is ignored."""

import torch
from torch import Tensor


def cross_entropy(logits: Tensor, targets: Tensor, class_weights: Tensor, ignore_index: int) -> tuple[Tensor, Tensor]:
    """Each row's weighted loss, and its weight."""
    counts = targets != ignore_index
    targets = targets * counts
    weights = class_weights[targets] * counts
    surprise = -logits.log_softmax(-1).gather(1, targets[:, None]).squeeze(1)
    return torch.where(counts, surprise * weights, 0), weights


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int) -> tuple[Tensor, Tensor]:
    """Each target's loss, and its weight: one, or zero if ignored."""
    counts = targets != ignore_index
    losses = torch.logaddexp(logits, torch.zeros_like(logits)) - logits * targets * counts
    return torch.where(counts, losses, 0), counts.to(logits.dtype)
