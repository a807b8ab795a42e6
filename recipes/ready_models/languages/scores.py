"""The tagger's scores. It learned from none of these rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from khichdi.data.public import splits
from khichdi.data.public.parts import tagged_file
from khichdi.data.tagged.files import read_tagged
from khichdi.tagging.tagger import WordTagger
from recipes.ready_models.languages.sources import DAKSHINA, DRAVIDIAN, is_in_language, wikipedia, without_handles

SETS = ["hinglid", "joshi2016", "macd_hi", "mehate", "melid"]
HEADLINE = ["Joshi", *(f"DravidianCodeMix {name.title()}" for name in DRAVIDIAN)]
_MOST_WORDS_TOO_SHORT = 3
_INDIC = re.compile("[\u0600-\u06ff\u0900-\u0dff]")
_TAGS = {"HI": "hi", "EN": "en", "MAR": "mr", "ENG": "en", "OTH": "other"}


class Comments(NamedTuple):
    name: str
    language: str
    texts: list[str]


class CommentScores(NamedTuple):
    language: str
    texts: int
    right: float
    called_english: float


class WordScores(NamedTuple):
    words: int
    accuracy: float
    recalls: list[tuple[str, float]]  # by tag


def comment_sets(folder: Path, on_dev: bool) -> Iterator[Comments]:
    """Texts of over three words. They are romanised, but for MACD's."""

    def part(found: splits.Splits) -> list[str]:
        return [without_handles(comment.text) for comment in (found.dev if on_dev else found.test)]

    def romanised(name: str, language: str, texts: list[str]) -> Comments:
        return Comments(name, language, [text for text in _long(texts) if not _INDIC.search(text)])

    at = 1 if on_dev else 2
    yield romanised("Joshi", "hi", part(splits.joshi(folder)))
    for name, language in DRAVIDIAN.items():
        texts = [row[0] for row in splits.dravidian(folder, name)[at] if is_in_language(row)]
        yield romanised(f"DravidianCodeMix {name.title()}", language, texts)
    yield romanised("MeHate", "mr", [row[0] for row in splits.mehate(folder)[at]])
    yield romanised("RUHSOLD", "hi", part(splits.ruhsold(folder)))
    yield romanised("Uli English", "en", part(splits.uli(folder, "en")))
    yield Comments("MACD, in Devanagari", "hi", _long(part(splits.macd(folder))))
    for name, language in DAKSHINA.items():
        yield romanised(f"Dakshina {name}", language, wikipedia(folder, name)[at])


def tagged_sets(folder: Path, on_dev: bool) -> Iterator[tuple[str, list[list[str]], list[str]]]:
    """A name, sentences, and the tags of all their words. HingLID's validation file is its "train" part."""
    for name, file in [
        ("HingLID", tagged_file("hinglid", "train" if on_dev else "test", folder)),
        ("MeLID", tagged_file("melid", "dev" if on_dev else "test", folder)),
    ]:
        text = read_tagged(file)
        yield name, text.sentences, [_TAGS[tag] for tag in chain.from_iterable(text.tags)]


def _long(texts: list[str]) -> list[str]:
    return [text for text in texts if len(text.split()) > _MOST_WORDS_TOO_SHORT]


def comment_scores(tagger: WordTagger, comments: Comments) -> CommentScores:
    found = Counter(tagger.main_languages(comments.texts))
    right, english = (found[language] / found.total() for language in (comments.language, "en"))
    return CommentScores(comments.language, found.total(), right, english)


def word_scores(tagger: WordTagger, sentences: list[list[str]], tags: list[str]) -> WordScores:
    expected, found = np.array(tags), np.array(tagger.tags)[tagger.probabilities(sentences).argmax(1)]
    recalls = [(tag, float(np.mean(found[expected == tag] == tag))) for tag in tagger.tags if tag in tags]
    return WordScores(len(tags), float(np.mean(found == expected)), recalls)
