"""Scores from counts of outcomes, for a thousand resamples at once.

Rows with the same true and predicted labels are one outcome. Resampling the rows is then a multinomial draw over the
outcomes, whose cost does not grow with the rows.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

RESAMPLES = 1000
Interval = tuple[float, float]  # of 95%
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Outcomes:
    terms: sparse.csr_array  # (outcomes, 3 * labels + 2): what a row adds to each total
    is_multi: bool

    @classmethod
    def of(cls, true: NDArray, predicted: NDArray, labels: int, weights: NDArray | None = None) -> Self:
        """From class numbers, (outcomes,), or with several labels a row from ticks, (outcomes, labels).

        weights: (outcomes,), for how many rows one row of each stands.
        """
        is_multi = true.ndim == 2
        is_right = (true == predicted).reshape(len(true), -1).all(1)
        ticks = sparse.eye_array(labels, format="csr")
        has, gets = (sparse.csr_array(side) if is_multi else ticks[side] for side in (true, predicted))
        rows = sparse.csr_array(np.column_stack([is_right, np.ones(len(true))]))
        terms = sparse.hstack([has * gets, gets, has, rows], format="csr", dtype=np.float64)
        return cls(terms if weights is None else sparse.csr_array(terms * weights[:, None]), is_multi)

    def means(self, counts: NDArray) -> dict[str, NDArray]:
        """counts: (..., outcomes)."""
        return self.means_of_totals(counts @ self.terms)

    def means_of_totals(self, totals: NDArray) -> dict[str, NDArray]:
        by_label, right = np.split(totals[..., :-2], 3, -1), totals[..., -2] / totals[..., -1]
        if not self.is_multi:
            return {"accuracy": right} | averages(*by_label)
        micro = precision_recall_f1(*(counts.sum(-1) for counts in by_label))
        return {"exact_match": right} | {f"micro_{name}": score for name, score in micro.items()} | averages(*by_label)

    def intervals(self, counts: NDArray) -> dict[str, Interval]:
        return bootstrap(counts, self.means)


@dataclass(frozen=True)
class Tally:
    """Outcomes, and the rows that have each."""

    outcomes: Outcomes
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, true: NDArray, predicted: NDArray, labels: int, weights: NDArray | None = None) -> Self:
        """As `Outcomes.of`, but with an entry for each row."""
        firsts, counts = distinct_rows(true, predicted, weights)
        return cls(
            Outcomes.of(true[firsts], predicted[firsts], labels, None if weights is None else weights[firsts]), counts
        )

    def means(self) -> dict[str, float]:
        return as_floats(self.outcomes.means(self.counts))

    def by_class(self) -> dict[str, NDArray[np.float64]]:
        totals = self.counts @ self.outcomes.terms
        return precision_recall_f1(*np.split(totals[:-2], 3))

    def intervals(self) -> dict[str, Interval]:
        return self.outcomes.intervals(self.counts)


def distinct_rows(*columns: NDArray | None) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first of each set of rows that are equal in all the columns that are given, and the set's size."""
    table = np.column_stack([column for column in columns if column is not None])
    _, firsts, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
    return firsts, counts


def effective_rows(total: Any, squares: Any) -> Any:
    """Kish's: how many rows of equal weight would tell as much. From the sums of the weights and of their squares."""
    return total**2 / squares


def precision_recall_f1(hits: NDArray, predictions: NDArray, support: NDArray) -> dict[str, NDArray[np.float64]]:
    """A ratio of nothing to nothing is zero."""
    return {
        "precision": hits / np.maximum(predictions, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(predictions + support, 1),
    }


def averages(hits: NDArray, predictions: NDArray, support: NDArray) -> dict[str, NDArray]:
    """macro_ and weighted_ precision, recall and f1, from totals of shape (..., labels).

    A macro mean covers the labels that occur, as truth or as prediction.
    """
    return {
        f"{average}_{name}": (values * weights).sum(-1) / np.maximum(weights.sum(-1), 1)
        for average, weights in {"macro": predictions + support > 0, "weighted": support}.items()
        for name, values in precision_recall_f1(hits, predictions, support).items()
    }


def bootstrap(counts: NDArray, scores: Callable[[NDArray], Mapping[str, NDArray]]) -> dict[str, Interval]:
    """Percentile intervals of some scores, which are a function of counts of shape (draws, outcomes)."""
    random, rows = np.random.default_rng(0), counts.sum()
    drawn = [scores(random.multinomial(rows, counts / rows, size)) for size in few_at_a_time(RESAMPLES, len(counts))]
    ends = np.quantile(np.hstack([list(step.values()) for step in drawn]), [0.025, 0.975], axis=1)
    return dict(zip(drawn[0], zip(*ends.tolist(), strict=True), strict=True))


def few_at_a_time(draws: int, outcomes: int) -> Iterator[int]:
    """How many draws to make in each step, so that they fit in memory."""
    step = max(_CELLS_AT_ONCE // outcomes, 1)
    return (min(step, draws - done) for done in range(0, draws, step))


def as_floats(scores: Mapping[str, NDArray]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items()}
