"""Offsets as JavaScript and Java count them: an emoji is one code point, and two UTF-16 units."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from khichdi.serving.schemas import Json

_OF_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Utf16Offsets:
    def __init__(self, text: str) -> None:
        self._wide_characters = [match.start() for match in _OF_TWO_UNITS.finditer(text)]

    def of(self, offset: int) -> int:
        """From one in code points."""
        return offset + bisect_left(self._wide_characters, offset)

    def add_to(self, spans: Iterable[Json]) -> None:
        for span in spans:
            span["start_utf16"] = self.of(span["start"])
            span["end_utf16"] = self.of(span["end"])
