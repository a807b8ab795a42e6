"""Rewriting words by tables: letter for letter into ASCII, then by passes of replacements, the longest match first.

Each pass is turned into a finite-state transducer, whose state is the letters that might yet start a match. So the
compiled code takes one lookup for each letter, and no branch.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import SPACE, Words
from khichdi.text.writing_systems import INDIC_CODE_POINTS
from khichdi_kernels.compiling import helper, routine, text_kernel

MERGE_DOUBLES = " ".join(f"{letter * copies}>{letter}" for letter in ascii_lowercase for copies in (2, 3, 4))
_LONGEST_WORD = 40
_GROWTH = 16  # a letter becomes at most 4, the passes at most double those, and each half of a line has room for all
_ASCII = 128
_START, _END = map(ord, "^$")
_LETTER, _SIGN = 1, 2  # a sign takes back the vowel that the letter before it carries
_CARRIED = ord("A"), ord("V")
# A step is the letters that it writes, the first in the lowest byte; then their number; then the next state.
_STEP_BYTES = 8
_MOST_WRITTEN = 5
_COUNT_AT, _STATE_AT = 40, 48  # in bits


class Rewriter(NamedTuple):
    letters: NDArray[np.uint64]  # by code point, as a step; zero for a letter that is not listed
    steps: NDArray[np.uint64]  # (states × ASCII,)
    roots: NDArray[np.uint64]  # each pass's first state


def rewriter(letters: Mapping[str, str], passes: Sequence[str]) -> Rewriter:
    """Each pass is replacements, "read>written", in which ^ and $ are a word's ends."""
    letters = {letter: letter for letter in ascii_lowercase + digits + "'"} | dict(letters)
    table = np.zeros(INDIC_CODE_POINTS.stop, np.uint64)
    for letter, written in letters.items():
        table[ord(letter)] = _step(written.lstrip("<"), _SIGN if "<" in written else _LETTER)
    steps: list[NDArray[np.uint64]] = []
    roots = []
    for replacements in passes:
        roots.append(_ASCII * len(steps))
        steps += _transducer(dict(_expanded(replacements)), root=roots[-1])
    return Rewriter(table, np.concatenate(steps), np.array(roots, np.uint64))


def rewritten(words: Words, tables: Rewriter, *, keep_others: bool = False) -> Words:
    """A word with a letter that the tables lack becomes empty, or else is kept as it is."""
    # Only the used part takes memory, but the system refuses to promise more than it has.
    room = _GROWTH * min(_LONGEST_WORD * len(words.starts), len(words.characters)) + 2 * _STEP_BYTES
    lines = np.empty(room, np.uint8), np.empty(room, np.uint8)
    size = int(_run_passes(*words, *tables, *lines))
    last_line = lines[len(tables.roots) % 2]  # the passes write to the two in turn
    if keep_others:
        size += len(words.characters)
    characters = np.empty(size, np.uint32)
    starts = np.empty_like(words.starts)
    count = _part(last_line, *words, keep_others, characters, starts)
    return Words(characters[:count], starts)


def _transducer(replacements: Mapping[str, str], *, root: int) -> list[NDArray[np.uint64]]:
    """One pass's steps: (ASCII,) for each state. A state is the place of its first step, counted from `root`."""
    prefixes = dict.fromkeys(["", *(read[:size] for read in replacements for size in range(len(read)))])
    states = {prefix: root + _ASCII * number for number, prefix in enumerate(prefixes)}
    continuations = defaultdict(list)
    for letters in filter(None, [*prefixes, *replacements]):
        continuations[letters[:-1]].append(letters)

    @cache
    def steps_after(pending: str) -> NDArray[np.uint64]:
        # Most letters continue no match. Then the first one is settled, and the rest go on as they would alone.
        if pending:
            written, rest = _first_match(pending, replacements)
            steps = _after(written, steps_after(rest))
        else:
            steps = np.arange(_ASCII, dtype=np.uint64) | np.uint64(_step("\0", root))
        for letters in continuations[pending]:
            written, rest = _advance(letters, replacements, states)
            steps[ord(letters[-1])] = _step(written, states[rest])
        return steps

    return list(map(steps_after, states))


def _expanded(replacements: str) -> Iterator[tuple[str, str]]:
    """[...] is any one of those letters, and _ writes it again."""
    for replacement in replacements.split():
        read, written = replacement.split(">")
        choice = re.search(r"\[(\w+)\]", read)
        if choice:
            for letter in choice[1]:
                yield read.replace(choice[0], letter), written.replace("_", letter)
        else:
            yield read, written


def _advance(pending: str, replacements: Mapping[str, str], prefixes: Mapping[str, int]) -> tuple[str, str]:
    """What can be written of these letters, and what must wait for the next."""
    written = ""
    while pending not in prefixes:
        first, pending = _first_match(pending, replacements)
        written += first
    return written, pending


def _first_match(pending: str, replacements: Mapping[str, str]) -> tuple[str, str]:
    """What the longest match at the start writes, and the letters after it. With no match, one letter stays itself."""
    size = len(pending)
    while size > 1 and pending[:size] not in replacements:
        size -= 1
    return replacements.get(pending[:size], pending[0]), pending[size:]


def _after(written: str, steps: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """These steps, each writing those letters first."""
    letters = steps & np.uint64(2**_COUNT_AT - 1)
    moved = letters << np.uint64(8 * len(written))
    assert moved.max() < 2**_COUNT_AT
    return steps - letters + moved + np.uint64(_step(written, state=0))


def _step(written: str, state: int) -> int:
    assert len(written) <= _MOST_WRITTEN
    return int.from_bytes(written.encode(), "little") | len(written) << _COUNT_AT | state << _STATE_AT


@text_kernel
def _run_passes(
    characters: NDArray, starts: NDArray, letters: NDArray, steps: NDArray, roots: NDArray,
    line: NDArray, other: NDArray,
) -> np.uint64:  # fmt: skip
    """All words as one line, which each pass writes to the other array. Returns its last size."""
    size = np.uint64(0)
    for start in starts:
        size = _to_ascii(characters, start, letters, line, size)
    for state in roots:
        size = _transduce(line[:size], steps, state, other)
        line, other = other, line
    return size


@text_kernel
def _part(
    line: NDArray, characters: NDArray, starts: NDArray, keep_others: bool, result: NDArray, new_starts: NDArray
) -> int:
    """Cut the line into words again, which fill the last two. Returns the number of their characters."""
    read = count = 0
    for word, start in enumerate(starts):
        new_starts[word] = count
        read += 1  # past the mark of its start
        while line[np.uint64(read)] != _END:
            result[np.uint64(count)] = line[np.uint64(read)]
            read, count = read + 1, count + 1
        is_kept = keep_others and count == new_starts[word]
        while is_kept and characters[start] != SPACE:
            result[count] = characters[start]
            start, count = start + 1, count + 1
        result[count] = SPACE
        read, count = read + 1, count + 1
    return count


@helper
def _to_ascii(characters: NDArray, start: int, letters: NDArray, line: NDArray, size: np.uint64) -> np.uint64:
    """Append the word between its two marks; with nothing between them if a letter is not listed."""
    one = np.uint64(1)
    line[size] = _START
    size = empty = size + one
    for code in characters[start : start + _LONGEST_WORD]:
        step = letters[code] if code < len(letters) else np.uint64(0)
        if not step:
            size = size if code == SPACE else empty
            break
        if step >> np.uint64(_STATE_AT) == _SIGN:
            size -= np.uint64(line[size - one] in _CARRIED)
        size = _write(step, line, size)
    line[size] = _END
    return size + one


@routine
def _transduce(line: NDArray, steps: NDArray, state: np.uint64, result: NDArray) -> np.uint64:
    """Each lookup must wait for the one before, so the line's two halves go side by side."""
    middle = len(line) // 2
    while middle and line[middle] != _START:
        middle -= 1
    later = line[middle:]
    later_result = result[len(result) // 2 :]
    later_state = state
    written = later_written = np.uint64(0)
    for at in range(len(later)):
        if at < middle:
            step = steps[state + line[at]]
            state = step >> np.uint64(_STATE_AT)
            written = _write(step, result, written)
        step = steps[later_state + later[at]]
        later_state = step >> np.uint64(_STATE_AT)
        later_written = _write(step, later_result, later_written)
    rest = result[written:]
    for at in range(int(later_written)):
        rest[at] = later_result[at]
    return written + later_written


@helper
def _write(step: np.uint64, line: NDArray, size: np.uint64) -> np.uint64:
    for at in range(_STEP_BYTES):  # the compiler makes one store of these, and the next overwrites the spare ones
        line[size + np.uint64(at)] = np.uint8(step >> np.uint64(8 * at))
    return size + np.uint8(step >> np.uint64(_COUNT_AT))


@_write.in_python
def _write_at_once(step: np.uint64, line: NDArray, size: np.uint64) -> np.uint64:
    step_bytes = int(step).to_bytes(_STEP_BYTES, "little")
    line.data[size : int(size) + _STEP_BYTES] = step_bytes
    return size + step_bytes[_COUNT_AT // 8]
