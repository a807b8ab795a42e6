"""The scanner's rules for words written as one: #BakwasMovie, KillAllMuslims, Randhir1985, kill_all.

A disguise such as ChuTiya or chutiy4 is split too. Its parts stay glued, so `readings` can join them again.
"""

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches
from khichdi.text.characters import Role
from khichdi.text.unmasking import is_wordlike
from khichdi.text.words import CAPITAL_A, CAPITAL_Z, SMALL_A, SMALL_Z
from khichdi_kernels.compiling import helper, routine

_UNDERSCORE, _CAPITAL_I, _CAPITAL_M, _SMALL_C = map(ord, "_IMc")
_SHORTEST_NAME = 4  # beside a shorter word a digit is more often a letter or a sound: gr8, 2day, 10th


@helper
def has_inner_capital(text: NDArray) -> bool:
    """A quick test that clears most texts: whether a capital follows a small letter, or stands as in JNUProtest."""
    found = False
    for at in range(len(text) - 2):  # by index, which the compiler turns into vector code
        before, here, after = text[at], text[at + 1], text[at + 2]
        found |= is_capital(here) & (is_small(before) | (is_capital(before) & is_small(after)))
    return found


@helper
def has_later_capital(text: NDArray, start: int, end: int) -> bool:
    """Whether there is one in this span, past its first character."""
    at = start + 1
    while at < end and not is_capital(text[np.uint64(at)]):
        at += 1
    return at < end


@helper
def first_part(
    codes: NDArray, places: NDArray, text: NDArray, roles: NDArray, is_hashtag: bool, switches: Switches
) -> tuple[int, bool]:
    """The length of a word's first part, and whether that is a number. `places` are the codes' in the original text."""
    was_digit = roles[codes[0]] == Role.DIGIT.value
    letters = int(roles[codes[0]] <= Role.SIGN.value)
    at = 1
    while at < len(codes):
        role = roles[codes[np.uint64(at)]]
        is_digit = role == Role.DIGIT.value
        if is_capital(text[np.uint64(places[np.uint64(at)])]):
            if is_hashtag and _opens_hashtag_part(text, places, at):
                break
            if switches.splits_names and _opens_name_part(text, places, at):
                break
        if is_digit != was_digit and switches.splits_names and _borders_number(codes, places, text, roles, at, letters):
            break
        letters += role <= Role.SIGN.value
        was_digit = is_digit
        at += 1
    return at, switches.splits_names and letters == 0


@helper
def past_underscores(codes: NDArray, end: int, roles: NDArray) -> int:
    """Where the next word starts, if only underscores lie between it and the one that ends here; or else `end`."""
    at = end
    while at < len(codes) and codes[at] == _UNDERSCORE:
        at += 1
    return at if at < len(codes) and is_wordlike(roles[codes[at]]) else end


@helper
def _opens_hashtag_part(text: NDArray, places: NDArray, at: int) -> bool:
    """For a capital: #Bakwas|Movie, #JNU|Protest."""
    before, after = _written(text, places, at - 1), _written(text, places, at + 1)
    return at > 1 and (is_small(after) or (is_small(before) and is_capital(after)))


@helper
def _opens_name_part(text: NDArray, places: NDArray, at: int) -> bool:
    """For a capital: Kill|All, Modi|JI, JNU|Protest, I|Hate. But bAkWaS, iPhone, MLAs and McDonald stay whole."""
    if at + 1 == len(places):
        return False
    before = _written(text, places, at - 1)
    if before == _written(text, places, at):  # a stretched letter: YYYou, NOOOooo
        return False
    opens_word = is_small(_written(text, places, at + 1)) and is_small(_written(text, places, at + 2))
    if at == 1:
        return opens_word and before == _CAPITAL_I
    if at == 2 and before == _SMALL_C and _written(text, places, 0) == _CAPITAL_M:
        return False
    closes_word = is_small(before) and is_small(_written(text, places, at - 2))
    return closes_word or (opens_word and (is_small(before) or is_capital(before)))


@routine
def _borders_number(codes: NDArray, places: NDArray, text: NDArray, roles: NDArray, at: int, letters: int) -> bool:
    """Randhir|1985, 99|randeep, Raj|99|Kumar. Digits among letters stay, as in b4kw4s. `letters`: before `at`."""
    if roles[codes[at - 1]] == Role.DIGIT.value:
        opens_word = letters == 0 and roles[codes[at]] == Role.LETTER.value and len(codes) - at >= _SHORTEST_NAME
        return opens_word and (at > 1 or _is_title(text, places, at))
    end = at
    while end < len(codes) and roles[codes[end]] == Role.DIGIT.value:
        end += 1
    if not (end == len(codes) or _is_title(text, places, end)):
        return False
    return letters >= (_SHORTEST_NAME if end == at + 1 else _SHORTEST_NAME - 1)


@routine
def _is_title(text: NDArray, places: NDArray, at: int) -> bool:
    return is_capital(_written(text, places, at)) and is_small(_written(text, places, at + 1))


@helper
def _written(text: NDArray, places: NDArray, at: int) -> int:
    """A character of the word as it was written, or zero past its end."""
    return int(text[places[at]]) if at < len(places) else 0


@helper
def is_capital(code: int) -> bool:
    return (code >= CAPITAL_A) & (code <= CAPITAL_Z)


@helper
def is_small(code: int) -> bool:
    return (code >= SMALL_A) & (code <= SMALL_Z)
