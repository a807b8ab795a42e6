"""Undoing what a web page or an export left in a text: HTML tags, entities, line breaks as \\n, spoiler bars.

Each is overwritten by as many characters as it has, the spare ones invisible, so that offsets still fit the original.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import unescape
from html.entities import html5

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import SPACE, Batch, end_to_end, once_a_batch
from khichdi_kernels.compiling import text_kernel

_TAG, _ENTITY, _ESCAPE, _BAR = b"<&\\|"
_WITHIN_WORDS = "a|b|i|u|em|strong|span|font|sub|sup|small|mark|del|strike|wbr"
_BETWEEN_WORDS = "br|p|div|li|ul|ol|hr|img|h[1-6]|blockquote|pre|code|table|tr|td|th|html|body"
_OPEN, _CLOSE = "(?:<|&lt;)", "(?:>|&gt;)"
# An attribute needs its value, or "a<b and c>d" would be a tag.
_ATTRIBUTES = r"""(?: +[\w-]{1,40}=(?:"[^"]{0,2000}"|'[^']{0,2000}'|[^\s"'<>]{1,2000}+)){0,20}+ */?"""
_MARKUP = re.compile(
    r"(?=[<&\\])(?:"  # which spares most places the three tries
    rf"{_OPEN}/?(?:(?P<inline>{_WITHIN_WORDS})|{_BETWEEN_WORDS}){_ATTRIBUTES}{_CLOSE}"
    r"|&(?:amp;){0,3}(?P<entity>#[0-9]{1,7};|#x[0-9a-f]{1,6};|\w{2,31};)"
    r"|(?P<path>\\(?<=[a-z]:\\)\S*+)|(?-i:\\{1,2}[nrt]))",
    re.IGNORECASE | re.ASCII,
)
# Bars with a space on the inside are double dandas.
_SPOILER = re.compile(r"\|\|(?![\s|])([^|]{1,2000}+)(?<!\s)\|\|")
_IGNORED, _PART_OF_THE_LAST = "\u200b", "\ufe0f"


@once_a_batch
def without_markup(texts: Sequence[str], undoes_spoilers: bool) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """As `end_to_end` gives them."""
    texts = Batch.of(texts)
    codes, lengths = end_to_end(texts)
    suspects = may_have_markup(texts).nonzero()[0].tolist()
    if not suspects:
        return codes, lengths
    ends = lengths.cumsum()
    plain_codes = codes
    for at in suspects:
        plain = _MARKUP.sub(_overwrite, texts[at])
        if undoes_spoilers and "||" in plain:
            plain = _SPOILER.sub(_unspoil, plain)
        if plain == texts[at]:
            continue
        if plain_codes is codes:  # which other steps share
            plain_codes = codes.copy()
        plain_codes[ends[at] - len(plain) : ends[at]] = end_to_end([plain])[0]
    return plain_codes, lengths


@once_a_batch
def may_have_markup(texts: Sequence[str]) -> NDArray[np.bool_]:
    """For each text, whether it has an opening, other than as in "you & me". Few have any."""
    is_suspect = np.empty(len(texts), np.bool_)
    _find_suspects(*end_to_end(texts), is_suspect)
    return is_suspect


@text_kernel
def _find_suspects(code_points: NDArray, lengths: NDArray, is_suspect: NDArray) -> None:
    read = 0
    for text, length in enumerate(lengths):
        codes = code_points[read : read + length]
        read += length
        found = False
        for at in range(len(codes) - 1):  # by index, which the compiler turns into vector code
            code, after = codes[at], codes[at + 1]
            is_opening = (code == _TAG) | (code == _ENTITY) | (code == _ESCAPE)
            found |= (is_opening & (after > SPACE)) | ((code == _BAR) & (after == _BAR))
        is_suspect[text] = found


def _overwrite(found: re.Match[str]) -> str:
    if found.lastgroup == "entity":
        return _entity(found[0], found["entity"])
    if found.lastgroup == "path":
        return found[0]
    filler = _IGNORED if found.lastgroup == "inline" else " "
    return filler * len(found[0])


def _unspoil(found: re.Match[str]) -> str:
    """Bars round a part of a word vanish. Round several words or a verse's number, they part words as dandas do."""
    hidden = found[1]
    bars = "  " if len(hidden.split()) > 1 or hidden.isdecimal() else 2 * _IGNORED
    return bars + hidden + bars


@lru_cache(1000)
def _entity(whole: str, name: str) -> str:
    if name[0] == "#" or name in html5:
        return unescape(f"&{name}").ljust(len(whole), _PART_OF_THE_LAST)
    return whole.replace("&amp;", "&".ljust(len("&amp;"), _PART_OF_THE_LAST))
