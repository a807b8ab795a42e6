"""A comment's main language, from the tags of its words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import key_of
from khichdi.text.writing_systems import LANGUAGES, LATIN

OTHER = "other"
# What the usual tag sets call punctuation, emoji, names and the like.
NEUTRAL_TAGS = ("o", "oth", "other", "others", "rest", "univ", "emt", "ne", "acro", "undef", "unk", "punct")
# Code-mixed comments borrow English words freely, while English ones borrow little more than names.
_ENGLISH_WEIGHT = 0.19


def main_languages(tags: Sequence[Any], chosen: NDArray[np.int64], lengths: Sequence[int]) -> list[Any]:
    """For each comment, the tag with the most words, where English ones count for less; or OTHER if all are neutral.

    chosen: (words of all comments,), places in `tags`. lengths: each comment's number of words.
    """
    cells = np.arange(len(lengths)).repeat(lengths) * len(tags) + chosen
    counts = np.bincount(cells, minlength=len(lengths) * len(tags)).reshape(len(lengths), len(tags))
    votes = counts * [_weight(key_of(tag)) for tag in tags]
    return [
        tags[at] if most else OTHER for at, most in zip(votes.argmax(1).tolist(), votes.max(1).tolist(), strict=True)
    ]


def _weight(tag: str) -> float:
    return 0 if tag in NEUTRAL_TAGS else _ENGLISH_WEIGHT if tag in LANGUAGES[LATIN][0] else 1
