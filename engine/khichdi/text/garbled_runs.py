"""Finding the runs of mojibake in a text, and what each of their characters was meant to be.

Honest text can be valid UTF-8 by chance, as the end of «été » is. So a run is repaired only if no language would
write it, or if all else in its text is garbled too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from khichdi.text.writing_systems import BLOCK_SIZE, BLOCK_STARTS

GUESSED = "\u2065"  # stands after a letter that lost a byte. All text rules drop it, and `damage_of` finds it
_MAC_ROMAN = re.compile("(?:‡[§•¶ß®©™´¨≠ÆØ∞±≤≥¥µ].){2}|‚Ä[^\0-\x7f]|\uf8ffü")  # Indic letters, quotes, emoji

# These tables turn each character back into its byte. The patterns below are of such bytes.
_HIGH_BYTES = range(0x80, 0x100)
_FROM_CP1252 = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in _HIGH_BYTES}
_FROM_MAC_ROMAN = dict.fromkeys(_HIGH_BYTES, 0xFFFF) | {ord(bytes([b]).decode("mac-roman")): b for b in _HIGH_BYTES}

_LATER, _INDIC = r"[\x80-\xbf]", r"\xe0[\xa4-\xb7]"
_WHOLE = rf"[\xc2-\xdf]{_LATER}|[\xe0-\xef]{_LATER}{{2}}|[\xf0-\xf4]{_LATER}{{3}}"
# cp1252 lacks five bytes, which get dropped or replaced. And A0 is a kind of space, which gets made plain or stripped.
_SIGN = r"\xe0(?:[\xa4-\xb4][\xbe\xbf]|[\xa5\xa7\xa9\xab\xad\xb1\xb3\xb5][\x80-\x8d])"  # which opens no word
_LOST_A0 = rf"\xc3 (?=\xc2)|{_INDIC} (?={_SIGN})"
_CUT = rf"{_INDIC}(?:\ufffd|\?(?=\xe0))?|\xf0\x9f[\x80-\xbf\ufffd]{{0,2}}|(?:\xe2\x80|\xef\xb8|[\xc2\xd9\xdb])\ufffd?"
_CHARACTER = re.compile(rf"(?P<whole>{_WHOLE})|(?P<spaced>{_LOST_A0})|(?P<cut>{_CUT})")
_RUN = re.compile(rf"(?:{_WHOLE}|{_LOST_A0}|{_CUT})++")
_NO_LANGUAGE_WRITES = re.compile(
    rf"{_INDIC}.?{_INDIC}|(?<![A-Za-z]){_INDIC}{_LATER}"
    # Punctuation, symbols and emoji
    rf"|\xe2[\x80-\x82\x84\x86\x96-\x9f\xac\xad]{_LATER}|\xe3\x80{_LATER}|\xef[\xb7-\xbf]{_LATER}|\xf0[\x9d\x9f]"
    rf"|(?:[\xce-\xdb]{_LATER}){{2}}"  # Greek, Russian, Urdu
    rf"|[\xd8-\xdb]{_LATER}[\xd9\xdb]|[\xd9\xdb]\ufffd?[\xd8-\xdb]{_LATER}"  # Urdu that lost a byte
    rf"|(?:[\xe0\xe1\xe3-\xed]{_LATER}{{2}}){{2}}"  # Thai, Chinese
    rf"|(?<=[a-z])[\xc2-\xc5]{_LATER}|\xc3[\xa1-\xad\xaf-\xba\xbc]|\xc3[ \xa0]\xc2"  # accents
    rf"|(?<![^\W\d])(?:\xc2[\xa0-\xba]|\xc3{_LATER}(?=[a-z\xc2]))"
)
_LIKELIEST = {"\xd9": "ف", "\xdb": "ہ", "\xe2\x80": "”"}  # by what is left of them

# Places in any Indic block
_CONSONANTS = range(0x15, 0x3A)
_SIGN_U = 0x41
_VIRAMA = 0x4D
_SEMIVOWELS = 0x2F, 0x30, 0x35  # y, r and v
_ENDS_WORDS_IN_VIRAMA = BLOCK_STARTS["Tamil"], BLOCK_STARTS["Malayalam"]


class Edit(NamedTuple):
    start: int
    end: int
    meant: str


def edits_of(text: str) -> Iterator[Edit]:
    raw = text.translate(_FROM_MAC_ROMAN if _MAC_ROMAN.search(text) else _FROM_CP1252)
    runs = list(_RUN.finditer(raw))
    are_sure = [bool(_NO_LANGUAGE_WRITES.search(raw, run.start(), run.end() + 1)) for run in runs]
    if not any(are_sure):
        return
    is_all_garbled = _RUN.sub("", raw).isascii()
    for run, is_sure in zip(runs, are_sure, strict=True):
        # A lone Â or Û is no run of bytes, but a letter.
        if is_sure or (is_all_garbled and len(run[0]) > 1):
            yield from _decoded(raw, *run.span())


def _decoded(raw: str, start: int, end: int) -> Iterator[Edit]:
    """An edit for each character of a run."""
    characters = list(_CHARACTER.finditer(raw, start, end))
    letters = list(map(_letter, characters))
    for at, (character, letter) in enumerate(zip(characters, letters, strict=True)):
        if character.lastgroup == "cut":
            left = character[0].rstrip("?\ufffd")
            after = letters[at + 1] if at + 1 < len(letters) else ""
            yield Edit(*character.span(), _guess(left, after, opens_word=at <= 1))
        elif letter:
            yield Edit(*character.span(), letter)


def _letter(character: re.Match[str]) -> str:
    """Empty if a byte is lost, or if these bytes are no UTF-8 after all."""
    if character.lastgroup == "cut":
        return ""
    return character[0].replace(" ", "\xa0").encode("latin-1").decode(errors="ignore")


def _guess(left: str, after: str, *, opens_word: bool) -> str:
    """For a character of which only some bytes are left. `after` is the next letter in its word, if there is one."""
    if left[0] != "\xe0":
        return _LIKELIEST.get(left, "")  # half of an emoji hides no word
    lowest = ord((left + "\x80").encode("latin-1").decode())  # of the characters that start with these bytes
    place = lowest % BLOCK_SIZE
    if not place:  # one of several rare letters
        return GUESSED
    # In the second half of a block, the lost bytes are those of the sign u and of the virama.
    block = lowest - place
    sign = _VIRAMA if _lost_virama(block, after, opens_word) else _SIGN_U
    return chr(block + sign) + GUESSED


def _lost_virama(block: int, after: str, opens_word: bool) -> bool:
    following = ord(after or " ") - block
    if following not in _CONSONANTS:
        return block in _ENDS_WORDS_IN_VIRAMA
    return not opens_word or following in _SEMIVOWELS  # few other pairs of consonants open a word
