"""Which texts may hold one of some words. It must cost far less than cutting them into tokens.

One compiled pass hashes each piece and chain, in a way that case, accents and digits for letters do not change.
A text that may hold any other disguise is odd, and always passes. A property test holds that no match is lost.
"""

from collections.abc import Sequence
from functools import cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.index import ABSENT, Index
from khichdi.model.rules import TEXT_RULES
from khichdi.model.rules.automaton import (
    GIVE_CHAIN,
    GIVE_PIECE,
    IS_ODD,
    IS_UNMET,
    START_CHAIN,
    START_PIECE,
    STATE_AT,
    Part,
    steps,
)
from khichdi.text.characters import Role, RuleBook, equal_spellings, fold, role_of
from khichdi.text.markup import OPENINGS
from khichdi.text.words import SPACE, end_to_end
from khichdi_kernels.compiling import text_kernel

_PUNCTUATION = {".": Part.DOT} | dict.fromkeys("-_~^'", Part.GLUE) | dict.fromkeys("!+", Part.SYMBOL)
_PUNCTUATION |= dict.fromkeys([*"*#$", *map(chr, OPENINGS)], Part.ODD) | {"@": Part.LETTER}
_PARTS = {Role.LETTER: Part.LETTER, Role.DIGIT: Part.LETTER, Role.SIGN: Part.SIGN, Role.SPACE: Part.SPACE}
_PARTS |= dict.fromkeys([Role.PICTOGRAPH, Role.SKIN_TONE, Role.FLAG_HALF], Part.EMOJI)
_AS_LETTERS = str.maketrans("@451037", "aasioet")
_MULTIPLIER, _CHAIN_SEED = 0x9E3779B97F4A7C15, np.uint64(1 << 32)
# Two characters in a row are odd if the first opens and the second closes the same kind of pair.
_ASCII_THEN_OTHER, _LETTER_THEN_AT, _SPELLING_BITS = 1 << 62, 1 << 61, 61
# By code point: twice its part; a hash's factor and addend; the pairs that it opens, and closes. Filled when first met.
_PART, _FACTOR, _ADDEND, _OPENS, _CLOSES = range(5)
_TABLE = np.zeros((0x110000, 5), np.uint64)


class Sieve:
    def __init__(self, tokens: Sequence[str]) -> None:
        """A token is known by its last hash, as written and as stretched. One that has none makes its text odd."""
        forms = _hashed(tokens), _hashed(tokens, all_chains=True)
        self._index = Index(np.union1d(*(keys[offsets[1:][np.diff(offsets) > 0] - 1] for keys, offsets, _ in forms)))

    def passing(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """The numbers of the texts that need a closer look."""
        keys, offsets, passes = _hashed(texts)
        passes[offsets.searchsorted(np.flatnonzero(self._index.find(keys) != ABSENT), "right") - 1] = True
        return np.flatnonzero(passes)


def _hashed(texts: Sequence[str], *, all_chains: bool = False) -> tuple[NDArray, NDArray, NDArray]:
    """The hashes of all pieces, chains and emoji; each text's first hash; and whether each text is odd."""
    codes, lengths = end_to_end(texts)
    keys, offsets = np.empty(2 * len(codes) + 2, np.uint64), np.zeros(len(lengths) + 1, np.int64)
    actions = np.empty(len(lengths), np.uint64)
    _hash_all(codes, lengths, _TABLE, steps(all_chains=all_chains), keys, offsets, actions)
    if not (actions & IS_UNMET).any():
        return keys[: offsets[-1]], offsets, actions & IS_ODD > 0
    for code in np.union1d(codes[_TABLE[codes, _PART] == Part.UNMET], SPACE).tolist():
        part, *rest = _row_of(chr(code))
        _TABLE[code, _FACTOR:] = rest
        _TABLE[code, _PART] = 2 * part  # last: other threads take it as the sign that the row is whole
    return _hashed(texts, all_chains=all_chains)


def _row_of(character: str) -> tuple[int, ...]:
    """The hash takes a character's folded parts in one step, so that composed and decomposed forms agree."""
    folded = fold(character, TEXT_RULES)
    kept = [each for each in folded if role_of(each, TEXT_RULES) not in (Role.ACCENT, Role.JOINER)]
    part, (firsts, seconds), factor, addend = _part_of(character, kept), _spelling_pairs(), 1, 0
    for each in "".join(kept).translate(_AS_LETTERS) if part < Part.NOTHING else "":
        factor, addend = factor * _MULTIPLIER % 2**64, (addend + ord(each)) * _MULTIPLIER % 2**64
    opens, closes = firsts.get(kept[-1], 0) if kept else _ASCII_THEN_OTHER - 1, seconds.get(folded[:1], 0)
    if part in (Part.LETTER, Part.SIGN):  # a link or an @name ends where ASCII does
        opens |= _LETTER_THEN_AT | _ASCII_THEN_OTHER * kept[-1].isascii()
        closes |= _LETTER_THEN_AT * (kept[0] == "@") | _ASCII_THEN_OTHER * (not kept[0].isascii())
    return part, factor, addend, opens, closes


def _part_of(character: str, kept: list[str]) -> Part:
    if not _look_alikes().isdisjoint([character, *kept]):
        return Part.ODD
    parts = [_PARTS.get(role_of(each, TEXT_RULES)) or _PUNCTUATION.get(each, Part.BREAK) for each in kept]
    if len(parts) < 2 or set(parts) <= {Part.LETTER, Part.SIGN}:
        return min(parts, default=Part.NOTHING)
    return Part.BREAK if set(parts) == {Part.DOT} else Part.ODD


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


@text_kernel
def _hash_all(
    codes: NDArray, lengths: NDArray, table: NDArray, steps: NDArray, keys: NDArray, offsets: NDArray, actions: NDArray
) -> None:
    """Fill in the hashes, each text's first, and all the actions that each text's steps took."""
    read, zero, one = 0, np.uint64(0), np.uint64(1)
    count = piece = chain = last = zero
    for text, length in enumerate(lengths):
        step = taken = opened = odd_pairs = zero
        for at in range(read, read + length + 1):
            code = np.uint64(codes[np.uint64(at)] if at < read + length else SPACE)
            factor, addend = table[code, _FACTOR], table[code, _ADDEND]
            is_repeat = np.uint64(addend == last)
            step = steps[(step >> np.uint64(STATE_AT)) + table[code, _PART] + is_repeat]
            keys[count], keys[count + one] = piece, chain
            count += (step & np.uint64(GIVE_PIECE)) + (step & np.uint64(GIVE_CHAIN)) // np.uint64(GIVE_CHAIN)
            piece = (zero if step & np.uint64(START_PIECE) else piece) * factor + addend
            longer = chain if is_repeat else chain * factor + addend
            chain = _CHAIN_SEED * factor + addend if step & np.uint64(START_CHAIN) else longer
            last, taken = addend if addend else last, taken | step
            opened, odd_pairs = table[code, _OPENS], odd_pairs | opened & table[code, _CLOSES]
        offsets[text + 1], actions[text], read = count, taken | np.uint64(IS_ODD if odd_pairs else 0), read + length
