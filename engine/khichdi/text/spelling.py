"""How alike two words are spelled across scripts: an edit distance in which near sounds cost little."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from khichdi.text.bridge import sound_of
from khichdi_kernels.compiling import compiled

_LONGEST_WORD = 24
_WORDS_AT_ONCE = 256
_VOWEL_SIGNS = "\u093e\u093f\u0941\u0943\u0947\u0948\u094b\u094c"
_VOWELS = "आइउऋएऐओऔ"
_AS_SIGNS = str.maketrans(_VOWELS, _VOWEL_SIGNS)
# What it costs to swap two letters of a group, or to drop one. Any other edit costs 1.
_SWAPS = {
    0.7: [_VOWEL_SIGNS + "अ", "टठडढतथदध", "चछजझस", "रलडढ"],
    0.5: ["कखगघ", "चछजझ", "टठडढ", "तथदध", "पफबभ", "नमङञ\u0902"],
    0.3: ["जय", "\u0947\u0948", "\u094b\u094c", "\u094b\u0941", "\u0947\u093f", "\u093eअ", "ङ\u0902", "टत", "डद"],
}
_DROPS = {0.6: _VOWEL_SIGNS + "अयह", 0.4: "\u0902"}


def spelling_similarities(words: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
    """(words, others): 1 for words that sound the same, and about 0 for words that share nothing."""
    sounds = [sound_of(word).translate(_AS_SIGNS)[:_LONGEST_WORD] for word in (*words, *others)]
    numbers = {letter: at for at, letter in enumerate(["", *sorted(set("".join(sounds)))])}
    letters = np.zeros((len(sounds), _LONGEST_WORD), np.int32)
    for row, sound in zip(letters, sounds, strict=True):
        row[: len(sound)] = [numbers[letter] for letter in sound]
    swaps, drops = _costs(numbers)
    word_letters, other_letters = np.split(letters, [len(words)])

    lengths = np.count_nonzero(other_letters, axis=1)
    by_length = lengths.argsort()  # so that a group needs little padding
    distances = np.empty((len(others), len(words)), np.float32)
    for first in range(0, len(others), _WORDS_AT_ONCE):
        group = by_length[first : first + _WORDS_AT_ONCE]
        columns = other_letters[group, : lengths[group].max()].T
        swaps_there = np.ascontiguousarray(swaps[:, columns])
        drops_there = np.ascontiguousarray(drops[columns])
        distances[group] = _distances(word_letters, drops, swaps_there, drops_there).T

    cost_of_word = drops[word_letters].sum(1)  # to drop all its letters
    cost_of_other = drops[other_letters].sum(1).clip(1e-6)
    return 1 - distances.T / np.maximum(cost_of_word[:, None], cost_of_other)


def _costs(numbers: dict[str, int]) -> tuple[NDArray, NDArray]:
    """(letters, letters) for swaps, and (letters,) for drops. Letter 0 is padding, which is free to drop."""
    swaps = 1 - np.eye(len(numbers), dtype=np.float32)
    drops = np.ones(len(numbers), np.float32)
    for cost, groups in _SWAPS.items():
        for group in groups:
            for pair in permutations([numbers[letter] for letter in group if letter in numbers], 2):
                swaps[pair] = cost
    for cost, letters in _DROPS.items():
        drops[[numbers[letter] for letter in letters if letter in numbers]] = cost
    drops[0] = 0
    return swaps, drops


@compiled(nogil=True, fastmath=True)
def _distances(words: NDArray, drops: NDArray, swaps_there: NDArray, drops_there: NDArray) -> NDArray:
    """(words, others). The innermost loop runs over the other words, so that it fills the vector lanes.

    words: (words, places), padded. swaps_there: (letters, places, others). drops_there: (places, others).
    """
    places, others = drops_there.shape
    result = np.empty((len(words), others), np.float32)
    start = np.zeros((places + 1, others), np.float32)
    for place in range(places):
        start[place + 1] = start[place] + drops_there[place]
    for row, word in enumerate(words):
        before, after = start.copy(), start.copy()
        for letter in word[word > 0]:
            drop = drops[letter]
            after[0] = before[0, 0] + drop
            for place in range(places):
                diagonal, above, left, here = before[place], before[place + 1], after[place], after[place + 1]
                swap, insert = swaps_there[letter, place], drops_there[place]
                for at in range(others):
                    here[at] = min(diagonal[at] + swap[at], above[at] + drop, left[at] + insert[at])
            before, after = after, before
        result[row] = before[places]
    return result
