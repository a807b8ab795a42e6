"""Small layers that the encoders share. All take and give (tokens, dim)."""

import torch
from torch import Tensor, nn

from khichdi.models.packed import PackedBatch
from khichdi_kernels import packed_attention


class SelfAttention(nn.Module):
    def __init__(self, *, dim: int, heads: int, dropout: float = 0.0) -> None:
        """`dropout` falls on the attention weights."""
        super().__init__()
        if dim % heads:
            raise ValueError(f"{heads} heads do not divide {dim} dimensions")
        self.heads = heads
        self.dropout = dropout
        self.project = nn.Linear(dim, 3 * dim)
        self.output = nn.Linear(dim, dim)

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        query, key, value = self.project(states).unflatten(1, (3, self.heads, -1)).unbind(1)
        dropout = self.dropout if self.training else 0.0
        mixed = packed_attention(query, key, value, batch.offsets, longest=batch.longest, dropout=dropout)
        return self.output(mixed.flatten(1))


class AttentionBlock(nn.Module):
    """Attention, dropout, a shortcut and layer norm."""

    def __init__(self, *, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = SelfAttention(dim=dim, heads=heads)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(dim)

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        return self.norm(states + self.dropout(self.attention(states, batch)))


class FeedForwardBlock(nn.Module):
    """Two linear layers, a shortcut and layer norm."""

    def __init__(self, *, dim: int, hidden: int) -> None:
        super().__init__()
        self.widen = nn.Linear(dim, hidden)
        self.narrow = nn.Linear(hidden, dim)
        self.norm = nn.LayerNorm(dim)

    def forward(self, states: Tensor) -> Tensor:
        return self.norm(states + self.narrow(self.widen(states).relu()))


def sine_cosine_positions(batch: PackedBatch, dim: int) -> Tensor:
    """(tokens, dim): sines in the even columns and cosines in the odd, for a text of any length."""
    device = batch.offsets.device
    frequencies = 10_000 ** (-torch.arange(0, dim, 2, device=device) / dim)
    angles = torch.arange(batch.longest, device=device)[:, None] * frequencies
    table = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :dim]
    return table.index_select(0, batch.positions)
