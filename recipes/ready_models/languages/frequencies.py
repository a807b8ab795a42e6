"""How often each language uses each word, from sources whose words have been given rough tags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from khichdi.tagging.context import ENGLISH
from khichdi.tagging.ngrams import script_of
from khichdi.text.sounds import sound_keys
from recipes.ready_models.languages.sources import LANGUAGES, Source, word_list

# Each genre's part in a language's frequencies. One of few words counts for less.
_WEIGHTS = {"comments": 3.0, "wikipedia": 1.0, "lexicon": 0.15, "list": 1.2}
_FEW_WORDS = 10_000
_HOMOGRAPH_ENGLISH = 0.15  # how often a word on two lists is the English one
_HOMOGRAPH_FLOOR = 0.15  # of its highest Indic frequency, which it has in English too
_FAR_COMMONER = 20
_NAME_SHARE = 0.1  # of its frequency in its likeliest language, which a name gets in every other
_SHARED_FREQUENCY = 2e-4
_SHORTEST_KEY = 3
_LONG_VOWELS = {"aa": "a", "ee": "i", "ii": "i", "oo": "u", "uu": "u"}
WITHOUT_COMMENTS = [LANGUAGES.index(language) for language in ("bn", "te", "mr", "gu", "pa")]
_HINDI, _MARATHI = LANGUAGES.index("hi"), LANGUAGES.index("mr")


class Vocabulary:
    """Every word whose script leaves its language open: the Latin ones, and the Devanagari ones."""

    def __init__(self, sources: Sequence[Source]) -> None:
        lists, names, shared = list(map(word_list, LANGUAGES)), word_list("names"), word_list("shared")
        seen = dict.fromkeys(chain(names, shared, *lists, *(words for source in sources for words in source.sentences)))
        kept = [word for word in seen if script_of(word) in ("Latin", "Devanagari")]
        self.words = list(dict.fromkeys([*kept, *map(_with_short_vowels, kept)]))
        self._numbers = dict(zip(self.words, count()))
        self._shortened = self.places(map(_with_short_vowels, self.words))
        self.is_latin = np.array([script_of(word) == "Latin" for word in self.words])
        self.lengths = np.array(list(map(len, self.words)))
        self._keys = np.unique(np.array(sound_keys(self.words), object), return_inverse=True)
        self._names, self._shared = self.places(names), self.places(shared)
        self._listed = np.zeros((len(self.words), len(LANGUAGES)))
        for language, shares in enumerate(lists):
            self._listed[self.places(shares), language] = list(shares.values())
        self._in_english = sum(self._shares(source) for source in sources if source.language == "en")

    def places(self, words: Iterable[str]) -> NDArray[np.int64]:
        """-1 for a word of another script."""
        return np.array([self._numbers.get(word, -1) for word in words], np.int64)

    def first_tags(self, source: Source) -> NDArray[np.float32]:
        """(words of the source, languages): English for a word on that list, else the source's language.

        An unlisted word of the English tweets may be English, Hindi or a name. It gets no tag, unless it is far
        commoner in this source.
        """
        places = self.places(chain.from_iterable(source.sentences))
        tags = np.zeros((len(places), len(LANGUAGES)), np.float32)
        if source.language:
            language = LANGUAGES.index(source.language)
            is_listed = self._listed > 0
            english = is_listed[:, ENGLISH] * np.where(is_listed[:, language], _HOMOGRAPH_ENGLISH, 1)
            is_doubtful = (self._in_english * _FAR_COMMONER > self._shares(source)) & ~is_listed[:, language]
            is_in_language = np.where(self.is_latin, ~is_doubtful, language in (_HINDI, _MARATHI))
            tags[:, ENGLISH] = english[places]
            tags[:, language] += ((1 - english) * is_in_language)[places]
        return tags

    def frequencies(self, sources: Sequence[Source], tags: Sequence[NDArray]) -> NDArray[np.float64]:
        """(words, languages): shares of a language's words in that script. `tags` are as `first_tags` gives them."""
        counts: dict[str, NDArray] = defaultdict(lambda: np.zeros_like(self._listed))
        for source, source_tags in zip(sources, tags, strict=True):
            places = self.places(chain.from_iterable(source.sentences))
            np.add.at(counts[source.genre], places[places >= 0], source_tags[places >= 0].astype(np.float64))
        counts["comments"][:, WITHOUT_COMMENTS] = 0  # the few words that were tagged so are mostly names
        # People spell with more care for a data set than in a comment.
        for careful in (counts["wikipedia"], counts["lexicon"]):
            careful[:, 1:] /= 2
            np.add.at(careful[:, 1:], self._shortened, careful[:, 1:].copy())
        found = np.zeros_like(self._listed)
        for script in (self.is_latin, ~self.is_latin):
            parts = (
                _WEIGHTS[genre] * genre_counts[script] / (genre_counts[script].sum(0) + _FEW_WORDS)
                for genre, genre_counts in counts.items()
            )
            mixed = sum(parts, _WEIGHTS["list"] * self._listed[script])
            found[script] = mixed / np.maximum(mixed.sum(0), 1e-9)
        # Or "main", which is very common in Hindi, would make Hindi of a whole English sentence.
        least = _HOMOGRAPH_FLOOR * found[:, 1:].max(1) * (self._listed[:, ENGLISH] > 0)
        found[:, ENGLISH] = np.maximum(found[:, ENGLISH], least)
        names = found[self._names, 1:]
        found[self._names, 1:] = np.maximum(names, _NAME_SHARE * names.max(1, keepdims=True))
        found[self._names, ENGLISH] = 0
        found[self._shared, 1:], found[self._shared, ENGLISH] = _SHARED_FREQUENCY / 10, _SHARED_FREQUENCY
        self._lend_to_marathi(found)
        return found

    def _shares(self, source: Source) -> NDArray[np.float64]:
        places = self.places(chain.from_iterable(source.sentences))
        return np.bincount(places[places >= 0], minlength=len(self.words)) / len(places)

    def _lend_to_marathi(self, frequencies: NDArray) -> None:
        """No source has Marathi sentences in Devanagari, so every word that it shares with Hindi would pass for Hindi.

        The romanised sources tell, by sound key, how far each is shared.
        """
        keys, places = self._keys
        hindi, marathi = (np.bincount(places, frequencies[:, at] * self.is_latin) for at in (_HINDI, _MARATHI))
        shared = np.minimum(marathi / np.maximum(hindi, 1e-9), 1) * [len(key) >= _SHORTEST_KEY for key in keys]
        lent = frequencies[:, _HINDI] * shared[places] * ~self.is_latin
        frequencies[:, _MARATHI] = np.maximum(frequencies[:, _MARATHI], lent)


def _with_short_vowels(word: str) -> str:
    return re.sub("|".join(_LONG_VOWELS), lambda found: _LONG_VOWELS[found[0]], word)
