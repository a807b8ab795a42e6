"""Cutting ignored phrases out of a text, and finding the way back to the text as it was."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple


class Shift(NamedTuple):
    """Where a part of a text that is kept starts."""

    after_cuts: int
    before_cuts: int


def without_spans(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, list[Shift]]:
    """The text as a person would leave it, and its parts' places. One space stays, so that no two words join.

    The spans are in the order of their starts, and may overlap.
    """
    parts: list[str] = []
    shifts = []
    size = read = 0
    for start, end in [*spans, (len(text), len(text))]:
        part = text[read:start]
        ends_in_cut = not part  # true of the whole text, once the loop has ended
        follows_word = bool(parts) and not parts[-1][-1].isspace()
        if read > 0 and not follows_word:
            part = part.lstrip()
        if part:
            if follows_word and not part[0].isspace():
                parts.append(" ")
                size += 1
            shifts.append(Shift(size, start - len(part)))
            parts.append(part)
            size += len(part)
        read = max(read, end)
    left = "".join(parts)
    return left.rstrip() if ends_in_cut else left, shifts


def place_before_cuts(place: int, shifts: Sequence[Shift]) -> int:
    """Of one character."""
    shift = shifts[bisect_right(shifts, place, key=attrgetter("after_cuts")) - 1]
    return place + shift.before_cuts - shift.after_cuts
