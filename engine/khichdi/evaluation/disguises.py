"""Ways in which people hide a comment from a filter, to score a model under each."""

import random
import unicodedata
from collections.abc import Callable, Sequence
from string import ascii_letters

import regex

_Disguise = Callable[[str, random.Random], str]
_WORD = regex.compile(r"(?<![\w@/.])\p{L}[\p{L}\p{M}]*(?![\w:/])")  # but no part of an @name or a link
_LETTER = regex.compile(r"\P{M}\p{M}*")  # with its vowel signs
_SHARE_OF_WORDS, _SHARE_FOR_HARDER = 1 / 2, 1 / 3
_FONTS = [
    "MATHEMATICAL BOLD {} {}",
    "MATHEMATICAL MONOSPACE {} {}",
    "FULLWIDTH LATIN {} LETTER {}",
    "CIRCLED LATIN {} LETTER {}",
]
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
_SPACES = "\u00a0\u2002\u2003\u2009\u202f\u3000"
_JOINERS = "_-.*"
# Cyrillic and Greek.
_LOOK_ALIKES = str.maketrans(
    "acdehijopsvxyABCEHIKMNOPSTXYZ",
    "\u0430\u0441\u0501\u0435\u04bb\u0456\u0458\u03bf\u0440\u0455\u03bd\u0445\u0443"
    "\u0391\u0412\u0421\u0415\u041d\u0399\u041a\u041c\u039d\u041e\u03a1\u0405\u0422\u03a7\u03a5\u0396",
)
_LEET = [str.maketrans("a", "@"), str.maketrans("as", "@$"), str.maketrans("aeio", "4310")]
_ACCENTS = [str.maketrans("aeiou", "áéíóú"), str.maketrans("aeiouny", "àëïøüñý")]
_MARKUP = ["<br>", "<br><br />", "</b>", "&nbsp;", "\\n"]
_DECORATIONS = [
    {ord(c): unicodedata.lookup(font.format("CAPITAL" if c.isupper() else "SMALL", c.upper())) for c in ascii_letters}
    for font in _FONTS
]


def _in_words(change: _Disguise, share: float = _SHARE_OF_WORDS) -> _Disguise:
    def disguise(text: str, choose: random.Random) -> str:
        return _WORD.sub(lambda word: change(word[0], choose) if choose.random() < share else word[0], text)

    return disguise


def _stretched(word: str, choose: random.Random) -> str:
    at = choose.randrange(len(word))
    return word[:at] + word[at] * choose.randint(2, 6) + word[at:]


def _split(word: str, choose: random.Random) -> str:
    letters = _LETTER.findall(word)
    at = choose.randrange(1, len(letters)) if len(letters) > 1 else 0
    symbol = choose.choice(".-_")
    return "".join([*letters[:at], symbol, *letters[at:]]) if at else word


def _masked(word: str, choose: random.Random) -> str:
    return word[0] + regex.sub("[aeiou](?=.)", "*", word[1:], count=choose.randint(1, 2))


def _as_entities(word: str, choose: random.Random) -> str:
    return "".join(f"&#{ord(character)};" for character in word)


DISGUISES: dict[str, _Disguise] = {
    "decorative letters": lambda text, choose: text.translate(choose.choice(_DECORATIONS)),
    "invisible characters": _in_words(lambda word, choose: choose.choice(_INVISIBLE).join(_LETTER.findall(word)), 1),
    "unusual spaces": lambda text, choose: text.replace(" ", choose.choice(_SPACES)),
    "changed case": lambda text, choose: "".join(choose.choice([c.lower(), c.upper()]) for c in text),
    "look-alike letters": _in_words(lambda word, choose: word.translate(_LOOK_ALIKES)),
    "stretched letters": _in_words(_stretched),
    "symbols between words": lambda text, choose: regex.sub(
        r"(?<=(?<!\S)[\p{L}\p{M}]+) (?=\p{L})", choose.choice(_JOINERS), text
    ),
    "symbols between letters": _in_words(lambda word, choose: choose.choice(_JOINERS).join(_LETTER.findall(word))),
    "symbols for letters": _in_words(lambda word, choose: word.translate(choose.choice(_LEET)), _SHARE_FOR_HARDER),
    "masked vowels": _in_words(_masked, _SHARE_FOR_HARDER),
    "spaces between letters": _in_words(lambda word, choose: " ".join(_LETTER.findall(word)), _SHARE_FOR_HARDER),
    "a symbol inside a word": _in_words(_split, _SHARE_FOR_HARDER),
    "accents": _in_words(lambda word, choose: word.translate(choose.choice(_ACCENTS)), _SHARE_FOR_HARDER),
    "markup": _in_words(lambda word, choose: word + choose.choice(_MARKUP), _SHARE_FOR_HARDER),
    "HTML entities": _in_words(_as_entities, _SHARE_FOR_HARDER),
}


def disguised(texts: Sequence[str], name: str) -> list[str]:
    """The same each time."""
    choose = random.Random(0)
    return [DISGUISES[name](text, choose) for text in texts]
