"""Comments made from the word lists. Each word is set among a few harmless words, which also stand without it.

So the word is all that tells the two apart, and it is met in a text as short as a window of `--anywhere`.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from khichdi.fit.identities import with_word
from khichdi.model.windows import WINDOW_WORDS
from khichdi.text.bridge import to_script
from khichdi.text.identities import identity_words, mentions_in
from khichdi.text.scripts import main_scripts
from recipes.ready_models.abuse.words import WordList

_PLACES = 5  # how many comments each word is set in
_OWN_SHARE, _MIXED_SHARE = 0.25, 0.15  # of those: from the list's own sentences, and in any script of the language
_FEWEST_TEXTS = 50
# Beside a real row's weight, which is about 1.
_WORD_WEIGHT, _INSULT_WEIGHT, _SENTENCE_WEIGHT = 3.0, 2.0, 5.0
_NAMING_SHARE = 0.9  # names put into harmless rows, for each that the rows have
# A language with no open set borrows a neighbour's harmless rows, in its own script. Else its letters would be a cue.
_NEIGHBOURS = {"bengali": ("hindi", 0x980), "marathi": ("hindi", 0x900), "telugu": ("kannada", 0xC00)}


class Row(NamedTuple):
    text: str
    is_abusive: bool
    weight: float
    language: str


def from_word_lists(lists: dict[str, WordList], real: Sequence[Row], choose: random.Random) -> Iterator[Row]:
    harmless: defaultdict[str, list[str]] = defaultdict(list)
    for row in real:
        harmless[row.language] += [row.text] * (not row.is_abusive)
    for language, (neighbour, script) in _NEIGHBOURS.items():
        harmless[language] = [to_script(text, script) for text in harmless[neighbour]]
    for language, words in lists.items():
        yield from (Row(*row, language) for row in _of_language(words, harmless[language], choose))


def with_groups_named(rows: Sequence[Row], lists: dict[str, WordList], choose: random.Random) -> list[Row]:
    """With names of groups put into harmless rows, the more of a name the more often the rows have it already.

    Abuse and a group's name often come with the same topics, and this outweighs those a little.
    """
    rows, texts = list(rows), [row.text for row in rows]
    listed = [word.rstrip("*") for _, word in identity_words()]
    used = [text[start:end] for text, own in zip(texts, mentions_in(texts), strict=True) for _, start, end in own]
    scripts, is_harmless = main_scripts(texts), np.array([not row.is_abusive for row in rows])
    for script, names in _by_script(used + listed * 4).items():
        places = np.flatnonzero(is_harmless & (scripts == script)).tolist()
        for name in choose.sample(names, int(_NAMING_SHARE * len(names))) if places else []:
            at = choose.choice(places)
            rows[at] = rows[at]._replace(text=with_word(rows[at].text, name, choose))
    for language, words in lists.items():
        for script, sentences in _by_script(words.naming).items():
            rows += [
                Row(choose.choice(sentences).format(name), False, 1, language) for name in _by_script(listed)[script]
            ]
    return rows


def _by_script(texts: Sequence[str]) -> defaultdict[int, list[str]]:
    grouped = defaultdict(list)
    for text, script in zip(texts, main_scripts(texts).tolist(), strict=True):
        grouped[script].append(text)
    return grouped


def _of_language(words: WordList, harmless: list[str], choose: random.Random) -> Iterator[tuple[str, bool, float]]:
    real, own = _by_script(harmless), _by_script(words.harmless)

    def surroundings(script: int) -> str:
        is_mixed = choose.random() < _MIXED_SHARE or len(real[script]) < _FEWEST_TEXTS
        texts = own[script] if own[script] and choose.random() < _OWN_SHARE else harmless if is_mixed else real[script]
        text, size = choose.choice(texts).split(), choose.randint(1, WINDOW_WORDS)
        return " ".join(text[choose.randint(0, max(len(text) - size, 0)) :][:size])

    kinds = (
        (words.obscene, True, _WORD_WEIGHT),
        (words.insults, True, _INSULT_WEIGHT),
        (words.ordinary, False, _WORD_WEIGHT),
    )
    for listed, is_abusive, weight in kinds:
        for word, script in zip(listed, main_scripts(listed).tolist(), strict=True):
            yield word, is_abusive, weight
            for text in (surroundings(script) for _ in range(_PLACES)):
                yield with_word(text, word, choose), is_abusive, weight
                if is_abusive and text:
                    yield text, False, weight
    yield from ((text, True, _SENTENCE_WEIGHT) for text in words.hostile)
    yield from ((text, False, _SENTENCE_WEIGHT) for text in words.harmless)
