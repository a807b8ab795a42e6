"""A comment with its labels, and the part that it belongs to."""

import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from khichdi.data.public.parts import Part

TASK, ABUSIVE, HARMLESS = "abuse", "abusive", "not-abusive"
KINDS = ("insult", "threat", "hate", "sexual")
NO_KINDS = dict.fromkeys(KINDS, False)
_FIFTHS: tuple[Part, ...] = ("test", "dev", "train", "train", "train")


class Comment(NamedTuple):
    text: str
    is_abusive: bool
    language: str
    kinds: Mapping[str, bool]  # those that were judged

    @property
    def label(self) -> str:
        return ABUSIVE if self.is_abusive else HARMLESS


def part_of(key: str) -> Part:
    """By a hash, so that a row keeps its part when others are added."""
    return _FIFTHS[zlib.crc32(key.encode()) % len(_FIFTHS)]


def texts_of(comments: Iterable[Comment]) -> list[str]:
    return [comment.text for comment in comments]
