"""A network is three parts, which can be swapped or frozen by name."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import chain, pairwise
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.models.embedders import Embedder
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.layers import Dropout
from khichdi.models.packed import Encoded, PackedBatch

Part = Literal["embedder", "encoder", "head"]
Heads = TypeVar("Heads", Head, TaskHeads)
_TOKENS_PER_PREDICTION = 2048
_ANY_TOKEN = Encoded.of_bags([[0]])  # for an empty text, where a tokenizer adds no frame


class Network(nn.Module, Generic[Heads]):
    def __init__(
        self, *, embedder: Embedder, encoder: nn.Module, head: Heads, dropout: float = 0.0, window: int | None = None
    ) -> None:
        """`dropout` falls on the embedder's output.

        The encoder reads a longer text in windows of `window` tokens, and the head pools over them all.
        """
        super().__init__()
        self.embedder = embedder
        self.dropout = Dropout(dropout)
        self.encoder: Any = encoder  # with a `spec` that builds it again
        self.head: Heads = head
        self.window = window

    @property
    def device(self) -> torch.device:
        return next(self.head.parameters()).device

    def forward(self, batch: PackedBatch) -> Tensor:
        """(sequences, logits)"""
        windows = batch.in_windows(self.window) if self.window else batch
        return self.head(self.encoder(self.dropout(self.embedder(batch)), windows), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        return PackedBatch.of(sequences, self.device)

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
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        """(sequences, logits) on the CPU, with dropout off."""
        self.eval()
        return torch.cat([self(self.pack(sequences[group])).cpu() for group in in_token_batches(sequences)])


class SummaryNetwork(Network[TaskHeads]):
    """For a pretrained encoder, which sums a framed text up in one token.

    Training reads a text's first window. `logits` reads them all, and takes their mean by length.
    """

    window: int

    def forward(self, batch: PackedBatch) -> Tensor:
        return self.head(self.encoder.summaries(self.embedder(batch), batch), batch)

    def pack(self, sequences: Sequence[Encoded]) -> PackedBatch:
        framed = (self.embedder.framed(sequence.opening(self.window)) for sequence in sequences)
        return super().pack([each if len(each.bag_sizes) else _ANY_TOKEN for each in framed])

    @torch.inference_mode()
    def logits(self, sequences: Sequence[Encoded]) -> Tensor:
        if not sequences:
            return torch.zeros(0, sum(self.head.widths()))
        windows = [sequence.windows(self.window) for sequence in sequences]
        logits = super().logits(list(chain.from_iterable(windows))).split(list(map(len, windows)))
        sizes = (torch.tensor([len(window.bag_sizes) or 1 for window in own]) for own in windows)
        return torch.stack([(size / size.sum()) @ own for size, own in zip(sizes, logits, strict=True)])


def in_token_batches(sequences: Sequence[Encoded]) -> list[slice]:
    """Runs of sequences with about as many tokens as are quickest to predict on at once. At least one."""
    group: NDArray = np.cumsum([len(sequence.bag_sizes) + 1 for sequence in sequences]) // _TOKENS_PER_PREDICTION
    return [slice(*ends) for ends in pairwise([0, *np.flatnonzero(np.diff(group)) + 1, len(sequences)])]
