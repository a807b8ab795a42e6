"""Comments made from the word lists. Each word is set among a few harmless words, which also stand without it.

So the word is all that tells the two apart, and it is met in a text as short as a window of `--anywhere`.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from khichdi.fit.identities import with_word
from khichdi.model.windows import WINDOW_WORDS
from khichdi.text.scripts import main_scripts
from recipes.ready_models.abuse.words import Names, WordList

_PLACES = 5  # how many comments each word is set in
_MIXED_SHARE = 0.15  # of those, in any script of the language
_GROUPS_A_SENTENCE, _SENTENCES_A_NAME = 8, 4


class Row(NamedTuple):
    text: str
    is_abusive: bool
    language: str
    weight: float = 1.0


class Surroundings:
    """Runs of a few harmless words of one language."""

    def __init__(self, harmless: Sequence[str], choose: random.Random) -> None:
        self._harmless, self._by_script, self._choose = harmless, by_script(harmless), choose

    def draw(self, script: int) -> str:
        is_mixed = self._choose.random() < _MIXED_SHARE or not self._by_script[script]
        text = self._choose.choice(self._harmless if is_mixed else self._by_script[script])
        return run_of_words(text, self._choose.randint(1, WINDOW_WORDS), self._choose)


def run_of_words(text: str, length: int, choose: random.Random) -> str:
    words = text.split()
    start = choose.randint(0, max(len(words) - length, 0))
    return " ".join(words[start : start + length])


def in_surroundings(
    phrases: Sequence[str], surroundings: Surroundings, choose: random.Random, *, is_abusive: bool, language: str
) -> Iterator[Row]:
    for phrase, script in zip(phrases, main_scripts(phrases).tolist(), strict=True):
        yield Row(phrase, is_abusive, language)
        for _ in range(_PLACES):
            text = surroundings.draw(script)
            yield Row(with_word(text, phrase, choose), is_abusive, language)
            if is_abusive and text:
                yield Row(text, False, language)


def about_groups(words: WordList, language: str, choose: random.Random) -> Iterator[Row]:
    """A group is named in a harmless sentence for each hateful one, so that its name is no cue."""
    hating, naming = by_script(words.hating), by_script(words.naming)
    for script, groups in by_script(words.groups).items():
        for sentence in hating[script]:
            for group in choose.sample(groups, min(_GROUPS_A_SENTENCE, len(groups))):
                yield Row(sentence.format(group), True, language)
                yield Row(choose.choice(naming[script]).format(group), False, language)


def about_names(names: Names, choose: random.Random) -> Iterator[Row]:
    for listed, sentences in ((names.people, names.about_people), (names.places, names.about_places)):
        for name in listed:
            yield Row(name, False, "english")
            for sentence in choose.sample(sentences, _SENTENCES_A_NAME):
                yield Row(sentence.format(name), False, "english")


def by_script(texts: Sequence[str]) -> defaultdict[int, list[str]]:
    grouped = defaultdict(list)
    for text, script in zip(texts, main_scripts(texts).tolist(), strict=True):
        grouped[script].append(text)
    return grouped
