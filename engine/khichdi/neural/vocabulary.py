"""Finding the rows of a word table that words read. In Python, their n-grams would cost more than the network."""

from collections.abc import Sequence
from hashlib import blake2b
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
    def of(cls, hashes: NDArray[np.uint64], first_row: int, sizes: Sequence[int]) -> Self:
        table = cls(np.zeros((2 << len(hashes).bit_length(), 2), np.uint64), np.array(sizes, np.int64))
        _fill(table, hashes.copy(), first_row)  # a folder's array may be read-only, which Numba compiles anew for
        return table


class Hashes(NamedTuple):
    """What stands for the entries of a vocabulary that are not spelled out."""

    words: NDArray[np.uint64]
    grams: NDArray[np.uint64]
    sounds: NDArray[np.uint64]
    gram_sizes: NDArray[np.int64]

    @classmethod
    def of(cls, grams: Sequence[str], sounds: Sequence[str]) -> Self:
        sizes = np.array(sorted(set(map(len, grams))), np.int64)
        return cls(np.empty(0, np.uint64), _gram_hashes(grams), _gram_hashes(sounds), sizes)


class WordRows:
    """The row of each word: first those that are spelled out, then those that are known only by their hash."""

    def __init__(self, words: Sequence[str], hashes: NDArray[np.uint64]) -> None:
        self._by_word = {word: row for row, word in enumerate(words)}
        self._by_hash = {code: row for row, code in enumerate(hashes.tolist(), start=len(words))}
        self._count = len(words) + len(hashes)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.row_of(word) != _NO_ROW

    def row_of(self, word: str) -> int:
        if word in self._by_word:
            return self._by_word[word]
        return self._by_hash.get(_word_hash(word), _NO_ROW)


class Vocabulary:
    """The rows are numbered through the words, their n-grams, and then those of their sound keys.

    A concealed one has `hashes` in place of its rare words, and of all `grams` and `sounds`.
    """

    def __init__(
        self, words: Sequence[str], grams: Sequence[str] = (), sounds: Sequence[str] = (), hashes: Hashes | None = None
    ) -> None:
        self.words = list(words)
        self.grams = list(grams)
        self.sounds = list(sounds)
        self.is_concealed = hashes is not None
        self.hashes = hashes or Hashes.of(grams, sounds)
        self.word_rows = WordRows(words, self.hashes.words)
        self.gram_sizes = self.hashes.gram_sizes.tolist()
        self._first_sound = len(self.word_rows) + len(self.hashes.grams)
        self._grams = _Table.of(self.hashes.grams, len(self.word_rows), self.gram_sizes)
        self._sounds = _Table.of(self.hashes.sounds, self._first_sound, SOUND_SIZES)

    def __len__(self) -> int:
        return self._first_sound + len(self.hashes.sounds)

    def __deepcopy__(self, _: dict) -> Self:
        """It never changes, so the networks of all folds share one."""
        return self

    def concealed(self, storable: Sequence[str]) -> tuple["Vocabulary", NDArray[np.int64]]:
        """The same entries with only these words spelled out, and (rows,): the row that each had before.

        The hashes are sorted. In the order of reading, a dictionary would turn them back into sentences.
        """
        words = [word for word in storable if word in self.word_rows]
        spelled_rows = np.array(list(map(self.word_rows.row_of, words)), np.int64)
        word_hashes = np.append(np.array(list(map(_word_hash, self.words)), np.uint64), self.hashes.words)
        hashed_rows = np.argsort(word_hashes)
        hashed_rows = hashed_rows[~np.isin(hashed_rows, spelled_rows)]
        gram_order = np.argsort(self.hashes.grams)
        sound_order = np.argsort(self.hashes.sounds)
        hashes = self.hashes._replace(
            words=word_hashes[hashed_rows], grams=self.hashes.grams[gram_order], sounds=self.hashes.sounds[sound_order]
        )
        rows = [spelled_rows, hashed_rows, len(self.word_rows) + gram_order, self._first_sound + sound_order]
        return Vocabulary(words, hashes=hashes), np.concatenate(rows)

    def bags(self, words: Sequence[str], *, by_sound: bool = True) -> Encoded:
        """A token for each word: its own row, and the known ones of its `character_grams` and its `sound_grams`."""
        word_rows = np.array(list(map(self.word_rows.row_of, words)), np.int64)
        keys = sound_keys(words) if by_sound and len(self.hashes.sounds) else [""] * len(words)
        spellings = _spelled([f" {word} " for word in words])
        sounds = _spelled([f" {key} " for key in keys])
        room = 2 * len(words) + len(self.gram_sizes) * len(spellings[0]) + len(SOUND_SIZES) * len(sounds[0])
        pieces = np.empty(room, np.int64)
        sizes = np.empty(len(words), np.int64)
        count = _find(word_rows, self._grams, spellings, self._sounds, sounds, pieces, sizes)
        return Encoded(pieces[:count], sizes)


def _word_hash(word: str) -> int:
    """Model folders hold these, so it must stay as it is."""
    return int.from_bytes(blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest(), "little")


def _gram_hashes(grams: Sequence[str]) -> NDArray[np.uint64]:
    hashes = np.empty(len(grams), np.uint64)
    _hash_all(*_spelled(grams), hashes)
    return hashes


def _spelled(strings: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Their characters, and (strings + 1,): where each starts."""
    characters, lengths = end_to_end(strings)
    return characters, np.append(0, lengths.cumsum())


@compiled(nogil=True, _nrt=False)
def _hash_all(characters: NDArray, starts: NDArray, hashes: NDArray) -> None:
    for at in range(len(hashes)):
        hashes[at] = _hash(characters[starts[at] : starts[at + 1]])


@compiled(nogil=True, _nrt=False)
def _fill(table: _Table, hashes: NDArray, first_row: int) -> None:
    for at in range(len(hashes)):
        code = hashes[at]
        slot = _slot(table, code)
        table.slots[slot, 0], table.slots[slot, 1] = code, first_row + at + 1


@compiled(nogil=True, _nrt=False)
def _find(
    word_rows: NDArray, grams: _Table, spellings: tuple, sounds: _Table, keys: tuple, pieces: NDArray, sizes: NDArray
) -> int:
    """Fills `pieces` and `sizes`, and gives the number of pieces."""
    letters, word_starts = spellings
    key_letters, key_starts = keys
    used = 0
    for at in range(len(word_rows)):
        bag = pieces[used:]
        bag[0] = word_rows[at]
        size = 0 if word_rows[at] == _NO_ROW else 1
        size = _add_grams(grams, letters[word_starts[at] : word_starts[at + 1]], bag, size)
        key = key_letters[key_starts[at] : key_starts[at + 1]]
        if len(key) > len("  "):
            size = _add(sounds, key, bag, size)
            size = _add_grams(sounds, key, bag, size)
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
        at = (at + 1) & (len(table.slots) - 1)
    return at


@helper
def _home(table: _Table, code: np.uint64) -> np.int64:
    return np.int64(code >> np.uint64(32)) & (len(table.slots) - 1)


@helper
def _hash(characters: NDArray) -> np.uint64:
    """Model folders hold these, so it must stay as it is."""
    code = np.uint64(len(characters)) * _MULTIPLIER
    for character in characters:
        code = (code ^ (code >> np.uint64(29)) ^ np.uint64(character)) * _MULTIPLIER
    return code
