"""Embedders turn a packed batch into one vector per token."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.models.packed import Encoded, PackedBatch
from khichdi.text.subwords import character_grams


class WordEmbedder(nn.Module):
    """A word's vector is its own row, if it has one, plus the rows of its known character n-grams.

    With no n-grams this is a plain word table, in which an unknown word is zero.
    """

    def __init__(
        self, *, words: Sequence[str], dim: int, grams: Sequence[str] = (), gram_gain: float = 1.0, spread: float = 1.0
    ) -> None:
        """Word rows start as noise whose standard deviation is `spread`.

        N-gram rows start at zero and are multiplied by `gram_gain`, which lets them catch up.
        """
        super().__init__()
        self.words, self.grams, self.gram_gain = list(words), list(grams), gram_gain
        self._gram_sizes = sorted(set(map(len, self.grams)))
        self._word_rows = {word: row for row, word in enumerate(self.words)}
        self._gram_rows = {gram: row for row, gram in enumerate(self.grams, start=len(self.words))}
        self.weight = nn.Parameter(torch.zeros(len(self.words) + len(self.grams), dim))
        nn.init.normal_(self.weight[: len(self.words)], std=spread)

    def start_from(self, vectors: NDArray[np.float32], spread: float = 1.0) -> None:
        """Take the word rows from pretrained vectors, (words, dim), centred and scaled to this spread.

        Vectors from a small corpus all point much the same way; what sets them apart is what is left.
        """
        centred = torch.from_numpy(vectors - vectors.mean(0))
        with torch.no_grad():
            self.weight[: len(self.words)] = centred * spread / centred.std(correction=0).clamp(min=1e-12)

    @torch.no_grad()
    def vectors(self) -> NDArray[np.float32]:
        """(words, dim)"""
        return self(PackedBatch.of(self.encode([self.words]), self.weight.device)).cpu().numpy()

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]:
        bag_of = cache(self._bag)
        encoded = []
        for words in sentences:
            bags = list(map(bag_of, words))
            pieces = np.array([piece for bag in bags for piece in bag], np.int64)
            encoded.append(Encoded(pieces, np.array(list(map(len, bags)), np.int64)))
        return encoded

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim). The gradient is sparse, so a step costs only the rows that it used."""
        sizes = batch.bag_offsets.diff()
        # By the root of their number, a long word's n-grams weigh as much as a short word's.
        gram_shares = sizes.to(self.weight.dtype).rsqrt().repeat_interleave(sizes, output_size=len(batch.pieces))
        shares = torch.where(batch.pieces < len(self.words), 1.0, gram_shares * self.gram_gain)
        return nn.functional.embedding_bag(
            batch.pieces,
            self.weight,
            batch.bag_offsets,
            mode="sum",
            sparse=True,
            per_sample_weights=shares,
            include_last_offset=True,
        )

    def _bag(self, word: str) -> list[int]:
        rows = [self._word_rows.get(word), *map(self._gram_rows.get, character_grams(word, self._gram_sizes))]
        return [row for row in rows if row is not None]
