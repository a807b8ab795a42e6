"""Training the linear model: one SVM for each class against the rest, and again for each fold.

Each SVM weighs a feature by its naive Bayes log-count ratio (Wang and Manning 2012).
"""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL
from khichdi.linear.matrix import FeatureMatrix
from khichdi.linear.model import NgramModel
from khichdi.runtime.memory import release_memory
from khichdi.runtime.threads import most_threads
from khichdi.settings import Settings
from khichdi_kernels.svm import LANES, column_totals, count_by_sign, fit_svms, new_room

_NO_FOLD = -1
_EPOCHS, _REGRESSION_EPOCHS = 5, 10
_MANY_ROWS = 20_000  # from here on, one epoch fewer scores as well
_FEATURES_AT_ONCE = 512  # their working arrays stay in the cache, and BLAS starts no threads
_MOST_THREADS = 4  # each holds its own copy of the weights


def train_ngrams(
    examples: Examples,
    folds: NDArray[np.int64],
    settings: Settings,
    wanted: NDArray | None = None,
    *,
    by_sound: bool = False,
    pool: Executor | None = None,
) -> tuple[NgramModel, NDArray[np.float32]]:
    """The model of all rows, and (rows, classes of all tasks): each row's scores with its fold left out.

    With `wanted` scores of that shape it is a ridge regression on them, and the labels only weigh the features.
    """
    signs = _signs(examples)
    matrix = FeatureMatrix(examples.texts, settings, signs.shape[1], by_sound)
    values = matrix.factored
    _, energies = column_totals(values)
    weights = np.zeros((values.shape[1], signs.shape[1]), np.float32)
    bias = np.zeros(signs.shape[1], np.float32)
    held_out = np.zeros_like(signs)
    epochs = _epochs(rows=len(signs), is_regression=wanted is not None)

    def fit(problems: Sequence[tuple[int, int]]) -> None:
        """Side by side, one in each lane. A problem is the fold that is left out, and the class."""
        release_memory()
        lanes = np.column_stack([signs[:, column] * (folds != fold) for fold, column in problems])
        room = new_room(values.shape[1])
        emphasis = _emphasis(count_by_sign(values, lanes, examples.weights, room), energies, settings)
        columns = [column for _, column in problems]
        fitted = fit_svms(
            values,
            lanes,
            emphasis,
            cost=settings.cost,
            epochs=epochs,
            seed=settings.seed,
            wanted=None if wanted is None else wanted[:, columns],
            row_weights=examples.weights,
            room=room,
        )
        for lane, (fold, column) in enumerate(problems):
            if fold == _NO_FOLD:
                weights[:, column] = fitted.weights[:, lane]
                bias[column] = fitted.bias[lane]
            else:
                held_out[folds == fold, column] = fitted.scores[folds == fold, lane]

    problems = [(fold, column) for fold in [_NO_FOLD, *np.unique(folds)] for column in range(signs.shape[1])]
    with nullcontext(pool) if pool else ThreadPoolExecutor(min(most_threads(), _MOST_THREADS)) as threads:
        list(threads.map(fit, [problems[at : at + LANES] for at in range(0, len(problems), LANES)]))
    release_memory()
    return matrix.model(weights, bias), held_out


def _epochs(*, rows: int, is_regression: bool) -> int:
    if is_regression:
        return _REGRESSION_EPOCHS
    return _EPOCHS - 1 if rows >= _MANY_ROWS else _EPOCHS


def _signs(examples: Examples) -> NDArray[np.float32]:
    """(rows, classes of all tasks): 1 for the row's class, -1 for its task's others, 0 if it has no label."""
    blocks = [
        np.where(targets[:, None] == np.arange(len(task.labels)), 1, -1) * (targets[:, None] != NO_LABEL)
        for task, targets in zip(examples.heads, examples.targets.T, strict=True)
    ]
    return np.hstack(blocks, dtype=np.float32)


def _emphasis(counts: NDArray, energies: NDArray, settings: Settings) -> NDArray[np.float32]:
    """(features, lanes): squared log-count ratios, scaled so that the texts keep their mean length.

    counts: (features, 2, lanes), as `count_by_sign` gives them. The result takes their place.
    """
    smoothing = np.float32(settings.smoothing)
    ratios = counts[:, 1]
    energy = np.zeros(counts.shape[2])
    members, others = counts.sum(0, dtype=np.float64) + len(counts) * settings.smoothing
    blocks = [slice(first, first + _FEATURES_AT_ONCE) for first in range(0, len(counts), _FEATURES_AT_ONCE)]
    for block in blocks:
        odds = (counts[block, 0] + smoothing) / (counts[block, 1] + smoothing) * (others / members).astype(np.float32)
        squares = np.log(odds) ** 2
        ratios[block] = squares
        energy += energies[block] @ squares
    scales = (settings.bayes_share * energies.sum() / np.maximum(energy, 1e-9)).astype(np.float32)
    for block in blocks:
        ratios[block] = ratios[block] * scales + (1 - settings.bayes_share)
    return ratios
