"""Comments rewritten in a language's own script, in which the open sets have far fewer rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from khichdi.text.sounds import sound_keys
from khichdi.text.tokens import tokenize_all


def in_own_script(texts: Sequence[str], known: Iterable[str]) -> list[str]:
    """Each romanised word becomes the commonest word of the known texts that has its sound key, if any has."""
    return _by_sound(texts, _native_words(known), str.isascii)


def in_known_spellings(texts: Sequence[str], known: Iterable[str]) -> list[str]:
    """The same for each word in the script that the known texts lack, as a rule may have misspelled it."""
    natives = _native_words(known)
    return _by_sound(texts, natives, lambda word: not word.isascii() and word not in natives)


def _native_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for word in chain.from_iterable(tokenize_all(texts)) if not word.isascii())


def _by_sound(texts: Sequence[str], natives: Counter[str], is_respelled: Callable[[str], bool]) -> list[str]:
    rarest_first = [word for word, _ in reversed(natives.most_common())]
    by_key = dict(zip(sound_keys(rarest_first), rarest_first, strict=True))
    sentences = list(tokenize_all(texts))
    words = sorted({word for sentence in sentences for word in sentence if is_respelled(word)})
    spellings = {word: by_key.get(key, word) for word, key in zip(words, sound_keys(words), strict=True) if key}
    return [" ".join(spellings.get(word, word) for word in sentence) for sentence in sentences]
