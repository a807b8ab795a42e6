"""From the scorers' raw scores to one head's probabilities, fitted on rows that they did not train on.

The logits are a weighted sum of the scorers' scores for the head, plus a small term from every
score of every head. That term lets classes, and heads, inform each other.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.runtime.threads import one_blas_thread

# The standard deviations of Gaussian priors. They decide only where rows are few.
_WEIGHT, _WEIGHT_SPREAD, _LEAST_WEIGHT = 1.0, 1.5, 0.25
_CROSS_SPREAD, _CROSS_ROWS = 1.2, 200  # of the whole term, which has half of that with so many rows
_BIAS_SPREAD = 1.0
_SHIFT_SPREAD = 0.15


@dataclass(frozen=True)
class Calibration:
    weights: NDArray[np.float32]  # (scorers × classes of all heads, classes)
    bias: NDArray[np.float32]  # (classes,)

    def logits(self, scores: NDArray) -> NDArray[np.float32]:
        """scores: (rows, scorers, classes of all heads). Gives (rows, classes)."""
        return scores.reshape(len(scores), len(self.weights)) @ self.weights + self.bias

    def probabilities(self, scores: NDArray) -> NDArray[np.float32]:
        return softmax(self.logits(scores))

    @classmethod
    def fit(cls, scores: NDArray, targets: NDArray[np.int64], head: slice, row_weights: NDArray | None = None) -> Self:
        """`head` is its columns in the scores."""
        rows, scorers, columns = scores.shape
        classes = head.stop - head.start
        # The scores are centred, so that the bias starts at the classes' shares and can stay near them.
        centre = scores.mean(0)
        spreads = np.maximum((scores - centre).std((0, 2)), 0.05)[:, None]
        inputs = ((scores - centre) / spreads).reshape(rows, -1).T.copy()
        shares = np.log(np.bincount(targets, row_weights, classes) + 0.5)
        direct = np.eye(columns, dtype=np.float32)[:, head]

        def unpack(parameters: NDArray) -> tuple[NDArray, NDArray]:
            weight, bias, cross = np.split(parameters.astype(np.float32), [scorers, scorers + classes])
            return np.kron(weight[:, None], direct) + cross.reshape(-1, classes), bias

        def loss(parameters: NDArray) -> tuple[float, NDArray]:
            weights, bias = unpack(parameters)
            value, errors = cross_entropy(weights.T @ inputs + bias[:, None], targets, row_weights)
            cross = inputs @ errors.T
            weight = (cross.reshape(scorers, columns, classes) * direct).sum((1, 2))
            return value, np.concatenate([weight, errors.sum(1), cross.ravel()])

        sizes = [scorers, classes, scorers * columns * classes]
        means = np.concatenate([np.full(scorers, _WEIGHT / scorers), shares - shares.mean(), np.zeros(sizes[2])])
        cross_spread = _CROSS_SPREAD * rows / (rows + _CROSS_ROWS) / np.sqrt(scorers * columns)
        priors = np.repeat([_WEIGHT_SPREAD, _BIAS_SPREAD, cross_spread], sizes)
        # On a handful of rows, held-out scores can point the wrong way by chance.
        floors = np.repeat([_LEAST_WEIGHT, -np.inf, -np.inf], sizes)
        weights, bias = unpack(most_probable(loss, means, priors, floors))
        weights = (weights.reshape(scorers, columns, classes) / spreads[:, :, None]).reshape(-1, classes)
        return cls(weights.astype(np.float32), (bias - centre.ravel() @ weights).astype(np.float32))

    @classmethod
    def plain(cls, columns: int, head: slice) -> Self:
        """The softmax of one scorer's scores."""
        return cls(np.eye(columns, dtype=np.float32)[:, head], np.zeros(head.stop - head.start, np.float32))

    def adjusted(
        self, scores: NDArray, targets: NDArray, spread: float = _SHIFT_SPREAD, row_weights: NDArray | None = None
    ) -> Self:
        """With its temperature and class shares moved toward these rows', the further the more rows there are."""
        logits = self.logits(scores).T.copy()

        def loss(parameters: NDArray) -> tuple[float, NDArray]:
            value, errors = cross_entropy(logits * parameters[0] + parameters[1:, None], targets, row_weights)
            return value, np.concatenate([[(errors * logits).sum()], errors.sum(1)])

        means = np.concatenate([[1], np.zeros_like(self.bias)])
        floors = np.where(means, _LEAST_WEIGHT, -np.inf)
        best = most_probable(loss, means, np.full(len(means), spread), floors).astype(np.float32)
        return replace(self, weights=self.weights * best[0], bias=self.bias * best[0] + best[1:])


def softmax(logits: NDArray) -> NDArray:
    # By columns: NumPy is slow to reduce a row of a few numbers.
    powers = np.ascontiguousarray(logits.T)
    powers = np.exp(powers - powers.max(0))
    return (powers / powers.sum(0)).T


def cross_entropy(logits: NDArray, targets: NDArray, row_weights: NDArray | None) -> tuple[float, NDArray]:
    """The sum over rows, and its gradient, which overwrites the logits. A target is a class, or a row of probabilities.

    logits: (classes, rows), as NumPy is slow with rows of a few numbers.
    """
    logits -= logits.max(0)
    if targets.ndim == 2:
        losses = -(targets.T * logits).sum(0)
    else:
        true = targets * len(targets) + np.arange(len(targets))
        losses = -logits.take(true)
    errors = np.exp(logits, out=logits)
    totals = errors.sum(0)
    errors /= totals
    losses += np.log(totals)
    if targets.ndim == 2:
        errors -= targets.T
    else:
        errors.ravel()[true] -= 1
    if row_weights is not None:
        losses, errors = losses * row_weights, errors * row_weights
    return losses.sum(dtype=np.float64), errors


def most_probable(
    loss: Callable[[NDArray], tuple[float, NDArray]], means: NDArray, spreads: NDArray, floors: NDArray
) -> NDArray:
    """The parameters that minimise the loss under Gaussian priors."""
    from scipy.optimize import Bounds, minimize

    def posterior(parameters: NDArray) -> tuple[float, NDArray]:
        value, gradient = loss(parameters)
        distances = (parameters - means) / spreads
        return value + distances @ distances / 2, gradient + distances / spreads

    options = {"maxiter": 100, "ftol": 1e-7}
    with one_blas_thread():
        return minimize(posterior, means, jac=True, method="L-BFGS-B", bounds=Bounds(floors), options=options).x
