"""The text rules: what each character becomes, what it counts as, and which spellings are equal.

`scanner` runs these rules as tables. Filling a table for all of Unicode takes seconds, so a
character's row is filled when the character is first met.
"""

import threading
import unicodedata
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from khichdi.text import TextRules
from khichdi_kernels.compiling import text_kernel


class Role(IntEnum):
    """What a character counts as. Words are runs of the roles from LETTER to DIGIT."""

    UNMET = 0
    LETTER = 1
    SIGN = 2  # vowel signs, viramas, nuktas
    DIGIT = 3
    ACCENT = 4  # joins the letter before it where Unicode has such a letter, else is decoration
    JOINER = 5
    PICTOGRAPH = 6
    SKIN_TONE = 7
    FLAG_HALF = 8
    PUNCTUATION = 9
    SPACE = 10


ZERO_WIDTH_JOINER = "\u200d"
LONGEST_FOLD = 4
LONGEST_SPELLING = 3
CODE_POINT_BITS = 21

_ROLES = {
    Role.JOINER: regex.compile(ZERO_WIDTH_JOINER),
    Role.SKIN_TONE: regex.compile(r"\p{Emoji_Modifier}"),
    Role.FLAG_HALF: regex.compile(r"\p{Regional_Indicator}"),
    Role.PICTOGRAPH: regex.compile(r"\p{Extended_Pictographic}"),
    Role.ACCENT: regex.compile(
        r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f]"
    ),
    Role.SIGN: regex.compile(r"\p{M}"),
    Role.LETTER: regex.compile(r"\p{L}"),
    Role.DIGIT: regex.compile(r"\p{Nd}"),
    Role.SPACE: regex.compile(r"[\p{Z}\p{C}\u2800]"),
}
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\N{ARABIC TATWEEL}]")
# Fancy-text generators use these as letters, though Unicode gives them no plain form.
_DECORATED_LETTER = regex.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE \w+|PARENTHESIZED) LATIN \w+ LETTER) ([A-Z])"
)
_STROKED_LETTER = regex.compile(r"LATIN \w+ LETTER (?:DOTLESS )?([A-Z])(?: WITH .*)?")
# Arabic keyboards give other code points for some of Urdu's letters, and its short vowels are seldom written.
_URDU_LETTERS = str.maketrans("كڪيىهەة", "ککییہہۃ")
_OPTIONAL_VOWEL = regex.compile(r"[\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670]")
_URDU_SPELLINGS = {"ی\u0654": "ئ", "ا\u0654": "ا", "ا\u0655": "ا"}
_APOSTROPHES = "\u2019\u02bc"
_HANGUL_SYLLABLE = regex.compile(r"[\uac00-\ud7a3]")

# Spellings that look the same on screen and that Unicode normalisation leaves apart. Each line
# is "typed>meant". No spelling may grow, so that the scanner can rewrite in place.
_LOOK_THE_SAME = """
    अ\u093e>आ अ\u094b>ओ अ\u094c>औ अ\u0945>ॲ अ\u0946>ऄ अ\u0949>ऑ अ\u094a>ऒ आ\u0945>ऑ आ\u0946>ऒ
    आ\u0947>ओ आ\u0948>औ उ\u0941>ऊ ऋ\u0943>ॠ ए\u0945>ऍ ए\u0946>ऎ ए\u0947>ऐ र्इ>ई र्\u200d>ऱ्
    \u093e\u0947>\u094b \u093e\u0948>\u094c \u093e\u0945>\u0949 \u0945\u0902>\u0901
    অ\u09be>আ ঋ\u09c3>ৠ ঌ\u09e2>ৡ ত্\u200d>ৎ ব\u09bc>র \u09be\u09c7>\u09cb
    ਅ\u0a3e>ਆ ਅ\u0a48>ਐ ਅ\u0a4c>ਔ ੲ\u0a3f>ਇ ੲ\u0a40>ਈ ੲ\u0a47>ਏ ੳ\u0a41>ਉ ੳ\u0a42>ਊ ੳ\u0a4b>ਓ
    અ\u0abe>આ અ\u0ac5>ઍ અ\u0ac7>એ અ\u0ac8>ઐ અ\u0ac9>ઑ અ\u0acb>ઓ અ\u0acc>ઔ આ\u0ac5>ઑ આ\u0ac7>ઓ
    આ\u0ac8>ઔ \u0abe\u0ac7>\u0acb \u0abe\u0ac8>\u0acc \u0abe\u0ac5>\u0ac9
    ଅ\u0b3e>ଆ ଏ\u0b57>ଐ ଓ\u0b57>ଔ
    அ\u0bc2>ஆ ஶ்ர>ஸ்ர
    ఒ\u0c55>ఓ ఒ\u0c4c>ఔ \u0c3f\u0c55>\u0c40 \u0c46\u0c55>\u0c47 \u0c4a\u0c55>\u0c4b
    ಉ\u0cbe>ಊ ಒ\u0ccc>ಔ ಋ\u0cbe>ೠ
    ഇ\u0d57>ഈ ഉ\u0d57>ഊ എ\u0d46>ഐ ഒ\u0d3e>ഓ ഒ\u0d57>ഔ \u0d46\u0d46>\u0d48 \u0d46\u0d57>\u0d57 ൻ\u0d4d>ന്
    ണ്\u200d>ൺ ന്\u200d>ൻ ര്\u200d>ർ ല്\u200d>ൽ ള്\u200d>ൾ ക്\u200d>ൿ
    අ\u0dcf>ආ අ\u0dd0>ඇ අ\u0dd1>ඈ උ\u0ddf>ඌ ඍ\u0dd8>ඎ එ\u0dca>ඒ එ\u0dd9>ඓ ඔ\u0ddf>ඖ
"""
# A Latin letter, then the Cyrillic, Greek, Armenian and phonetic ones that pass for it. A capital goes with its small
# letter, unless it is listed.
_LOOK_ALIKES = """
    aаαɑ bвβь cсϲ dԁ eеε gɡ hнһΗհ iіιıɩ jјϳ kкκ lӏ mмμ nηΝո oоοօ pрρ qԛ sѕ tтτ uυս vνѵ wԝω xхχ yуүγΥ zζ
"""


def role_of(character: str, rules: TextRules) -> Role:
    if rules.unifies_urdu and _OPTIONAL_VOWEL.match(character):
        return Role.ACCENT
    if rules.drops_skin_tones and _ROLES[Role.SKIN_TONE].match(character):
        return Role.ACCENT
    return next((role for role, pattern in _ROLES.items() if pattern.match(character)), Role.PUNCTUATION)


def fold(character: str, rules: TextRules) -> str:
    """The character's plain form: decomposed, lower-case, ASCII for a digit, empty if invisible."""
    role, name = role_of(character, rules), unicodedata.name(character, "")
    if _INVISIBLE.match(character):
        return character if role in (Role.JOINER, Role.ACCENT) else ""
    if decorated := _DECORATED_LETTER.fullmatch(name):
        return decorated[1].lower()
    if rules.drops_accents and (stroked := _STROKED_LETTER.fullmatch(name)):
        return stroked[1].lower()
    if character in _APOSTROPHES:
        return "'"
    if (digit := unicodedata.decimal(character, None)) is not None:
        return str(digit)
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    # "™" must not add letters to the word before it, while "Ⓜ" is a letter.
    spelled_out_symbol = role == Role.PICTOGRAPH and len(plain) > 1
    if spelled_out_symbol or len(plain) > LONGEST_FOLD or _HANGUL_SYLLABLE.match(character):
        return character
    return plain.translate(_URDU_LETTERS) if rules.unifies_urdu else plain


def equal_spellings(rules: TextRules) -> dict[str, str]:
    """Each run of folded characters that is rewritten, and what it becomes."""
    spellings = dict(rule.split(">") for rule in _LOOK_THE_SAME.split())
    # Unicode composes nothing of interest here past the kana.
    for character in map(chr, range(0xC0, 0x3100)):
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and not parts[0].startswith("<"):
            pair = "".join(chr(int(part, 16)) for part in parts)
            if unicodedata.normalize("NFC", pair) == character:
                spellings.setdefault(pair, character)
    if rules.drops_accents:  # as any accent is that no rule joins to its letter
        spellings = {typed: meant for typed, meant in spellings.items() if not typed[0].isascii()}
    return spellings | _URDU_SPELLINGS if rules.unifies_urdu else spellings


def _stays_in_place(character: str) -> bool:
    """Whether it is a vowel sign that Unicode's ordering of marks never moves."""
    return unicodedata.category(character) == "Mc" and not unicodedata.combining(character)


def _pack(spelling: str) -> int:
    """Up to three characters in one integer, the last in the lowest bits."""
    return sum(ord(character) << CODE_POINT_BITS * at for at, character in enumerate(reversed(spelling)))


class Tables(NamedTuple):
    """The rules as arrays. The first six are indexed by code point."""

    roles: NDArray[np.uint8]
    folds: NDArray[np.uint32]  # (code points, LONGEST_FOLD), padded with zeros
    plain: NDArray[np.uint32]  # the one character that it becomes, if that is never dropped; else zero
    mark_order: NDArray[np.uint8]  # Unicode's combining class
    ends_spelling: NDArray[np.uint32]  # a bit, by its code point, if it is the last of any; or its parts' bits
    nearly_ends_spelling: NDArray[np.uint32]  # the bits of those that it stands before
    spellings: NDArray[np.int64]  # packed and sorted
    rewrites: NDArray[np.int64]  # packed, one for each spelling
    latin: NDArray[np.uint8]  # what each of the first code points passes for, or zero


class RuleBook:
    """Owns the arrays, and fills in characters as they are met."""

    def __init__(self, rules: TextRules) -> None:
        self.rules = rules
        self._spellings = equal_spellings(rules)
        spellings = sorted(self._spellings.items(), key=lambda rule: _pack(rule[0]))
        code_points = 0x110000
        self._lock = threading.Lock()
        self._tables = Tables(
            roles=np.zeros(code_points, np.uint8),
            folds=np.zeros((code_points, LONGEST_FOLD), np.uint32),
            plain=np.zeros(code_points, np.uint32),
            mark_order=np.zeros(code_points, np.uint8),
            ends_spelling=np.zeros(code_points, np.uint32),
            nearly_ends_spelling=np.zeros(code_points, np.uint32),
            spellings=np.array([_pack(typed) for typed, _ in spellings]),
            rewrites=np.array([_pack(meant) for _, meant in spellings]),
            latin=np.zeros(max(map(ord, _LOOK_ALIKES)) + 1, np.uint8),
        )
        for latin, *others in map(list, _LOOK_ALIKES.split()):
            self._tables.latin[list(map(ord, others))] = ord(latin)
        self._made_from: dict[str, str] = {}  # by a spelling's first character, all that it may be rewritten to
        for typed, meant in spellings:
            self._tables.ends_spelling[ord(typed[-1])] = bit = 1 << ord(typed[-1]) % 32
            self._tables.nearly_ends_spelling[ord(typed[-2])] |= bit
            self._made_from[typed[0]] = self._made_from.get(typed[0], "") + meant

    def covering(self, code_points: NDArray[np.uint32]) -> Tables:
        """The rules, with a row for each of these characters."""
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
        plain = fold(character, self.rules).replace("\0", " ")
        for part in set(plain) - {character}:
            self._learn(part)
        self._tables.folds[code_point, : len(plain)] = list(map(ord, plain))
        if len(plain) == 1 and role_of(plain, self.rules) not in (Role.ACCENT, Role.JOINER):
            self._tables.plain[code_point] = ord(plain)
        elif self._spellings.get(plain) == character and all(map(_stays_in_place, plain)):
            # A two-part vowel sign is put together again, unless a part joins the character before.
            self._tables.plain[code_point] = code_point
            for part in plain:
                self._tables.ends_spelling[code_point] |= self._tables.ends_spelling[ord(part)]
        self._tables.mark_order[code_point] = unicodedata.combining(character)
        self._tables.roles[code_point] = role_of(character, self.rules)
        for made in self._made_from.get(character, ""):
            self._learn(made)


@text_kernel
def _has_unmet(code_points: NDArray, roles: NDArray) -> bool:
    found = False
    for code in code_points:
        found |= roles[code] == Role.UNMET.value
    return found
