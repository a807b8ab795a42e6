"""BERT's way to cut a word into the pieces of a vocabulary, with no need of transformers."""

from collections.abc import Iterable, Iterator, Sequence

import regex

START, END = "[CLS]", "[SEP]"
INNER = "##"  # marks a piece that continues a word
_PARTS = regex.compile(r"[\p{L}\p{M}\p{N}]+|\S")
_LONGEST_PART = 100


class WordPieces:
    def __init__(self, pieces: Sequence[str]) -> None:
        self.rows = {piece: row for row, piece in enumerate(pieces)}
        self._longest = max(map(len, pieces))

    def framed(self, words: Iterable[str], most: int) -> list[int]:
        """At most so many pieces of these words, between the start and end marks."""
        pieces = [piece for word in words for piece in self._of_word(word)]
        return [self.rows[START], *pieces[:most], self.rows[END]]

    def _of_word(self, word: str) -> list[int]:
        return [piece for part in _PARTS.findall(word) for piece in self._longest_first(part[:_LONGEST_PART])]

    def _longest_first(self, part: str) -> Iterator[int]:
        """A character that no piece holds is skipped, where BERT would give up the whole word."""
        start, mark = 0, ""
        while start < len(part):
            for end in range(min(len(part), start + self._longest), start, -1):
                if (piece := mark + part[start:end]) in self.rows:
                    yield self.rows[piece]
                    mark = INNER
                    break
            start = end
