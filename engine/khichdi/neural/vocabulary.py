"""Finding the rows of a word table that words read. In Python, their n-grams would cost more than the network."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.neural.packed import Encoded
from khichdi.text.sounds import sound_keys
from khichdi.text.subwords import LONGEST_WORD, SOUND_SIZES
from khichdi.text.words import end_to_end
from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.simd import prefetch

_NO_ROW = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class _Table(NamedTuple):
    """Rows by their n-gram's 64-bit hash, with open addressing."""

    slots: NDArray[np.uint64]  # (a power of two, 2): the hash, and the row plus one
    sizes: NDArray[np.int64]  # of the n-grams to look for

    @classmethod
    def of(cls, grams: Sequence[str], first_row: int, sizes: Sequence[int]) -> Self:
        table = cls(np.zeros((2 << len(grams).bit_length(), 2), np.uint64), np.array(sizes, np.int64))
        _fill(table, *_spelled(grams), first_row)
        return table


class Vocabulary:
    """The rows are numbered through the words, their n-grams, and then those of their sound keys."""

    def __init__(self, words: Sequence[str], grams: Sequence[str], sounds: Sequence[str]) -> None:
        self.words, self.grams, self.sounds = list(words), list(grams), list(sounds)
        self.word_rows = {word: row for row, word in enumerate(self.words)}
        self.gram_sizes = sorted(set(map(len, self.grams)))
        self._grams = _Table.of(self.grams, len(words), self.gram_sizes)
        self._sounds = _Table.of(self.sounds, len(words) + len(grams), SOUND_SIZES)

    def __len__(self) -> int:
        return len(self.words) + len(self.grams) + len(self.sounds)

    def __deepcopy__(self, _: dict) -> Self:
        """It never changes, so the networks of all folds share one."""
        return self

    def bags(self, words: Sequence[str], *, by_sound: bool = True) -> Encoded:
        """A token for each word: its own row, and the known ones of its `character_grams` and its `sound_grams`."""
        own = np.array([self.word_rows.get(word, _NO_ROW) for word in words], np.int64)
        keys = sound_keys(words) if by_sound and self.sounds else [""] * len(words)
        spellings, sounds = _spelled([f" {word} " for word in words]), _spelled([f" {key} " for key in keys])
        room = 2 * len(words) + len(self.gram_sizes) * len(spellings[0]) + len(SOUND_SIZES) * len(sounds[0])
        pieces, sizes = np.empty(room, np.int64), np.empty(len(words), np.int64)
        count = _find(own, self._grams, spellings, self._sounds, sounds, pieces, sizes)
        return Encoded(pieces[:count], sizes)


def _spelled(strings: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Their characters, and (strings + 1,): where each starts."""
    characters, lengths = end_to_end(strings)
    return characters, np.append(0, lengths.cumsum())


@compiled(nogil=True, _nrt=False)
def _fill(table: _Table, characters: NDArray, starts: NDArray, first_row: int) -> None:
    for at in range(len(starts) - 1):
        code = _hash(characters[starts[at] : starts[at + 1]])
        slot = _slot(table, code)
        table.slots[slot, 0], table.slots[slot, 1] = code, first_row + at + 1


@compiled(nogil=True, _nrt=False)
def _find(
    own: NDArray, grams: _Table, spellings: tuple, sounds: _Table, keys: tuple, pieces: NDArray, sizes: NDArray
) -> int:
    """Fills `pieces` and `sizes`, and gives the number of pieces."""
    used = 0
    for at in range(len(own)):
        bag = pieces[used:]
        bag[0] = own[at]
        size = _add_grams(grams, spellings[0][spellings[1][at] : spellings[1][at + 1]], bag, int(own[at] != _NO_ROW))
        key = keys[0][keys[1][at] : keys[1][at + 1]]
        if len(key) > len("  "):
            size = _add_grams(sounds, key, bag, _add(sounds, key, bag, size))
        sizes[at] = size
        used += size
    return used


@compiled(_nrt=False)
def _add_grams(table: _Table, marked: NDArray, bag: NDArray, size: int) -> int:
    end = min(len(marked), LONGEST_WORD + 2)
    for length in table.sizes:  # so that the cache misses overlap
        for start in range(end - length + 1):
            prefetch(table.slots, 2 * _home(table, _hash(marked[start : start + length])))
    for length in table.sizes:
        for start in range(end - length + 1):
            size = _add(table, marked[start : start + length], bag, size)
    return size


@helper
def _add(table: _Table, gram: NDArray, bag: NDArray, size: int) -> int:
    """Gives the bag's new size. A row counts once."""
    row = np.int64(table.slots[_slot(table, _hash(gram)), 1]) - 1
    is_new = row != _NO_ROW
    for at in range(size):
        is_new &= bag[at] != row
    bag[size] = row
    return size + is_new


@helper
def _slot(table: _Table, code: np.uint64) -> np.int64:
    """The one that holds this hash, or else the empty one where it belongs."""
    at = _home(table, code)
    while table.slots[at, 1] and table.slots[at, 0] != code:
        at = (at + 1) & len(table.slots) - 1
    return at


@helper
def _home(table: _Table, code: np.uint64) -> np.int64:
    return np.int64(code >> np.uint64(32)) & len(table.slots) - 1


@helper
def _hash(characters: NDArray) -> np.uint64:
    code = np.uint64(len(characters)) * _MULTIPLIER
    for character in characters:
        code = (code ^ code >> np.uint64(29) ^ np.uint64(character)) * _MULTIPLIER
    return code
