"""What `characters` says of each character, as the arrays that the compiled scanner reads.

Filling them for all of Unicode takes seconds, so a character's row is filled when the character is first met.
"""

import threading
import unicodedata
from string import ascii_letters
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches
from khichdi.text.characters import LONGEST_FOLD, LOOK_ALIKES, Role, equal_spellings, fold, role_of
from khichdi_kernels.compiling import text_kernel

CODE_POINT_BITS = 21
_CODE_POINTS = 0x110000
# Why a character needs a closer look, as bits. The lowest 32 are for the spellings that it may end.
_FIRST_SIGN_BIT, _SIGN_BITS = 32, 27  # for the same sign twice
_MARK_AFTER_MARK, _NO_PLAIN_FORM, OTHER_ALPHABET, INNER_CAPITAL = (1 << bit for bit in range(59, 63))
NOT_PLAIN = OTHER_ALPHABET - 1  # all the bits below
ANY_CONTEXT = _NO_PLAIN_FORM | OTHER_ALPHABET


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
    """The first eight are indexed by code point."""

    roles: NDArray[np.uint8]
    folds: NDArray[np.uint32]  # (code points, LONGEST_FOLD), padded with zeros
    plain: NDArray[np.uint32]  # the one character that it becomes, if that is never dropped; else zero
    mark_order: NDArray[np.uint8]  # Unicode's combining class
    ends_spelling: NDArray[np.uint32]  # a bit, by its code point, if it is the last of any; or its parts' bits
    nearly_ends_spelling: NDArray[np.uint32]  # the bits of those that it stands before
    suspicions: NDArray[np.int64]  # its bits, which hold only if they are in the context of the character before
    contexts: NDArray[np.int64]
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
            suspicions=np.zeros(_CODE_POINTS, np.int64),
            contexts=np.zeros(_CODE_POINTS, np.int64),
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
        self._learn(" ")  # which the scanner takes to follow a text

    def covering(self, code_points: NDArray[np.uint32]) -> Tables:
        """The tables, with a row for each of these characters."""
        unmet = np.empty_like(code_points)
        count = _gather_unmet(code_points, self._tables.roles, unmet)
        if count or self._lock.locked():  # or another thread is not done
            with self._lock:
                for code_point in sorted(set(unmet[:count].tolist())):
                    self._learn(chr(code_point))
        return self._tables

    def _learn(self, character: str) -> None:
        code_point = ord(character)
        if self._tables.roles[code_point] != Role.UNMET.value:
            return
        # Zero pads the table, so a NUL is stored as the space that it counts as.
        plain = fold(character, self._switches).replace("\0", " ")
        for part in set(plain) - {character}:
            self._learn(part)
        for at, part in enumerate(plain):
            self._tables.folds[code_point, at] = ord(part)
        if len(plain) == 1 and role_of(plain, self._switches) not in (Role.ACCENT, Role.JOINER):
            self._tables.plain[code_point] = ord(plain)
        elif self._spellings.get(plain) == character and all(map(_stays_in_place, plain)):
            # A two-part vowel sign is put together again, unless a part joins the character before.
            self._tables.plain[code_point] = code_point
            for part in plain:
                self._tables.ends_spelling[code_point] |= self._tables.ends_spelling[ord(part)]
        self._tables.mark_order[code_point] = unicodedata.combining(character)
        self._tables.roles[code_point] = role_of(character, self._switches).value
        self._note_suspicions(character)
        for made in self._made_from.get(character, ""):
            self._learn(made)

    def _note_suspicions(self, character: str) -> None:
        tables = self._tables
        plain = int(tables.plain[ord(character)])
        suspicions = int(tables.ends_spelling[plain]) if plain else _NO_PLAIN_FORM
        context = int(tables.nearly_ends_spelling[plain]) | ANY_CONTEXT
        shared = _MARK_AFTER_MARK if tables.mark_order[plain] else 0
        if tables.roles[plain] == Role.SIGN.value:
            shared |= 1 << (_FIRST_SIGN_BIT + plain % _SIGN_BITS)
        if 0xFF < plain < len(tables.latin):
            suspicions |= OTHER_ALPHABET
        if character in ascii_letters:
            context |= INNER_CAPITAL
            suspicions |= INNER_CAPITAL if character.isupper() else 0
        tables.suspicions[ord(character)] = suspicions | shared
        tables.contexts[ord(character)] = context | shared


@text_kernel
def _gather_unmet(code_points: NDArray, roles: NDArray, unmet: NDArray) -> int:
    count = 0
    for at in range(len(code_points)):
        if roles[code_points[at]] == Role.UNMET.value:
            unmet[count] = code_points[at]
            count += 1
    return count
