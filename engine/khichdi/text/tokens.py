"""Tokens as Python strings."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import compress, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from khichdi.text import LATEST_TEXT_RULES, switches_of
from khichdi.text.mojibake import repaired, written_span
from khichdi.text.readings import KNOWN_AS_WRITTEN, as_meant
from khichdi.text.scanner import scan
from khichdi.text.scans import Kind
from khichdi.text.sounds import sound_keys
from khichdi.text.words import Words

ALL_BUT_PUNCTUATION = frozenset(Kind) - {Kind.PUNCTUATION}
_TEXTS_PER_SCAN = 2000


class Token(str):
    """A normalised word. `text[token.start : token.end]` is the word as it was written."""

    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """The text's words, numbers, emoji, @names and links, normalised. Punctuation is left out, and mojibake repaired.

    >>> [(word, word.start, word.end) for word in tokenize("Sooo बुरा।")]
    [('so', 0, 4), ('बुरा', 5, 9)]
    """
    text = repaired(text)
    tokens = tokens_of(text, LATEST_TEXT_RULES)
    for token in tokens:
        _, token.start, token.end = written_span(text, token.start, token.end)
    return tokens


def sound_key(word: str) -> str:
    """A form of the word that is the same in nine Indic scripts, in Urdu's, and however it is romanised.

    >>> sound_key("bakwaas"), sound_key("बकवास")
    ('pkvs', 'pkvs')

    Several words give their keys with spaces between. An emoji, or a word of any other script, is its own key.
    """
    tokens = tokenize(word)
    return " ".join(key or token for token, key in zip(tokens, sound_keys(tokens), strict=True))


def tokens_of(text: str, text_rules: int) -> list[Token]:
    found = scan([text], text_rules)
    tokens = []
    for string, kind, span in zip(found.words.strings(), found.kinds.tolist(), found.spans.tolist(), strict=True):
        if kind in ALL_BUT_PUNCTUATION:
            token = Token(string)
            token.start, token.end = span
            tokens.append(token)
    return tokens


def kinds_of(words: Sequence[str], text_rules: int) -> list[int]:
    """The `Kind` of each word's first token. A word that has none counts as punctuation."""
    found = scan(words, text_rules)
    kinds = np.append(found.kinds, Kind.PUNCTUATION)[found.offsets[:-1]]
    return np.where(np.diff(found.offsets) > 0, kinds, Kind.PUNCTUATION).tolist()


def sentences_of(
    texts: Iterable[str], text_rules: int = LATEST_TEXT_RULES, vocabulary: Container[str] = ()
) -> list[list[str]]:
    """Each text's tokens of every kind, which is what a classifier's networks read.

    With a vocabulary, the disguised forms of its words are undone too.
    """
    if not vocabulary or not switches_of(text_rules).has_readings:
        return list(tokenize_all(texts, set(Kind), text_rules))

    def knows(readings: Words) -> NDArray[np.int64]:
        is_known = [reading in vocabulary for reading in readings.strings()]
        return np.where(is_known, KNOWN_AS_WRITTEN, 0)

    sentences = []
    for chunk in _chunks(texts):
        words, offsets = as_meant(chunk, text_rules, knows)
        strings = words.strings()
        sentences += [strings[start:end] for start, end in pairwise(offsets.tolist())]
    return sentences


def written_forms(texts: Sequence[str], text_rules: int) -> list[list[str]]:
    """The same tokens, as they were written."""
    found = scan(texts, text_rules)
    spans = found.spans.tolist()
    forms = []
    for text, (first, past_last) in zip(texts, pairwise(found.offsets.tolist()), strict=True):
        forms.append([text[start:end] for start, end in spans[first:past_last]])
    return forms


def tokenize_all(
    texts: Iterable[str], kinds: Collection[Kind] = ALL_BUT_PUNCTUATION, text_rules: int = LATEST_TEXT_RULES
) -> Iterator[list[str]]:
    """Each text's tokens of these kinds, with no offsets. Far faster than `tokenize` in a loop."""
    is_wanted = np.array([kind in kinds for kind in Kind])
    for chunk in _chunks(texts):
        found = scan(chunk, text_rules)
        strings = found.words.strings()
        wanted = is_wanted[found.kinds].tolist()
        for start, end in pairwise(found.offsets.tolist()):
            yield list(compress(strings[start:end], wanted[start:end]))


def joined_words(texts: Iterable[str], text_rules: int) -> Iterator[str]:
    """The same as `tokenize_all` gives by default, as one string with a space after each token."""
    for chunk in _chunks(texts):
        found = scan(chunk, text_rules)
        sizes = np.diff(found.starts)
        is_wanted = found.kinds != Kind.PUNCTUATION
        whole = found.characters[is_wanted.repeat(sizes)].tobytes().decode("utf-32-le")
        ends = np.append(0, (sizes * is_wanted).cumsum())[found.offsets]
        yield from (whole[start:end] for start, end in pairwise(ends.tolist()))


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """A few at a time, as the compiled code asks for far more room than its texts fill."""
    remaining = iter(texts)
    while chunk := list(islice(remaining, _TEXTS_PER_SCAN)):
        yield chunk
