"""Telling when words are hidden from any model: by a wrong encoding on the text's way here, or by a mask."""

import re
from collections.abc import Iterable
from enum import Enum

import regex

from khichdi.text.garbled_runs import GUESSED


class Damage(Enum):
    MOJIBAKE = "mojibake"
    ESCAPES = "escapes"
    BYTES = "bytes"
    LOST = "lost"
    MASK = "mask"


_LINK = re.compile(r"(?:https?://|www\.)[!-~]+|(?<![\w$%&*#])@\w+")

# The later bytes of a character in UTF-8, as Latin-1 and cp1252 show them.
_LATER = "[\x80-\xbf\ufffd" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
# One such character may be French, and a garbled emoji or quote hides no word. So it takes a run of letters.
_MOJIBAKE = re.compile(
    rf"(?:à[¤-¹].?){{2}}|(?:[áã-í]{_LATER}{{2}}){{2}}|(?:[Î-Û]{_LATER}){{3}}"
    r"|Ã[ \xa0]Â[¤-¹]"  # garbled twice
    r"|(?:‡[§•¶ß®©™´¨≠ÆØ∞±≤≥¥µ].){2}"  # as Mac Roman
)
_MOJIBAKE_START = re.compile("[‡ÃÎ-Ûà-í]")
_ESCAPES = re.compile(
    r"(?:(?:\\+x|%(?:25)?|=|<)(?:c[ef]|d[0-9ab]|e[013-9a-d])>?(?:(?:\\+x|%(?:25)?|=|<)[89ab][0-9a-f]>?){1,2}){2}"
    r"|(?:(?:\\+u|%u|<u\+)(?!00|2|d[89a-f]|f)[0-9a-f]{4}>?){2}"
    r"|(?:\\+340\\+2[4-6][0-7]\\+2[0-7]{2}){2}",
    re.IGNORECASE,
)
_BACKSLASHES = re.compile(r"\\{3,}")  # a heap of them would take the pattern above quadratic time
# Question marks in the shape of words, unlike those that end a question.
_LOST_WORDS = re.compile(r"(?<![\w?])\?{2,}+(?:[ ,.!]++\?++)+")
_WORD = regex.compile(r"[\p{L}\p{M}]+")

_EMPHASIS = regex.compile(r"(?<![\w*])\*{1,3}(?=\w)([^*\n]{1,200})\*{1,3}")
_MASKED = regex.compile(r"(?<![\w*#@$%&])[\p{L}\p{M}]++(?:[*#@$%&]++[\p{L}\p{M}]*+)++(?!\w)")
_SYMBOLS = re.compile(r"[*#@$%&]+")
OTHER_STARS = "∗＊﹡⁎✱×"
_OTHER_STAR = re.compile(f"[{OTHER_STARS}]")
_CURSE = re.compile(r"[@$&]%|%[@$&]|[@$]&|&[@$]")  # as in a comic strip; @ and $ alone stand for letters
_MOST_BESIDE_A_HASH = 2  # letters, on its shorter side


def damage_of(text: str) -> Damage | None:
    """How a word in it is hidden, if one is. `screen` must find every text that has any.

    Before each pattern stands a quick test for a character that it needs.
    """
    if _holds_any(text, ("@", "://", "www.")):
        text = _LINK.sub(" ", text)
    if _MOJIBAKE_START.search(text) and _MOJIBAKE.search(text):
        return Damage.MOJIBAKE
    if _holds_any(text, "\\%=<") and _ESCAPES.search(_BACKSLASHES.sub(r"\\", text)):
        return Damage.ESCAPES
    if GUESSED in text:
        return Damage.BYTES
    if _is_mostly_replaced(text) or _is_mostly_question_marks(text):
        return Damage.LOST
    if _has_masked_word(text):
        return Damage.MASK
    return None


def _holds_any(text: str, parts: Iterable[str]) -> bool:
    return any(map(text.__contains__, parts))


def _is_mostly_replaced(text: str) -> bool:
    if "\ufffd" not in text:
        return False
    letters = sum(map(len, _WORD.findall(text)))
    return 2 * text.count("\ufffd") > letters


def _is_mostly_question_marks(text: str) -> bool:
    if "??" not in text:
        return False
    lost_words = re.findall(r"\?+", " ".join(_LOST_WORDS.findall(text)))
    return bool(lost_words) and len(lost_words) >= len(_WORD.findall(text))


def _has_masked_word(text: str) -> bool:
    if _holds_any(text, OTHER_STARS):
        text = _OTHER_STAR.sub("*", text)
    if "*" in text:
        text = _EMPHASIS.sub(r" \1 ", text)
    if "%" in text or "&" in text:
        text = _CURSE.sub("**", text)
    suspects = " ".join(word for word in text.split() if "*" in word or "#" in word[1:])
    return bool(suspects) and any(map(_is_masked, _MASKED.findall(suspects)))


def _is_masked(word: str) -> bool:
    """It starts with letters, and has symbols among or after them."""
    letters = _SYMBOLS.split(word)
    symbols = _SYMBOLS.findall(word)
    if not letters[-1]:  # f*** is masked; a footnote's star and C# are not
        if symbols[-1].count("*") > 1 and len(letters[0]) <= len(symbols[-1]) + 1:
            return True
        letters, symbols = letters[:-1], symbols[:-1]
    if set(symbols) == {"#"}:  # it may be a hashtag that lacks its space, or C#
        is_one_word = word.isascii() and (word[1:].islower() or word.isupper()) and letters[0].lower() != "c"
        return is_one_word and min(map(len, letters)) <= _MOST_BESIDE_A_HASH
    # Lone letters between lone stars are a product, or a word spelled out, which the text rules read.
    is_spelled_out = all(len(run) == 1 for run in letters + symbols)
    return not is_spelled_out and any("*" in run or "#" in run for run in symbols)
