"""Which class to predict, given calibrated probabilities and the metric that counts.

For accuracy it is the likeliest. For F1 it is not: one more prediction of a class with probability p
changes that class's F1 by (2p - F1) / (its true rows + its predictions). The decision takes the largest gain.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.settings import Metric

_ROUNDS = 30


@dataclass(frozen=True)
class Threshold:
    """A user's choice of when one class is predicted."""

    label: int
    least: float  # the probability from which it is predicted
    doubtful_from: float
    doubtful_to: float

    def apply(self, probabilities: NDArray, decision: "Decision") -> NDArray[np.int64]:
        gains = decision.gains_of(probabilities)
        probability = self._probability(probabilities)
        is_reached = (probability >= self.least) & (probability > 0)  # a flag for another class leaves it none
        gains[:, self.label] = np.where(is_reached, np.inf, -np.inf)
        return gains.argmax(1)

    def is_doubtful(self, probabilities: NDArray) -> NDArray[np.bool_]:
        probability = self._probability(probabilities)
        return (self.doubtful_from < probability) & (probability <= self.doubtful_to)

    def edges_passed(self, probabilities: NDArray) -> NDArray[np.int64]:
        """For each text: 0 under the doubtful band, 1 within it, and 2 over it."""
        edges = [self.doubtful_from, self.doubtful_to]
        return (self._probability(probabilities)[:, None] > edges).sum(1)

    def _probability(self, probabilities: NDArray) -> NDArray[np.float64]:
        return probabilities[:, self.label].astype(np.float64)


@dataclass(frozen=True)
class Decision:
    """Each array is (classes,), or (texts, classes) where some texts are decided otherwise than the rest."""

    gains: NDArray[np.float32]
    thresholds: NDArray[np.float32]

    def __call__(self, probabilities: NDArray) -> NDArray[np.int64]:
        return self.gains_of(probabilities).argmax(1)

    def gains_of(self, probabilities: NDArray) -> NDArray:
        return self.gains * (probabilities - self.thresholds)

    def with_rows(self, rows: NDArray[np.int64], other: "Decision", *, texts: int) -> "Decision":
        """For so many texts, of which `other` decides these."""
        if other is self:
            return self
        shape = texts, self.gains.shape[-1]
        gains, thresholds = np.full(shape, self.gains), np.full(shape, self.thresholds)
        gains[rows], thresholds[rows] = other.gains, other.thresholds
        return Decision(gains, thresholds)

    def of_first(self, texts: int) -> "Decision":
        """For so many texts, of those that it decides."""
        return self if self.gains.ndim == 1 else Decision(self.gains[:texts], self.thresholds[:texts])

    @classmethod
    def likeliest(cls, classes: int) -> Self:
        return cls(np.ones(classes, np.float32), np.zeros(classes, np.float32))

    @classmethod
    def fit(
        cls, probabilities: NDArray, metric: Metric, row_weights: NDArray | None = None, only: int | None = None
    ) -> Self:
        """From expected counts on these rows. It sees no labels, so it cannot overfit them.

        With `only`, that class's F1 is all that counts.
        """
        rows, classes = probabilities.shape
        decision = cls.likeliest(classes)
        counted = 1 if only is None else np.arange(classes) == only
        expected = probabilities if row_weights is None else probabilities * row_weights[:, None]
        truths = expected.sum(0, dtype=np.float64) + 1e-9
        for _ in range(0 if metric == "accuracy" else _ROUNDS):
            predicted = decision(probabilities)
            mentions = truths + np.bincount(predicted, row_weights, classes) + 1
            hits = np.bincount(predicted, expected[np.arange(rows), predicted], classes)
            gains = counted * (truths if metric == "weighted-f1" else 1) / mentions
            # Half a step at a time, or the decision swings between two solutions.
            gains = (decision.gains + gains / gains.mean()) / 2
            thresholds = (decision.thresholds + hits / mentions) / 2
            decision = cls(gains.astype(np.float32), thresholds.astype(np.float32))
        return decision
