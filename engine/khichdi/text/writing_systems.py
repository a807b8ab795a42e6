"""Which script a word is written in, and which languages that suggests."""

from functools import cache

import regex

LATIN, UNLISTED = "Latin", "another script"
# Each script's languages, the likeliest first; and for each, how tag sets spell it, its code first.
# Nepali lacks "ne", which as a tag is far more often a named entity.
LANGUAGES = {
    script: [language.split() for language in languages.split(",") if language]
    for script, languages in {
        LATIN: "en eng english",
        "Devanagari": "hi hin hindi, mr mar marathi, nep nepali, kok konkani, bho bhojpuri, mai maithili",
        "Bengali": "bn ben bengali bangla, as asm assamese",
        "Gurmukhi": "pa pan pun punjabi",
        "Gujarati": "gu guj gujarati",
        "Oriya": "or ori ory odia oriya",
        "Tamil": "ta tam tamil",
        "Telugu": "te tel telugu",
        "Kannada": "kn kan kannada, tcy tulu",
        "Malayalam": "ml mal malayalam",
        "Sinhala": "si sin sinhala",
        "Arabic": "ur urd urdu, ar ara arabic, sd snd sindhi, ks kas kashmiri",
        "Ol_Chiki": "sat santali",
        "Meetei_Mayek": "mni manipuri meitei",
        **dict.fromkeys(["Cyrillic", "Greek", "Hebrew", "Han", "Hiragana", "Katakana", "Hangul", "Thai"], ""),
        **dict.fromkeys(["Tibetan", "Myanmar", "Khmer", "Lao", "Ethiopic", "Armenian", "Georgian", "Thaana"], ""),
    }.items()
}
_LISTED = regex.compile("|".join(rf"(?P<{script}>\p{{Script={script}}})" for script in LANGUAGES))
_LETTER = regex.compile(r"[\p{L}--\p{Script=Common}]", regex.V1)


def scripts_of(token: str) -> list[str]:
    """Those of its letters, in their order. Give it a normalised token, in which fancy letters are plain."""
    return list(dict.fromkeys(filter(None, map(_script_of, token))))


@cache
def _script_of(character: str) -> str | None:
    if not _LETTER.match(character):
        return None
    return listed.lastgroup if (listed := _LISTED.match(character)) else UNLISTED
