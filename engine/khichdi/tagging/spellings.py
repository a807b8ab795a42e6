"""What a word's spelling says of its language: a lexicon of hashed words, and hashed n-grams for all others.

It is plain NumPy, so that the first run compiles nothing for it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import end_to_end

STEP = 1 / 12  # of a stored log-likelihood
_LONGEST_GRAM = 5
_LONGEST_WORD = 30
_BASE = np.uint64(0x100000001B3)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.full(_LONGEST_WORD + 2, _BASE).cumprod()
_HALF = np.uint64(32)


class SpellingHashes(NamedTuple):
    """Of words that have a space at each end. A very long word gives its start's."""

    words: NDArray[np.uint32]  # (words,)
    grams: NDArray[np.uint32]  # (sizes, characters): of the n-gram that ends there, or 0 if none does
    starts: NDArray[np.int64]  # (words,): each one's first character

    @classmethod
    def of(cls, words: Sequence[str]) -> "SpellingHashes":
        characters, lengths = end_to_end([f" {word[:_LONGEST_WORD]} " for word in words])
        starts = lengths.cumsum() - lengths
        places = np.arange(len(characters)) - starts.repeat(lengths)
        grams = np.empty((_LONGEST_GRAM, len(characters)), np.uint32)
        rolling = np.zeros(len(characters), np.uint64)
        for size in range(_LONGEST_GRAM):
            rolling[1:] = rolling[:-1] * _BASE
            rolling += characters
            grams[size] = _mixed(rolling) * (places >= size)
        whole_words = _mixed(np.add.reduceat(characters * _POWERS[places], starts))
        return cls(words=whole_words, grams=grams, starts=starts)


def _mixed(hashes: NDArray[np.uint64]) -> NDArray[np.uint32]:
    return (hashes * _MIXER >> _HALF).astype(np.uint32)


class Spellings(NamedTuple):
    """Scores are log-likelihoods in STEPs, give or take a constant for each word."""

    gram_scores: NDArray[np.int8]  # (buckets, languages); the first bucket is all zeros
    words: NDArray[np.uint32]  # hashes, sorted
    word_scores: NDArray[np.int8]  # (words, languages)

    def scores(self, words: Sequence[str]) -> NDArray[np.float32]:
        """(words, languages): log-likelihoods, for normalised words."""
        hashes = SpellingHashes.of(words)
        buckets = hashes.grams % np.uint32(len(self.gram_scores))
        by_character = self.gram_scores.take(buckets, axis=0).sum(0, dtype=np.int16)
        scores = np.add.reduceat(by_character, hashes.starts, dtype=np.float32)
        places = self.words.searchsorted(hashes.words) % len(self.words)
        is_listed = self.words[places] == hashes.words
        scores[is_listed] = self.word_scores[places[is_listed]]
        return scores * np.float32(STEP)
