"""A linear layer in float32, through oneDNN where that predicts more quickly.

torch gives it to MKL, which leaves AVX-512 unused on AMD's processors. There oneDNN is twice as quick.
"""

from functools import cache

import torch
from torch import Tensor

_LEAST_WIDTH = 256  # with less, oneDNN's cost for each call outweighs its gain
# oneDNN compiles a product for each number of rows, and keeps it. These allow sixteen.
_ROW_STEP, _MOST_ROWS = 16, 256


def linear(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(..., inputs) to (..., outputs). weight: (outputs, inputs)."""
    if not _suits_onednn(states, weight):
        return torch.nn.functional.linear(states, weight, bias)
    return torch.cat([_by_onednn(rows, weight, bias) for rows in states.split(_MOST_ROWS)])


def _by_onednn(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    padded = torch.nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_STEP))
    return torch.ops.mkldnn._linear_pointwise(padded, weight, bias.contiguous(), "none", [], "")[: len(rows)]


def _suits_onednn(states: Tensor, weight: Tensor) -> bool:
    if torch.is_grad_enabled():  # its operation has no gradient
        return False
    fits = states.dim() == 2 and len(states) > 0 and min(weight.shape) >= _LEAST_WIDTH
    is_float = states.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    is_allowed = bool(torch.backends.mkldnn.enabled)
    return fits and is_float and states.is_cpu and is_allowed and _has_onednn_with_avx512()


@cache
def _has_onednn_with_avx512() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
