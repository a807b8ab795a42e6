"""Rewriting words by tables: letter for letter into ASCII, then by passes of longest-match rules.

Each pass is turned into a finite-state transducer, whose state is the letters that might yet start a rule. So the
compiled code takes one lookup for each letter, and no branch.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import helper, routine, text_kernel

MERGE_DOUBLES = " ".join(f"{letter * copies}>{letter}" for letter in ascii_lowercase for copies in (2, 3, 4))
_LONGEST_WORD = 40
_GROWTH = 16  # a letter becomes at most 4, the passes at most double those, and each half of a line has room for all
_ASCII, _CODE_POINTS = 128, 0xD80
_START, _END = map(ord, "^$")
_LETTER, _SIGN = 1, 2  # a sign takes back the vowel that the letter before it carries
_CARRIED = ord("A"), ord("V")
# A step is the letters that it writes, the first in the lowest byte; then their number; then the next state.
_MOST_WRITTEN, _COUNT_AT, _STATE_AT, _STEP_BYTES = 5, 40, 48, 8


class Rewriter(NamedTuple):
    letters: NDArray[np.uint64]  # by code point, as a step; zero for a letter that has no rule
    steps: NDArray[np.uint64]  # (states × ASCII,)
    roots: NDArray[np.uint64]  # each pass's first state


def rewriter(letters: Mapping[str, str], passes: Sequence[str]) -> Rewriter:
    """Each pass is rules "read>written", in which ^ and $ are a word's ends."""
    letters = {each: each for each in ascii_lowercase + digits + "'"} | dict(letters)
    table = np.zeros(_CODE_POINTS, np.uint64)
    table[list(map(ord, letters))] = [
        _step(each.lstrip("<"), _SIGN if "<" in each else _LETTER) for each in letters.values()
    ]
    alphabet, steps, roots = set("^$").union(*letters.values()), list[int](), []
    for text in passes:
        rules = dict(_expanded(text))
        prefixes = dict.fromkeys(["", *(read[:size] for read in rules for size in range(len(read)))])
        states = {prefix: len(steps) + _ASCII * at for at, prefix in enumerate(prefixes)}
        roots.append(states[""])
        steps += [0] * _ASCII * len(states)
        for prefix, state in states.items():
            for letter in alphabet:
                written, pending = _advance(prefix + letter, rules, states)
                steps[state + ord(letter)] = _step(written, states[pending])
    return Rewriter(table, np.array(steps, np.uint64), np.array(roots, np.uint64))


def rewritten(words: Words, rules: Rewriter, *, keep_others: bool = False) -> Words:
    """A word with a letter that the rules lack becomes empty, or else is kept as it is."""
    # Only the used part takes memory, but the system refuses to promise more than it has.
    room = _GROWTH * min(_LONGEST_WORD * len(words.starts), len(words.characters)) + 2 * _STEP_BYTES
    lines = np.empty(room, np.uint8), np.empty(room, np.uint8)
    size, line = int(_run_passes(*words, *rules, *lines)), lines[len(rules.roots) % 2]
    characters, starts = np.empty(size + keep_others * len(words.characters), np.uint32), np.empty_like(words.starts)
    return Words(characters[: _part(line, *words, keep_others, characters, starts)], starts)


def _expanded(rules: str) -> Iterator[tuple[str, str]]:
    """[...] is any one of those letters, and _ writes it again."""
    for read, written in (rule.split(">") for rule in rules.split()):
        choice = re.search(r"\[(\w+)\]", read)
        for letter in choice[1] if choice else "_":
            yield read.replace(choice[0], letter) if choice else read, written.replace("_", letter)


def _advance(pending: str, rules: Mapping[str, str], prefixes: Mapping[str, int]) -> tuple[str, str]:
    """What can be written of these letters, and what must wait for the next."""
    written = ""
    while pending not in prefixes:
        size = len(pending)
        while size > 1 and pending[:size] not in rules:
            size -= 1
        written, pending = written + rules.get(pending[:size], pending[0]), pending[size:]
    return written, pending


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
        line, other, size = other, line, _transduce(line[:size], steps, state, other)
    return size


@text_kernel
def _part(
    line: NDArray, characters: NDArray, starts: NDArray, keep_others: bool, result: NDArray, new_starts: NDArray
) -> int:
    """Cut the line into words again, which fill the last two. Returns the number of their characters."""
    read = count = 0
    for word, start in enumerate(starts):
        new_starts[word], read = count, read + 1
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
    """Append the word between its two marks; with nothing between them if the rules lack a letter."""
    one = np.uint64(1)
    line[size] = _START
    size = empty = size + one
    for code in characters[start : start + _LONGEST_WORD]:
        step = letters[code] if code < len(letters) else np.uint64(0)
        if not step:
            size = size if code == SPACE else empty
            break
        is_taken_back = (step >> np.uint64(_STATE_AT) == _SIGN) & (line[size - one] in _CARRIED)
        size = _write(step, line, size - np.uint64(is_taken_back))
    line[size] = _END
    return size + one


@routine
def _transduce(line: NDArray, steps: NDArray, state: np.uint64, result: NDArray) -> np.uint64:
    """Each lookup must wait for the one before, so the line's two halves go side by side."""
    middle = len(line) // 2
    while middle and line[middle] != _START:
        middle -= 1
    later, later_result, later_state = line[middle:], result[len(result) // 2 :], state
    written = later_written = np.uint64(0)
    for at in range(len(later)):
        if at < middle:
            step = steps[state + line[at]]
            state, written = step >> np.uint64(_STATE_AT), _write(step, result, written)
        step = steps[later_state + later[at]]
        later_state, later_written = step >> np.uint64(_STATE_AT), _write(step, later_result, later_written)
    rest = result[written:]
    for at in range(int(later_written)):
        rest[at] = later_result[at]
    return written + later_written


@helper
def _write(step: np.uint64, line: NDArray, size: np.uint64) -> np.uint64:
    for at in range(_STEP_BYTES):  # the compiler makes one store of these, and the next overwrites the spare ones
        line[size + np.uint64(at)] = np.uint8(step >> np.uint64(8 * at))
    return size + np.uint8(step >> np.uint64(_COUNT_AT))
