"""The tables of the card."""

import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from khichdi import Classifier
from khichdi.data.public.parts import Part
from khichdi.fit.identities import with_word
from khichdi.model.model import Model
from khichdi.text.identities import mentions_in
from recipes.ready_models.rows.comments import ABUSIVE, KINDS, Comment, by_language_and_script, texts_of
from recipes.ready_models.rows.everyday import everyday_by_language
from recipes.ready_models.rows.labelled import HASOC, MACD, OPEN, THAR, Source, comments_of
from recipes.ready_models.rows.written import written_comments

Cells = list[str]
FEW_LABELS, DRAWS = 200, 3
_BASE_RATE, _ONE_PERCENT = 0.03, 0.01
_LENGTHS, _LONG_TEXTS = (15, 50, 150, 500), 200
_OBSCENITIES = ("मादरचोद", "भोसड़ीके", "चूतिया", "madarchod", "bhosdike", "chutiya")
_THREATS = ("तुझे जान से मार डालूंगा", "tujhe jaan se maar dalunga", "I am going to kill you")
_NOT_MEASURED = "–"


@dataclass(frozen=True)
class Answers:
    truth: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    probabilities: NDArray[np.float32]

    @classmethod
    def of(cls, model: Model, comments: Sequence[Comment]) -> Self:
        classes, probabilities = model.predict(texts_of(comments))[0]
        abusive = model.heads[0].labels.index(ABUSIVE)
        return cls(
            np.array([comment.is_abusive for comment in comments]), classes == abusive, probabilities[:, abusive]
        )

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

    def found_above(self, cut_off: float) -> float:
        return (self.probabilities[self.truth] > cut_off).mean()


@dataclass(frozen=True)
class Scoring:
    model: Model
    part: Part
    data: Path | None
    seed: int

    @cached_property
    def everyday(self) -> dict[tuple[str, str], Answers]:
        groups = everyday_by_language(self.part, self.data)
        return {name: Answers.of(self.model, comments) for name, comments in groups.items()}

    @cached_property
    def one_percent(self) -> float:
        """The probability from which 1% of everyday text is flagged, as a mean over languages and scripts."""
        groups = [answers.probabilities for answers in self.everyday.values()]
        weights = np.concatenate([np.full(len(group), 1 / len(group)) for group in groups])
        return float(np.quantile(np.concatenate(groups), 1 - _ONE_PERCENT, weights=weights, method="inverted_cdf"))

    def false_alarms(self) -> tuple[float, float]:
        """On everyday text: the mean over languages and scripts, and the worst."""
        shares = [float(answers.wrongly_flagged) for answers in self.everyday.values()]
        return mean(shares), max(shares)

    def by_language(self) -> Iterator[Cells]:
        """Abuse comes from the open sets where they have enough of it, and else from the written sentences."""
        published = [comment for source in OPEN for comment in self._comments(source)]
        abusive = by_language_and_script(comment for comment in published if comment.is_abusive)
        harmless = by_language_and_script(comment for comment in published if not comment.is_abusive)
        written = by_language_and_script(comment for comment in written_comments(self.part) if comment.is_abusive)
        for name, everyday in self.everyday.items():
            language, script = name
            cells = [language.title(), script, f"{everyday.wrongly_flagged:.1%} of {len(everyday.truth):,}"]
            comments = abusive.get(name) or written.get(name)
            if not comments:
                yield cells + [_NOT_MEASURED] * 3
                continue
            found = Answers.of(self.model, comments).found
            yield [
                *cells,
                f"{found:.0%} of {len(comments):,}" + ("" if name in abusive else " written"),
                f"{_precision(found, everyday.wrongly_flagged):.0%}",
                f"{Answers.of(self.model, harmless[name]).wrongly_flagged:.0%}" if name in harmless else _NOT_MEASURED,
            ]

    def whole_sets(self, sources: Sequence[Source]) -> Iterator[Cells]:
        for source in sources:
            answers = Answers.of(self.model, self._comments(source))
            shares = answers.found, answers.wrongly_flagged, answers.found_above(self.one_percent)
            cells = [f"{len(answers.truth):,}", *(f"{share:.0%}" for share in shares), f"{answers.auc:.3f}"]
            yield [source.language.title(), source.title, *cells]

    def written(self) -> Iterator[Cells]:
        comments = written_comments(self.part)
        by_kind = {kind: [comment for comment in comments if comment.kinds[kind]] for kind in KINDS}
        by_kind["harmless"] = [comment for comment in comments if not comment.is_abusive]
        for kind, group in by_kind.items():
            yield [kind.title(), f"{len(group):,}", f"{Answers.of(self.model, group).flagged.mean():.0%}"]

    def identities(self) -> Iterator[Cells]:
        for source in (HASOC, MACD, THAR):
            yield self._naming(source.title, "`ready:abuse`", self.model, source)

    def shuffled_identities(self) -> Iterator[Cells]:
        """What the option does for a model of a user's own."""
        for is_on, name in ((False, "`fast`, trained on it"), (True, "The same, with `--shuffle-identities`")):
            model = _fitted(Classifier("fast", self.seed, shuffle_identities=is_on), self._training(HASOC))
            yield self._naming(HASOC.title, name, model, HASOC)

    def few_labels(self) -> Iterator[Cells]:
        for source in (HASOC, MACD):
            scored, choose = self._comments(source), random.Random(self.seed)
            draws = [choose.sample(self._training(source), FEW_LABELS) for _ in range(DRAWS)]
            cells = [source.title, f"{Answers.of(self.model, scored).f1:.3f}"]
            for start in (None, Classifier.of(self.model)):
                estimator = Classifier("fast", self.seed, start_from=start)
                scores = [Answers.of(_fitted(estimator, rows), scored).f1 for rows in draws]
                cells.append(f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}")
            yield cells

    def long_texts(self) -> Iterator[Cells]:
        """Harmless comments end to end: as they are, with an obscenity, and with a threat."""
        harmless = [comment for comment in self._comments(MACD) if not comment.is_abusive]
        choose = random.Random(self.seed)
        for length in _LENGTHS:
            texts = _joined(harmless, length, choose)
            abusive = (
                [with_word(text, choose.choice(phrases), choose) for text in texts]
                for phrases in (_OBSCENITIES, _THREATS)
            )
            yield [str(length), *(f"{self._flagged(column):.0%}" for column in (texts, *abusive))]

    def _flagged(self, texts: Sequence[str]) -> float:
        return (self.model.predict(texts)[0].classes == self.model.heads[0].labels.index(ABUSIVE)).mean()

    def _naming(self, title: str, name: str, model: Model, source: Source) -> Cells:
        comments = self._comments(source)
        answers = Answers.of(model, comments)
        named = answers.flagged[np.array(list(map(bool, mentions_in(texts_of(comments))))) & ~answers.truth]
        rates = f"{answers.wrongly_flagged:.1%}", f"{named.mean():.1%} of {len(named)}"
        return [title, name, *rates, f"{named.mean() / answers.wrongly_flagged:.1f}", f"{answers.f1:.3f}"]

    def _comments(self, source: Source) -> list[Comment]:
        return comments_of(source, self.part, self.data)

    def _training(self, source: Source) -> list[Comment]:
        return comments_of(source, "train", self.data)


def _precision(found: float, false_alarms: float) -> float:
    hits = _BASE_RATE * found
    return hits / (hits + (1 - _BASE_RATE) * false_alarms)


def _joined(comments: Sequence[Comment], length: int, choose: random.Random) -> list[str]:
    draws = (texts_of(choose.sample(comments, length)) for _ in range(_LONG_TEXTS))
    return [" ".join(" ".join(texts).split()[:length]) for texts in draws]


def _fitted(estimator: Classifier, comments: Sequence[Comment]) -> Model:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the task's name
        return estimator.fit(texts_of(comments), [comment.label for comment in comments]).model_
