"""Encoders let the tokens of a sequence see each other: (tokens, dim) in, (tokens, dim) out."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from khichdi.neural.heads import pool
from khichdi.neural.layers import AttentionBlock, Dropout, FeedForwardBlock, instance_norm, sine_cosine_positions
from khichdi.neural.packed import PackedBatch
from khichdi_kernels.layer import is_tuned, transformer_layer

EncoderKind = Literal["transformer", "attention", "lstm", "bilstm"]
_REACH = 2  # of one convolution, to each side


@dataclass(frozen=True, kw_only=True)
class EncoderSpec:
    """All that is needed to build an encoder again. Each kind reads the fields that it has a use for."""

    kind: EncoderKind | Literal["convolution"]
    dim: int
    heads: int = 1
    layers: int = 1
    hidden: int = 0  # the width inside a feed-forward block
    dropout: float = 0.0
    has_positions: bool = True
    norm: Literal["layer", "instance"] = "layer"


class Encoder(nn.Module):
    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        self.spec = spec


class AttentionEncoder(Encoder):
    """One attention layer with a shortcut and layer norm, blind to word order."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__(spec)
        self.block = AttentionBlock(dim=spec.dim, heads=spec.heads, dropout=spec.dropout)

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        return self.block(states, batch)


class TransformerEncoder(Encoder):
    """Sine-cosine positions, then layers of attention and feed-forward blocks."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__(spec)
        dim = spec.dim
        layers = range(spec.layers)
        self.attention = nn.ModuleList(AttentionBlock(dim=dim, heads=spec.heads, dropout=spec.dropout) for _ in layers)
        self.feed_forward = nn.ModuleList(FeedForwardBlock(dim=dim, hidden=spec.hidden) for _ in layers)
        if spec.norm == "instance":
            for block in (*self.attention, *self.feed_forward):
                block.norm = nn.Identity()

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        if self.spec.has_positions:
            states = states + sine_cosine_positions(batch, self.spec.dim)
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            if self.spec.norm == "layer" and self.spec.dropout < 1 and is_tuned(states, self.spec.hidden):
                states = _as_one_operation(attention, feed_forward, states, batch)
                continue
            states = self._normed(attention(states, batch), batch)
            states = self._normed(feed_forward(states), batch)
        return states

    def _normed(self, states: Tensor, batch: PackedBatch) -> Tensor:
        return instance_norm(states, batch) if self.spec.norm == "instance" else states


def _as_one_operation(first: Any, second: Any, states: Tensor, batch: PackedBatch) -> Tensor:
    """What an attention block and then a feed-forward block give, as `TransformerEncoder` builds them."""
    parts = first.attention.project, first.attention.output, first.norm, second.widen, second.narrow, second.norm
    weights = [weight for part in parts for weight in (part.weight, part.bias)]
    dropout = first.dropout.p if first.training else 0.0
    return transformer_layer(
        states, weights, batch.offsets, heads=first.attention.heads, dropout=dropout, epsilon=first.norm.eps
    )


class LSTMEncoder(Encoder):
    """An LSTM, or a BiLSTM whose two directions each give half of the output."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__(spec)
        directions = 2 if spec.kind == "bilstm" else 1
        if spec.dim % directions:
            raise ValueError(f"a BiLSTM needs an even number of dimensions, not {spec.dim}")
        self.lstm = nn.LSTM(spec.dim, spec.dim // directions, spec.layers, bidirectional=directions == 2)
        self.dropout = Dropout(spec.dropout)

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        if not len(states):
            return states
        # torch's packing is step by step, and within a step the longest sequence first.
        rank = batch.lengths.argsort(descending=True, stable=True).argsort()
        order = (batch.positions * len(batch) + rank[batch.owners]).argsort()
        steps = PackedSequence(states.index_select(0, order), torch.bincount(batch.on_host.positions))
        outputs, _ = self.lstm(steps)
        return self.dropout(outputs.data.index_select(0, order.argsort()))


class ConvolutionEncoder(Encoder):
    """Layers in which a token sees its near neighbours and its sequence's mean, with a shortcut."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__(spec)
        seen = 2 * _REACH + 2
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(seen * spec.dim, 2 * spec.dim), nn.GLU(), Dropout(spec.dropout))
            for _ in range(spec.layers)
        )

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        shifts = torch.arange(-_REACH, _REACH + 1, device=states.device)
        tokens = torch.arange(len(states), device=states.device)
        places = batch.positions[:, None] + shifts
        is_inside = (places >= 0) & (places < batch.lengths[batch.owners, None])
        # Rows of the states, then of the means, then one of zeros.
        neighbours = torch.where(is_inside, tokens[:, None] + shifts, len(states) + len(batch))
        rows = torch.cat([neighbours, len(states) + batch.owners[:, None]], dim=1)
        for layer in self.layers:
            table = torch.cat([states, pool(states, batch, "mean"), states.new_zeros(1, self.spec.dim)])
            states = states + layer(nn.functional.embedding(rows, table).flatten(1))
        return states


ENCODERS = {
    "convolution": ConvolutionEncoder,
    "transformer": TransformerEncoder,
    "attention": AttentionEncoder,
    "lstm": LSTMEncoder,
    "bilstm": LSTMEncoder,
}


def build_encoder(spec: EncoderSpec) -> Encoder:
    return ENCODERS[spec.kind](spec)
