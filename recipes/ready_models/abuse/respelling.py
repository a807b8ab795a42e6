"""Romanised comments rewritten in a language's own script, in which the open sets have far fewer rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from khichdi.text.bridge import script_of
from khichdi.text.sounds import sound_keys
from khichdi.text.tokens import tokenize_all


def in_own_script(texts: Sequence[str], known: Iterable[str]) -> list[str]:
    """Each romanised word becomes the commonest Indic word of the known texts that has its sound key, if any has."""
    natives = [word for word, _ in Counter(chain.from_iterable(tokenize_all(known))).most_common() if script_of(word)]
    by_key = dict(zip(sound_keys(natives[::-1]), natives[::-1], strict=True))
    sentences = list(tokenize_all(texts))
    words = sorted({word for sentence in sentences for word in sentence if word.isascii()})
    spellings = {word: by_key.get(key, word) for word, key in zip(words, sound_keys(words), strict=True) if key}
    return [" ".join(spellings.get(word, word) for word in sentence) for sentence in sentences]
