"""An embedder of words as they were written, for tagging."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import ClassVar, Self

import numpy as np

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import Encoded
from khichdi.text.scans import Kind
from khichdi.text.subwords import character_grams, shared_sounds
from khichdi.text.tokens import tokenize_all

_GRAM_SIZES = (1, 2, 3, 4, 5)
_MOST_WORDS = 100_000
_MOST_GRAMS = 200_000
# No token has angle brackets round its letters, so no word can be taken for these.
_SHAPES = _CAPITAL, _UPPER, _SHORTENED = "<capital>", "<upper>", "<shortened>"


class WrittenWordEmbedder(WordEmbedder):
    """The rows of the word's plain form, and a row for each trait that the text rules took from it."""

    KIND: ClassVar[str] = "written-words"

    @classmethod
    def for_words(cls, words: Iterable[str], *, dim: int, text_rules: int) -> Self:
        written = Counter(words)
        counts: Counter[str] = Counter()
        for plain, count in zip(_plain_forms(list(written), text_rules), written.values(), strict=True):
            counts[plain] += count
        commonest = [word for word, _ in counts.most_common(_MOST_WORDS)]
        gram_counts = Counter(gram for word in commonest for gram in character_grams(word, _GRAM_SIZES))
        grams = [gram for gram, _ in gram_counts.most_common(_MOST_GRAMS)]
        sounds = shared_sounds(commonest, text_rules)[:_MOST_GRAMS]
        embedder = cls(words=[*_SHAPES, *commonest], dim=dim, grams=grams, sounds=sounds, spread=0.0)
        embedder.text_rules = text_rules
        return embedder

    def plain_sentences(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[str]]:
        """With each word as the vocabulary has it."""
        distinct = list(set(chain.from_iterable(sentences)))
        plain = dict(zip(distinct, _plain_forms(distinct, self.text_rules), strict=True))
        return ([plain[word] for word in sentence] for sentence in sentences)

    def _bags(self, words: Sequence[str]) -> Encoded:
        plain_forms = _plain_forms(words, self.text_rules)
        plain = self.vocabulary.bags(plain_forms)
        row_of = self.vocabulary.word_rows.row_of
        shapes = Encoded.of_bags([list(map(row_of, names)) for names in map(_shapes, words, plain_forms)])
        pieces = np.insert(plain.pieces, plain.bag_sizes.cumsum().repeat(shapes.bag_sizes), shapes.pieces)
        return Encoded(pieces, plain.bag_sizes + shapes.bag_sizes)


def _plain_forms(words: Sequence[str], text_rules: int) -> list[str]:
    return list(map("".join, tokenize_all(words, set(Kind), text_rules)))


def _shapes(word: str, plain: str) -> list[str]:
    shapes = []
    if word.isupper():
        shapes.append(_UPPER)
    elif word[:1].isupper():
        shapes.append(_CAPITAL)
    if len(plain) < len(word) and word.isascii():
        shapes.append(_SHORTENED)
    return shapes
