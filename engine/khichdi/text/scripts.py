"""Which of the scripts that have a sound key a text is mainly in. It must cost far less than cutting it into tokens."""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches
from khichdi.text.markup import without_markup
from khichdi.text.words import CAPITAL_A, LAST_ASCII, SMALL_A, SPACE
from khichdi.text.writing_systems import BLOCK_BITS, INDIC, LATIN, SOUNDED
from khichdi_kernels.compiling import helper, text_kernel

INDIC_SCRIPTS = tuple(script.name for script in INDIC)
SCRIPTS = tuple(script.name for script in SOUNDED)
NO_SCRIPT = len(SCRIPTS)
_LATIN = SCRIPTS.index(LATIN)
_BY_BLOCK = np.full(0x110000 >> BLOCK_BITS, NO_SCRIPT, np.uint8)
for _number, _script in enumerate(SOUNDED):
    _BY_BLOCK[np.array(_script.blocks) >> BLOCK_BITS] = _number
_NO_WORD = tuple(b"@#/")  # what follows is a name, a hashtag or a link, which are Latin in any language


def is_outside(texts: Sequence[str], scripts: Collection[str]) -> NDArray[np.bool_]:
    """For each text, whether it is mainly in one of the other scripts."""
    is_other = _all_but(tuple(scripts))
    return is_other[_main_scripts(texts, is_other)]


def main_scripts(texts: Sequence[str]) -> NDArray[np.int64]:
    """For each text, the number in SCRIPTS of the one with the most letters, or NO_SCRIPT."""
    return _main_scripts(texts, np.ones(NO_SCRIPT + 1, np.bool_))


@cache
def _all_but(scripts: tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([*(script not in scripts for script in SCRIPTS), False])


def _main_scripts(texts: Sequence[str], is_sought: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A text with no letter of a sought script may get NO_SCRIPT."""
    scripts = np.empty(len(texts), np.int64)
    counts = np.empty(NO_SCRIPT + 1, np.int64)
    plain = without_markup(texts, Switches().undoes_spoilers)  # shared with the scan. Bars change no count
    _count_letters(*plain, _BY_BLOCK, is_sought, counts, scripts)
    return scripts


@text_kernel
def _count_letters(
    code_points: NDArray, lengths: NDArray, by_block: NDArray, is_sought: NDArray, counts: NDArray, scripts: NDArray
) -> None:
    read, likely_block = 0, np.uint32(0)
    for text, length in enumerate(lengths):
        codes = code_points[read : read + length]
        read += length
        scripts[text] = NO_SCRIPT
        bits = np.uint32(0)
        for at in range(len(codes)):  # by index, which the compiler turns into vector code
            bits = np.uint32(bits | codes[at])
        if bits > LAST_ASCII and by_block[likely_block] != NO_SCRIPT and _is_mostly_in(codes, likely_block):
            scripts[text] = by_block[likely_block]
            continue
        has_any = is_sought[_LATIN]
        for at in range(len(codes) if bits > LAST_ASCII and not has_any else 0):
            has_any |= is_sought[by_block[codes[at] >> BLOCK_BITS]]
        if not has_any:
            continue
        for script in range(NO_SCRIPT):
            counts[script] = 0
        is_word = True
        latin = most = 0
        for code in codes:
            if code > LAST_ASCII:
                counts[by_block[code >> BLOCK_BITS]] += 1
            is_word = (is_word | (code <= SPACE) | (code > LAST_ASCII)) & (code not in _NO_WORD)
            is_latin_letter = np.uint32((code | 0x20) - SMALL_A) < 26  # that bit makes a capital small
            latin += is_word & is_latin_letter
        counts[_LATIN] += latin
        for script in range(NO_SCRIPT):
            if counts[script] > most:
                scripts[text], most = script, counts[script]
        if bits > LAST_ASCII and by_block[codes[len(codes) // 2] >> BLOCK_BITS] != NO_SCRIPT:
            likely_block = np.uint32(codes[len(codes) // 2] >> BLOCK_BITS)


@helper
def _is_mostly_in(codes: NDArray, block: np.uint32) -> bool:
    """Whether this block outnumbers all else that may be a letter. Most texts are in the script of the one before."""
    lead = np.int32(0)
    for at in range(len(codes)):  # by index, which the compiler turns into vector code
        is_inside = np.uint32(codes[at] >> BLOCK_BITS) == block
        lead = np.int32(lead + 2 * is_inside - (codes[at] >= CAPITAL_A))
    return int(lead) > 0
