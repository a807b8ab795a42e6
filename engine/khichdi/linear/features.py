"""Hashing what a text is made of: its words and its pairs of words. `grams` adds each word's character n-grams.

Saved models hold these hashes, so they must never change.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches, switches_of
from khichdi.text.sounds import keys_of, skeletons_of
from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import helper, text_kernel

PAIR = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(_MULTIPLIER), -1, 2**64))
_WORD_SEED, GRAM_SEED, _PAIR_SEED, _EDGE, SOUND_SEED, WHOLE_SEED = (np.uint64(n << 32) for n in range(1, 7))


class View(NamedTuple):
    """How a model reads words: each has a first form, which gives terms and n-grams, and a second, which gives more.

    They are the written word and its sound key, or `by_sound` the key and its skeleton.
    """

    longest_gram: int
    text_rules: int
    by_sound: bool = False

    @property
    def switches(self) -> Switches:
        return switches_of(self.text_rules)

    def first(self, tokens: Words) -> Words:
        return keys_of(tokens, keep_others=True) if self.by_sound else tokens

    def second(self, firsts: Words) -> Words:
        """An empty word stands for none."""
        if not self.switches.has_sound_keys:
            return Words(np.array([SPACE], np.uint32), np.zeros_like(firsts.starts))
        return skeletons_of(firsts) if self.by_sound else keys_of(firsts)


class Terms(NamedTuple):
    """Each text's distinct words and word pairs. A text's start and end form pairs too."""

    keys: NDArray[np.uint64]
    starts: NDArray[np.int64]  # where a word starts in its characters, or PAIR
    offsets: NDArray[np.int64]  # (texts + 1,)


def terms_of(words: Words, offsets: NDArray[np.int64]) -> Terms:
    """offsets: (texts + 1,), each text's first word."""
    texts = len(offsets) - 1
    room = 2 * len(words.starts) + texts
    keys = np.empty(room, np.uint64)
    starts = np.empty(room, np.int64)
    term_offsets = np.zeros(texts + 1, np.int64)
    most_words = int((offsets[1:] - offsets[:-1]).max(initial=0))
    seen = np.full(8 << most_words.bit_length(), -1)
    count = _add_terms(*words, offsets, seen, keys, starts, term_offsets)
    return Terms(keys[:count], starts[:count], term_offsets)


def term_keys(firsts: Words) -> NDArray[np.uint64]:
    return _word_keys(_WORD_SEED, firsts)


def second_keys(seconds: Words) -> NDArray[np.uint64]:
    return _word_keys(WHOLE_SEED, seconds)


def _word_keys(seed: np.uint64, words: Words) -> NDArray[np.uint64]:
    keys = np.empty(len(words.starts), np.uint64)
    _hash_words(seed, *words, keys)
    return keys


@text_kernel
def _hash_words(seed: np.uint64, characters: NDArray, starts: NDArray, keys: NDArray) -> None:
    for word, start in enumerate(starts):
        keys[word] = word_key(seed, characters, start)


@text_kernel
def _add_terms(
    characters: NDArray, token_starts: NDArray, token_offsets: NDArray,
    seen: NDArray, keys: NDArray, starts: NDArray, offsets: NDArray,
) -> int:  # fmt: skip
    """`seen` is an open hash set of places in `keys`. Places before the text's first are as good as empty."""
    count = 0
    for text in range(len(token_offsets) - 1):
        previous = _EDGE
        for token in range(token_offsets[text], token_offsets[text + 1]):
            word = word_key(_WORD_SEED, characters, token_starts[token])
            count = _add_once(word, token_starts[token], keys, starts, seen, offsets[text], count)
            count = _add_once(_pair(previous, word), PAIR, keys, starts, seen, offsets[text], count)
            previous = word
        count = _add_once(_pair(previous, _EDGE), PAIR, keys, starts, seen, offsets[text], count)
        offsets[text + 1] = count
    return count


@helper
def word_key(key: np.uint64, characters: NDArray, at: int) -> np.uint64:
    """This seed, extended by the characters from `at` to the next space."""
    while characters[np.uint64(at)] != SPACE:
        key = extended(key, characters[np.uint64(at)])
        at += 1
    return key


@helper
def _add_once(key: np.uint64, start: int, keys: NDArray, starts: NDArray, seen: NDArray, first: int, count: int) -> int:
    last = np.uint64(len(seen) - 1)
    slot = (key >> np.uint64(32)) & last
    while seen[slot] >= first:
        if keys[np.uint64(seen[slot])] == key:
            return count
        slot = (slot + np.uint64(1)) & last
    seen[slot] = count
    keys[np.uint64(count)] = key
    starts[np.uint64(count)] = start
    return count + 1


@helper
def _pair(first: np.uint64, second: np.uint64) -> np.uint64:
    return extended(extended(_PAIR_SEED, first), second)


@helper
def extended(key: np.uint64, part: np.uint64) -> np.uint64:
    mixed = (key ^ np.uint64(part)) * _MULTIPLIER
    return mixed ^ (mixed >> np.uint64(32))


@helper
def shortened(key: np.uint64, last: np.uint64) -> np.uint64:
    """The key that was `extended` by this part."""
    mixed = key ^ (key >> np.uint64(32))
    return (mixed * _INVERSE) ^ np.uint64(last)
