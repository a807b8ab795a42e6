"""Classification losses: the entry points.

Where PyTorch has the loss, they match it, except that the mean over no targets is zero where PyTorch's is NaN, and
that half-precision logits give a float32 loss. Only the logits get a gradient.

Unless said otherwise, logits are (rows, classes), and targets (rows,) of class numbers or `ignore_index`.
A target that is no class raises IndexError on a CPU, and gives NaN on a GPU.
"""

from collections.abc import Callable

from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation
from khichdi_kernels.losses.reduction import Reduction

IGNORED = -100


def cross_entropy(
    logits: Tensor,
    targets: Tensor,
    *,
    weight: Tensor | None = None,
    ignore_index: int = IGNORED,
    reduction: Reduction = "mean",
) -> Tensor:
    """weight: (classes,)"""
    return focal_loss(logits, targets, gamma=0, weight=weight, ignore_index=ignore_index, reduction=reduction)


def focal_loss(
    logits: Tensor,
    targets: Tensor,
    *,
    gamma: float = 2.0,
    weight: Tensor | None = None,
    ignore_index: int = IGNORED,
    reduction: Reduction = "mean",
) -> Tensor:
    """-(1 - p)^gamma log p, where p is the target's probability. weight: (classes,)."""
    targets = _class_numbers(logits, targets)
    if weight is not None and weight.shape != (logits.shape[1],):
        raise ValueError(f"weight must hold one number for each of the {logits.shape[1]} classes")
    if not gamma >= 0:
        raise ValueError(f"gamma must be at least 0, not {gamma}")
    return _chosen("focal_loss", logits, reduction)(logits, targets, weight, float(gamma), ignore_index, reduction)


def hinge_loss(
    logits: Tensor, targets: Tensor, *, ignore_index: int = IGNORED, reduction: Reduction = "mean"
) -> Tensor:
    """The sum over wrong classes of max(0, 1 + their logit - the target's)."""
    return _chosen("hinge_loss", logits, reduction)(logits, _class_numbers(logits, targets), ignore_index, reduction)


def kl_divergence(
    logits: Tensor,
    targets: Tensor,
    *,
    smoothing: float = 0.0,
    ignore_index: int = IGNORED,
    reduction: Reduction = "mean",
) -> Tensor:
    """KL(target ‖ softmax(logits)), after the share `smoothing` of the target is spread over all classes.

    Targets may also be (rows, classes) of probabilities, where a row of zeros is ignored. The mean is over rows.
    """
    is_soft = targets.is_floating_point() and targets.ndim == 2 and targets.shape == logits.shape
    targets = targets.detach() if is_soft else _class_numbers(logits, targets)
    if not 0 <= smoothing <= 1:
        raise ValueError(f"smoothing must be from 0 to 1, not {smoothing}")
    return _chosen("kl_divergence", logits, reduction)(logits, targets, float(smoothing), ignore_index, reduction)


def binary_cross_entropy(
    logits: Tensor, targets: Tensor, *, ignore_index: int = IGNORED, reduction: Reduction = "mean"
) -> Tensor:
    """logits and targets: one shape. A target is from 0 to 1, or `ignore_index`."""
    if targets.shape != logits.shape:
        raise ValueError("logits and targets must have the same shape")
    if logits.ndim != 1:
        loss = binary_cross_entropy(logits.flatten(), targets.flatten(), ignore_index=ignore_index, reduction=reduction)
        return loss.view_as(logits) if reduction == "none" else loss
    return _chosen("binary_cross_entropy", logits, reduction)(logits, targets, ignore_index, reduction)


def _class_numbers(logits: Tensor, targets: Tensor) -> Tensor:
    shape = logits.shape
    if len(shape) != 2 or not shape[1] or targets.shape != (shape[0],) or targets.is_floating_point():
        raise ValueError("logits must be (rows, classes), and targets (rows,) of class numbers")
    return targets.long()


def _chosen(loss: str, logits: Tensor, reduction: Reduction) -> Callable[..., Tensor]:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be mean, sum or none, not {reduction!r}")
    return getattr(implementation("losses", backend_for(logits, "loss", loss) if logits.numel() else "reference"), loss)
