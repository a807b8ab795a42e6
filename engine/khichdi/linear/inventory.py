"""The distinct terms of the training texts, and the distinct n-grams of their words, numbered as they first appear.

Both go a batch at a time: the working arrays for all would be many times the size of the result.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from khichdi.linear.features import PAIR, View, terms_of
from khichdi.linear.grams import grams_of
from khichdi.linear.index import numbered
from khichdi.text.scanner import scan
from khichdi.text.words import SPACE, Words

_TEXTS_AT_ONCE, _WORDS_AT_ONCE = 2**14, 2**15


class DistinctTerms(NamedTuple):
    keys: NDArray[np.uint64]
    texts_by_term: csr_array
    words: Words  # those of the terms that are no pairs
    is_word: NDArray[np.bool_]


class DistinctGrams(NamedTuple):
    keys: NDArray[np.uint64]
    terms_by_feature: csr_array  # a term's features are itself and its n-grams, whose numbers follow the terms'
    depths: NDArray[np.uint8]
    prefixes: NDArray[np.int32]  # the number of each one's longest prefix, if it has any depth


def terms_in(texts: Sequence[str], view: View) -> DistinctTerms:
    numbering = _Numbering()
    sizes, characters, starts = [], [], []
    earlier_characters = 0
    for batch in _batches(len(texts), _TEXTS_AT_ONCE):
        found = scan(texts[batch], view.text_rules)
        words = view.first(found.words)
        terms = terms_of(words, found.offsets)
        new_starts = terms.starts[numbering.add(terms.keys)]
        is_word = new_starts != PAIR
        new_words = _packed(Words(words.characters, new_starts[is_word]))
        new_starts[is_word] = new_words.starts + earlier_characters
        earlier_characters += len(new_words.characters)
        sizes.append(np.diff(terms.offsets))
        characters.append(new_words.characters)
        starts.append(new_starts)
    keys, numbers, firsts = numbering.joined()
    first_starts = np.concatenate(starts)[firsts]
    is_word = first_starts != PAIR
    texts_by_term = _ones(numbers, np.concatenate(sizes), width=len(keys))
    return DistinctTerms(keys, texts_by_term, Words(np.concatenate(characters), first_starts[is_word]), is_word)


def grams_in(words: Words, is_word: NDArray[np.bool_], view: View) -> DistinctGrams:
    numbering = _Numbering()
    sizes, depths, places = [], [], []
    for batch in _batches(len(words.starts), _WORDS_AT_ONCE):
        grams = grams_of(words.some(batch), view)
        earlier_grams = numbering.count
        new = numbering.add(grams.keys)
        sizes.append(np.diff(grams.offsets))
        depths.append(grams.depths[new])
        places.append((earlier_grams + new).astype(np.int32))
    keys, numbers, firsts = numbering.joined()
    prefixes = numbers[np.concatenate(places)[firsts] - 1]

    terms = len(is_word)
    gram_counts = np.zeros(terms, np.int32)
    gram_counts[is_word] = np.concatenate(sizes)
    numbers += terms
    features = np.insert(numbers, gram_counts.cumsum() - gram_counts, np.arange(terms, dtype=np.int32))
    terms_by_feature = _ones(features, gram_counts + 1, width=terms + len(keys))
    return DistinctGrams(keys, terms_by_feature, np.concatenate(depths)[firsts], prefixes)


class _Numbering:
    """Numbers keys within each batch, and then across the batches."""

    def __init__(self) -> None:
        self.count = 0
        self._numbers: list[NDArray[np.int32]] = []
        self._distinct: list[NDArray[np.uint64]] = []

    def add(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """Gives the places of the keys that are new in this batch."""
        numbers, firsts = numbered(keys)
        self.count += len(keys)
        self._numbers.append(numbers)
        self._distinct.append(keys[firsts])
        return firsts

    def joined(self) -> tuple[NDArray[np.uint64], NDArray[np.int32], NDArray[np.int64]]:
        """The distinct keys; each added key's number; and each one's first place among all those that `add` gave."""
        candidates = np.concatenate(self._distinct)
        if len(self._numbers) == 1:
            return candidates, self._numbers.pop(), np.arange(len(candidates))
        ends = np.cumsum([len(keys) for keys in self._distinct])
        self._distinct.clear()
        new_numbers, firsts = numbered(candidates)
        for numbers, new_in_batch in zip(self._numbers, np.split(new_numbers, ends[:-1]), strict=True):
            numbers[:] = new_in_batch[numbers]
        all_numbers = np.concatenate(self._numbers)
        self._numbers.clear()
        return candidates[firsts], all_numbers, firsts


def _batches(count: int, size: int) -> Iterator[slice]:
    """At least one."""
    return (slice(first, first + size) for first in range(0, max(count, 1), size))


def _packed(words: Words) -> Words:
    """Without the characters of any others."""
    spaces = np.flatnonzero(words.characters == SPACE)
    sizes = spaces[spaces.searchsorted(words.starts)] + 1 - words.starts
    starts = sizes.cumsum() - sizes
    return Words(words.characters[np.arange(sizes.sum()) + (words.starts - starts).repeat(sizes)], starts)


def _ones(columns: NDArray[np.int32], row_sizes: NDArray, width: int) -> csr_array:
    """An entry may repeat. Its one takes a byte, so multiply it only by a wider type."""
    offsets = np.append(0, row_sizes.cumsum()).astype(np.int32)
    return csr_array((np.ones(len(columns), np.int8), columns, offsets), shape=(len(row_sizes), width))
