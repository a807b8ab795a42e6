"""Whether one way of training beats another: a bootstrap over the same rows and the same seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.metrics import RESAMPLES, Confusion
from khichdi.settings import Metric


class Difference(NamedTuple):
    mean: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return "{:+.3f} ({:+.3f} to {:+.3f})".format(*self)


def resampled_scores(truth: NDArray[np.int64], predictions: NDArray[np.int64], metric: Metric) -> NDArray:
    """(1 + draws,): the score on the rows, then on each resample. Every system gets the same resamples."""
    rows, classes = len(truth), int(max(truth.max(), predictions.max())) + 1
    random = np.random.default_rng(rows)
    draws = (random.integers(rows, size=rows) if draw else np.arange(rows) for draw in range(1 + RESAMPLES))
    return np.array([Confusion.of(truth[drawn], predictions[drawn], classes).score(metric) for drawn in draws])


def paired_difference(gains: Sequence[NDArray]) -> Difference:
    """The mean over some data sets. For each, (seeds, 1 + draws): one system's resampled scores minus the other's."""
    random, draws = np.random.default_rng(0), np.arange(1, 1 + RESAMPLES)
    resampled = [each[random.integers(len(each), size=(len(each), RESAMPLES)), draws].mean(0) for each in gains]
    low, high = np.quantile(np.mean(resampled, axis=0), [0.025, 0.975]).tolist()
    return Difference(float(np.mean([each[:, 0].mean() for each in gains])), low, high)
