"""The scanner's first step: a text's characters in their plain forms, with equal spellings made one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.character_tables import ANY_CONTEXT, CODE_POINT_BITS, NOT_PLAIN, OTHER_ALPHABET, Tables
from khichdi.text.characters import LONGEST_FOLD, LONGEST_SPELLING, Role
from khichdi.text.words import SPACE
from khichdi_kernels.compiling import helper, routine

_CODE_POINT_MASK = (1 << CODE_POINT_BITS) - 1


class Line(NamedTuple):
    """One text in the making: each character, and its start and end in the original.

    A finished line has one more code, a space.
    """

    codes: NDArray[np.uint32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]


@helper
def folded(text: NDArray, room: Line, places: NDArray, tables: Tables) -> tuple[Line, int]:
    """The text's line, and the suspicions that hold of it. `places` counts from zero, as a plain text's starts do."""
    suspicions = _fill_plainly(room.codes, text, tables)
    size, starts, ends = len(text), places, places[1:]
    if suspicions & NOT_PLAIN:
        size, starts, ends = _respell(room, _fold(text, room, tables), tables), room.starts, room.ends
        suspicions &= ~OTHER_ALPHABET  # which may have been dropped, or made
        for code in room.codes[:size]:
            suspicions |= OTHER_ALPHABET * int(0xFF < code < len(tables.latin))
    room.codes[size] = SPACE
    return Line(room.codes[: size + 1], starts, ends), suspicions


@helper
def _fill_plainly(codes: NDArray, text: NDArray, tables: Tables) -> int:
    """Write each character's plain form, which is all that most texts need. Returns the suspicions that hold."""
    found = 0
    context = ANY_CONTEXT
    for at in range(len(text)):
        original = text[at]
        codes[at] = tables.plain[original]
        found |= tables.suspicions[original] & context
        context = tables.contexts[original]
    return found


@routine
def _fold(text: NDArray, line: Line, tables: Tables) -> int:
    """Fill the line with plain characters, marks in Unicode's order. Returns its size."""
    size = 0
    for position, original in enumerate(text):
        for part in range(LONGEST_FOLD):
            code = tables.folds[original, part]
            if code == 0:
                break
            at = size
            # Bounded as in Unicode's stream-safe form, or a heap of marks would take quadratic time.
            while at > max(0, size - 30) and 0 < tables.mark_order[code] < tables.mark_order[line.codes[at - 1]]:
                line.codes[at] = line.codes[at - 1]
                at -= 1
            line.codes[at] = code
            line.starts[size], line.ends[size] = position, position + 1
            size += 1
    return size


@routine
def _respell(line: Line, size: int, tables: Tables) -> int:
    """Rewrite equal spellings and drop what only decorates, in place. Returns the new size."""
    kept = 0
    for read in range(size):
        code, end = line.codes[read], line.ends[read]
        line.codes[kept], line.starts[kept], line.ends[kept] = code, line.starts[read], end
        kept += 1
        while (
            kept > 1 and tables.ends_spelling[line.codes[kept - 1]] & tables.nearly_ends_spelling[line.codes[kept - 2]]
        ):
            rewritten = _rewrite_end(line, kept, tables)
            if rewritten < 0:
                break
            kept = rewritten
            line.ends[kept - 1] = end
        code = line.codes[kept - 1]
        role = tables.roles[code]
        before = line.codes[kept - 2] if kept > 1 else SPACE
        if role == Role.ACCENT.value or (role == Role.SIGN.value and code == before):
            kept -= 1
            if kept:
                line.ends[kept - 1] = end
        elif role == Role.JOINER.value and not is_emoji(tables.roles[before]):
            kept -= 1
    return kept


@routine
def _rewrite_end(line: Line, size: int, tables: Tables) -> int:
    """Rewrite the line's last characters if they are a listed spelling. Returns the new size, or -1."""
    spelling = np.int64(line.codes[size - 1])
    for length in range(2, min(size, LONGEST_SPELLING) + 1):
        spelling |= np.int64(line.codes[size - length]) << (CODE_POINT_BITS * (length - 1))
        row = _place_in(tables.spellings, spelling)
        if tables.spellings[row] == spelling:
            size -= length
            for place in range(LONGEST_SPELLING - 1, -1, -1):
                code = (tables.rewrites[row] >> (CODE_POINT_BITS * place)) & _CODE_POINT_MASK
                if code:
                    line.codes[size] = code
                    size += 1
            return size
    return -1


@routine
def _place_in(ordered: NDArray, number: int) -> int:
    """Of the last that is no greater. NumPy's own search takes long to compile."""
    first, size = 0, len(ordered)
    while size > 1:
        half = size // 2
        first += half * (ordered[first + half] <= number)  # with no branch, as none could be foreseen
        size -= half
    return first


@routine
def is_emoji(role: int) -> bool:
    return Role.PICTOGRAPH.value <= role <= Role.SKIN_TONE.value
