"""The tables of the card."""

import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from khichdi import Classifier
from khichdi.data.public.parts import Part
from khichdi.fit.identities import with_word
from khichdi.model.model import Model
from khichdi.text.identities import mentions_in
from khichdi.text.scripts import SCRIPTS, main_scripts
from recipes.ready_models.abuse import sets
from recipes.ready_models.abuse.sets import ABUSIVE, HASOC, MACD, UNSEEN, Comment, comments_of, texts_of

Cells = list[str]
FEW_LABELS, DRAWS = 200, 5
_FEWEST_OF_A_CLASS = 10
_LENGTHS, _LONG_TEXTS = (15, 50, 150, 500), 200
_INSULTS = ("कमीने", "हरामी", "चूतिया"), ("kamine", "harami", "chutiya")


@dataclass(frozen=True)
class Answers:
    truth: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    probabilities: NDArray[np.float32]

    @classmethod
    def of(cls, model: Model, comments: Sequence[Comment]) -> Self:
        (classes, probabilities), own = model.predict(texts_of(comments))[0], model.tasks[0].labels.index(ABUSIVE)
        return cls(np.array([each.is_abusive for each in comments]), classes == own, probabilities[:, own])

    @property
    def f1(self) -> float:
        return f1_score(self.truth, self.flagged, average="macro")

    @property
    def auc(self) -> float:
        return roc_auc_score(self.truth, self.probabilities)

    @property
    def found(self) -> float:
        return self.flagged[self.truth].mean()

    @property
    def wrongly_flagged(self) -> float:
        return self.flagged[~self.truth].mean()


@dataclass(frozen=True)
class Scoring:
    model: Model
    part: Part
    data: Path | None
    seed: int

    def by_language(self, sources: Sequence[sets.Source]) -> Iterator[Cells]:
        for source in sources:
            comments = self._comments(source)
            scripts = main_scripts(texts_of(comments))
            for number, script in enumerate(SCRIPTS):
                own = list(compress(comments, scripts == number))
                abusive = sum(each.is_abusive for each in own)
                if min(abusive, len(own) - abusive) >= _FEWEST_OF_A_CLASS:
                    yield [source.language.title(), script, source.title, *_summary(Answers.of(self.model, own))]

    def whole_sets(self) -> Iterator[Cells]:
        for source in UNSEEN:
            yield [source.language.title(), source.title, *_summary(Answers.of(self.model, self._comments(source)))]

    def identities(self, without_measures: Model) -> Iterator[Cells]:
        for source in (HASOC, MACD, sets.THAR):
            yield self._naming(source.title, "`ready:abuse`", self.model, source)
            yield self._naming("", "The same, without these steps", without_measures, source)

    def shuffled_identities(self) -> Iterator[Cells]:
        """What the option does for a model of a user's own."""
        for is_on, name in enumerate(["`fast`, trained on it", "The same, with `--shuffle-identities`"]):
            model = _fitted(Classifier("fast", self.seed, shuffle_identities=bool(is_on)), self._training(HASOC))
            yield self._naming("" if is_on else HASOC.title, name, model, HASOC)

    def hatecheck(self) -> Iterator[Cells]:
        answers = Answers.of(self.model, comments_of(sets.HATECHECK, "test", self.data))
        names = np.array([row["functionality"] for row in sets.rows_of(sets.HATECHECK, "test", self.data)])
        is_right = answers.flagged == answers.truth
        for name in dict.fromkeys(names.tolist()):
            own = names == name
            label = "yes" if answers.truth[own][0] else "no"
            yield [f"`{name}`", label, f"{own.sum():,}", f"{is_right[own].mean():.0%}"]
        yield [
            f"All (AUC {answers.auc:.3f})",
            f"{answers.truth.mean():.0%}",
            f"{len(names):,}",
            f"{is_right.mean():.0%}",
        ]

    def few_labels(self) -> Iterator[Cells]:
        for source in (HASOC, MACD):
            scored, choose = self._comments(source), random.Random(self.seed)
            draws = [choose.sample(self._training(source), FEW_LABELS) for _ in range(DRAWS)]
            estimators = (
                Classifier("fast", self.seed),
                Classifier("fast", self.seed, start_from=Classifier.of(self.model)),
            )
            scores = ([Answers.of(_fitted(each, rows), scored).f1 for rows in draws] for each in estimators)
            means = (f"{np.mean(own):.3f} ± {np.std(own, ddof=1):.3f}" for own in scores)
            yield [source.title, f"{Answers.of(self.model, scored).f1:.3f}", *means]

    def long_texts(self) -> Iterator[Cells]:
        """Harmless comments end to end: of those that the model passes, then with an insult, then of any."""
        harmless, choose = [each for each in self._comments(MACD) if not each.is_abusive], random.Random(self.seed)
        passed = list(compress(harmless, ~Answers.of(self.model, harmless).flagged))
        for length in _LENGTHS:
            texts = _joined(passed, length, choose)
            rude = [[with_word(text, choose.choice(words), choose) for text in texts] for words in _INSULTS]
            columns = texts, *rude, _joined(harmless, length, choose)
            answers = (Answers.of(self.model, [Comment(text, True) for text in own]) for own in columns)
            yield [str(length), *(f"{each.found:.0%}" for each in answers)]

    def _naming(self, title: str, name: str, model: Model, source: sets.Source) -> Cells:
        comments = self._comments(source)
        answers = Answers.of(model, comments)
        named = answers.flagged[np.array(list(map(bool, mentions_in(texts_of(comments))))) & ~answers.truth]
        rates = f"{answers.wrongly_flagged:.1%}", f"{named.mean():.1%} of {len(named)}"
        return [title, name, *rates, f"{named.mean() / answers.wrongly_flagged:.1f}", f"{answers.f1:.3f}"]

    def _comments(self, source: sets.Source) -> list[Comment]:
        return comments_of(source, self.part, self.data)

    def _training(self, source: sets.Source) -> list[Comment]:
        return comments_of(source, "train", self.data)


def _joined(comments: Sequence[Comment], length: int, choose: random.Random) -> list[str]:
    draws = (texts_of(choose.sample(comments, length)) for _ in range(_LONG_TEXTS))
    return [" ".join(" ".join(texts).split()[:length]) for texts in draws]


def _fitted(estimator: Classifier, comments: Sequence[Comment]) -> Model:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the task's name
        return estimator.fit(texts_of(comments), [each.label for each in comments]).model_


def _summary(answers: Answers) -> Cells:
    shares = (f"{each:.0%}" for each in (answers.truth.mean(), answers.found, answers.wrongly_flagged))
    return [f"{len(answers.truth):,}", *shares, f"{answers.f1:.3f}", f"{answers.auc:.3f}"]
