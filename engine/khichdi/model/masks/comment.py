"""A comment while it is being masked."""

import re
from dataclasses import dataclass, field

from khichdi.model.masks.words import Span
from khichdi.text.mojibake import as_written, written_span

_VISIBLE = re.compile(r"\S", re.ASCII)  # mojibake holds other kinds of space inside its words


@dataclass
class Comment:
    text: str  # with its mojibake repaired
    starred: set[Span] = field(default_factory=set)
    spared: set[Span] = field(default_factory=set)  # the phrases that rules tell the model to ignore

    def rest(self) -> str:
        """What is left for the model to read. Every word keeps its place."""
        characters = list(self.text)
        for start, end in self.starred | self.spared:
            characters[start:end] = " " * (end - start)
        return "".join(characters)

    def masked(self) -> str:
        """As it was written, and as long, with a star for each character of a starred word."""
        characters = list(as_written(self.text))
        for span in self.starred:
            written, start, end = written_span(self.text, *span)
            characters[start:end] = _VISIBLE.sub("*", written)
        return "".join(characters)
