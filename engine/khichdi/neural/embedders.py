"""Embedders turn a packed batch into one vector per token."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.vocabulary import Hashes, Vocabulary
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.subwords import character_grams
from khichdi.text.tokens import sentences_of
from khichdi_kernels.bags import sum_bags


class Embedder(nn.Module, ABC):
    KIND: ClassVar[str]
    text_rules = LATEST_TEXT_RULES
    frame = Encoded.of_bags([]), Encoded.of_bags([])  # what a pretrained encoder expects before and after a text

    @abstractmethod
    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]: ...

    @abstractmethod
    def stored(self) -> Stored:
        """Its kind, and all else but the weights."""

    @classmethod
    def restore(cls, arrays: Arrays, dim: int, /, **description: Any) -> Self:
        return restored(cls, description, dim=dim)

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        """Raw texts, through the text rules."""
        return self.encode(sentences_of(texts, self.text_rules))

    def encode_words(self, words: Sequence[str], most_tokens: int) -> list[Encoded]:
        """Each word as it reads within a text: at least one token."""
        return self.encode([word] for word in words)

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        """For each token, whether it has a vector for the token or for most of its parts."""
        return [True] * len(words)

    def framed(self, text: Encoded) -> Encoded:
        return Encoded.joined([self.frame[0], text, self.frame[1]])

    def prepare_for(self, sequences: Sequence[Encoded]) -> None:
        """Called once before training, with all that it will read."""

    def weights_for(self, batch: PackedBatch) -> list[Tensor]:
        """The weights that this batch reads."""
        return list(self.parameters())

    def warnings(self, sentences: Iterable[Sequence[str]]) -> Iterator[str]:
        """What it cannot read of these words."""
        yield from ()


class WordEmbedder(Embedder):
    """A word's vector is its own row, if it has one, plus the rows of the known n-grams of it and of its sound key.

    With no n-grams this is a plain word table, in which an unknown word is zero.
    """

    KIND: ClassVar[str] = "words"
    sparse = True  # of `weight`'s gradient, as for torch's own tables

    def __init__(
        self,
        *,
        words: Sequence[str],
        dim: int,
        grams: Sequence[str] = (),
        sounds: Sequence[str] = (),
        hashes: Hashes | None = None,
        gram_gain: float = 1.0,
        spread: float = 1.0,
    ) -> None:
        """Word rows start as noise whose standard deviation is `spread`.

        N-gram rows start at zero and are multiplied by `gram_gain`, which lets them catch up.
        """
        super().__init__()
        self.vocabulary = Vocabulary(words, grams=grams, sounds=sounds, hashes=hashes)
        self.gram_gain = gram_gain
        self.weight = nn.Parameter(torch.zeros(len(self.vocabulary), dim))
        nn.init.normal_(self.weight[: len(self.words)], std=spread)

    @property
    def words(self) -> list[str]:
        """Those that are spelled out, which have the first rows."""
        return self.vocabulary.words

    def start_from(self, vectors: NDArray[np.float32], spread: float = 1.0) -> None:
        """Take the word rows from pretrained vectors, (words, dim), centred and scaled to this spread.

        Vectors from a small corpus all point much the same way; what sets them apart is what is left.
        """
        centred = torch.from_numpy(vectors - vectors.mean(0))
        with torch.no_grad():
            self.weight[: len(self.words)] = centred * spread / centred.std(correction=0).clamp(min=1e-12)

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]:
        sentences = list(sentences)
        numbers: dict[str, int] = defaultdict(count().__next__)
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int64)
        return self._bags(list(numbers)).at(tokens).split(list(map(len, sentences)))

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        return self.encode(sentences_of(texts, self.text_rules, self.vocabulary.word_rows))

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        vocabulary = self.vocabulary
        known_grams = vocabulary.bags(words, by_sound=False).bag_sizes.tolist()
        for word, known in zip(words, known_grams, strict=True):
            yield word in vocabulary.word_rows or 2 * known > len(character_grams(word, vocabulary.gram_sizes))

    def forward(self, batch: PackedBatch) -> Tensor:
        """(tokens, dim). The gradient is sparse, so a step costs only the rows that it used."""
        words = len(self.vocabulary.word_rows)
        return sum_bags(self.weight, batch.pieces, batch.bag_offsets, words=words, gain=self.gram_gain)

    def weights_for(self, batch: PackedBatch) -> list[Tensor]:
        return [nn.functional.embedding(batch.distinct_pieces, self.weight, sparse=True)]

    def stored(self) -> Stored:
        description = {"kind": self.KIND, "gram_gain": self.gram_gain, "words": self.words}
        if self.vocabulary.is_concealed:
            return description | {"has_hashes": True}, nested("hashes", self.vocabulary.hashes._asdict())
        return description | {"grams": self.vocabulary.grams, "sounds": self.vocabulary.sounds}, {}

    @classmethod
    def restore(cls, arrays: Arrays, dim: int, /, *, has_hashes: bool = False, **description: Any) -> Self:
        hashes = restored(Hashes, under("hashes", arrays)) if has_hashes else None
        return restored(cls, description, dim=dim, hashes=hashes)

    def _bags(self, words: Sequence[str]) -> Encoded:
        """A token for each of these distinct words."""
        return self.vocabulary.bags(words)
