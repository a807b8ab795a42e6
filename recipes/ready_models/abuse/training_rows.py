"""What the filter learns from, and how much each row weighs. The constants were chosen on dev rows."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from khichdi.data.public.parts import Part
from khichdi.fit.identities import shuffle_identities
from khichdi.text.tokens import tokenize_all
from recipes.ready_models.abuse import made_up
from recipes.ready_models.abuse.made_up import Row, Surroundings
from recipes.ready_models.abuse.respelling import in_known_spellings, in_own_script
from recipes.ready_models.abuse.urdu import in_urdu_script
from recipes.ready_models.abuse.words import WordList, names, word_lists
from recipes.ready_models.rows.comments import Comment, texts_of
from recipes.ready_models.rows.everyday import everyday_comments
from recipes.ready_models.rows.labelled import OPEN, training_comments
from recipes.ready_models.rows.written import written_comments

_USUAL_ROWS, _ENOUGH_OF_A_CLASS = 6000, 1000
_MOST_EVERYDAY_ROWS = 5000  # of each set and language
# A labelled row weighs about 1.
_EVERYDAY_WEIGHT, _COPY_WEIGHT = 0.15, 0.5
_WRITTEN_ABUSE_WEIGHT, _WRITTEN_HARMLESS_WEIGHT = 4.0, 5.0
_WORD_WEIGHT, _INSULT_WEIGHT, _GROUP_WEIGHT, _NAME_WEIGHT = 3.0, 1.5, 1.5, 3.0
_SPOKEN_ALIKE = {"hindi": ("hindi", "urdu"), "kannada": ("kannada",), "malayalam": ("malayalam",)}


class TrainingRows(NamedTuple):
    rows: list[Row]
    originals: list[str]  # the sets' texts as they were published, before any was changed


def training_rows(data: Path | None, seed: int, written_parts: Sequence[Part]) -> TrainingRows:
    lists, choose = word_lists(), random.Random(seed)
    by_source = [training_comments(source, data) for source in OPEN]
    labelled = [row for comments in by_source for row in _labelled(_without_doubtful(comments, lists), seed)]
    everyday = [
        Row(comment.text, False, comment.language, _EVERYDAY_WEIGHT)
        for comments in everyday_comments("train", data).values()
        for comment in choose.sample(comments, min(len(comments), _MOST_EVERYDAY_ROWS))
    ]
    written = [
        _sentence(comment.text, comment.is_abusive, comment.language)
        for part in written_parts
        for comment in _without_doubtful(written_comments(part), lists)
    ]

    rows = [*labelled, *everyday, *written]
    rows += _weighted(list(_respelled(labelled, rows, lists)), _COPY_WEIGHT)
    for language, words in lists.items():
        surroundings = Surroundings(_harmless_texts(language, [*labelled, *everyday], written), choose)
        rows += _from_word_list(words, language, surroundings, choose)
    rows += _weighted(made_up.about_names(names(), choose), _NAME_WEIGHT)
    originals = [comment.text for comments in by_source for comment in comments]
    return TrainingRows(rows, originals + [row.text for row in everyday])


def _labelled(comments: Sequence[Comment], seed: int) -> Iterator[Row]:
    """Both classes of a source weigh the same, so that its language is no cue. A larger source weighs a little more."""
    counts = Counter(comment.is_abusive for comment in comments)
    total = (_USUAL_ROWS * len(comments) * min(min(counts.values()) / _ENOUGH_OF_A_CLASS, 1)) ** 0.5
    for comment, text in zip(comments, shuffle_identities(texts_of(comments), seed), strict=True):
        yield Row(text, comment.is_abusive, comment.language, total / 2 / counts[comment.is_abusive])


def _without_doubtful(comments: list[Comment], lists: dict[str, WordList]) -> list[Comment]:
    """Leaves out those that are labelled harmless and hold an obscenity.

    Uli, for one, asks only of gendered abuse. From friendly swearing, a count of words learns only to pass swearing.
    """
    phrases = tokenize_all(phrase for words in lists.values() for phrase in words.obscene)
    obscene = {tokens[0] for tokens in phrases if len(tokens) == 1}
    pairs = zip(comments, tokenize_all(texts_of(comments)), strict=True)
    return [comment for comment, tokens in pairs if comment.is_abusive or obscene.isdisjoint(tokens)]


def _sentence(text: str, is_abusive: bool, language: str) -> Row:
    return Row(text, is_abusive, language, _WRITTEN_ABUSE_WEIGHT if is_abusive else _WRITTEN_HARMLESS_WEIGHT)


def _respelled(labelled: Sequence[Row], known: Sequence[Row], lists: dict[str, WordList]) -> Iterator[Row]:
    """Copies in the scripts that the sources lack, or have few rows in. Else such a script would look harmless."""

    def texts_in(language: str) -> list[str]:
        phrases = [phrase for section in lists[language] for phrase in section]
        return [row.text for row in known if row.language == language] + phrases

    def copies(rows: Sequence[Row], texts: Sequence[str], language: str) -> Iterator[Row]:
        return (row._replace(text=text, language=language) for row, text in zip(rows, texts, strict=True))

    hindustani = [row for row in labelled if row.language in _SPOKEN_ALIKE["hindi"]]
    by_rule = [in_urdu_script(row.text) for row in hindustani]
    yield from copies(hindustani, in_known_spellings(by_rule, texts_in("urdu")), "urdu")
    for language, alike in _SPOKEN_ALIKE.items():
        romanised = [row for row in labelled if row.language in alike and row.text.isascii()]
        yield from copies(romanised, in_own_script([row.text for row in romanised], texts_in(language)), language)


def _harmless_texts(language: str, published: Sequence[Row], written: Sequence[Row]) -> list[str]:
    """About a third are written ones, which are the most like chat."""
    published_texts, written_texts = (
        [row.text for row in rows if row.language == language and not row.is_abusive] for rows in (published, written)
    )
    return published_texts + written_texts * max(len(published_texts) // len(written_texts) // 2, 1)


def _from_word_list(words: WordList, language: str, surroundings: Surroundings, choose: random.Random) -> Iterator[Row]:
    for phrases, is_abusive, weight in (
        (words.obscene, True, _WORD_WEIGHT),
        (words.menacing, True, _WORD_WEIGHT),
        (words.insults, True, _INSULT_WEIGHT),
        (words.ordinary, False, _WORD_WEIGHT),
    ):
        rows = made_up.in_surroundings(phrases, surroundings, choose, is_abusive=is_abusive, language=language)
        yield from _weighted(rows, weight)
    yield from _weighted(made_up.about_groups(words, language, choose), _GROUP_WEIGHT)
    yield from (_sentence(text, True, language) for text in words.hostile)
    yield from (_sentence(text, False, language) for text in words.harmless)


def _weighted(rows: Iterable[Row], weight: float) -> Iterator[Row]:
    return (row._replace(weight=weight * row.weight) for row in rows)
