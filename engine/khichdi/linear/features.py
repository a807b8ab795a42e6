"""Hashing what a text is made of: its words and its pairs of words. `grams` adds each word's character n-grams.

Saved models hold these hashes, so they must never change.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.index import Index
from khichdi.text import Switches, switches_of
from khichdi.text.sounds import keys_of, skeletons_of
from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import helper, text_kernel
from khichdi_kernels.memory import prefetch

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
    """Two for each token: its word, and its pair with the word before. Then two for each passage, a run of tokens:
    the pairs that its first and its last word form with its edges.
    """

    keys: NDArray[np.uint64]
    earlier: NDArray[np.int32]  # (2 × tokens,): the place of the term's last use in the same text, or -1


class TermsByText(NamedTuple):
    """Each text's words and word pairs, once each. A text's start and end form pairs too."""

    keys: NDArray[np.uint64]
    starts: NDArray[np.int64]  # where a word starts in its characters, or PAIR
    offsets: NDArray[np.int64]  # (texts + 1,)


def passage_terms(words: Words, offsets: NDArray[np.int64], passages: NDArray[np.int64], index: Index) -> Terms:
    """offsets: (texts + 1,), each text's first word. passages: (passages, 2), a first word and one past the last.

    The keys' slots in the index are fetched from memory on the way.
    """
    terms = Terms(
        keys=np.empty(2 * (len(words.starts) + len(passages)), np.uint64),
        earlier=np.empty(2 * len(words.starts), np.int32),
    )
    most_words = int((offsets[1:] - offsets[:-1]).max(initial=0))
    seen = np.full(8 << most_words.bit_length(), -1, np.int32)
    _hash_terms(*words, offsets, passages, index.slots, index.mask, seen, terms)
    return terms


def whole_texts(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """As passages."""
    return offsets.repeat(2)[1:-1].reshape(-1, 2)


def terms_of(words: Words, offsets: NDArray[np.int64]) -> TermsByText:
    """offsets: (texts + 1,), each text's first word."""
    keys, earlier = passage_terms(words, offsets, whole_texts(offsets), Index(np.empty(0, np.uint64)))
    places = np.flatnonzero(earlier < 0)
    starts = np.where(places % 2, PAIR, words.starts[places // 2])
    ends = places.searchsorted(2 * offsets[1:])
    closing_pairs = keys[len(earlier) + 1 :: 2]
    return TermsByText(
        keys=np.insert(keys[places], ends, closing_pairs),
        starts=np.insert(starts, ends, PAIR),
        offsets=np.append(0, ends) + np.arange(len(offsets)),
    )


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
def _hash_terms(
    characters: NDArray, starts: NDArray, offsets: NDArray, passages: NDArray,
    slots: NDArray, mask: np.uint64, seen: NDArray, terms: Terms,
) -> None:  # fmt: skip
    keys, earlier = terms
    for text in range(len(offsets) - 1):
        previous = _EDGE
        first = 2 * offsets[text]
        for token in range(offsets[text], offsets[text + 1]):
            word = word_key(_WORD_SEED, characters, starts[np.uint64(token)])
            pair = _pair(previous, word)
            previous = word
            prefetch(slots, np.intp(word & mask))  # now, so that the wait overlaps with this work
            prefetch(slots, np.intp(pair & mask))
            place = 2 * token
            keys[np.uint64(place)], keys[np.uint64(place + 1)] = word, pair
            before = _note(place, first, keys, seen)
            earlier[np.uint64(place)], earlier[np.uint64(place + 1)] = before, -1
            if before >= 0:  # only then can the pair be a repeat, so only then are pairs noted
                _note(before + 1, first, keys, seen)
                earlier[np.uint64(place + 1)] = _note(place + 1, first, keys, seen)
    for passage in range(len(passages)):
        first, end = passages[passage, 0], passages[passage, 1]
        edges = len(terms.earlier) + 2 * passage
        keys[edges] = _pair(_EDGE, keys[2 * first] if end > first else _EDGE)
        keys[edges + 1] = _pair(keys[2 * end - 2] if end > first else _EDGE, _EDGE)


@helper
def word_key(key: np.uint64, characters: NDArray, at: int) -> np.uint64:
    """This seed, extended by the characters from `at` to the next space."""
    while characters[np.uint64(at)] != SPACE:
        key = extended(key, characters[np.uint64(at)])
        at += 1
    return key


@helper
def _note(place: int, first: int, keys: NDArray, seen: NDArray) -> int:
    """Returns where this key was last noted, or -1.

    `seen` is an open hash set of places in the keys. Places before the text's `first` are as good as empty.
    """
    key = keys[np.uint64(place)]
    last = np.uint64(len(seen) - 1)
    slot = (key >> np.uint64(32)) & last
    while seen[slot] >= first and keys[np.uint64(seen[slot])] != key:
        slot = (slot + np.uint64(1)) & last
    before = int(seen[slot])
    seen[slot] = place
    return before if before >= first else -1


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
