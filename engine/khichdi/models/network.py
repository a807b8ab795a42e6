"""A network is three parts, which can be swapped or frozen by name."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.models.embedders import WordEmbedder
from khichdi.models.encoders import Encoder
from khichdi.models.heads import Head
from khichdi.models.packed import Encoded, PackedBatch

Part = Literal["embedder", "encoder", "head"]
_TOKENS_PER_PREDICTION = 4096


class Network(nn.Module):
    def __init__(self, *, embedder: WordEmbedder, encoder: Encoder, head: Head, dropout: float = 0.0) -> None:
        """`dropout` falls on the embedder's output."""
        super().__init__()
        self.embedder = embedder
        self.dropout = nn.Dropout(dropout)
        self.encoder = encoder
        self.head = head

    @property
    def device(self) -> torch.device:
        return self.head.output.weight.device

    def forward(self, batch: PackedBatch) -> Tensor:
        """(sequences, logits)"""
        return self.head(self.encoder(self.dropout(self.embedder(batch)), batch), batch)

    def freeze(self, *parts: Part) -> Self:
        """Training leaves these parts as they are. Gradients still pass through them."""
        for part in parts:
            self.get_submodule(part).requires_grad_(False)
        return self

    def swapped(self, part: Part, replacement: nn.Module) -> Self:
        """A copy with one part replaced and the others unfrozen. This network stays as it is."""
        copy = deepcopy(self, {id(self.get_submodule(part)): replacement})
        for child in copy.children():
            if child is not replacement:
                child.requires_grad_(True)
        return copy.to(self.device)

    @torch.inference_mode()
    def probabilities(self, sequences: Sequence[Encoded]) -> NDArray[np.float32]:
        """(sequences, labels), with dropout off."""
        self.eval()
        group = np.cumsum([len(sequence.bag_sizes) + 1 for sequence in sequences]) // _TOKENS_PER_PREDICTION
        result = np.empty((len(sequences), len(self.head.labels)), np.float32)
        for rows in np.split(np.arange(len(sequences)), np.flatnonzero(np.diff(group)) + 1):
            batch = PackedBatch.of([sequences[row] for row in rows], self.device)
            result[rows] = self.head.probabilities(self(batch)).cpu().numpy()
        return result
