"""How well probabilities put rows in order, whatever the cut-off: AUC and average precision.

scikit-learn has both, but not for hundreds of resamples at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.alarms import Alarm
from khichdi.evaluation.outcomes import RESAMPLES, Interval
from khichdi.evaluation.paired import Difference
from khichdi.evaluation.scorecard import Scorecard

ORDER_SCORES = {"auc": "AUC", "average_precision": "average precision"}
_MOST_RESAMPLED_ROWS = 5000
_MOST_CELLS = 5_000_000  # resamples times rows times classes, as far as the fewest resamples allow
_FEWEST_RESAMPLES = 100


@dataclass(frozen=True)
class Ordering:
    probabilities: NDArray  # (rows, labels)
    is_member: NDArray[np.bool_]  # (rows, labels)
    weights: NDArray[np.float64]  # (rows,)
    averaged: Sequence[int]  # the labels that the means cover

    @classmethod
    def of(cls, card: Scorecard, positive: Sequence[str], rows: NDArray[np.int64]) -> Self | None:
        """Of two classes, the means are the positive one's. None if these rows cannot show the scores."""
        if not card.has_probabilities or card.unit != "rows":
            return None
        labels = range(len(card.labels))
        is_member = np.column_stack([card.is_member(label)[rows] for label in labels])
        averaged = np.flatnonzero(is_member.any(0) & ~is_member.all(0)).tolist()
        if not averaged:
            return None
        if len(labels) == 2 and len(positive) == 1 and not card.is_multi:
            averaged = [card.labels.index(positive[0])]
        unknown = len(labels) - card.probabilities.shape[1]  # classes that the rows have, and the model lacks
        probabilities = np.pad(card.probabilities[rows], [(0, 0), (0, unknown)])
        weights = np.ones(len(rows)) if card.weights is None else card.weights[rows]
        return cls(probabilities, is_member, weights, averaged)

    @classmethod
    def of_all_rows(cls, card: Scorecard) -> Self | None:
        return cls.of(card, Alarm.of(card).positive, np.arange(len(card.targets)))

    def of_label(self, label: int) -> dict[str, float]:
        """Against all other rows. It is empty if no row has the label, or all do."""
        scores = _scores(self.probabilities[:, label], self.is_member[:, label], self.weights[None])[:, 0]
        return {} if np.isnan(scores).any() else dict(zip(ORDER_SCORES, scores.tolist(), strict=True))

    @cached_property
    def means(self) -> dict[str, float]:
        scores = self._means(np.arange(len(self.weights)), counts=np.ones((1, 1)))[:, 0]
        return dict(zip(ORDER_SCORES, scores.tolist(), strict=True))

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Of 95%, by the bootstrap."""
        return {
            name: _interval(mean, errors, least=0)
            for (name, mean), errors in zip(self.means.items(), self._errors, strict=True)
        }

    def gains_over(self, other: Self) -> dict[str, Difference]:
        """On the same rows, of which both take the same resamples."""
        differences = {}
        for name, errors in zip(ORDER_SCORES, self._errors - other._errors, strict=True):
            gain = self.means[name] - other.means[name]
            differences[name] = Difference(gain, *_interval(gain, errors, least=-1))
        return differences

    @cached_property
    def _errors(self) -> NDArray[np.float64]:
        """(2, resamples): how far each resample's means are off. Many rows are stood in for by a sample."""
        random, total = np.random.default_rng(0), len(self.weights)
        rows = random.permutation(total)[:_MOST_RESAMPLED_ROWS]
        draws = np.clip(_MOST_CELLS // (len(rows) * len(self.averaged)), _FEWEST_RESAMPLES, RESAMPLES)
        counts = random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), draws)
        errors = self._means(rows, counts) - self._means(rows, counts=np.ones((1, 1)))
        return errors * np.sqrt(len(rows) / total)  # an error shrinks with the root of the rows

    def _means(self, rows: NDArray[np.int64], counts: NDArray) -> NDArray[np.float64]:
        """(2, resamples). counts: (resamples, these rows), how often each was drawn."""
        weights = counts * self.weights[rows]
        by_label = [_scores(self.probabilities[rows, at], self.is_member[rows, at], weights) for at in self.averaged]
        return np.ma.masked_invalid(by_label).mean(0).filled(np.nan)


def _scores(probabilities: NDArray, is_member: NDArray[np.bool_], weights: NDArray) -> NDArray[np.float64]:
    """(2, resamples): AUC and average precision, or NaN if all rows are alike. weights: (resamples, rows)."""
    order = np.argsort(-probabilities, kind="stable")
    firsts = np.flatnonzero(np.diff(probabilities[order], prepend=np.inf))  # of each run of equal probabilities
    members = np.add.reduceat((weights * is_member)[:, order], firsts, axis=1)
    others = np.add.reduceat((weights * ~is_member)[:, order], firsts, axis=1)
    hits, false_alarms = members.cumsum(1), others.cumsum(1)
    with np.errstate(invalid="ignore"):
        auc = (others * (hits - members / 2)).sum(1) / (hits[:, -1] * false_alarms[:, -1])
        precision = np.nan_to_num(hits / (hits + false_alarms))
        return np.array([auc, (members * precision).sum(1) / hits[:, -1]])


def _interval(value: float, errors: NDArray, *, least: float) -> Interval:
    errors = errors[~np.isnan(errors)]
    if not len(errors):
        return least, 1.0
    low, high = np.clip(value + np.quantile(errors, [0.025, 0.975]), least, 1).tolist()
    return low, high
