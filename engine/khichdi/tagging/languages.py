"""A comment's main language, from the tags of its words."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from khichdi.data.labels.spelling import key_of
from khichdi.text.writing_systems import LANGUAGES, LATIN

OTHER = "other"
# What the usual tag sets call punctuation, emoji, names and the like.
NEUTRAL_TAGS = ("o", "oth", "other", "others", "rest", "univ", "emt", "ne", "acro", "undef", "unk", "punct")
# Code-mixed comments borrow English words freely, while English ones borrow little more than names.
_ENGLISH_WEIGHT = 0.19


def main_language(tags: Iterable[Any]) -> Any:
    """The tag with the most words, where English ones count for less; or OTHER if all are neutral."""
    votes = {tag: count * _weight(tag) for tag, count in Counter(tags).items()}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else OTHER


@cache
def _weight(tag: Any) -> float:
    key = key_of(tag)
    if key in NEUTRAL_TAGS:
        return 0
    english_names = LANGUAGES[LATIN][0]
    return _ENGLISH_WEIGHT if key in english_names else 1
