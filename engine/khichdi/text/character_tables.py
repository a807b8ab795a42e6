"""What `characters` says of each character, as the arrays that the compiled scanner reads.

Filling them for all of Unicode takes seconds, so a character's row is filled when the character is first met.
"""

import threading
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches
from khichdi.text.characters import LONGEST_FOLD, LOOK_ALIKES, Role, equal_spellings, fold, role_of
from khichdi_kernels.compiling import text_kernel

CODE_POINT_BITS = 21
_CODE_POINTS = 0x110000


def _stays_in_place(character: str) -> bool:
    """Whether it is a vowel sign that Unicode's ordering of marks never moves."""
    return unicodedata.category(character) == "Mc" and not unicodedata.combining(character)


def _pack(spelling: str) -> int:
    """Up to three characters in one integer, the last in the lowest bits."""
    return sum(ord(character) << (CODE_POINT_BITS * at) for at, character in enumerate(reversed(spelling)))


def _latin_table() -> NDArray[np.uint8]:
    table = np.zeros(max(map(ord, LOOK_ALIKES)) + 1, np.uint8)
    for group in LOOK_ALIKES.split():
        for look_alike in group[1:]:
            table[ord(look_alike)] = ord(group[0])
    return table


class Tables(NamedTuple):
    """The first six are indexed by code point."""

    roles: NDArray[np.uint8]
    folds: NDArray[np.uint32]  # (code points, LONGEST_FOLD), padded with zeros
    plain: NDArray[np.uint32]  # the one character that it becomes, if that is never dropped; else zero
    mark_order: NDArray[np.uint8]  # Unicode's combining class
    ends_spelling: NDArray[np.uint32]  # a bit, by its code point, if it is the last of any; or its parts' bits
    nearly_ends_spelling: NDArray[np.uint32]  # the bits of those that it stands before
    spellings: NDArray[np.int64]  # packed and sorted
    rewrites: NDArray[np.int64]  # packed, one for each spelling
    latin: NDArray[np.uint8]  # what each of the first code points passes for, or zero


class LazyTables:
    """Owns the arrays, and fills in characters as they are met."""

    def __init__(self, switches: Switches) -> None:
        self._switches = switches
        self._spellings = equal_spellings(switches)
        self._lock = threading.Lock()
        ordered = sorted(self._spellings, key=_pack)
        self._tables = Tables(
            roles=np.zeros(_CODE_POINTS, np.uint8),
            folds=np.zeros((_CODE_POINTS, LONGEST_FOLD), np.uint32),
            plain=np.zeros(_CODE_POINTS, np.uint32),
            mark_order=np.zeros(_CODE_POINTS, np.uint8),
            ends_spelling=np.zeros(_CODE_POINTS, np.uint32),
            nearly_ends_spelling=np.zeros(_CODE_POINTS, np.uint32),
            spellings=np.array([_pack(typed) for typed in ordered]),
            rewrites=np.array([_pack(self._spellings[typed]) for typed in ordered]),
            latin=_latin_table(),
        )
        self._made_from: dict[str, str] = {}  # by a spelling's first character, all that it may be rewritten to
        for typed in ordered:
            bit = 1 << (ord(typed[-1]) % 32)
            self._tables.ends_spelling[ord(typed[-1])] = bit
            self._tables.nearly_ends_spelling[ord(typed[-2])] |= bit
            self._made_from[typed[0]] = self._made_from.get(typed[0], "") + self._spellings[typed]

    def covering(self, code_points: NDArray[np.uint32]) -> Tables:
        """The tables, with a row for each of these characters."""
        if _has_unmet(code_points, self._tables.roles) or self._lock.locked():  # or another thread is not done
            with self._lock:
                unmet = code_points[self._tables.roles[code_points] == Role.UNMET]
                for code_point in np.bincount(unmet).nonzero()[0].tolist():
                    self._learn(chr(code_point))
        return self._tables

    def _learn(self, character: str) -> None:
        code_point = ord(character)
        if self._tables.roles[code_point] != Role.UNMET:
            return
        # Zero pads the table, so a NUL is stored as the space that it counts as.
        plain = fold(character, self._switches).replace("\0", " ")
        for part in set(plain) - {character}:
            self._learn(part)
        self._tables.folds[code_point, : len(plain)] = list(map(ord, plain))
        if len(plain) == 1 and role_of(plain, self._switches) not in (Role.ACCENT, Role.JOINER):
            self._tables.plain[code_point] = ord(plain)
        elif self._spellings.get(plain) == character and all(map(_stays_in_place, plain)):
            # A two-part vowel sign is put together again, unless a part joins the character before.
            self._tables.plain[code_point] = code_point
            for part in plain:
                self._tables.ends_spelling[code_point] |= self._tables.ends_spelling[ord(part)]
        self._tables.mark_order[code_point] = unicodedata.combining(character)
        self._tables.roles[code_point] = role_of(character, self._switches)
        for made in self._made_from.get(character, ""):
            self._learn(made)


@text_kernel
def _has_unmet(code_points: NDArray, roles: NDArray) -> bool:
    found = False
    for code in code_points:
        found |= roles[code] == Role.UNMET.value
    return found
