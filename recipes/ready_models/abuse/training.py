"""Training: the `fast` preset on balanced real rows and made-up ones. The constants were chosen on dev rows."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from khichdi.data.arrays import examples_of
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.fit.identities import shuffle_identities
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.model import Model
from khichdi.model.readout import Readout
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import changed, without
from khichdi.model.stages.stage import Stage, logits_of
from khichdi.model.stages.windowed import Windowed
from khichdi.settings import Settings
from khichdi.text.scripts import SCRIPTS, main_scripts
from khichdi.text.tokens import tokenize_all
from recipes.ready_models.abuse import made_up
from recipes.ready_models.abuse.made_up import Row
from recipes.ready_models.abuse.respelling import in_own_script
from recipes.ready_models.abuse.sets import ABUSIVE, HARMLESS, OPEN, TASK, Comment, comments_of, texts_of
from recipes.ready_models.abuse.urdu import in_urdu_script
from recipes.ready_models.abuse.words import WordList, word_lists

_SCRIPTS = ("Latin", "Arabic", "Devanagari", "Bengali", "Tamil", "Telugu", "Kannada", "Malayalam")
_MOST_FEATURES = 340_000  # of 14 bytes each
_USUAL_ROWS, _ENOUGH_OF_A_CLASS = 6000, 1000
_COPY_WEIGHT = 0.5
_SPOKEN_ALIKE = {"hindi": ("hindi", "urdu"), "kannada": ("kannada",), "malayalam": ("malayalam",)}
_CALIBRATION_ROUNDS = 3
_USUAL_WINDOWS = 20  # 63 words. Past that, its score of a whole text rises with the length alone


def train(data: Path | None, seed: int, *, is_neutral: bool = True) -> Model:
    """Without `is_neutral`, nothing is done about the names of groups, which shows what that costs."""
    rows = training_rows(data, seed, is_neutral=is_neutral)
    labels = {TASK: [ABUSIVE if row.is_abusive else HARMLESS for row in rows]}
    examples = examples_of([row.text for row in rows], labels, sample_weight=[row.weight for row in rows])
    settings = Settings(preset="fast", seed=seed, anywhere=ABUSIVE, bayes_share=1.0, most_features=_MOST_FEATURES)
    model = fit_classifier(TrainingData(examples), settings).model
    # It has met the script of every language that it serves, so a second model, of sound keys alone, would be idle.
    origin = replace(model.origin, scripts=_SCRIPTS, shares={TASK: [0.5, 0.5]})
    dev = [row for source in OPEN for row in _balanced(comments_of(source, "dev", data), source.language)]
    chain = _calibrated(without(model.chain, ByScript), dev)
    chain = changed(chain, Windowed, lambda stage: replace(stage, usual_windows=_USUAL_WINDOWS))
    return Model(model.tasks, chain, origin)


def training_rows(data: Path | None, seed: int, *, is_neutral: bool) -> list[Row]:
    lists, choose = word_lists(), random.Random(seed)
    held = {text for source in OPEN for part in ("dev", "test") for text in texts_of(comments_of(source, part, data))}
    rows: list[Row] = []
    for source in OPEN:
        comments = [each for each in comments_of(source, "train", data) if each.text not in held]
        rows += _balanced(_without_doubtful(comments, lists), source.language)
    if is_neutral:
        texts = shuffle_identities([row.text for row in rows], seed)
        rows = [row._replace(text=text) for row, text in zip(rows, texts, strict=True)]
    rows += list(_respelled(rows, lists))
    words = list(made_up.from_word_lists(lists, rows, choose))
    return (made_up.with_groups_named(rows, lists, choose) if is_neutral else rows) + words


def _respelled(rows: Sequence[Row], lists: dict[str, WordList]) -> Iterator[Row]:
    """Copies in the scripts that the sources lack, or have few rows in."""
    for row in rows:
        if row.language in _SPOKEN_ALIKE["hindi"]:
            yield Row(in_urdu_script(row.text), row.is_abusive, _COPY_WEIGHT * row.weight, "urdu")
    romanised = list(compress(rows, main_scripts([row.text for row in rows]) == SCRIPTS.index("Latin")))
    for language, alike in _SPOKEN_ALIKE.items():
        own = [row for row in romanised if row.language in alike]
        known = [row.text for row in rows if row.language == language]
        known += [phrase for phrases in lists[language] for phrase in phrases]
        for row, text in zip(own, in_own_script([row.text for row in own], known), strict=True):
            yield Row(text, row.is_abusive, _COPY_WEIGHT * row.weight, language)


def _without_doubtful(comments: list[Comment], lists: dict[str, WordList]) -> list[Comment]:
    """Leaves out those that are labelled harmless and hold an obscenity. Uli, for one, asks only of gendered abuse."""
    phrases = tokenize_all(phrase for words in lists.values() for phrase in words.obscene)
    obscene = {tokens[0] for tokens in phrases if len(tokens) == 1}
    pairs = zip(comments, tokenize_all(texts_of(comments)), strict=True)
    return [comment for comment, tokens in pairs if comment.is_abusive or obscene.isdisjoint(tokens)]


def _balanced(comments: Sequence[Comment], language: str) -> Iterator[Row]:
    """Both classes of a source weigh the same, so that its language is no cue. A larger source weighs a little more."""
    counts = Counter(comment.is_abusive for comment in comments)
    total = (_USUAL_ROWS * len(comments) * min(min(counts.values()) / _ENOUGH_OF_A_CLASS, 1)) ** 0.5
    return (Row(text, is_abusive, total / 2 / counts[is_abusive], language) for text, is_abusive in comments)


def _calibrated(chain: Stage, dev: Sequence[Row]) -> Stage:
    """On real rows and with their windows, as training's own calibration has neither. Windows are not linear in it."""
    texts, targets = [row.text for row in dev], np.array([not row.is_abusive for row in dev], np.int64)
    weights = np.array([row.weight for row in dev])
    for _ in range(_CALIBRATION_ROUNDS):
        (logits,) = logits_of(chain, texts)
        step = Calibration.plain(2, slice(0, 2)).adjusted(logits[:, None], targets, 1.0, weights)
        chain = changed(chain, Calibrated, partial(_followed_by, step=step))
    return chain


def _followed_by(stage: Calibrated, step: Calibration) -> Calibrated:
    before = stage.readouts[0].calibration
    calibration = Calibration(before.weights @ step.weights, before.bias @ step.weights + step.bias)
    return replace(stage, readouts=[Readout(calibration, Decision.likeliest(2))])
