"""Which of the scripts that have a sound key a text is mainly in. It must cost far less than cutting it into tokens."""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from khichdi.text.markup import OPENINGS, without_markup
from khichdi.text.words import end_to_end
from khichdi_kernels.compiling import compiled

INDIC_SCRIPTS = ("Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Oriya", "Tamil", "Telugu", "Kannada", "Malayalam")
SCRIPTS = ("Latin", "Arabic", *INDIC_SCRIPTS)
NO_SCRIPT = len(SCRIPTS)
_BLOCK_BITS = 7
_BY_BLOCK = np.full(0x110000 >> _BLOCK_BITS, NO_SCRIPT, np.uint8)
_DECORATIVE_LETTERS = 0x1D00, 0x2480, 0xFF00, *range(0x1D400, 0x1D700, 0x80), 0x1F100
_BY_BLOCK[np.array(_DECORATIVE_LETTERS) >> _BLOCK_BITS] = 0
_BY_BLOCK[np.array([0x600, 0x680]) >> _BLOCK_BITS] = 1
_BY_BLOCK[0x900 >> _BLOCK_BITS :][: len(INDIC_SCRIPTS)] = range(2, len(SCRIPTS))
_NO_WORD = tuple(b"@#/")  # what follows is a name, a hashtag or a link, which are Latin in any language


def is_outside(texts: Sequence[str], scripts: Collection[str]) -> NDArray[np.bool_]:
    """For each text, whether it is mainly in one of the other scripts."""
    found = np.ones(len(texts), np.bool_) if "Latin" not in scripts else ~np.fromiter(map(str.isascii, texts), np.bool_)
    is_other = np.array([*(script not in scripts for script in SCRIPTS), False])
    if found.any():
        found[found] = is_other[main_scripts(list(compress(texts, found.tolist())))]
    return found


def main_scripts(texts: Sequence[str]) -> NDArray[np.int64]:
    """For each text, the number in SCRIPTS of the one with the most letters, or NO_SCRIPT."""
    scripts, has_markup = _main_scripts(*end_to_end(texts), _BY_BLOCK)
    if len(rows := np.flatnonzero(has_markup)):
        scripts[rows] = _main_scripts(*without_markup([texts[at] for at in rows.tolist()]), _BY_BLOCK)[0]
    return scripts


@compiled(nogil=True)
def _main_scripts(code_points: NDArray, lengths: NDArray, by_block: NDArray) -> tuple[NDArray, NDArray]:
    """Also whether each text may have markup that changes the answer."""
    has_markup = np.zeros(len(lengths), np.bool_)
    scripts, counts, read = np.full(len(lengths), NO_SCRIPT), np.empty(NO_SCRIPT + 1, np.int64), 0
    for text, length in enumerate(lengths):
        counts[:] = latin = 0
        is_word, codes = True, code_points[read : read + length]
        for code in codes:
            if code > 0x7F:
                counts[by_block[code >> _BLOCK_BITS]] += 1
            is_word = (is_word | (code <= ord(" ")) | (code > 0x7F)) & (code not in _NO_WORD)
            latin += is_word & (np.uint32((code | 0x20) - ord("a")) < 26)
        counts[0], most, read = counts[0] + latin, 0, read + length
        for script in range(NO_SCRIPT):
            if counts[script] > most:
                scripts[text], most = script, counts[script]
        if scripts[text] == 0 or 2 * most <= length:  # markup is ASCII, so it cannot outweigh more
            for code in codes:
                has_markup[text] |= code in OPENINGS
    return scripts, has_markup
