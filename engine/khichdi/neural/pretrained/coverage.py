"""What another model's tokenizer loses of a user's words."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from khichdi.text.storable import storable_words

_MOST_UNKNOWN = 0.1
_WORDS_TRIED = 5000


def coverage_warnings(
    sentences: Iterable[Sequence[str]], split: Callable[[list[str]], list[list[int]]], unknown: int | None
) -> Iterator[str]:
    """`split` gives each text's pieces. Warnings go into the model's folder, so they quote no rare word."""
    sentences = list(sentences)
    quotable = set(storable_words(sentences))
    counts = Counter(word for word in chain.from_iterable(sentences) if word[0].isalpha())
    pieces = dict(zip(counts, split(list(counts)), strict=True))
    lost = Counter({word: count for word, count in counts.items() if unknown in pieces[word] or not pieces[word]})
    if lost.total() > _MOST_UNKNOWN * counts.total():
        example = next((f", such as {word!r}" for word, _ in lost.most_common() if word in quotable), "")
        yield (
            f"The backbone's tokenizer turns {lost.total() / counts.total():.0%} of the words into unknown pieces"
            f"{example}: a multilingual backbone would read more"
        )
    pairs = _without_a_vowel_sign(word for word, _ in (counts - lost).most_common(_WORDS_TRIED))
    bare_pieces = split([bare for _, bare in pairs])
    merged = [(word, bare) for (word, bare), found in zip(pairs, bare_pieces, strict=True) if found == pieces[word]]
    if merged:
        example = next((f", so {word!r} reads as {bare!r}" for word, bare in merged if word in quotable), "")
        yield f"The backbone's tokenizer drops vowel signs{example}: a cased multilingual backbone keeps them"


def _without_a_vowel_sign(words: Iterable[str]) -> list[tuple[str, str]]:
    """For each vowel sign in each word: the word, and the word without that sign."""
    return [
        (word, word.replace(sign, ""))
        for word in words
        for sign in dict.fromkeys(word)
        if "VOWEL SIGN" in unicodedata.name(sign, "")
    ]
