"""The scanner's rules against two disguises: letters from another alphabet, and a word spelled out letter by letter."""

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches
from khichdi.text.character_tables import Tables
from khichdi.text.characters import Role
from khichdi.text.words import LAST_ASCII, SMALL_A, SMALL_Z, SPACE
from khichdi_kernels.compiling import helper, routine

_JOINING_SYMBOLS = tuple(map(ord, ".-_*+~·•/|"))
_GAP_FILLERS = (*_JOINING_SYMBOLS, SPACE)
_WIDEST_GAP = 3
_LONG_RUN = 4  # letters
_SEPARATORS = ord("|"), ord("/")  # typed for a danda, or for "or"
_ONE_LETTER_WORDS = tuple(b"aimnruy")  # as in "y r u a fool"
_ONLY_AS_CAPITALS = tuple(map(ord, "вкмнтьβεζηκμτ"))


@helper
def has_look_alikes(codes: NDArray, places: NDArray, text: NDArray, tables: Tables, switches: Switches) -> bool:
    """For a text with a letter in their range. `places` are the characters' in the original text."""
    if not switches.spares_other_alphabets:
        return True
    return _mixes_alphabets(codes, tables) or _all_deceive(codes, places, text, tables)


@routine
def _mixes_alphabets(codes: NDArray, tables: Tables) -> bool:
    """Whether a look-alike touches a letter of another alphabet, as none does in honest Russian or Greek."""
    before = codes[0]
    for code in codes:
        low, high = min(before, code), max(before, code)
        if code not in _JOINING_SYMBOLS:
            before = code
        is_look_alike = high < len(tables.latin) and tables.latin[high] > 0
        if is_look_alike and tables.roles[low] == Role.LETTER.value and low >> 8 != high >> 8:
            return True
    return False


@routine
def _all_deceive(codes: NDArray, places: NDArray, text: NDArray, tables: Tables) -> bool:
    """Whether there are several letters of those alphabets, and every one would pass for Latin on a screen."""
    count = 0
    for at, code in enumerate(codes):
        if 0xFF < code < len(tables.latin):
            if not tables.latin[code] or text[places[at]] in _ONLY_AS_CAPITALS:
                return False
            count += 1
    return count >= _LONG_RUN


@routine
def to_latin(word: NDArray, places: NDArray, text: NDArray, tables: Tables) -> None:
    """In place, if the word has only ASCII and look-alikes."""
    for at, code in enumerate(word):
        if code > LAST_ASCII and not _latin(code, text[places[at]], tables):
            return
    for at, code in enumerate(word):
        if code > LAST_ASCII:
            word[at] = _latin(code, text[places[at]], tables)


@routine
def _latin(code: int, original: int, tables: Tables) -> np.uint8:
    """Or zero. The original comes first: a Greek capital and its small letter may look like different ones."""
    if original < len(tables.latin) and tables.latin[original]:
        return tables.latin[original]
    return tables.latin[code] if code < len(tables.latin) else np.uint8(0)


@routine
def spelled_out_end(codes: NDArray, start: int, roles: NDArray, switches: Switches) -> int:
    """The end of lone letters with symbols or spaces between them, as in i.d.i.o.t; or zero."""
    end = _letter_end(codes, start, roles)
    if not end or end == len(codes):
        return 0
    if codes[end] not in _JOINING_SYMBOLS:
        return _spaced_run_end(codes, start, roles) if switches.joins_spaced_letters else 0
    parts_words = switches.reads_bar_as_danda and codes[start] > LAST_ASCII and codes[end] in _SEPARATORS
    long_end = _long_run_end(codes, end, roles)
    return long_end if long_end or parts_words else _short_run_end(codes, start, end, roles)


@routine
def _spaced_run_end(codes: NDArray, start: int, roles: NDArray) -> int:
    """Only of Latin letters: in Indic scripts many words have one syllable."""
    if start >= 4 and codes[start - 1] == codes[start - 3] == SPACE:
        first, second = codes[start - 4], codes[start - 2]
        if min(first, second) >= SMALL_A and max(first, second) <= SMALL_Z:
            return 0  # the lone letter before found no run here. To look again from each would take quadratic time
    at, is_chat = start, True
    while at < len(codes) and SMALL_A <= codes[at] <= SMALL_Z and _letter_end(codes, at, roles) == at + 1:
        is_chat = is_chat and codes[at] in _ONE_LETTER_WORDS
        at += 2
        if at > len(codes) or codes[at - 1] != SPACE:
            break
    return at - 1 if at - start >= 2 * _LONG_RUN and not is_chat else 0


@routine
def _long_run_end(codes: NDArray, end: int, roles: NDArray) -> int:
    """Many lone letters are a word whatever follows them, if their gaps are equally wide, as in i..d//i--o. t"""
    letters, gap = 1, 0
    while end < len(codes) and codes[end] in _JOINING_SYMBOLS:
        at = end + 1
        while at < min(end + _WIDEST_GAP, len(codes)) and codes[at] in _GAP_FILLERS:
            at += 1
        after = _letter_end(codes, at, roles) if at < len(codes) else 0
        if not after or gap not in (0, at - end):
            break
        letters += 1
        gap = at - end
        end = after
    return end if letters >= _LONG_RUN else 0


@routine
def _short_run_end(codes: NDArray, start: int, end: int, roles: NDArray) -> int:
    """A few need one symbol throughout, which joins no longer word as it does in m.s.dhoni or a_b_test."""
    symbol, first_end = codes[end], end
    if start > 1 and codes[start - 1] == symbol and is_wordlike(roles[codes[start - 2]]):
        return 0
    while end and end + 1 < len(codes) and codes[end] == symbol and is_wordlike(roles[codes[end + 1]]):
        end = _letter_end(codes, end + 1, roles)
    return end if end > first_end else 0


@routine
def _letter_end(codes: NDArray, start: int, roles: NDArray) -> int:
    """The end of a letter and its signs, if they are a whole word; or zero."""
    end = start + 1
    while end < len(codes) and roles[codes[end]] == Role.SIGN.value:
        end += 1
    is_lone = end == len(codes) or not is_wordlike(roles[codes[end]])
    return end if is_lone and roles[codes[start]] == Role.LETTER.value else 0


@routine
def is_wordlike(role: int) -> bool:
    return Role.LETTER.value <= role <= Role.DIGIT.value
