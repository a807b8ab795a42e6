"""Character n-grams, which let a word share what is learned with its other spellings and endings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

_LONGEST_WORD = 30


def character_grams(word: str, sizes: Sequence[int]) -> list[str]:
    """The word's distinct n-grams, with a space marking each end. A very long word gives its start's."""
    marked = f" {word} "[: _LONGEST_WORD + 2]
    return list(dict.fromkeys([marked[span] for span in _spans(len(marked), *sizes)]))


@cache
def _spans(length: int, *sizes: int) -> list[slice]:
    return [slice(at, at + size) for size in sizes for at in range(length - size + 1)]


def shared_grams(words: Iterable[str], sizes: Sequence[int]) -> list[str]:
    """The n-grams of more than one of these words. Any other adds nothing to its word."""
    counts = Counter(gram for word in words for gram in character_grams(word, sizes))
    return [gram for gram, count in counts.items() if count > 1]
