"""A comment with its labels, and the part that it belongs to."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from khichdi.data.public.parts import Part
from khichdi.text.scripts import NO_SCRIPT, SCRIPTS, main_scripts

TASK, ABUSIVE, HARMLESS = "abuse", "abusive", "not-abusive"
KINDS = ("insult", "threat", "hate", "sexual")
NO_KINDS = dict.fromkeys(KINDS, False)
_FIFTHS: tuple[Part, ...] = ("test", "dev", "train", "train", "train")
_FEWEST_OF_A_GROUP = 20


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


def by_language_and_script(comments: Iterable[Comment]) -> dict[tuple[str, str], list[Comment]]:
    """Stray rows in a script that their language has few of are left out."""
    comments, groups = list(comments), defaultdict(list)
    for comment, script in zip(comments, main_scripts(texts_of(comments)).tolist(), strict=True):
        if script != NO_SCRIPT:
            groups[comment.language, SCRIPTS[script]].append(comment)
    return {name: group for name, group in sorted(groups.items()) if len(group) >= _FEWEST_OF_A_GROUP}
