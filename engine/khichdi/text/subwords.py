"""Character n-grams, which let a word share what is learned with its other spellings and endings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

from khichdi.text import switches_of
from khichdi.text.sounds import sound_keys

LONGEST_WORD = 30
SOUND_SIZES = (3, 4)


def character_grams(word: str, sizes: Sequence[int]) -> list[str]:
    """The word's distinct n-grams, with a space marking each end. A very long word gives its start's."""
    marked = f" {word} "[: LONGEST_WORD + 2]
    return list(dict.fromkeys([marked[span] for span in _spans(len(marked), *sizes)]))


@cache
def _spans(length: int, *sizes: int) -> list[slice]:
    return [slice(at, at + size) for size in sizes for at in range(length - size + 1)]


def sound_grams(key: str) -> list[str]:
    """A sound key's n-grams, and the whole of it."""
    return list(dict.fromkeys([f" {key} ", *character_grams(key, SOUND_SIZES)])) if key else []


def shared_grams(words: Iterable[str], sizes: Sequence[int]) -> list[str]:
    """The n-grams of more than one of these words. Any other adds nothing to its word."""
    return _repeated(character_grams(word, sizes) for word in words)


def shared_sounds(words: Sequence[str], text_rules: int) -> list[str]:
    """The same for their sound keys, if these text rules have any."""
    if not switches_of(text_rules).has_sound_keys:
        return []
    return _repeated(map(sound_grams, sound_keys(words)))


def _repeated(by_word: Iterable[list[str]]) -> list[str]:
    return [gram for gram, count in Counter(chain.from_iterable(by_word)).items() if count > 1]
