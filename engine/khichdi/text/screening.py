"""One compiled pass over raw texts, far quicker than the scanner's, to find the few that need a closer look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.damage import OTHER_STARS
from khichdi.text.garbled_runs import GUESSED
from khichdi.text.words import end_to_end
from khichdi_kernels.compiling import text_kernel

# Letters past the Latin ones. Emoji, punctuation and fancy Latin letters lie between and beyond these ranges.
PAST_LATIN = ["\u0370-\u1cff", "\u2c80-\ud7ff", "\uf900-\ufdff", "\ufe70-\ufefc", "\U00010000-\U0001cfff"]
_SPACE, _ASCII, _INDIC, _FOREIGN, _DEBRIS, _MASK = (1 << bit for bit in range(6))
_ESCAPE, _AFTER_ESCAPE, _IN_PAIRS, _QUESTION, _PAUSE = (1 << bit for bit in range(6, 11))
_CLASSES = {
    _SPACE: ["\t-\r", " "],
    _ASCII: ["A-Z", "a-z"],
    _INDIC: ["\u0621-\u064a", "\u0671-\u06d3", "\u0900-\u0963", "\u0981-\u0dff"],
    _FOREIGN: PAST_LATIN,
    _DEBRIS: ["\\", "\ufffd", GUESSED, "‡", "Ã", "Î-Û", "à-í"],
    _MASK: ["*", "#", *OTHER_STARS],
    _ESCAPE: ["%", "=", "<"],
    _AFTER_ESCAPE: ["C-E", "c-e", "U", "u", "2"],
    _IN_PAIRS: ["@", "$", "%", "&"],
    _QUESTION: ["?"],
    _PAUSE: [" ", ",", ".", "!"],
}
_SHORTEST_SAMPLE, _LONGEST_SAMPLE = 2, 30
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _classes_by_code_point() -> NDArray[np.uint16]:
    table = np.zeros(0x20000, np.uint16)
    for bit, ranges in _CLASSES.items():
        for characters in ranges:
            table[ord(characters[0]) : ord(characters[-1]) + 1] |= bit
    return table


_TABLE = _classes_by_code_point()


class Screening(NamedTuple):
    suspects: list[int]  # the texts with a character that damage would leave, in a place where it would
    # A text's sample is its first plain word, or "". It is not a Latin one if the text has other letters.
    spans: NDArray[np.int64]  # (texts, 2), of the samples
    hashes: NDArray[np.uint64]  # (texts,), of the samples; never zero


def screen(texts: Sequence[str]) -> Screening:
    is_suspect = np.empty(len(texts), np.bool_)
    spans = np.zeros((len(texts), 2), np.int64)
    hashes = np.empty(len(texts), np.uint64)
    _screen(*end_to_end(texts), _TABLE, is_suspect, spans, hashes)
    return Screening(np.flatnonzero(is_suspect).tolist(), spans, hashes)


@text_kernel
def _screen(
    code_points: NDArray, lengths: NDArray, table: NDArray, is_suspect: NDArray, spans: NDArray, hashes: NDArray
) -> None:
    read = 0
    for text, length in enumerate(lengths):
        codes = code_points[read : read + length]
        read += length
        met = 0  # the classes of all characters so far
        doubled = 0  # those that two neighbours had
        before = _SPACE
        hints = False
        for code in codes:
            classes = int(table[code if code < len(table) else 0])
            if classes & _MASK:
                hints |= not before & _SPACE
            if before & _ESCAPE:
                hints |= classes & _AFTER_ESCAPE > 0
            if classes & doubled & _QUESTION:
                hints |= before & _PAUSE > 0
            met |= classes
            doubled |= classes & before
            before = classes
        is_suspect[text] = hints or ((met & _DEBRIS) | (doubled & _IN_PAIRS)) > 0

        # The sample is the first word whose letters all have the wanted class.
        wanted = _INDIC if met & _FOREIGN else _ASCII
        start, shared = 0, wanted
        for at in range(length + 1):
            classes = int(table[codes[at] if codes[at] < len(table) else 0]) if at < length else _SPACE
            if not classes & _SPACE:
                shared &= classes
            elif shared and _SHORTEST_SAMPLE <= at - start <= _LONGEST_SAMPLE:
                spans[text, 0], spans[text, 1] = start, at
                break
            else:
                start, shared = at + 1, wanted
        hashed = _MULTIPLIER
        for at in range(spans[text, 0], spans[text, 1]):
            hashed = (hashed ^ (hashed >> np.uint64(32)) ^ np.uint64(codes[at])) * _MULTIPLIER
        hashes[text] = hashed | np.uint64(1)
