"""The script bridge: nine Indic scripts written in one, so that related words look alike.

Their Unicode blocks run parallel to Devanagari's, so most letters move by a fixed distance. Saved
models read through `to_script`, so its results must never change.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from khichdi.text.writing_systems import BLOCK_SIZE, BLOCK_STARTS, INDIC_CODE_POINTS

_DEVANAGARI = BLOCK_STARTS["Devanagari"]
_TAMIL = BLOCK_STARTS["Tamil"]
_PARALLEL = range(0x01, 0x4E)  # past this, each script keeps letters of its own
_VIRAMA = "\u094d"

# Each pair is "written>bridged". These are the letters with no twin at their place in Devanagari.
_GAPS = """
    ॠ>ऋ ৎ>त् ৰ>र ৱ>व ৠ>ऋ \u09d7>
    \u0a70>\u0902 \u0a71> ੜ>ड\u093c ੲ>इ ੳ>उ \u0a75>्य
    ૐ>ॐ ૠ>ऋ ૹ>ज
    ୟ>य ୱ>व ୠ>ऋ \u0b55> \u0b56> \u0b57>
    ஃ>ह् ௐ>ॐ \u0bd7>
    \u0c00>\u0901 \u0c04>\u0902 ౘ>च ౙ>ज ౚ>र ౝ>न् ౠ>ऋ \u0c55> \u0c56>
    ೞ>ळ ೝ>न् ೠ>ऋ \u0cd5> \u0cd6>
    \u0d00>\u0902 \u0d3b>् \u0d3c>् ഺ>ट ൎ>र् \u0d57>\u094c ൠ>ऋ ൔ>म् ൕ>य् ൖ>ळ् ൺ>ण् ൻ>न् ർ>र् ൽ>ल् ൾ>ळ् ൿ>क्
"""
# Sounds that one language keeps apart and its neighbour does not, or that writers mix up.
_MERGERS = """
    ई>इ ऊ>उ \u0940>\u093f \u0942>\u0941 ऎ>ए ऍ>ए ऒ>ओ ऑ>ओ \u0946>\u0947 \u0945>\u0947 \u094a>\u094b \u0949>\u094b
    \u0944>\u0943 \u0901>\u0902 \u0903> \u093c> ऽ>
    ण>न ऩ>न व>ब श>स ष>स ळ>ल ऴ>ल ऱ>र
"""
# The first letter of each group stands in for the others in a script that lacks them.
_STAND_INS = ["कखगघ", "चछजझ", "टठडढ", "तथदध", "पफबभ", "इऋ", "\u093f\u0943"]
# Letters that stand at a twin's place, but mean something else or are not in everyday use.
_UNUSED = "ऎऒ\u0946\u094aऩऱऴஃ\u0d3b\u0d3cഺഩ\u0c3c"
_TAMIL_NASALS = {0x901: "ம்", 0x902: "ம்"}
_NASAL_BEFORE_STOP = re.compile(f"[ङञनम]{_VIRAMA}(?=[क-घच-झट-ढत-धप-भस])")
_DOUBLED = re.compile(rf"(\w){_VIRAMA}\1")


def _translation(pairs: str) -> dict[int, str]:
    """A table for `str.translate`."""
    return str.maketrans(dict(pair.split(">") for pair in pairs.split()))


def _twin(letter: str, script: int) -> str:
    """The character at this Devanagari letter's place in another script's block."""
    return chr(ord(letter) - _DEVANAGARI + script)


_TO_DEVANAGARI = {
    script + place: chr(_DEVANAGARI + place) for script in BLOCK_STARTS.values() for place in _PARALLEL
} | _translation(_GAPS)
_MERGED = _translation(_MERGERS)
SYLLABLES = [  # some common ones, in every script
    _twin(consonant, script) + _twin(sign, script)
    for script in BLOCK_STARTS.values()
    for consonant in "कचटतनपमयरलस"
    for sign in "\u093e\u093f\u0940\u0941\u0947\u094b"
]


def to_devanagari(text: str) -> str:
    """Letter for letter. Any other script stays as it is."""
    # Composing joins the two halves of a vowel sign, and parts a nukta from its letter.
    composed = unicodedata.normalize("NFC", text)
    return composed.replace("ਸ\u0a3c", "श").replace("ਲ\u0a3c", "ळ").translate(_TO_DEVANAGARI)


def sound_of(word: str) -> str:
    """The word in Devanagari, without the differences that regular sound changes and spelling habits make.

    >>> sound_of("পুলিশ") == sound_of("पुलिस") == sound_of("ਪੁਲੀਸ")
    True
    """
    merged = _NASAL_BEFORE_STOP.sub("\u0902", to_devanagari(word).translate(_MERGED))
    return _DOUBLED.sub(r"\1", merged).replace(_VIRAMA, "")


def main_script(words: Iterable[str]) -> int | None:
    """The first code point of the Indic block that most of these words start in. None if none does."""
    scripts = Counter(filter(None, map(script_of, words)))
    return scripts.most_common(1)[0][0] if scripts else None


def script_of(word: str) -> int | None:
    """The first code point of the Indic block that the word starts in, if it starts in one."""
    if not word or ord(word[0]) not in INDIC_CODE_POINTS:
        return None
    return ord(word[0]) // BLOCK_SIZE * BLOCK_SIZE


def to_script(text: str, script: int) -> str:
    """Letter for letter into the block that starts at this code point."""
    return to_devanagari(text).translate(_from_devanagari(script))


@cache
def _from_devanagari(script: int) -> dict[int, str]:
    table = {_DEVANAGARI + place: _nearest_letter(chr(_DEVANAGARI + place), script) for place in _PARALLEL}
    if script == _TAMIL:
        table |= _TAMIL_NASALS
    return table


def _nearest_letter(letter: str, script: int) -> str:
    """A letter that the script lacks becomes a near one that it has, as Tamil has one k for k, kh, g and gh."""
    stand_ins = [group[0] for group in _STAND_INS if letter in group]
    for candidate in filter(None, [letter, letter.translate(_MERGED), *stand_ins]):
        twin = _twin(candidate, script)
        is_assigned = bool(unicodedata.name(twin, ""))
        if is_assigned and twin not in _UNUSED:
            return twin
    return ""
