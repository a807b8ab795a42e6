"""Which texts may hold one of some words. It must cost far less than cutting them into tokens.

One compiled pass hashes each run of letters, in a way that case, accents, repeats and digits for letters do not change.
A text that may hold any other disguise always passes. A property test holds that no text is lost.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.index import ABSENT, Index
from khichdi.model.rules import TEXT_RULES
from khichdi.text.characters import Role, RuleBook, equal_spellings, fold, role_of
from khichdi.text.markup import OPENINGS
from khichdi.text.words import SPACE, end_to_end
from khichdi_kernels.compiling import compiled


class _Part(IntEnum):
    """What a character does. A piece is a run of the first two, and a chain is pieces joined by DOT or GLUE."""

    UNMET = 0
    LETTER = 1
    SIGN = 2
    NOTHING = 3
    EMOJI = 4
    SPACE = 5
    DOT = 6
    GLUE = 7
    SYMBOL = 8  # within a chain it may stand for a letter
    BREAK = 9
    ODD = 10  # it may be markup, a mask, a hashtag or a look-alike


_PUNCTUATION = {".": _Part.DOT} | dict.fromkeys("-_~^'", _Part.GLUE) | dict.fromkeys("!+", _Part.SYMBOL)
_PUNCTUATION |= dict.fromkeys([*"*#$", *map(chr, OPENINGS)], _Part.ODD) | {"@": _Part.LETTER}
_PARTS = {Role.LETTER: _Part.LETTER, Role.DIGIT: _Part.LETTER, Role.SIGN: _Part.SIGN, Role.SPACE: _Part.SPACE}
_PARTS |= dict.fromkeys([Role.PICTOGRAPH, Role.SKIN_TONE, Role.FLAG_HALF], _Part.EMOJI)
_AS_LETTERS = str.maketrans("@451037", "aasioet")
_MULTIPLIER = 0x9E3779B97F4A7C15
_FEWEST_SPACED = 3  # lone letters, for a word that is spelled out
# Two characters in a row are odd if the first opens and the second closes the same kind of pair.
_ASCII_THEN_OTHER, _LETTER_THEN_AT, _SPELLING_BITS = 1 << 62, 1 << 61, 61
# By code point: its part; a hash's factor and addend; the pairs that it opens, and closes. Filled as they are met.
_PART, _FACTOR, _ADDEND, _OPENS, _CLOSES = range(5)
_TABLE = np.zeros((0x110000, 5), np.uint64)


class Sieve:
    def __init__(self, tokens: Sequence[str]) -> None:
        keys, offsets, _ = _hashed(tokens)
        self._passes_all = not np.diff(offsets).all()  # a token with no letter has no hash
        self._index = Index(np.unique(keys[offsets[:-1][np.diff(offsets) > 0]]))

    def passing(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """The numbers of the texts that need a closer look."""
        keys, offsets, passes = _hashed(texts)
        passes[offsets.searchsorted(np.flatnonzero(self._index.find(keys) != ABSENT), "right") - 1] = True
        return np.flatnonzero(passes | self._passes_all)


def _hashed(texts: Sequence[str]) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.bool_]]:
    """The hashes of all pieces, chains and emoji; each text's first hash; and whether each text is odd."""
    codes, lengths = end_to_end(texts)
    keys, offsets, is_odd, has_unmet = _hash_all(codes, lengths, _TABLE)
    if not has_unmet:
        return keys, offsets, is_odd
    for code in np.unique(codes[_TABLE[codes, _PART] == _Part.UNMET]).tolist():
        part, *rest = _row_of(chr(code))
        _TABLE[code, _FACTOR:] = rest
        _TABLE[code, _PART] = part  # last: other threads take it as the sign that the row is whole
    return _hash_all(codes, lengths, _TABLE)[:3]


def _row_of(character: str) -> tuple[int, ...]:
    """The hash takes a character's folded parts in one step, so that composed and decomposed forms agree."""
    folded = fold(character, TEXT_RULES)
    kept = [each for each in folded if role_of(each, TEXT_RULES) not in (Role.ACCENT, Role.JOINER)]
    factor, addend = 1, 0
    for each in "".join(kept).translate(_AS_LETTERS):
        factor, addend = factor * _MULTIPLIER % 2**64, (addend + ord(each)) * _MULTIPLIER % 2**64
    part, (firsts, seconds) = _part_of(character, kept), _spelling_pairs()
    opens, closes = firsts.get("".join(kept[-1:]), 0), seconds.get(folded[:1], 0)
    if part in (_Part.LETTER, _Part.SIGN):  # a link or an @name ends where ASCII does
        opens |= _LETTER_THEN_AT | _ASCII_THEN_OTHER * kept[-1].isascii()
        closes |= _LETTER_THEN_AT * (kept[0] == "@") | _ASCII_THEN_OTHER * (not kept[0].isascii())
    return part, factor, addend, opens, closes


def _part_of(character: str, kept: list[str]) -> _Part:
    if not _look_alikes().isdisjoint([character, *kept]):
        return _Part.ODD
    parts = [_PARTS.get(role_of(each, TEXT_RULES)) or _PUNCTUATION.get(each, _Part.BREAK) for each in kept]
    if len(parts) < 2 or set(parts) <= {_Part.LETTER, _Part.SIGN}:
        return min(parts, default=_Part.NOTHING)
    return _Part.BREAK if set(parts) == {_Part.DOT} else _Part.ODD


@cache
def _look_alikes() -> frozenset[str]:
    return frozenset(map(chr, np.flatnonzero(RuleBook(TEXT_RULES).covering(np.zeros(0, np.uint32)).latin)))


@cache
def _spelling_pairs() -> tuple[dict[str, int], dict[str, int]]:
    """The bits of the last two characters of each spelling that the text rules rewrite, and Unicode does not."""
    firsts, seconds = dict[str, int](), dict[str, int]()
    for typed, meant in equal_spellings(TEXT_RULES).items():
        if normalize("NFD", typed) != normalize("NFD", meant):
            first, second = list(normalize("NFD", typed)[-2:])
            seconds[second] = seconds.get(second, 0) | firsts.setdefault(first, 1 << len(firsts) % _SPELLING_BITS)
    return firsts, seconds


@compiled(nogil=True)
def _hash_all(codes: NDArray, lengths: NDArray, table: NDArray) -> tuple[NDArray, NDArray, NDArray, bool]:
    keys, offsets = np.empty(len(codes) + 1, np.uint64), np.zeros(len(lengths) + 1, np.int64)
    is_odd, zero, half = np.zeros(len(lengths), np.bool_), np.uint64(0), np.uint64(32)
    at, count, has_unmet = 0, 0, False
    for text, length in enumerate(lengths):
        end, lone, gap, has_symbol, is_spaced = at + length, 0, 0, False, True
        chain = last = opened = odd = zero
        while at < end:
            code = np.uint64(codes[np.uint64(at)])
            part = table[code, _PART]
            if part != _Part.LETTER.value and part != _Part.SIGN.value:
                at += 1
                if part == _Part.NOTHING.value:
                    continue
                if part == _Part.EMOJI.value:
                    keys[count], count = table[code, _ADDEND] ^ table[code, _ADDEND] >> half, count + 1
                has_unmet |= part == _Part.UNMET.value
                odd |= np.uint64(part == _Part.ODD.value)
                if not _Part.DOT.value <= part <= _Part.SYMBOL.value or (gap and part == _Part.DOT.value):
                    chain = last = zero
                gap, is_spaced = gap + 1, is_spaced | (code == SPACE)
                has_symbol |= part == _Part.SYMBOL.value
                continue
            piece, letters, opened, is_chained = zero, 0, zero, chain != zero
            while at < end:
                code = np.uint64(codes[np.uint64(at)])
                part, factor, addend = table[code, _PART], table[code, _FACTOR], table[code, _ADDEND]
                if not _Part.LETTER.value <= part <= _Part.NOTHING.value:
                    break
                odd, at = odd | opened & table[code, _CLOSES], at + 1
                if part != _Part.NOTHING.value:
                    piece = piece * factor + addend if (addend != last) | (piece == zero) else piece
                    chain = chain * factor + addend if addend != last else chain
                    last, opened, letters = addend, table[code, _OPENS], letters + (part == _Part.LETTER.value)
            keys[count], keys[count + 1] = piece ^ piece >> half, chain ^ chain >> half
            count, lone = count + 1 + is_chained, lone + 1 if letters == 1 else 0
            odd |= np.uint64((is_chained & has_symbol) | (lone >= (_FEWEST_SPACED if is_spaced else 2)))
            gap, has_symbol, is_spaced = 0, False, False
        offsets[text + 1], is_odd[text] = count, odd != zero
    return keys[:count], offsets, is_odd, has_unmet
