"""A narrow linear layer together with what follows it, for prediction: the entry point."""

import torch
from torch import Tensor, nn

from khichdi_kernels.backends import backend_for, implementation
from khichdi_kernels.simd import LANES

_WIDEST = 384  # beyond it, a panel of the weights no longer fits the first-level cache


def dense(
    inputs: Tensor, weight: Tensor, bias: Tensor, *, relu: bool = False, then: tuple[Tensor, nn.LayerNorm] | None = None
) -> Tensor:
    """(rows, outputs): `inputs @ weight.T + bias`, and ReLU if asked. `then` is a shortcut to add, and a norm."""
    fits = len(weight) % LANES == 0 and weight.shape[1] <= _WIDEST and inputs.dtype == weight.dtype == torch.float32
    is_tuned = fits and inputs.is_cpu and not torch.is_grad_enabled() and backend_for(inputs, "dense") == "numba"
    return implementation("dense", "numba" if is_tuned else "reference").dense(inputs, weight, bias, relu, then)
