"""How likely a native word is, one character after another.

A word that begins like a listed one gets the chances of those words. All others fall back on n-grams of characters.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.tagging.respelling.alphabet import BOUNDARY
from khichdi_kernels.compiling import compiled, helper

_LONGEST_HISTORY = 4
_WHOLE = 7  # stands for a history's length, where it is all of the word so far
_ANY = 255  # stands for a character, in the count of a history alone
_GRAM_SMOOTHING, _WORD_SMOOTHING = 6.0, 3.0
_MIXER = np.uint64(0x2545F4914F6CDD1D)


class Lexicon(NamedTuple):
    """A hash table of how often a character follows a history."""

    keys: NDArray[np.int32]  # 0 where it is empty
    counts: NDArray[np.float32]

    @classmethod
    def of(cls, words: bytes, frequencies: NDArray[np.float32]) -> "Lexicon":
        """Each word is its places in the block, and then BOUNDARY."""
        if words.count(BOUNDARY) != len(frequencies) or words[-1] != BOUNDARY:
            raise ValueError("the frequencies are for other words")
        size = 2 ** (2 * len(words)).bit_length()
        while True:
            lexicon = cls(keys=np.zeros(size, np.int32), counts=np.zeros(size, np.float32))
            if _fill(lexicon.keys, lexicon.counts, np.frombuffer(words, np.uint8), frequencies):
                return lexicon
            size *= 2


@helper
def extended(recent: int, whole: int, character: int) -> tuple[int, int]:
    """A word so far is its last characters, a byte each, and a hash of them all. Both start at 0."""
    return (recent << 8 | character) & 0xFFFFFFFF, _mixed(whole + character + 1) >> 12


@helper
def chance_of(keys: NDArray, counts: NDArray, recent: int, whole: int, character: int) -> float:
    chance = 1 / 64
    for length in range(_LONGEST_HISTORY + 1):
        history = recent & (1 << 8 * length) - 1
        total = counts[_find(keys, _key(history, length, _ANY))]
        if total == 0:
            return chance
        count = counts[_find(keys, _key(history, length, character))]
        chance = (count + _GRAM_SMOOTHING * chance) / (total + _GRAM_SMOOTHING)
    total = counts[_find(keys, _key(whole, _WHOLE, _ANY))]
    count = counts[_find(keys, _key(whole, _WHOLE, character))]
    return (count + _WORD_SMOOTHING * chance) / (total + _WORD_SMOOTHING)


@helper
def is_listed(keys: NDArray, whole: int) -> bool:
    return keys[_find(keys, _key(whole, _WHOLE, BOUNDARY))] != 0


@compiled(nogil=True)
def _fill(keys: NDArray, counts: NDArray, characters: NDArray, frequencies: NDArray) -> bool:
    """False if the table is too small. N-grams count each word once, as they are for rare words."""
    recent = whole = word = filled = 0
    for character in characters:
        for follower in (np.int64(character), _ANY):
            for length in range(_LONGEST_HISTORY + 1):
                filled += _add(keys, counts, _key(recent & (1 << 8 * length) - 1, length, follower), 1.0)
            filled += _add(keys, counts, _key(whole, _WHOLE, follower), np.float64(frequencies[word]))
        if filled + 16 > 0.7 * len(keys):
            return False
        recent, whole = extended(recent, whole, np.int64(character))
        if character == BOUNDARY:
            recent, whole, word = 0, 0, word + 1
    return True


@helper
def _add(keys: NDArray, counts: NDArray, key: int, count: float) -> bool:
    """Whether the key is new."""
    slot = _find(keys, key)
    is_new = keys[slot] == 0
    keys[slot] = _fingerprint(key)
    counts[slot] += count
    return is_new


@helper
def _key(history: int, length: int, character: int) -> int:
    return _mixed(history * 2048 + character * 8 + length)


@helper
def _mixed(number: int) -> Any:
    """Unsigned in between, as the compiler takes it that signed numbers never overflow."""
    product = np.uint64(number) * _MIXER
    return np.int64((product ^ product >> np.uint64(29)) * _MIXER)


@helper
def _fingerprint(key: int) -> int:
    return key >> 32 | 1


@helper
def _find(keys: NDArray, key: int) -> int:
    """The key's slot, or else an empty one."""
    slot = key >> 10 & len(keys) - 1
    while keys[slot] != 0 and keys[slot] != _fingerprint(key):
        slot = slot + 1 & len(keys) - 1
    return slot
