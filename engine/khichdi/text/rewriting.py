"""Compiled code that rewrites words by tables: letter for letter into ASCII, then by passes of longest-match rules."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import SPACE, Words
from khichdi_kernels.compiling import compiled

_LONGEST_WORD = 40
_ROOM = 16 * _LONGEST_WORD  # a letter becomes at most 4, and a pass at most doubles an x
_ASCII, _CODE_POINTS = 128, 0xD80
_NOTHING = 0  # no letter, no rule, and no state of the trie
_START, _END, _TAKE_BACK = map(ord, "^$<")
_CARRIED = ord("A"), ord("V")
_helper = compiled(_nrt=False)


class Rewriter(NamedTuple):
    """Strings are packed into integers: the first letter in the lowest byte, and a 1 after the last."""

    letters: NDArray[np.int64]  # by code point
    steps: NDArray[np.int16]  # (states, ASCII): a trie of all rules. State n is the root of pass n, counting from 1
    outputs: NDArray[np.int64]  # by state: what the rule that ends there writes
    merges_doubles: NDArray[np.bool_]  # by pass


def rewriter(letters: Mapping[str, str], passes: Sequence[str], *, merges_doubles: str) -> Rewriter:
    """Each pass is rules "read>written". The one named by `merges_doubles` writes no letter twice in a row."""
    table = np.zeros(_CODE_POINTS, np.int64)
    for letter, written in ({each: each for each in ascii_lowercase + digits + "'"} | dict(letters)).items():
        table[ord(letter)] = _pack(written)
    steps, outputs = np.zeros((1000, _ASCII), np.int16), [_NOTHING] * (1 + len(passes))
    for root, rules in enumerate(passes, start=1):
        for read, written in _expanded(rules):
            state = root
            for code in read.encode():
                if not steps[state, code]:
                    steps[state, code] = len(outputs)
                    outputs.append(_NOTHING)
                state = int(steps[state, code])
            outputs[state] = _pack(written)
    merges = np.array([each == merges_doubles for each in passes])
    return Rewriter(table, steps[: len(outputs)], np.array(outputs), merges)


def rewritten(words: Words, rules: Rewriter, *, keep_others: bool = False) -> Words:
    """A word with a letter that the rules lack becomes empty, or else is kept as it is."""
    return Words(*_rewrite(*words, rules, keep_others))


def _expanded(rules: str) -> Iterator[tuple[str, str]]:
    for read, written in (rule.split(">") for rule in rules.split()):
        choice = re.search(r"\[(\w+)\]", read)
        for letter in choice[1] if choice else "_":
            yield read.replace(choice[0], letter) if choice else read, written.replace("_", letter)


def _pack(letters: str) -> int:
    return int.from_bytes(letters.encode() + b"\1", "little")


@compiled(nogil=True)
def _rewrite(characters: NDArray, starts: NDArray, rules: Rewriter, keep_others: bool) -> tuple[NDArray, NDArray]:
    result = np.empty(len(characters) + _ROOM * len(starts), np.uint32)  # only the used part takes memory
    new_starts, line, other = np.empty_like(starts), np.empty(_ROOM, np.uint8), np.empty(_ROOM, np.uint8)
    written = 0
    for word, start in enumerate(starts):
        size = _to_ascii(characters, start, rules.letters, line)
        for at, merges_doubles in enumerate(rules.merges_doubles):
            size = _pass(line, size, rules, at + 1, merges_doubles, other)
            line, other = other, line
        new_starts[word] = written
        for at in range(1, size - 1):
            result[written] = line[at]
            written += 1
        while keep_others and size <= 2 and characters[start] != SPACE:
            result[written] = characters[start]
            written, start = written + 1, start + 1
        result[written] = SPACE
        written += 1
    return result[:written], new_starts


@_helper
def _to_ascii(characters: NDArray, start: int, letters: NDArray, line: NDArray) -> int:
    """Fill the line with the word between its two marks. Returns its size, or 0 if the rules lack a letter."""
    line[0], size = _START, 1
    for at in range(start, start + _LONGEST_WORD):
        if characters[at] == SPACE:
            break
        packed = letters[characters[at]] if characters[at] < len(letters) else _NOTHING
        if packed == _NOTHING:
            return 0
        while packed > 1:
            if packed & 0xFF != _TAKE_BACK:
                line[size] = packed & 0xFF
                size += 1
            elif line[size - 1] in _CARRIED:
                size -= 1
            packed >>= 8
    line[size] = _END
    return size + 1


@_helper
def _pass(line: NDArray, size: int, rules: Rewriter, root: int, merges_doubles: bool, result: NDArray) -> int:
    """Returns the result's size."""
    read = written = 0
    while read < size:
        packed, end, state = line[read] + 0x100, read + 1, root
        for at in range(read, size):
            state = rules.steps[state, line[at]]
            if state == _NOTHING:
                break
            if rules.outputs[state] != _NOTHING:
                packed, end = rules.outputs[state], at + 1
        while packed > 1:
            result[written] = letter = packed & 0xFF
            written += not (merges_doubles and written and result[written - 1] == letter and letter > ord("9"))
            packed >>= 8
        read = end
    return written
