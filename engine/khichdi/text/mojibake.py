"""Repairing mojibake: UTF-8 that was read as cp1252, Latin-1 or Mac Roman, once or twice, in all of a text or a part.

It comes before the text rules, and so holds for every version of them.
"""

import re
from array import array
from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from khichdi.text.garbled_runs import GUESSED, Edit, edits_of
from khichdi.text.words import Batch, end_to_end, once_a_batch
from khichdi_kernels.compiling import helper, text_kernel

_MOST_ROUNDS = 3
_FIRST_LEAD, _LAST_LEAD, _MAC_LEAD = map(ord, "Âô‡")
_SUSPECT = re.compile("[Â-ô‡][^\0-\x7f]")


class Settled(str):
    """A text that is not to be repaired: it has been already, or its user said not to."""

    written: str
    places: Sequence[int]  # for each character and for the end, where that is in the written text

    @classmethod
    def of(cls, text: str, written: str, places: Sequence[int]) -> "Settled":
        settled = cls(text)
        settled.written, settled.places = written, places
        return settled


def repaired(text: str) -> str:
    """With its mojibake undone. A text that has none is returned as it is."""
    if text.isascii() or isinstance(text, Settled) or not _SUSPECT.search(text):
        return text
    mended = text
    places = array("i", range(len(text) + 1))
    for _ in range(_MOST_ROUNDS):
        edits = list(edits_of(mended))
        if not edits:
            break
        mended, places = _edited(mended, places, edits)
    return text if mended is text else Settled.of(mended, text, places)


def unrepaired(text: str) -> str:
    """The same text, which `repaired` will leave alone."""
    return Settled.of(text, text, range(len(text) + 1)) if _SUSPECT.search(text) else text


@overload
def repaired_all(texts: Batch) -> Batch: ...
@overload
def repaired_all(texts: Sequence[str]) -> Sequence[str]: ...
def repaired_all(texts: Sequence[str]) -> Sequence[str]:
    """A clean `Batch` is returned as it is, which costs next to nothing."""
    if not isinstance(texts, Batch):
        return list(map(repaired, texts))
    return _repaired_batch(texts) or texts


def as_written(text: str) -> str:
    return text.written if isinstance(text, Settled) else text


def written_span(text: str, start: int, end: int) -> tuple[str, int, int]:
    """For a part of a repaired text: that part as it was written, and its start and end there."""
    if isinstance(text, Settled):
        if text.startswith(GUESSED, end):
            end += len(GUESSED)
        start, end = text.places[start], text.places[end]
    return as_written(text)[start:end], start, end


@once_a_batch
def _repaired_batch(texts: Sequence[str]) -> Batch | None:
    """None if they are clean, as a batch that held itself would be freed late."""
    is_suspect = np.zeros(len(texts), np.bool_)
    _find_suspects(*end_to_end(texts), is_suspect)
    suspects = is_suspect.nonzero()[0].tolist()
    if not suspects:
        return None
    mended = list(texts)
    for row in suspects:
        mended[row] = repaired(texts[row])
    return None if all(mended[row] is texts[row] for row in suspects) else Batch(mended)


@text_kernel
def _find_suspects(code_points: NDArray, lengths: NDArray, is_suspect: NDArray) -> None:
    if not _has_lead(code_points):  # one long pass is quicker than many short ones
        return
    read = 0
    for text, length in enumerate(lengths):
        is_suspect[text] = _has_lead(code_points[read : read + length])
        read += length


@helper
def _has_lead(codes: NDArray) -> bool:
    """As `_SUSPECT` does."""
    found = False
    for at in range(len(codes) - 1):  # by index, which the compiler turns into vector code
        is_lead = ((codes[at] >= _FIRST_LEAD) & (codes[at] <= _LAST_LEAD)) | (codes[at] == _MAC_LEAD)
        found |= is_lead & (codes[at + 1] > 0x7F)
    return found


def _edited(text: str, places: "array[int]", edits: Sequence[Edit]) -> tuple[str, "array[int]"]:
    """The text with these edits made, and where each of its characters stands in the written text."""
    parts: list[str] = []
    new_places = array("i")
    read = 0
    for start, end, meant in edits:
        parts += [text[read:start], meant]
        new_places += places[read:start]
        new_places.extend([places[start]] * len(meant))
        read = end
    return "".join(parts) + text[read:], new_places + places[read:]
