"""The table of scripts, with their languages and Unicode blocks; and which script a word is written in."""

from functools import cache
from typing import NamedTuple

import regex

LATIN = "Latin"
UNLISTED = "another script"
BLOCK_BITS = 7
BLOCK_SIZE = 1 << BLOCK_BITS  # an Indic script takes one block of 128 code points


class Script(NamedTuple):
    name: str  # Unicode's
    # The likeliest first; and for each, how tag sets spell it, its code first.
    languages: str = ""
    blocks: tuple[int, ...] = ()  # where they start, for a script that has a sound key. ASCII is counted apart


_DECORATIVE_LETTERS = 0x1D00, 0x2480, 0xFF00, *range(0x1D400, 0x1D700, 0x80), 0x1F100
INDIC = (  # their blocks run parallel, so each letter has twins in the others
    # Nepali lacks "ne", which as a tag is far more often a named entity.
    Script("Devanagari", "hi hin hindi, mr mar marathi, nep nepali, kok konkani, bho bhojpuri, mai maithili", (0x900,)),
    Script("Bengali", "bn ben bengali bangla, as asm assamese", (0x980,)),
    Script("Gurmukhi", "pa pan pun punjabi", (0xA00,)),
    Script("Gujarati", "gu guj gujarati", (0xA80,)),
    Script("Oriya", "or ori ory odia oriya", (0xB00,)),
    Script("Tamil", "ta tam tamil", (0xB80,)),
    Script("Telugu", "te tel telugu", (0xC00,)),
    Script("Kannada", "kn kan kannada, tcy tulu", (0xC80,)),
    Script("Malayalam", "ml mal malayalam", (0xD00,)),
)
SOUNDED = (
    Script(LATIN, "en eng english", _DECORATIVE_LETTERS),
    Script("Arabic", "ur urd urdu, ar ara arabic, sd snd sindhi, ks kas kashmiri", (0x600, 0x680)),
    *INDIC,
)
BLOCK_STARTS = {script.name: script.blocks[0] for script in INDIC}
INDIC_CODE_POINTS = range(INDIC[0].blocks[0], INDIC[-1].blocks[0] + BLOCK_SIZE)
_ALL = (
    *SOUNDED,
    Script("Sinhala", "si sin sinhala"),
    Script("Ol_Chiki", "sat santali"),
    Script("Meetei_Mayek", "mni manipuri meitei"),
    *map(Script, ["Cyrillic", "Greek", "Hebrew", "Han", "Hiragana", "Katakana", "Hangul", "Thai"]),
    *map(Script, ["Tibetan", "Myanmar", "Khmer", "Lao", "Ethiopic", "Armenian", "Georgian", "Thaana"]),
)
LANGUAGES = {script.name: [language.split() for language in script.languages.split(",") if language] for script in _ALL}
_LISTED = regex.compile("|".join(rf"(?P<{script}>\p{{Script={script}}})" for script in LANGUAGES))
_LETTER = regex.compile(r"[\p{L}--\p{Script=Common}]", regex.V1)


def scripts_of(token: str) -> list[str]:
    """Those of its letters, in their order. Give it a normalised token, in which fancy letters are plain."""
    return list(dict.fromkeys(filter(None, map(_script_of, token))))


@cache
def _script_of(character: str) -> str | None:
    if not _LETTER.match(character):
        return None
    listed = _LISTED.match(character)
    return listed.lastgroup if listed else UNLISTED
