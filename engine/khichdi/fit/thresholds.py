"""Choosing, on held-out rows, the probability from which one class is predicted."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL
from khichdi.errors import InputError
from khichdi.evaluation.metrics import TradeOff
from khichdi.evaluation.outcomes import effective_rows
from khichdi.evaluation.verdict import trained_on_warning
from khichdi.model.decisions import Threshold
from khichdi.model.model import Model
from khichdi.runtime.precision import in_float32

_RISK = 0.05
_STARTS = np.array([0.1, 0.2, 0.4, 0.7, 1.0])  # numbers of predictions, as shares of the class's expected rows
_LEAST_RECALL = 0.05


@dataclass(frozen=True)
class Target:
    measure: Literal["precision", "recall"]
    wanted: float
    review: float  # the share of rows that a person is to look at

    @classmethod
    def of(cls, precision: Any, recall: Any, review: Any) -> "Target":
        wanted = recall if precision is None else precision
        if wanted is None or None not in (precision, recall):
            raise InputError("give a precision or a recall: one threshold can promise only one")
        if not isinstance(wanted, Real) or not isinstance(review, Real):
            raise InputError("a precision, a recall and the share to review are numbers, such as 0.9")
        target = cls("recall" if precision is None else "precision", float(wanted), float(review))
        if not 0 < target.wanted <= 1:
            raise InputError(f"{target.measure} must be above 0 and at most 1, such as 0.9, not {wanted}")
        if not 0 <= target.review <= 1:
            raise InputError(f"the share to review must be from 0 to 1, such as 0.05, not {review}")
        return target


@dataclass(frozen=True)
class ThresholdResult:
    """A threshold, and what it does on the rows that chose it."""

    threshold: float
    band: tuple[float, float]  # the probabilities that go to review
    precision: float
    recall: float
    promised: float  # the target measure's lower bound, at 95% confidence
    doubtful: float  # the share of rows in the band
    warning: str | None


def held_out_rows(model: Model, examples: Examples, head: int) -> Examples:
    """The head's labelled rows, without the few that training had too. More than a few are refused."""
    labelled = examples.subset(np.flatnonzero(examples.targets[:, head] != NO_LABEL))
    is_seen = model.may_have_seen(labelled.texts)
    distinct_texts = list(set(labelled.texts))  # a stock phrase may fill much of any file of comments
    if model.trained_share(distinct_texts) or (is_seen.any() and is_seen.all()):
        raise InputError(
            f"{trained_on_warning(is_seen.mean())}, so a threshold from them would not hold on others: "
            "give rows that it never saw"
        )
    return labelled.subset(np.flatnonzero(~is_seen))


def set_threshold(
    model: Model, held_out: Examples, head: int, label: int, target: Target
) -> tuple[Model, ThresholdResult]:
    """The model with it in place of any that the head had. The rows are from `held_out_rows`."""
    in_class = held_out.targets[:, head] == label
    if in_class.all() or not in_class.any():
        name, task = model.heads[head].labels[label], model.heads[head].task
        raise InputError(f"a threshold needs rows that are {name!r} for {task}, and rows that are not")
    probabilities = _probabilities(model, held_out, head, label)
    choice = choose(probabilities, in_class, target, held_out.stands_for)
    return model.with_threshold(head, Threshold(label, choice.threshold, *choice.band)), choice


def set_share(
    model: Model, rows: Examples, head: int, label: int, *, share: float, review: float
) -> tuple[Model, float]:
    """The model with a threshold that gives the class to at most this share of such rows; and the true share."""
    probabilities = _probabilities(model, rows, head, label)
    curve = TradeOff.of(probabilities, np.zeros(len(probabilities), np.bool_), rows.stands_for)
    shares = curve.predictions / curve.predictions[-1]
    within = np.flatnonzero(shares <= share)
    if not within.size:
        raise InputError(f"no threshold flags so few of these rows: the least share is {shares[0]:.2%}. Give more rows")
    at = within[-1]
    threshold = Threshold(label, float(curve.thresholds[at]), *_band(curve, at, review))
    return model.with_threshold(head, threshold), float(shares[at])


def _probabilities(model: Model, rows: Examples, head: int, label: int) -> NDArray[np.float32]:
    """In float32, as the texts near a threshold will be scored."""
    with in_float32():
        return model.predict(rows.texts)[head].probabilities[:, label]


def choose(
    probabilities: NDArray, in_class: NDArray[np.bool_], target: Target, weights: NDArray | None = None
) -> ThresholdResult:
    """Of the thresholds that meet the target with 95% confidence, or else just on these rows, the least costly.

    weights: for how many rows of a stream each stands.
    """
    weights = np.ones(len(probabilities)) if weights is None else weights
    curve = TradeOff.of(probabilities, in_class, weights)
    if target.measure == "precision":
        measured = curve.precision
        bounds = _lower_bounds(measured, effective_rows(curve.predictions, curve.squares), _RISK / len(_STARTS))
        starts = np.searchsorted(curve.predictions, _STARTS * (probabilities @ weights))
        enough = _reached_from_starts(bounds >= target.wanted, starts)
    else:  # recall only grows as the threshold falls, so all thresholds together are one test
        measured = curve.recall
        bounds = _lower_bounds(measured, _rows_for_recall(weights, in_class), _RISK)
        enough = np.flatnonzero(bounds >= target.wanted)
    warning = None
    if not enough.size:
        is_useful = curve.recall >= _LEAST_RECALL
        enough = np.flatnonzero(is_useful & (measured >= target.wanted))
        if not enough.size:
            raise InputError(
                f"no threshold gives precision {target.wanted:g} on these rows and still catches {_LEAST_RECALL:.0%} "
                f"of the class: the best is {measured[is_useful].max():.3f}"
            )
        warning = f"These rows are too few to promise {target.measure} {target.wanted:g}: it may not hold on others"
    at = enough[-1] if target.measure == "precision" else enough[0]

    low, high = _band(curve, at, target.review)
    doubtful = np.average(Threshold(0, 0, low, high).is_doubtful(probabilities[:, None]), weights=weights)
    return ThresholdResult(
        threshold=float(curve.thresholds[at]),
        band=(low, high),
        precision=float(curve.precision[at]),
        recall=float(curve.recall[at]),
        promised=float(bounds[at]),
        doubtful=float(doubtful),
        warning=warning,
    )


def _band(curve: TradeOff, at: int, review: float) -> tuple[float, float]:
    """The probabilities of that share of the rows which lie nearest to a threshold."""
    reach = round(review * curve.predictions[-1] / 2)  # rows to each side
    ends = np.abs(curve.predictions[:, None] - [curve.predictions[at] + reach, curve.predictions[at] - reach]).argmin(0)
    low, high = curve.thresholds[ends].tolist()
    return low, 1.0 if reach >= curve.predictions[at] else high


def _rows_for_recall(weights: NDArray, in_class: NDArray[np.bool_]) -> float:
    """If no random row of a queue has the class, its top rows must not pass for all there is to find."""
    members = weights[in_class]
    if members.max() < weights.max():
        members = np.append(members, weights.max())
    return effective_rows(members.sum(), members @ members)


def _lower_bounds(shares: NDArray, trials: NDArray | float, risk: float) -> NDArray:
    """The low end of a one-sided Clopper-Pearson interval for each share of so many trials."""
    from scipy.stats import beta

    hits = shares * trials
    return np.where(hits > 0, beta.ppf(risk, np.where(hits > 0, hits, 1), trials - hits + 1), 0)


def _reached_from_starts(passes: NDArray[np.bool_], starts: NDArray) -> NDArray:
    """The thresholds from each start down to its first failure.

    If all were tested, some would pass by luck. Testing in a fixed order until one fails has the risk of one test.
    """
    walks = [start + np.flatnonzero(np.logical_and.accumulate(passes[start:])) for start in starts]
    return np.unique(np.concatenate(walks))
