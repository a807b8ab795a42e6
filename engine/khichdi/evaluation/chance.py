"""Whether predictions follow the labels at all: a permutation test of macro F1."""

import numpy as np
from numpy.typing import NDArray

_SHUFFLES = 499
_MOST_ROWS = 10_000
_LEAST_CLASS = 20  # rows and predictions. In a smaller class, one lucky hit would outweigh all that the rest show


def shuffled_p_value(
    targets: NDArray[np.int64], predictions: NDArray[np.int64], *, cross_validated: bool = False
) -> float:
    """How often the predictions score as well against the labels in a random order.

    Both are class numbers, (rows,), or with several labels a row zeros and ones, (rows, labels).
    """
    random = np.random.default_rng(0)
    order = random.permutation(len(targets))[:_MOST_ROWS]
    true, predicted = targets[order], predictions[order]
    if true.ndim == 1:
        classes = np.arange(max(true.max(), predicted.max()) + 1)
        true, predicted = true[:, None] == classes, predicted[:, None] == classes
    # A shuffle changes no class's rows or predictions, so its F1 moves by a fixed step with each hit.
    rows, labels = np.nonzero(predicted)
    steps = 1 / np.maximum(true.sum(0) + predicted.sum(0), _LEAST_CLASS)[labels]
    scores = np.array([true[random.permutation(len(true))[rows], labels] @ steps for _ in range(_SHUFFLES)])
    if cross_validated:  # two like rows each train the other's model, so their luck counts twice
        scores = scores.mean() + np.sqrt(2) * (scores - scores.mean())
    return float((1 + np.sum(scores >= true[rows, labels] @ steps - 1e-9)) / (1 + _SHUFFLES))
