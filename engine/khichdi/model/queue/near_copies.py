"""Texts that share most of their words, as spam does with a name or a link changed."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from zlib import crc32

from khichdi.text.mojibake import repaired_all
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all

Wording = frozenset[int]  # the hashes of a text's words
_LEAST_SHARED = 0.7  # of the words that either text has


def wordings_of(texts: Sequence[str]) -> list[Wording]:
    """A text with no word goes by its emoji, or else by all that it has."""
    texts = repaired_all(texts)
    by_text = zip(tokenize_all(texts, [Kind.WORD]), tokenize_all(texts, [Kind.EMOJI]), texts, strict=True)
    return [
        frozenset(crc32(token.encode(errors="surrogatepass")) for token in words or emoji or [text.strip()])
        for words, emoji, text in by_text
    ]


class Originals:
    """Wordings of which none is a near copy of another."""

    def __init__(self) -> None:
        self._by_hash: dict[int, set[Wording]] = defaultdict(set)

    def original_of(self, wording: Wording) -> Wording | None:
        if wording in self._by_hash.get(min(wording), ()):  # the usual copy, and the quickest to find
            return wording
        for low_hash in _lowest_hashes(wording):
            for other in self._by_hash.get(low_hash, ()):
                if len(wording & other) >= _LEAST_SHARED * len(wording | other):
                    return other
        return None

    def add(self, wording: Wording) -> None:
        for low_hash in _lowest_hashes(wording):
            self._by_hash[low_hash].add(wording)

    def remove(self, wording: Wording) -> None:
        for low_hash in _lowest_hashes(wording):
            self._by_hash[low_hash].remove(wording)
            if not self._by_hash[low_hash]:
                del self._by_hash[low_hash]


def _lowest_hashes(wording: Wording) -> list[int]:
    """So many that two near copies must have one of them in common."""
    return sorted(wording)[: len(wording) - ceil(_LEAST_SHARED * len(wording)) + 1]
