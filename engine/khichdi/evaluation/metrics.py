"""Scores of predicted labels, all read off one confusion matrix, and of predicted probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from khichdi.data.tasks import YES
from khichdi.evaluation.outcomes import Interval, Outcomes, Tally, as_floats, averages, precision_recall_f1
from khichdi.settings import Metric

METRIC_TITLES: dict[Metric, str] = {"macro-f1": "macro F1", "weighted-f1": "weighted F1", "accuracy": "accuracy"}
HEADLINES = {
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "weighted_f1": "weighted F1",
    "accuracy": "accuracy",
    "exact_match": "exact match",
}
_BINS = 10


@dataclass(frozen=True)
class Confusion:
    counts: NDArray[np.int64]  # (true class, predicted class)

    @classmethod
    def of(cls, true: ArrayLike, predicted: ArrayLike, classes: int) -> Self:
        """From class numbers."""
        cells = np.asarray(true, np.int64) * classes + np.asarray(predicted, np.int64)
        return cls(np.bincount(cells, minlength=classes**2).reshape(classes, classes))

    @property
    def support(self) -> NDArray[np.int64]:
        return self.counts.sum(1)

    @property
    def occurs(self) -> NDArray[np.bool_]:
        """The classes that a macro mean covers: those that occur, as truth or as prediction."""
        return self.support + self.counts.sum(0) > 0

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def macro_f1(self) -> float:
        return self.means()["macro_f1"]

    @property
    def predicts_one_class(self) -> bool:
        return bool(np.count_nonzero(self.counts.sum(0)) == 1)

    def score(self, metric: Metric) -> float:
        return self.means()[metric.replace("-", "_")]

    def by_class(self) -> dict[str, NDArray[np.float64]]:
        return precision_recall_f1(self.counts.diagonal(), self.counts.sum(0), self.support)

    def means(self) -> dict[str, float]:
        """Accuracy, and macro_ and weighted_ precision, recall and f1."""
        means = averages(self.counts.diagonal(), self.counts.sum(0), self.support)
        return {"accuracy": self.accuracy} | as_floats(means)

    def intervals(self) -> dict[str, Interval]:
        """95% bootstrap intervals of the means."""
        true, predicted = np.nonzero(self.counts)
        return Outcomes.of(true, predicted, len(self.counts)).intervals(self.counts[true, predicted])


@dataclass(frozen=True)
class SetConfusion:
    """Rows with the same true and predicted labels are one outcome, which makes resampling cheap."""

    tally: Tally
    support: NDArray[np.int64]  # (labels,)
    occurs: NDArray[np.bool_]  # the labels that a macro mean covers: those that occur, as truth or as prediction

    @classmethod
    def of(cls, true: NDArray, predicted: NDArray, weights: NDArray | None = None) -> Self:
        """From two (rows, labels) matrices."""
        has, gets = true == YES, predicted == YES
        return cls(Tally.of(has, gets, has.shape[1], weights), support=has.sum(0), occurs=(has | gets).any(0))

    @property
    def counts(self) -> NDArray[np.int64]:
        """(outcomes,)"""
        return self.tally.counts

    @property
    def macro_f1(self) -> float:
        return self.means()["macro_f1"]

    def score(self, metric: Metric) -> float:
        return self.means()["exact_match" if metric == "accuracy" else metric.replace("-", "_")]

    def by_class(self) -> dict[str, NDArray[np.float64]]:
        return self.tally.by_class()

    def means(self) -> dict[str, float]:
        """Exact match, and micro_, macro_ and weighted_ precision, recall and f1."""
        return self.tally.means()

    def intervals(self) -> dict[str, Interval]:
        """95% bootstrap intervals of the means."""
        return self.tally.intervals()


@dataclass(frozen=True)
class WeightedConfusion(Confusion):
    """Its counts are of the rows themselves, and its scores of all the rows that they stand for."""

    tally: Tally

    @property
    def accuracy(self) -> float:
        return self.means()["accuracy"]

    def by_class(self) -> dict[str, NDArray[np.float64]]:
        return self.tally.by_class()

    def means(self) -> dict[str, float]:
        return self.tally.means()

    def intervals(self) -> dict[str, Interval]:
        return self.tally.intervals()


@dataclass(frozen=True)
class TradeOff:
    """What one class's precision and recall would be at each threshold, the highest first.

    scikit-learn's `precision_recall_curve` gives no counts, which the bounds on a threshold's promise need.
    """

    thresholds: NDArray[np.float64]  # halfway between two rows' probabilities
    predictions: NDArray[np.float64]  # the rows above each, by weight
    hits: NDArray[np.float64]
    squares: NDArray[np.float64]  # the sum of those rows' squared weights

    @classmethod
    def of(cls, probabilities: NDArray, is_member: NDArray[np.bool_], weights: NDArray | None = None) -> Self:
        order = np.argsort(-probabilities, kind="stable")
        falling = probabilities[order].astype(np.float64)
        lasts = np.flatnonzero(np.diff(falling, append=-1))
        halfway = (falling[lasts] + np.append(falling[lasts[1:]], 0)) / 2
        weights = np.ones(len(order)) if weights is None else weights[order]
        sums = np.cumsum([weights, weights * is_member[order], weights**2], axis=1)
        return cls(halfway, *sums[:, lasts])

    @property
    def precision(self) -> NDArray[np.float64]:
        return self.hits / self.predictions

    @property
    def recall(self) -> NDArray[np.float64]:
        return self.hits / max(self.hits[-1], 1)


@dataclass(frozen=True)
class Reliability:
    """Predictions in equal-width bins of their probability. Empty bins are left out."""

    confidence: NDArray[np.float64]
    accuracy: NDArray[np.float64]
    rows: NDArray  # by weight, with a mean of 1

    @classmethod
    def of(cls, confidence: NDArray, is_right: NDArray[np.bool_], weights: NDArray | None = None) -> Self:
        bins = np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1)
        weights = np.ones(len(bins)) if weights is None else weights / weights.mean()
        rows = np.bincount(bins, weights)
        is_used = rows > 0
        mean_confidence = np.bincount(bins, weights * confidence)[is_used] / rows[is_used]
        accuracy = np.bincount(bins, weights * is_right)[is_used] / rows[is_used]
        return cls(mean_confidence, accuracy, rows[is_used])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.rows))
