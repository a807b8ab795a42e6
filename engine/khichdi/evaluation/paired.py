"""Whether one system, or one way of training, beats another on the same rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.metrics import Confusion
from khichdi.evaluation.outcomes import RESAMPLES, Outcomes, bootstrap, distinct_rows, few_at_a_time
from khichdi.settings import Metric

SWAPS = 9999
_ROUNDING = 1e-12


class Difference(NamedTuple):
    mean: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return "{:+.3f} ({:+.3f} to {:+.3f})".format(*self)


class Paired:
    """Two systems' predictions: class numbers, (rows,), or with several labels a row ticks, (rows, labels)."""

    def __init__(
        self, truth: NDArray, first: NDArray, second: NDArray, labels: int, weights: NDArray | None = None
    ) -> None:
        rows, self._counts = distinct_rows(truth, first, second, weights)
        self._weights = None if weights is None else weights[rows]
        self._first = Outcomes.of(truth[rows], first[rows], labels, self._weights)
        self._second = Outcomes.of(truth[rows], second[rows], labels, self._weights)

    def differences(self) -> dict[str, Difference]:
        """The second's scores minus the first's. A resample takes the same rows for both."""
        intervals = bootstrap(self._counts, self._gains)
        return {name: Difference(float(gain), *intervals[name]) for name, gain in self._gains(self._counts).items()}

    def p_values(self) -> dict[str, float]:
        """Two-sided: how often the scores differ as much if a coin decides, row by row, which answer is whose.

        For the share of right rows of equal weight, that chance is known exactly: it is McNemar's test.
        """
        from scipy.stats import binomtest

        random, observed = np.random.default_rng(0), self._gains(self._counts)
        change, as_large = self._second.terms - self._first.terms, dict.fromkeys(observed, 1)
        first, second = (self._counts @ side.terms for side in (self._first, self._second))
        for size in few_at_a_time(SWAPS, max(change.shape)):
            moved = random.binomial(self._counts, 0.5, (size, len(self._counts))) @ change
            ones, others = map(self._first.means_of_totals, (first + moved, second - moved))
            for name, gain in observed.items():
                as_large[name] += int((np.abs(others[name] - ones[name]) >= abs(gain) - _ROUNDING).sum())
        sampled = {name: float(count / (1 + SWAPS)) for name, count in as_large.items()}
        if self._weights is not None:
            return sampled
        rights = change[:, [-2]].toarray()[:, 0]
        mended, broken = int(self._counts[rights > 0].sum()), int(self._counts[rights < 0].sum())
        exact = float(binomtest(mended, mended + broken).pvalue) if mended + broken else 1.0
        return sampled | {"exact_match" if self._first.is_multi else "accuracy": exact}

    def _gains(self, counts: NDArray) -> dict[str, NDArray]:
        first, second = self._first.means(counts), self._second.means(counts)
        return {name: second[name] - first[name] for name in first}


def resampled_scores(truth: NDArray[np.int64], predictions: NDArray[np.int64], metric: Metric) -> NDArray:
    """(1 + draws,): the score on the rows, then on each resample. Every system gets the same resamples."""
    rows, classes = len(truth), int(max(truth.max(), predictions.max())) + 1
    random = np.random.default_rng(rows)
    draws = (random.integers(rows, size=rows) if draw else np.arange(rows) for draw in range(1 + RESAMPLES))
    return np.array([Confusion.of(truth[drawn], predictions[drawn], classes).score(metric) for drawn in draws])


def paired_difference(gains: Sequence[NDArray]) -> Difference:
    """The mean over some data sets. For each, (seeds, 1 + draws): one system's resampled scores minus the other's."""
    random, draws = np.random.default_rng(0), np.arange(1, 1 + RESAMPLES)
    resampled = [seeds[random.integers(len(seeds), size=(len(seeds), RESAMPLES)), draws].mean(0) for seeds in gains]
    low, high = np.quantile(np.mean(resampled, axis=0), [0.025, 0.975]).tolist()
    return Difference(float(np.mean([seeds[:, 0].mean() for seeds in gains])), low, high)
