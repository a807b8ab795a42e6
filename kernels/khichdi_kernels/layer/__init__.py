"""A whole narrow transformer layer as one operation: the entry point.

On a batch of comments, calls to torch cost more than such a layer's arithmetic. The reference is the caller's own
modules, which also run wherever `is_tuned` says no.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation
from khichdi_kernels.simd import LANES

_MOST_WEIGHTS = 2**16  # a larger matrix no longer stays in the cache


def is_tuned(states: Tensor, hidden: int) -> bool:
    """states: (tokens, dim). `hidden` is the width inside the feed-forward block."""
    tokens, dim = states.shape
    is_small = dim * max(3 * dim, hidden) <= _MOST_WEIGHTS
    fits = is_small and tokens * hidden > 0 and dim % LANES == hidden % LANES == 0
    is_float = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return fits and is_float and backend_for(states, "layer") == "numba"


def transformer_layer(
    states: Tensor, weights: Sequence[Tensor], offsets: Tensor, *, heads: int, dropout: float, epsilon: float
) -> Tensor:
    """Attention, dropout, a shortcut and layer norm; then two linear layers with ReLU, a shortcut and layer norm.

    states and the result: (tokens, dim). offsets: (sequences + 1,), rising from 0 to tokens.
    weights: each part's weight and bias, in that order. The first part projects to query, key and value.
    """
    return implementation("layer", "numba").Layer.apply((offsets.numpy(), heads, dropout, epsilon), states, *weights)
