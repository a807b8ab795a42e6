"""Emoji that are no evidence. A set of hate written in emoji teaches a linear model that a hijab, alone, is abuse."""

import numpy as np
import regex

from khichdi.linear.features import terms_of
from khichdi.linear.grams import grams_of
from khichdi.linear.model import NgramModel
from khichdi.text.scanner import scan

_FAITHS = "☪✝✡🕉☸🪯🕌🛕⛪🕍🕋📿"
_GENDERS = "♀♂⚧🌈🏳"
_LAUGHTER = "😂🤣😆😹"
_PERSON_OR_GESTURE = regex.compile(r"(?!🖕)\p{Emoji_Modifier_Base}")
_EMOJI_CODE_POINTS = [*range(0x2600, 0x27C0), *range(0x1F300, 0x1FB00)]


def without_neutral_emoji(ngrams: NgramModel) -> NgramModel:
    """With a score of zero for each of them, for its n-grams, and for it twice in a row."""
    people = filter(_PERSON_OR_GESTURE.match, map(chr, _EMOJI_CODE_POINTS))
    found = scan([f"{emoji} {emoji}" for emoji in [*people, *_FAITHS, *_GENDERS, *_LAUGHTER, "🏳️‍🌈"]], ngrams.text_rules)
    words = ngrams.view.first(found.words)
    keys = np.concatenate([terms_of(words, found.offsets).keys, grams_of(words, ngrams.view).keys])
    description, arrays = ngrams.stored()
    arrays["table"][np.isin(arrays["keys"], keys), :-1] = 0  # the last column is a length
    return NgramModel.restore(arrays, **description)
