"""Each column's maximum over each packed sequence: the entry point."""

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation


def max_pool(states: Tensor, offsets: Tensor) -> Tensor:
    """(tokens, dim) to (sequences, dim). An empty sequence gives zeros. The offsets must rise from 0 to tokens."""
    is_tuned = states.is_cpu and states.dtype == torch.float32 and backend_for(states, "max_pool") == "numba"
    return implementation("max_pool", "numba" if is_tuned else "reference").max_pool(states, offsets)
