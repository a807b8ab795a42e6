"""What each Latin letter stands for, by the letters around it: a log-linear model with hashed features.

A letter stands for a piece of the native word, which may be empty: `khana` is ख, nothing, ा, न, ा.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SLOTS = 64  # the pieces that a letter can stand for, in all languages
STEP = 1 / 24  # of a stored weight
# How many letters a feature reads before and after its own. The first few also read the previous letter's piece.
_CHAINED_WINDOWS = ((1, 0), (1, 1))
_WINDOWS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (2, 1), (1, 2), (2, 2), (3, 0), (0, 3))
CHAINED_FEATURES = 2 * len(_CHAINED_WINDOWS)
_MARGIN = "   "
# Vowels and half-vowels, doubled letters, and pairs for one sound. Any other letter must stand for something.
_MAY_BE_SILENT = re.compile(r"(.)\1+|ck|[st]c+|n+[gj]+|[aeiouhnwy]")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Letters(NamedTuple):
    pieces: NDArray[np.uint8]  # (26, SLOTS, LONGEST_PIECE): places in a block, filled up with BOUNDARY
    is_used: NDArray[np.bool_]  # (languages, 26, SLOTS)
    weights: NDArray[np.int8]  # in STEPs. A feature has a run of SLOTS, and a chained one a run for each previous slot


def letter_numbers(words: Sequence[str]) -> NDArray[np.uint8]:
    """Of all the words, end to end. `a` is 0."""
    return np.frombuffer("".join(words).encode("ascii"), np.uint8) - np.uint8(ord("a"))


def may_be_silent(words: Sequence[str]) -> NDArray[np.bool_]:
    """For the letters of all the words, end to end."""
    marked = _MAY_BE_SILENT.sub(lambda found: "-" * len(found[0]), "\n".join(words)).replace("\n", "")
    return np.frombuffer(marked.encode("ascii"), np.uint8) == ord("-")


def features_of(words: Sequence[str], language: int, weight_count: int) -> NDArray[np.int32]:
    """(letters of all words, features): where each one's weights start.

    Each window gives two features: one that all languages share, and one for this language alone.
    """
    line = np.frombuffer(_MARGIN.join(["", *words, ""]).encode("ascii"), np.uint8)
    places = np.flatnonzero(line != ord(" "))
    features = []
    for number, (before, after) in enumerate([*_CHAINED_WINDOWS, *_WINDOWS], start=1):
        window = np.full(len(places), number, np.uint64)
        for offset in range(-before, after + 1):
            window = window << np.uint64(8) | line[places + offset]
        for owner in (0, language + 1):
            mixed = (window << np.uint64(4) | np.uint64(owner)) * _MIXER >> np.uint64(32)
            features.append((mixed % np.uint64(weight_count - SLOTS * SLOTS)).astype(np.int32))
    return np.stack(features, axis=1)
