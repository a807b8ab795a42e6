"""CharacterBERT's embedder: a word's vector from its UTF-8 bytes, by convolutions and highway layers."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import ClassVar

import torch
from torch import Tensor, nn

from khichdi.neural.embedders import Embedder
from khichdi.neural.packed import Encoded, PackedBatch, sent_to
from khichdi.storage.restoring import Stored

PUBLISHED_FILTERS = (32, 32, 64, 128, 256, 512, 1024)  # for the widths 1 to 7
# The published numbering, in which a byte is its value plus one.
_TEXT_START, _TEXT_END, _WORD_START, _WORD_END, _PADDING = range(257, 262)
_SYMBOLS = 263
_SYMBOL_DIM = 16
_WORD_SYMBOLS = 50
_HIGHWAYS = 2


class CharacterEmbedder(Embedder):
    KIND: ClassVar[str] = "characters"

    def __init__(self, *, dim: int, filters: Sequence[int] = PUBLISHED_FILTERS) -> None:
        super().__init__()
        self.filters = list(filters)
        self.frame = Encoded.of_bags([_spelling([_TEXT_START])]), Encoded.of_bags([_spelling([_TEXT_END])])
        self.symbols = nn.Embedding(_SYMBOLS, _SYMBOL_DIM)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(_SYMBOL_DIM, count, width) for width, count in enumerate(filters, start=1)
        )
        self.highways = nn.Sequential(*(_Highway(sum(filters)) for _ in range(_HIGHWAYS)))
        self.project = nn.Linear(sum(filters), dim)

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]:
        spell = cache(lambda word: _spelling([byte + 1 for byte in word.encode(errors="ignore")]))
        return [Encoded.of_bags(list(map(spell, words))) for words in sentences]

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim)"""
        sizes = batch.on_host.bag_offsets.diff()
        if not len(sizes):
            return self.project.weight[:, :0].T
        # One window of pure padding gives the same maximum as all of them.
        width = min(int(sizes.max()) + len(self.filters), _WORD_SYMBOLS)
        is_real = torch.arange(width) < sizes[:, None]
        padded = sizes.new_full(is_real.shape, _PADDING).masked_scatter(is_real, batch.on_host.pieces)
        words, word_of_token = padded.unique(dim=0, return_inverse=True)
        symbols = self.symbols(sent_to(batch.device, words)).transpose(1, 2)
        features = torch.cat([convolution(symbols).max(2).values for convolution in self.convolutions], 1).relu()
        vectors = self.project(self.highways(features))
        return vectors.index_select(0, sent_to(batch.device, word_of_token))

    def stored(self) -> Stored:
        return {"kind": self.KIND, "filters": self.filters}, {}


class _Highway(nn.Linear):
    """A gate chooses, for each feature, between the input and a new value. It starts near the input."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim, 2 * dim)
        nn.init.ones_(self.bias[dim:])

    def forward(self, features: Tensor) -> Tensor:
        new, gate = super().forward(features).chunk(2, 1)
        return torch.lerp(new.relu(), features, gate.sigmoid())


def _spelling(symbols: list[int]) -> list[int]:
    return [_WORD_START, *symbols[: _WORD_SYMBOLS - 2], _WORD_END]
