"""Attention over packed sequences: the entry point."""

import torch
from torch import Tensor

from khichdi_kernels.backends import backend_for
from khichdi_kernels.implementations import implementation


def packed_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    offsets: Tensor,
    *,
    longest: int | None = None,
    dropout: float = 0.0,
    seed: int | None = None,
) -> Tensor:
    """Scaled dot-product attention, each token attending to its own sequence only.

    query, key, value and the result: (tokens, heads, head size), the sequences end to end.
    offsets: (sequences + 1,), rising from 0 to tokens. Empty sequences are fine.
    longest: at least the longest sequence's length. Only the reference needs it on a GPU.
    dropout: on the attention weights. The seed comes from torch's generator unless given.

    On a GPU short sequences share a tile, so a NaN in one can reach its neighbours.
    """
    if query.ndim != 3 or not query.shape == key.shape == value.shape:
        raise ValueError("query, key and value must share one shape, (tokens, heads, head size)")
    if offsets.ndim != 1 or offsets.is_floating_point():
        raise ValueError("offsets must be one row of whole numbers")
    if not 0 <= dropout < 1:
        raise ValueError(f"dropout must be at least 0 and below 1, not {dropout}")
    # The kernels check no bounds. On a GPU this check would stall every step, so it is the caller's.
    if offsets.is_cpu:
        ends = offsets.numpy()
        if not len(ends) or ends[0] != 0 or ends[-1] != len(query) or (ends[1:] < ends[:-1]).any():
            raise ValueError(f"offsets must rise from 0 to the number of tokens, {len(query)}")
    if not query.numel():
        return query + key + value
    backend = backend_for(query, "attention", *query.shape[1:], query.stride(0), dropout > 0)
    if offsets.is_cpu or (longest is None and backend != "triton"):
        longest = int(offsets.diff().max())
    if seed is None:
        seed = int(torch.randint(2**31, ())) if dropout else 0
    offsets = offsets.to(query.device, torch.int64).contiguous()
    return implementation("attention", backend).attend(query, key, value, offsets, longest, dropout, seed % 2**31)
