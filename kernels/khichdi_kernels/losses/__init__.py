"""Classification losses: the entry points.

Both match PyTorch's, except that the mean over no targets is zero where PyTorch's is NaN, and that
half-precision logits give a float32 loss. Only the logits get a gradient.
"""

from types import ModuleType

from torch import Tensor

from khichdi_kernels.backends import backend_for, implementation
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
    """logits: (rows, classes). targets: (rows,), class numbers or `ignore_index`. weight: (classes,).

    A target that is no class raises IndexError on a CPU, and gives NaN on a GPU.
    """
    shape = logits.shape
    if len(shape) != 2 or not shape[1] or targets.shape != shape[:1] or targets.is_floating_point():
        raise ValueError("logits must be (rows, classes), and targets (rows,) of class numbers")
    if weight is not None and weight.shape != shape[1:]:
        raise ValueError(f"weight must hold one number for each of the {shape[1]} classes")
    return _losses_for(logits, reduction).cross_entropy(logits, targets.long(), weight, ignore_index, reduction)


def binary_cross_entropy(
    logits: Tensor, targets: Tensor, *, ignore_index: int = IGNORED, reduction: Reduction = "mean"
) -> Tensor:
    """logits and targets: one shape. A target is from 0 to 1, or `ignore_index`."""
    if targets.shape != logits.shape:
        raise ValueError("logits and targets must have the same shape")
    if logits.ndim != 1:
        loss = binary_cross_entropy(logits.flatten(), targets.flatten(), ignore_index=ignore_index, reduction=reduction)
        return loss.view_as(logits) if reduction == "none" else loss
    return _losses_for(logits, reduction).binary_cross_entropy(logits, targets, ignore_index, reduction)


def _losses_for(logits: Tensor, reduction: Reduction) -> ModuleType:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be mean, sum or none, not {reduction!r}")
    return implementation("losses", backend_for(logits) if logits.numel() else "reference")
