"""What each character becomes, what it counts as, and which spellings are equal."""

import unicodedata
from enum import IntEnum
from functools import lru_cache

import regex

from khichdi.text import Switches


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

_SKIN_TONE = regex.compile(r"\p{Emoji_Modifier}")
_ROLES = {
    Role.JOINER: ZERO_WIDTH_JOINER,
    Role.SKIN_TONE: _SKIN_TONE.pattern,
    Role.FLAG_HALF: r"\p{Regional_Indicator}",
    Role.PICTOGRAPH: r"\p{Extended_Pictographic}",
    Role.ACCENT: r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f]",
    Role.SIGN: r"\p{M}",
    Role.LETTER: r"\p{L}",
    Role.DIGIT: r"\p{Nd}",
    Role.SPACE: r"[\p{Z}\p{C}\u2800]",
}
_FIRST_ROLE = regex.compile("|".join(f"(?P<{role.name}>{pattern})" for role, pattern in _ROLES.items()))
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
LOOK_ALIKES = """
    aаαɑ bвβь cсϲ dԁ eеε gɡ hнһΗհ iіιıɩ jјϳ kкκ lӏ mмμ nηΝո oоοօ pрρ qԛ sѕ tтτ uυս vνѵ wԝω xхχ yуүγΥ zζ
"""


@lru_cache(64)  # to learn a character asks for its role three times
def role_of(character: str, switches: Switches) -> Role:
    if switches.unifies_urdu and _OPTIONAL_VOWEL.match(character):
        return Role.ACCENT
    if switches.drops_skin_tones and _SKIN_TONE.match(character):
        return Role.ACCENT
    found = _FIRST_ROLE.match(character)
    return Role[found.lastgroup] if found and found.lastgroup else Role.PUNCTUATION


def fold(character: str, switches: Switches) -> str:
    """The character's plain form: decomposed, lower-case, ASCII for a digit, empty if invisible."""
    role = role_of(character, switches)
    if _INVISIBLE.match(character):
        return character if role in (Role.JOINER, Role.ACCENT) else ""
    name = unicodedata.name(character, "")
    latin = _DECORATED_LETTER.fullmatch(name)
    if not latin and switches.drops_accents:
        latin = _STROKED_LETTER.fullmatch(name)
    if latin:
        return latin[1].lower()
    if character in _APOSTROPHES:
        return "'"
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    # "™" must not add letters to the word before it, while "Ⓜ" is a letter.
    spelled_out_symbol = role == Role.PICTOGRAPH and len(plain) > 1
    if spelled_out_symbol or len(plain) > LONGEST_FOLD or _HANGUL_SYLLABLE.match(character):
        return character
    return plain.translate(_URDU_LETTERS) if switches.unifies_urdu else plain


def equal_spellings(switches: Switches) -> dict[str, str]:
    """Each run of folded characters that is rewritten, and what it becomes."""
    spellings = dict(pair.split(">") for pair in _LOOK_THE_SAME.split())
    # Unicode composes nothing of interest here past the kana.
    for character in map(chr, range(0xC0, 0x3100)):
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and not parts[0].startswith("<"):
            pair = "".join(chr(int(part, 16)) for part in parts)
            if unicodedata.normalize("NFC", pair) == character:
                spellings.setdefault(pair, character)
    if switches.drops_accents:  # the scanner drops any accent that no spelling joins to its letter
        spellings = {typed: meant for typed, meant in spellings.items() if not typed[0].isascii()}
    if switches.unifies_urdu:
        spellings |= _URDU_SPELLINGS
    return spellings
