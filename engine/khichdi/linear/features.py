"""Hashing what a text is made of: its words, its pairs of words, and each word's character n-grams.

Saved models hold these hashes, so they must never change.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.scanner import Scan
from khichdi_kernels.compiling import compiled
from khichdi_kernels.simd import helper

PAIR = -1
_LONGEST_WORD = 30
_SPACE = ord(" ")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_WORD_SEED, _GRAM_SEED, _PAIR_SEED, _EDGE = map(np.uint64, (1 << 32, 2 << 32, 3 << 32, 4 << 32))


class Terms(NamedTuple):
    """Each text's distinct words and word pairs. A text's start and end form pairs too."""

    keys: NDArray[np.uint64]
    starts: NDArray[np.int64]  # where a word starts in the scan's characters, or PAIR
    offsets: NDArray[np.int64]  # (texts + 1,)


class Grams(NamedTuple):
    keys: NDArray[np.uint64]
    offsets: NDArray[np.int64]  # (words + 1,)


def terms_of(scan: Scan) -> Terms:
    return Terms(*_terms(scan.characters, scan.offsets))


def grams_of(scan: Scan, starts: NDArray[np.int64], longest: int) -> Grams:
    """The n-grams, up to this size, of the words that start here. A space marks each end of a word."""
    return Grams(*_grams(scan.characters, starts, longest))


@compiled(nogil=True)
def _terms(characters: NDArray, token_offsets: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    texts, most_tokens = len(token_offsets) - 1, 0
    for text in range(texts):
        most_tokens = max(most_tokens, token_offsets[text + 1] - token_offsets[text])
    keys = np.empty(2 * token_offsets[-1] + texts, np.uint64)
    starts = np.empty(len(keys), np.int64)
    offsets = np.zeros(texts + 1, np.int64)
    # An open hash set of places in `keys`. Places before the text's first are as good as empty.
    seen = np.full(8 * most_tokens + 8, -1, np.int64)
    at = count = 0
    for text in range(texts):
        previous = _EDGE
        for _ in range(token_offsets[text + 1] - token_offsets[text]):
            start, word = at, _WORD_SEED
            while characters[at] != _SPACE:
                word = _extend(word, characters[at])
                at += 1
            at += 1
            count = _add_once(word, start, keys, starts, seen, offsets[text], count)
            count = _add_once(_pair(previous, word), PAIR, keys, starts, seen, offsets[text], count)
            previous = word
        offsets[text + 1] = count = _add_once(_pair(previous, _EDGE), PAIR, keys, starts, seen, offsets[text], count)
    return keys[:count], starts[:count], offsets


@compiled(nogil=True)
def _grams(characters: NDArray, starts: NDArray, longest: int) -> tuple[NDArray, NDArray]:
    keys = np.empty(len(starts) * (_LONGEST_WORD + 2) * longest, np.uint64)  # only the used part takes memory
    offsets = np.zeros(len(starts) + 1, np.int64)
    count = 0
    for word, start in enumerate(starts):
        last = start
        while characters[last] != _SPACE and last < start + _LONGEST_WORD:
            last += 1
        for first in range(start - 1, last):
            gram = _GRAM_SEED
            for at in range(first, min(first + longest, last + 1)):
                gram = _extend(gram, characters[at] if at >= start else np.uint32(_SPACE))
                keys[count] = gram
                count += at >= start  # a space alone says nothing
        offsets[word + 1] = count
    return keys[:count], offsets


@helper
def _add_once(key: np.uint64, start: int, keys: NDArray, starts: NDArray, seen: NDArray, first: int, count: int) -> int:
    slot = np.int64(key >> np.uint64(33)) * len(seen) >> 31
    while seen[slot] >= first:
        if keys[seen[slot]] == key:
            return count
        slot = (slot + 1) % len(seen)
    seen[slot], keys[count], starts[count] = count, key, start
    return count + 1


@helper
def _pair(first: np.uint64, second: np.uint64) -> np.uint64:
    return _extend(_extend(_PAIR_SEED, first), second)


@helper
def _extend(key: np.uint64, part: np.uint64) -> np.uint64:
    mixed = (key ^ np.uint64(part)) * _MULTIPLIER
    return mixed ^ mixed >> np.uint64(32)
