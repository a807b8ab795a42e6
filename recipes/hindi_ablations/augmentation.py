"""Changing a training sentence anew each time that it is read."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress

from numpy.random import Generator, default_rng

from khichdi.neural.embedders import Embedder
from khichdi.neural.packed import Encoded
from khichdi.vectors.word_vectors import WordVectors
from recipes.common.vectors import unit

Augmentation = Callable[[Sequence[str], Generator], list[str]]
_NEIGHBOURS = 5


class Augmented:
    """Sentences as an embedder reads them, changed anew at each look-up."""

    def __init__(self, embedder: Embedder, sentences: Sequence[Sequence[str]], change: Augmentation, seed: int) -> None:
        self._embedder, self._sentences, self._change, self._random = embedder, sentences, change, default_rng(seed)

    def __len__(self) -> int:
        return len(self._sentences)

    def __getitem__(self, row: int) -> Encoded:
        return self._embedder.encode([self._change(self._sentences[row], self._random)])[0]


def dropping(share: float) -> Augmentation:
    return lambda words, random: list(compress(words, random.random(len(words)) >= share))


def swapping(share: float, vectors: WordVectors) -> Augmentation:
    """Replaces this share of the words, each with one of its nearest by cosine."""
    directions = unit(vectors.matrix)
    count = min(_NEIGHBOURS + 1, len(vectors))

    @cache
    def neighbours(word: str) -> list[str]:
        nearest = (directions @ vectors[word]).argpartition(-count)[-count:]
        return [vectors.words[row] for row in nearest if vectors.words[row] != word] or [word]

    def swap(words: Sequence[str], random: Generator) -> list[str]:
        drawn = zip(words, random.random(len(words)) < share, strict=True)
        return [str(random.choice(neighbours(word))) if hit and word in vectors else word for word, hit in drawn]

    return swap
