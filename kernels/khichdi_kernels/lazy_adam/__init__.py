"""Adam on only those rows of a table that a batch used: the entry point."""

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation

BETAS = (0.9, 0.999)


@torch.no_grad()
def lazy_adam_step(table: Tensor, gradient: Tensor, moments: Tensor, *, step: int, rate: float, epsilon: float) -> None:
    """One step of torch's SparseAdam, in place. `step` counts from 1.

    table: (rows, dim), contiguous. gradient: the same shape, sparse in its rows, which may repeat.
    moments: (rows, 2, dim), zero before the first step.
    """
    corrected = rate * (1 - BETAS[1] ** step) ** 0.5 / (1 - BETAS[0] ** step)
    backend = backend_for(table, "lazy_adam", table.shape[1]) if table.dtype == torch.float32 else "reference"
    implementation("lazy_adam", backend).step(table, gradient, moments, BETAS, corrected, epsilon)
