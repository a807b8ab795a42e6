"""The scanner's way with the many tokens that no rule touches: plain words, and punctuation."""

import numpy as np
from numpy.typing import NDArray

from khichdi.text.characters import Role
from khichdi.text.compounds import has_later_capital
from khichdi.text.folding import Line
from khichdi.text.scans import Kind, Scan, note_token
from khichdi.text.words import DOT, LAST_ASCII, SPACE
from khichdi_kernels.compiling import helper

_AT, _UNDERSCORE, _APOSTROPHE, _COLON, _HASH = map(ord, "@_':#")
_LONGEST_OPENING = len("pic")  # of a link, before its first dot


@helper
def cut_plain_tokens(
    line: Line, start: int, original: NDArray, may_have_names: bool, roles: NDArray, found: Scan, tokens: int
) -> tuple[int, int]:
    """Take as many as follow each other. Returns the end of the last, or else `start`, and the new count of tokens."""
    codes = line.codes
    done = start
    written = found.starts[np.uint64(tokens)]
    while start < len(codes) - 1:
        code = codes[np.uint64(start)]
        if roles[code] == Role.PUNCTUATION.value and code != _AT:
            found.characters[np.uint64(written)] = code
            kind, end = Kind.PUNCTUATION.value, start + 1
        else:
            kind, end = Kind.WORD.value, _copy_word(codes, start, roles, found.characters, written)
            if end == start or (may_have_names and _may_be_name(line, start, end, original)):
                break
        written += end - start + 1
        found.characters[np.uint64(written - 1)] = SPACE
        span = line.starts[np.uint64(start)], line.ends[np.uint64(end - 1)]
        note_token(found, tokens, kind, span, written, True)
        tokens += 1
        done = end
        following = codes[np.uint64(end)]
        if (code == _HASH) | (following == _UNDERSCORE):
            break
        start = end + (following == SPACE)
    return done, tokens


@helper
def _copy_word(codes: NDArray, start: int, roles: NDArray, characters: NDArray, written: int) -> int:
    """Returns its end if it is a plain word, and else its start."""
    end = start
    shift = written - start
    before = before_that = np.uint32(0)
    while True:  # the line ends in a space
        code = codes[np.uint64(end)]
        is_third_in_a_row = code == before_that and code == before
        if roles[code] > Role.SIGN.value or is_third_in_a_row:
            break
        characters[np.uint64(shift + end)] = code
        before, before_that = code, before
        end += 1
    role = roles[code]
    if role == Role.SPACE.value:
        return end if end > start + 1 else start
    letters = 0
    for at in range(start, end):
        letters += roles[codes[np.uint64(at)]] == Role.LETTER.value
    # A lone letter may open a word that is spelled out, and a short word a link.
    is_closed = role > Role.DIGIT.value and code != _APOSTROPHE and code != _COLON
    return end if is_closed and letters > (_LONGEST_OPENING if code == DOT else 1) else start


@helper
def _may_be_name(line: Line, start: int, end: int, original: NDArray) -> bool:
    last = np.uint64(end - 1)
    return line.codes[last] < LAST_ASCII and has_later_capital(original, line.starts[np.uint64(start)], line.ends[last])
