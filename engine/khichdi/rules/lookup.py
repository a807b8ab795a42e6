"""Hash tables that give any number of values for a key, and that are asked for many keys at once."""

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import term_keys
from khichdi.linear.index import ABSENT, AHEAD, Index, numbered
from khichdi.rules.forms import SOUNDLESS
from khichdi.text.sounds import keys_of
from khichdi.text.words import Words
from khichdi_kernels.compiling import text_kernel
from khichdi_kernels.memory import prefetch

_RECENT_WORDS = 2**18
_SLOT_MASK = np.uint64(_RECENT_WORDS - 1)
_ROW_MASK = np.uint64(2**24 - 1)


class Lookup:
    def __init__(self, keys: NDArray[np.uint64], values: NDArray) -> None:
        order = np.argsort(keys)
        distinct, starts = np.unique(keys[order], return_index=True)
        self._index = Index(distinct)
        self._starts = np.append(starts, len(keys))  # by row of the index, its first value
        self._values = values[order]

    def find(self, keys: NDArray[np.uint64]) -> tuple[NDArray, NDArray]:
        """For each value found, the number of its key, and the value."""
        return self._values_in(self._index.find(keys))

    def _values_in(self, rows: NDArray[np.int32]) -> tuple[NDArray, NDArray]:
        known = (rows != ABSENT).nonzero()[0]
        rows = rows[known]
        if len(self._values) < len(self._starts):  # one for each key
            return known, self._values[rows]
        owners, places = numbers_in_ranges(self._starts[rows], self._starts[rows + 1])
        return known[owners], self._values[places]


class SoundLookup(Lookup):
    """From a word's sound. A sound key is dear and most words recur, so it remembers the answers for recent words."""

    def __init__(self, words: Words, values: NDArray) -> None:
        super().__init__(_sounds(words), values)
        # A slot holds the upper bits of a word's hash and its row + 1. That is one write, so threads need no lock.
        self.recent = np.zeros(_RECENT_WORDS, np.uint64)

    def find_words(self, words: Words, keys: NDArray[np.uint64]) -> tuple[NDArray, NDArray]:
        """keys: the words' hashes."""
        rows = np.empty(len(keys), np.int32)
        new = np.empty(len(keys) + 1, np.int64)
        count = _recall(self.recent, keys, words.starts, rows, new)
        if count:
            new = new[:count]
            rows[new] = self._find_and_remember(words.some(new), keys[new])
        return self._values_in(rows)

    def _find_and_remember(self, words: Words, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        numbers, firsts = numbered(keys)
        rows = self._index.find(_sounds(words.some(firsts)))[numbers]
        slots = (keys & _SLOT_MASK).view(np.int64)
        self.recent[slots] = (keys & ~_ROW_MASK) | (rows + 1).astype(np.uint64)
        return rows


def numbers_in_ranges(starts: NDArray, ends: NDArray) -> tuple[NDArray, NDArray]:
    """For each number in any of these ranges: which range, and the number."""
    sizes = ends - starts
    owners = np.arange(len(starts)).repeat(sizes)
    return owners, np.arange(len(owners)) + (ends - sizes.cumsum())[owners]


def _sounds(words: Words) -> NDArray[np.uint64]:
    return term_keys(keys_of(words, keep_others=True))


@text_kernel
def _recall(recent: NDArray, keys: NDArray, starts: NDArray, rows: NDArray, new: NDArray) -> int:
    """Fill `rows`. Those that are not remembered are listed in `new`, and counted."""
    count = 0
    for at, key in enumerate(keys):
        later_key = keys[np.uint64(min(at + AHEAD, len(keys) - 1))]
        prefetch(recent, np.intp(later_key & _SLOT_MASK))
        entry = (key & ~_ROW_MASK) if starts[at] == SOUNDLESS else recent[key & _SLOT_MASK]
        rows[at] = np.int32(entry & _ROW_MASK) - 1
        new[np.uint64(count)] = at  # it is overwritten unless it is counted, which needs no branch
        count += (entry ^ key) > _ROW_MASK
    return count
