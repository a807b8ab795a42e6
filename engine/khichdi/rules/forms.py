"""The forms in which a text may hold a rule's word: as written, without 's, as a disguise would be read, and loosely.

A loose form has no letter twice in a row, and no skin tone. No model holds these hashes, so they may change.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.readings import Readings
from khichdi.text.scans import Kind, Scan
from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import helper, text_kernel

SOUNDLESS = -1
_APOSTROPHE, _SMALL_S = map(ord, "'s")
_SKIN_TONES = 0x1F3FB, 0x1F3FF
_MULTIPLIER, _EXACT_SEED, _LOOSE_SEED = map(np.uint64, (0x9E3779B97F4A7C15, 1 << 32, 2 << 32))
_SIEVE_BITS = 17


class Forms(NamedTuple):
    """In the order of their first tokens."""

    keys: NDArray[np.uint64]
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    starts: NDArray[np.int64]  # in the scan's characters followed by the readings', or SOUNDLESS


def keys_and_sieve(words: Words) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """(2, words): the exact and the loose hashes. The sieve rules out most others by three letters and a length."""
    keys = np.empty((2, len(words.starts)), np.uint64)
    sieve = np.zeros(2**_SIEVE_BITS, np.bool_)
    _hash_words(words.characters, np.append(words.starts, len(words.characters)), keys, sieve)
    return keys, sieve


def forms_of(found: Scan, readings: Readings, sieve: NDArray[np.bool_]) -> Forms:
    most = 2 * (len(found.kinds) + len(readings.starts))
    forms = Forms(np.empty(most, np.uint64), *np.empty((3, most), np.int64))
    count = _add_forms(found, readings.characters, readings.starts, readings.runs, sieve, forms)
    return Forms(forms.keys[:count], forms.firsts[:count], forms.lasts[:count], forms.starts[:count])


@text_kernel
def _hash_words(characters: NDArray, starts: NDArray, keys: NDArray, sieve: NDArray) -> None:
    for word in range(len(starts) - 1):
        keys[0, word] = _exact(characters, starts[word], SPACE)
        keys[1, word] = _loose(characters, starts[word])
        sieve[_sketch(characters, starts[word], starts[word + 1])] = True


@text_kernel
def _add_forms(found: Scan, characters: NDArray, starts: NDArray, runs: NDArray, sieve: NDArray, forms: Forms) -> int:
    count = reading = 0
    for token in range(len(found.kinds)):
        at = np.uint64(token)
        start, end = found.starts[at], found.starts[np.uint64(token + 1)]
        # The scanner keeps one copy of a stretched letter, where the word may have two.
        is_loose = (found.stretches[at] > 0) | (found.kinds[at] == Kind.EMOJI.value)
        passes = sieve[_sketch(found.characters, start, end)]
        if passes & (found.kinds[at] != Kind.PUNCTUATION.value):
            count = _add(_exact(found.characters, start, SPACE), token, token, start, forms, count)
        if _is_possessive(found.characters, start, end):
            count = _add(_exact(found.characters, start, _APOSTROPHE), token, token, SOUNDLESS, forms, count)
        if is_loose:
            count = _add(_loose(found.characters, start), token, token, SOUNDLESS, forms, count)
        while reading < len(runs) and runs[reading, 0] == token:
            start = starts[reading]
            last = runs[reading, 1]
            reading += 1
            count = _add(_exact(characters, start, SPACE), token, last, len(found.characters) + start, forms, count)
            if is_loose:
                count = _add(_loose(characters, start), token, last, SOUNDLESS, forms, count)
    return count


@helper
def _add(key: np.uint64, first: int, last: int, start: int, forms: Forms, count: int) -> int:
    at = np.uint64(count)
    forms.keys[at] = key
    forms.firsts[at] = first
    forms.lasts[at] = last
    forms.starts[at] = start
    return count + 1


@helper
def _sketch(characters: NDArray, start: int, next_start: int) -> np.uint64:
    """A word's place in the sieve."""
    first = np.uint64(characters[np.uint64(start)])
    last = np.uint64(characters[np.uint64(next_start - 2)])
    middle = np.uint64(characters[np.uint64((start + next_start - 1) >> 1)])
    length = np.uint64(next_start - start)
    parts = (first << np.uint64(8)) ^ (middle << np.uint64(22)) ^ (last << np.uint64(36)) ^ length
    return (parts * _MULTIPLIER) >> np.uint64(64 - _SIEVE_BITS)


@helper
def _is_possessive(characters: NDArray, start: int, next_start: int) -> bool:
    before = characters[np.uint64(max(start, next_start - 3))]
    last = characters[np.uint64(next_start - 2)]
    return (before == _APOSTROPHE) & (last == _SMALL_S)


@helper
def _exact(characters: NDArray, at: int, until: int) -> np.uint64:
    key = _EXACT_SEED
    while characters[np.uint64(at)] != until:
        key = _mixed(key, characters[np.uint64(at)])
        at += 1
    return key


@helper
def _loose(characters: NDArray, at: int) -> np.uint64:
    key = _LOOSE_SEED
    before = np.uint32(0)
    while characters[np.uint64(at)] != SPACE:
        code = characters[np.uint64(at)]
        if code != before and not _SKIN_TONES[0] <= code <= _SKIN_TONES[1]:
            key = _mixed(key, code)
        before = code
        at += 1
    return key


@helper
def _mixed(key: np.uint64, code: np.uint32) -> np.uint64:
    product = (key ^ np.uint64(code)) * _MULTIPLIER
    return product ^ (product >> np.uint64(32))
