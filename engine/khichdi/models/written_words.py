"""An embedder of words as they were written, for tagging."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import ClassVar, Self

import torch
from torch import Tensor

from khichdi.models.embedders import WordEmbedder
from khichdi.models.packed import Encoded, PackedBatch
from khichdi.text.scanner import Kind
from khichdi.text.subwords import shared_grams
from khichdi.text.tokens import tokenize_all

_GRAM_SIZES = (1, 2, 3, 4, 5)
_MOST_WORDS, _MOST_GRAMS = 100_000, 200_000
# No token has angle brackets round its letters, so no word can be taken for these.
_SHAPES = _CAPITAL, _UPPER, _SHORTENED = "<capital>", "<upper>", "<shortened>"


class WrittenWordEmbedder(WordEmbedder):
    """The rows of the word's plain form, and a row for each trait that the text rules took from it."""

    KIND: ClassVar[str] = "written-words"
    row_dropout = 0.0  # in training; so that the n-grams learn to serve a word that has no row

    @classmethod
    def for_words(cls, words: Iterable[str], *, dim: int, gram_gain: float) -> Self:
        written = Counter(words)
        counts: Counter[str] = Counter()
        for plain, count in zip(_plain_forms(list(written)), written.values(), strict=True):
            counts[plain] += count
        commonest = [word for word, _ in counts.most_common(_MOST_WORDS)]
        grams = shared_grams(commonest, _GRAM_SIZES)[:_MOST_GRAMS]
        return cls(words=[*_SHAPES, *commonest], dim=dim, grams=grams, gram_gain=gram_gain, spread=0.0)

    def encode(self, sentences: Iterable[Sequence[str]]) -> list[Encoded]:
        sentences = list(sentences)
        distinct = list(set(chain.from_iterable(sentences)))
        bags = {
            word: self._bag(plain) + [self._word_rows[shape] for shape in _shapes(word, plain)]
            for word, plain in zip(distinct, _plain_forms(distinct), strict=True)
        }
        return [Encoded.of_bags([bags[word] for word in words]) for words in sentences]

    def _shares(self, batch: PackedBatch) -> Tensor:
        shares = super()._shares(batch)
        if not self.training:
            return shares
        return shares * (torch.rand_like(shares) >= self.row_dropout) / (1 - self.row_dropout)


def _plain_forms(words: Sequence[str]) -> list[str]:
    return list(map("".join, tokenize_all(words, set(Kind))))


def _shapes(word: str, plain: str) -> list[str]:
    case = [_UPPER] if word.isupper() else [_CAPITAL] if word[:1].isupper() else []
    return case + [_SHORTENED] * (len(plain) < len(word) and word.isascii())
