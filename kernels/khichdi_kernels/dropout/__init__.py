"""Dropout: the entry point."""

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation


def dropout(values: Tensor, share: float) -> Tensor:
    """Zero this share of the values at random, and scale the rest up. It follows torch's seed.

    On a GPU, torch's own is already one kernel. On a CPU the result is at least float32.
    """
    if not 0 < share < 1 or not values.is_cpu or backend_for(values, "dropout") != "numba":
        return torch.nn.functional.dropout(values, share)
    return values * implementation("dropout", "numba").new_mask(values.shape, share)
