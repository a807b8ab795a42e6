"""The encoder that BERT, DistilBERT, ALBERT, RoBERTa and XLM-R checkpoints load into."""

from dataclasses import dataclass
from typing import Literal, cast

import torch
from torch import Tensor, nn

from khichdi.neural.layers import Activation, AttentionBlock, Dropout, FeedForwardBlock
from khichdi.neural.packed import PackedBatch


@dataclass(frozen=True, kw_only=True)
class BertSpec:
    kind: Literal["bert"] = "bert"
    dim: int
    heads: int
    hidden: int
    layer_order: list[int]  # which layer runs at each depth; ALBERT repeats its layers
    embedding_dim: int
    projects: bool  # whether a linear layer takes the embedding to `dim`
    positions: int
    activation: Activation
    epsilon: float
    dropout: float
    attention_dropout: float


class BertEncoder(nn.Module):
    def __init__(self, spec: BertSpec) -> None:
        super().__init__()
        self.spec = spec
        # To draw random ones on the meta device, torch would import its compiler.
        self.positions = nn.Embedding.from_pretrained(torch.zeros(spec.positions, spec.embedding_dim), freeze=False)
        self.norm = nn.LayerNorm(spec.embedding_dim, spec.epsilon)
        self.dropout = Dropout(spec.dropout)
        self.project = nn.Linear(spec.embedding_dim, spec.dim) if spec.projects else nn.Identity()
        self.layers = nn.ModuleList(_Layer(spec) for _ in set(spec.layer_order))

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        """(tokens, embedding dim) to (tokens, dim), or to the rows of the `wanted` tokens alone."""
        states = self.project(self.dropout(self.norm(states + self.positions(batch.positions))))
        *lower, top = (cast(_Layer, self.layers[at]) for at in self.spec.layer_order)
        for layer in lower:
            states = layer(states, batch)
        return top(states, batch, wanted)

    def summaries(self, states: Tensor, batch: PackedBatch) -> Tensor:
        """(sequences, dim): each first token. The top layer skips most of its work for the others."""
        return self(states, batch, batch.offsets[:-1])


class _Layer(nn.Module):
    def __init__(self, spec: BertSpec) -> None:
        super().__init__()
        dim, dropout, epsilon = spec.dim, spec.dropout, spec.epsilon
        self.mixing = AttentionBlock(
            dim=dim, heads=spec.heads, dropout=dropout, weight_dropout=spec.attention_dropout, epsilon=epsilon
        )
        self.feed_forward = FeedForwardBlock(
            dim=dim, hidden=spec.hidden, activation=spec.activation, dropout=dropout, epsilon=epsilon
        )

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        return self.feed_forward(self.mixing(states, batch, wanted))
