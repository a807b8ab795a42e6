"""Listed insults are put into harmless comments: how many does masking star, and how many other words?

The ready models learned from such lists, so this measures masking, and not how they fare on words that are new to them.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness.results import Table, publish
from khichdi.data.public.catalogue import public_set
from khichdi.data.public.parts import Part, public_tables
from khichdi.evaluation.disguises import DISGUISES
from khichdi.model.folders import open_classifier
from khichdi.model.harm import require_harm
from khichdi.model.masks.masking import mask
from khichdi.model.model import Model
from recipes.ready_models.abuse.words import word_lists
from recipes.ready_models.rows.everyday import everyday_comments
from recipes.ready_models.rows.labelled import OPEN, comments_of

ByLanguage = Mapping[str, Sequence[str]]
_JOINED_FOR_LONG = 20  # comments


class Case(NamedTuple):
    insults: ByLanguage
    harmless: ByLanguage
    planted: int = 1  # insults a comment
    joined: int = 1  # harmless comments that make one
    is_disguised: bool = False


class Planted(NamedTuple):
    pieces: list[str]  # its words, and its insults, which may be of several words
    is_insult: list[bool]

    @property
    def text(self) -> str:
        return " ".join(self.pieces)

    def starred(self, masked: str) -> list[bool]:
        """For each piece, whether any of it was changed."""
        starts = np.cumsum([0, *(len(piece) + 1 for piece in self.pieces[:-1])])
        return [not masked.startswith(piece, start) for piece, start in zip(self.pieces, starts, strict=True)]


def benchmark_masks(name: str, data: Path | None, comments: int, *, on_dev: bool, out: Path) -> None:
    model = open_classifier(name)
    part: Part = "dev" if on_dev else "test"
    figures = {title: _figures(model, _planted(case, comments)) for title, case in _cases(part, data).items()}
    table = Table.of(f"{name}, {comments} comments a case, {part} rows", figures, "{:.1%}")
    publish(out, {table.title: table.figures}, table)


def _cases(part: Part, data: Path | None) -> dict[str, Case]:
    everyday: dict[str, list[str]] = defaultdict(list)
    labelled: dict[str, list[str]] = defaultdict(list)
    for comments in everyday_comments(part, data).values():
        everyday[comments[0].language] += [comment.text for comment in comments]
    for source in OPEN:
        labelled[source.language] += [
            comment.text for comment in comments_of(source, part, data) if not comment.is_abusive
        ]
    lists = word_lists()
    obscene = _half({language: words.obscene for language, words in lists.items()}, part)
    milder = _half({language: words.insults for language, words in lists.items()}, part)
    setu = _half({language: _setu_words(language, data) for language in public_set("setu_words").subsets}, part)
    return {
        "one obscenity": Case(obscene, everyday),
        "one, in a real comment": Case(obscene, labelled),
        "one, disguised": Case(obscene, everyday, is_disguised=True),
        "nine": Case(obscene, everyday, planted=9),
        "three in a long text": Case(obscene, everyday, planted=3, joined=_JOINED_FOR_LONG),
        "one milder insult": Case(milder, everyday),
        "one of Setu's words": Case(setu, everyday),
    }


def _setu_words(language: str, data: Path | None) -> list[str]:
    return [
        row.cells[0] for _, table, _ in public_tables(f"setu_words:{language}", "train", data) for row in table.rows
    ]


def _half(words: ByLanguage, part: Part) -> ByLanguage:
    """So that nothing is chosen on the words that are scored."""
    first = 0 if part == "dev" else 1
    return {language: listed[first::2] for language, listed in words.items()}


def _planted(case: Case, count: int) -> list[Planted]:
    choose = random.Random(0)
    languages = sorted(set(case.insults) & set(case.harmless))
    comments = []
    for _ in range(count):
        language = choose.choice(languages)
        pieces = " ".join(choose.choices(case.harmless[language], k=case.joined)).split()
        is_insult = [False] * len(pieces)
        for insult in choose.choices(case.insults[language], k=case.planted):
            at = choose.randint(0, len(pieces))
            pieces.insert(at, _disguised(insult, choose) if case.is_disguised else insult)
            is_insult.insert(at, True)
        comments.append(Planted(pieces, is_insult))
    return comments


def _disguised(insult: str, choose: random.Random) -> str:
    while True:
        disguised = choose.choice(list(DISGUISES.values()))(insult, choose)
        if disguised != insult:
            return disguised


def _figures(model: Model, comments: Sequence[Planted]) -> dict[str, float]:
    harm = require_harm(model)
    texts = [comment.text for comment in comments]
    is_flagged = harm.is_flagged(model.predict(texts))
    masked = mask(model, texts, harm)
    is_starred = np.concatenate([comment.starred(text) for comment, text in zip(comments, masked, strict=True)])
    is_insult = np.concatenate([comment.is_insult for comment in comments])
    is_in_flagged = is_flagged.repeat([len(comment.pieces) for comment in comments])
    return {
        "comments flagged": is_flagged.mean(),
        "insults masked": is_starred[is_insult].mean(),
        "of those in flagged comments": is_starred[is_insult & is_in_flagged].mean(),
        "other words of flagged comments": is_starred[~is_insult & is_in_flagged].mean(),
    }
