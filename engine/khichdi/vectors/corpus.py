"""Sentences as word numbers, the most frequent word first."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError
from khichdi_kernels.compiling import compiled


@dataclass(frozen=True)
class Corpus:
    vocabulary: list[str]
    counts: NDArray[np.int64]  # (vocabulary,)
    words: NDArray[np.int32]  # every sentence, end to end
    offsets: NDArray[np.int64]  # (sentences + 1,)

    @classmethod
    def build(cls, sentences: Iterable[Sequence[str]], min_count: int) -> Self:
        """Reads the sentences once, so a generator will do, and keeps four bytes for each word."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        stream = array("i")
        ends = array("q", [0])
        for sentence in sentences:
            if isinstance(sentence, str):
                raise InputError("a sentence is a list of words, not a string: use khichdi.tokenize(text)")
            stream.extend(map(numbers.__getitem__, sentence))
            ends.append(len(stream))
        words = np.frombuffer(stream, np.int32)
        offsets = np.frombuffer(ends, np.int64)
        counts = np.zeros(len(numbers), np.int64)
        np.add.at(counts, words, 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        if not len(order):
            cause = f"no word occurs {min_count} times: lower the minimum count" if stream else "it has no words"
            raise InputError(f"there is nothing to learn from the text, as {cause}")
        rank = np.full(len(numbers), -1, np.int32)
        rank[order] = np.arange(len(order))
        _renumber(words, offsets, rank)
        spellings = list(numbers)
        vocabulary = [str(spellings[number]) for number in order.tolist()]
        return cls(vocabulary=vocabulary, counts=counts[order], words=words[: offsets[-1]], offsets=offsets)

    def keep_chances(self, subsample: float) -> NDArray[np.float64]:
        """Each word's chance to survive subsampling, by the formula of word2vec and gensim."""
        if not subsample:
            return np.ones(len(self.counts))
        rarity = subsample * self.counts.sum() / self.counts
        return np.minimum(np.sqrt(rarity) + rarity, 1)

    def pairs(self, window: int, kept: NDArray | slice = slice(None)) -> Iterator[tuple[NDArray, NDArray]]:
        """For each gap from 1 to `window`, the left and the right words of a sentence that stand so far apart."""
        words = self.words[kept]
        sentences = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))[kept]
        for gap in range(1, window + 1):
            together = sentences[:-gap] == sentences[gap:]
            yield words[:-gap][together], words[gap:][together]

    def cooccurrences(self, window: int) -> Any:
        """(words, words), sparse and symmetric. Two words that stand n apart in a sentence count 1/n."""
        from scipy.sparse import coo_array, csr_array  # here, as skip-gram does without it

        counts = csr_array((len(self.vocabulary),) * 2, dtype=np.float32)
        longest_sentence = np.diff(self.offsets).max()
        for gap, (left, right) in enumerate(self.pairs(min(window, longest_sentence - 1)), start=1):
            weights = np.full(len(left), 1 / gap, np.float32)
            counts += coo_array((weights, (left, right)), shape=counts.shape).tocsr()
        return counts + counts.T


@compiled()
def _renumber(words: NDArray, offsets: NDArray, rank: NDArray) -> None:
    """In place, closing the gaps of the words whose rank is negative."""
    read = kept = 0
    for sentence in range(1, len(offsets)):
        for word in words[read : offsets[sentence]]:
            words[kept] = rank[word]
            kept += rank[word] >= 0
        read, offsets[sentence] = offsets[sentence], kept
