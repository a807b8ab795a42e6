"""Embedders turn a packed batch into one vector per token."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.models.packed import PackedBatch

UNKNOWN = 0


class WordEmbedder(nn.Module):
    """One row for each word of a vocabulary, and one that all other words share."""

    def __init__(self, *, words: Sequence[str], dim: int, spread: float = 1.0) -> None:
        """Rows start as noise with this standard deviation."""
        super().__init__()
        self.words = list(words)
        self.dim = dim
        self._rows = {word: row for row, word in enumerate(self.words, start=UNKNOWN + 1)}
        self.weight = nn.Parameter(torch.randn(len(self.words) + 1, dim) * spread)
        nn.init.zeros_(self.weight[UNKNOWN])

    def start_from(self, vectors: NDArray[np.float32], spread: float = 1.0) -> None:
        """Take pretrained vectors, (words, dim), centred and scaled to this standard deviation.

        Vectors from a small corpus all point much the same way; what sets them apart is what is left.
        """
        centred = torch.from_numpy(vectors - vectors.mean(0))
        with torch.no_grad():
            self.weight[UNKNOWN + 1 :] = centred * spread / centred.std(correction=0).clamp(min=1e-12)

    def vectors(self) -> NDArray[np.float32]:
        """(words, dim)"""
        return self.weight[UNKNOWN + 1 :].numpy(force=True)

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[NDArray[np.int64]]:
        return [np.array([self._rows.get(word, UNKNOWN) for word in words], np.int64) for words in sentences]

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim). The gradient is sparse, so a step costs only the rows that it used."""
        return nn.functional.embedding(batch.tokens, self.weight, sparse=True)
