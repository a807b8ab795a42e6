"""Attention over packed sequences in plain PyTorch: pad, mask, multiply."""

import torch
from torch import Tensor

from khichdi_kernels.dropout.draws import DRAW_BITS, FIRST_MULTIPLIER, SECOND_MULTIPLIER, threshold

_LOW_32_BITS = 0xFFFFFFFF


def attend(
    query: Tensor, key: Tensor, value: Tensor, offsets: Tensor, longest: int, dropout: float, seed: int
) -> Tensor:
    """See `packed_attention`."""
    tokens, heads, head_size = query.shape
    places = torch.arange(longest, device=query.device)
    is_real = places < offsets.diff()[:, None]  # (sequences, longest)
    token = (offsets[:-1, None] + places).clamp(max=tokens - 1)
    scores = torch.einsum("sqhd,skhd->sqhk", query[token], key[token]) * head_size**-0.5
    weights = scores.masked_fill(~is_real[:, None, None], torch.finfo(scores.dtype).min).softmax(-1)
    if dropout:
        row = token[..., None] * heads + torch.arange(heads, device=query.device)
        draws = _mix(_mix(row ^ seed)[..., None] + places) >> 32 - DRAW_BITS
        weights = weights * (draws >= threshold(dropout)) / (1 - dropout)
    return torch.einsum("sqhk,skhd->sqhd", weights, value[token])[is_real]


def _mix(bits: Tensor) -> Tensor:
    bits = bits & _LOW_32_BITS
    bits = (bits ^ bits >> 16) * FIRST_MULTIPLIER & _LOW_32_BITS
    bits = (bits ^ bits >> 15) * SECOND_MULTIPLIER & _LOW_32_BITS
    return bits ^ bits >> 16
