"""Small layers that the encoders share. All take and give (tokens, dim).

Given the numbers of some `wanted` tokens, attention gives their rows alone.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

import torch
from torch import Tensor, nn

from khichdi.neural.heads import pool
from khichdi.neural.packed import PackedBatch
from khichdi_kernels import packed_attention
from khichdi_kernels.dropout import dropout
from khichdi_kernels.linear import linear

Activation = Literal["relu", "gelu", "gelu-tanh"]
_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "gelu": nn.functional.gelu,
    "gelu-tanh": partial(nn.functional.gelu, approximate="tanh"),
}


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        return dropout(states, self.p) if self.training and self.p else states


class Linear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)


class SelfAttention(nn.Module):
    def __init__(self, *, dim: int, heads: int, dropout: float = 0.0) -> None:
        """`dropout` falls on the attention weights."""
        super().__init__()
        if dim % heads:
            raise ValueError(f"{heads} heads do not divide {dim} dimensions")
        self.heads = heads
        self.dropout = dropout
        self.project = Linear(dim, 3 * dim)
        self.output = Linear(dim, dim)

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        query, key, value = self.project(states).unflatten(1, (3, self.heads, -1)).unbind(1)
        share = self.dropout if self.training else 0.0
        mixed = packed_attention(query, key, value, batch.offsets, longest=batch.longest, dropout=share)
        return self.output(_rows(mixed.flatten(1), wanted))


class AttentionBlock(nn.Module):
    """Attention, dropout, a shortcut and layer norm."""

    def __init__(
        self, *, dim: int, heads: int, dropout: float, weight_dropout: float = 0.0, epsilon: float = 1e-5
    ) -> None:
        super().__init__()
        self.attention = SelfAttention(dim=dim, heads=heads, dropout=weight_dropout)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(dim, epsilon)

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        return self.norm(_rows(states, wanted) + self.dropout(self.attention(states, batch, wanted)))


class FeedForwardBlock(nn.Module):
    """Two linear layers, dropout, a shortcut and layer norm."""

    def __init__(
        self, *, dim: int, hidden: int, activation: Activation = "relu", dropout: float = 0.0, epsilon: float = 1e-5
    ) -> None:
        super().__init__()
        self.widen = Linear(dim, hidden)
        self.activation = _ACTIVATIONS[activation]
        self.narrow = Linear(hidden, dim)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(dim, epsilon)

    def forward(self, states: Tensor) -> Tensor:
        return self.norm(states + self.dropout(self.narrow(self.activation(self.widen(states)))))


def instance_norm(states: Tensor, batch: PackedBatch) -> Tensor:
    """Each column to mean 0 and variance 1 over its own sequence's tokens."""
    centred = states - pool(states, batch, "mean").index_select(0, batch.owners)
    return centred * (pool(centred**2, batch, "mean") + 1e-5).rsqrt().index_select(0, batch.owners)


def sine_cosine_positions(batch: PackedBatch, dim: int) -> Tensor:
    """(tokens, dim): sines in the even columns and cosines in the odd, for a text of any length."""
    return _position_table(1 << batch.longest.bit_length(), dim, batch.device).index_select(0, batch.positions)


@lru_cache(16)
def _position_table(length: int, dim: int, device: torch.device) -> Tensor:
    frequencies = 10_000 ** (-torch.arange(0, dim, 2, device=device) / dim)
    angles = torch.arange(length, device=device)[:, None] * frequencies
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :dim]


def _rows(states: Tensor, wanted: Tensor | None) -> Tensor:
    return states if wanted is None else states.index_select(0, wanted)
