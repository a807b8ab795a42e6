"""Tokens as Python strings. `rules` is always a version of the text rules."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import compress, islice, pairwise

import numpy as np

from khichdi.text import LATEST_RULES, rules_of
from khichdi.text.mojibake import repaired, written_span
from khichdi.text.readings import WRITTEN, as_meant
from khichdi.text.scanner import Kind, scan
from khichdi.text.sounds import sound_keys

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
    tokens = tokens_of(text, LATEST_RULES)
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


def tokens_of(text: str, rules: int) -> list[Token]:
    found = scan([text], rules)
    tokens = []
    for string, kind, span in zip(found.words.strings(), found.kinds.tolist(), found.spans.tolist(), strict=True):
        if kind in ALL_BUT_PUNCTUATION:
            token = Token(string)
            token.start, token.end = span
            tokens.append(token)
    return tokens


def kinds_of(words: Sequence[str], rules: int) -> list[int]:
    """The `Kind` of each word's first token. A word that has none counts as punctuation."""
    found = scan(words, rules)
    kinds = np.append(found.kinds, Kind.PUNCTUATION)[found.offsets[:-1]]
    return np.where(np.diff(found.offsets) > 0, kinds, Kind.PUNCTUATION).tolist()


def sentences_of(texts: Iterable[str], rules: int = LATEST_RULES, vocabulary: Container[str] = ()) -> list[list[str]]:
    """Each text's tokens of every kind, which is what a classifier's networks read.

    With a vocabulary, the disguised forms of its words are undone too.
    """
    if not vocabulary or not rules_of(rules).has_readings:
        return list(tokenize_all(texts, set(Kind), rules))
    sentences = []
    for chunk in _chunks(texts):
        words, offsets = as_meant(
            chunk, rules, lambda readings: WRITTEN * np.array([each in vocabulary for each in readings.strings()])
        )
        strings = words.strings()
        sentences += [strings[start:end] for start, end in pairwise(offsets.tolist())]
    return sentences


def written_forms(texts: Sequence[str], rules: int) -> list[list[str]]:
    """The same tokens, as they were written."""
    found = scan(texts, rules)
    spans, ends = found.spans.tolist(), pairwise(found.offsets.tolist())
    return [[text[slice(*span)] for span in spans[slice(*own)]] for text, own in zip(texts, ends, strict=True)]


def tokenize_all(
    texts: Iterable[str], kinds: Collection[Kind] = ALL_BUT_PUNCTUATION, rules: int = LATEST_RULES
) -> Iterator[list[str]]:
    """Each text's tokens of these kinds, with no offsets. Far faster than `tokenize` in a loop."""
    is_wanted = np.array([kind in kinds for kind in Kind])
    for found in (scan(chunk, rules) for chunk in _chunks(texts)):
        strings, wanted = found.words.strings(), is_wanted[found.kinds].tolist()
        for start, end in pairwise(found.offsets.tolist()):
            yield list(compress(strings[start:end], wanted[start:end]))


def joined_words(texts: Iterable[str], rules: int) -> Iterator[str]:
    """The same as `tokenize_all` gives by default, as one string with a space after each token."""
    for found in (scan(chunk, rules) for chunk in _chunks(texts)):
        sizes, is_wanted = np.diff(found.starts), found.kinds != Kind.PUNCTUATION
        whole = found.characters[is_wanted.repeat(sizes)].tobytes().decode("utf-32-le")
        ends = np.append(0, (sizes * is_wanted).cumsum())[found.offsets]
        yield from (whole[start:end] for start, end in pairwise(ends.tolist()))


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """A few at a time, as the compiled code asks for far more room than its texts fill."""
    remaining = iter(texts)
    while chunk := list(islice(remaining, _TEXTS_PER_SCAN)):
        yield chunk
