"""Scores of predicted labels, all read off one confusion matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Confusion:
    counts: NDArray[np.int64]  # (true class, predicted class)

    @classmethod
    def of(cls, true: ArrayLike, predicted: ArrayLike, classes: int) -> Self:
        """From class numbers."""
        cells = np.asarray(true, np.int64) * classes + np.asarray(predicted, np.int64)
        return cls(np.bincount(cells, minlength=classes**2).reshape(classes, classes))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def macro_f1(self) -> float:
        """The mean over the classes that occur, as truth or as prediction."""
        mentions = self.counts.sum(0) + self.counts.sum(1)
        return float(np.mean(2 * self.counts.diagonal()[mentions > 0] / mentions[mentions > 0]))

    @property
    def predicts_one_class(self) -> bool:
        return np.count_nonzero(self.counts.sum(0)) == 1
