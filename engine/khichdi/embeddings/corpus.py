"""Sentences as word numbers, the most frequent word first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError


@dataclass(frozen=True)
class Corpus:
    vocabulary: list[str]
    counts: NDArray[np.int64]  # (vocabulary,)
    words: NDArray[np.int32]  # every sentence, end to end
    offsets: NDArray[np.int64]  # (sentences + 1,)

    @classmethod
    def build(cls, sentences: Iterable[Sequence[str]], min_count: int) -> Self:
        """Reads the sentences once, so a generator will do."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        stream: list[int] = []
        ends = [0]
        for sentence in sentences:
            if isinstance(sentence, str):
                raise InputError("a sentence is a list of words, not a string: use khichdi.tokenize(text)")
            stream.extend(map(numbers.__getitem__, sentence))
            ends.append(len(stream))
        first_seen = np.array(stream, np.int32)
        counts = np.bincount(first_seen, minlength=len(numbers))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        if not len(order):
            cause = f"no word occurs {min_count} times: lower the minimum count" if stream else "it has no words"
            raise InputError(f"there is nothing to learn from the text, as {cause}")
        rank = np.full(len(numbers), -1, np.int32)
        rank[order] = np.arange(len(order))
        words = rank[first_seen]
        kept_before = np.concatenate([[0], np.cumsum(words >= 0)])
        spellings = list(numbers)
        return cls([str(spellings[i]) for i in order.tolist()], counts[order], words[words >= 0], kept_before[ends])

    def keep_chances(self, subsample: float) -> NDArray[np.float64]:
        """Each word's chance to survive subsampling, by the formula of word2vec and gensim."""
        if not subsample:
            return np.ones(len(self.counts))
        rarity = subsample * self.counts.sum() / self.counts
        return np.minimum(np.sqrt(rarity) + rarity, 1)
