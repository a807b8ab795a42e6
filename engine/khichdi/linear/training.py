"""Training the linear model: one SVM for each class against the rest, and again for each fold.

Each SVM weighs a feature by its naive Bayes log-count ratio (Wang and Manning 2012).
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from khichdi.cores import most_threads
from khichdi.data.examples import NO_LABEL, Examples
from khichdi.linear.matrix import FeatureMatrix
from khichdi.linear.scorer import NgramScorer
from khichdi.settings import Settings
from khichdi_kernels.svm import LANES, count_by_sign, fit_svms

_NO_FOLD = -1
_EPOCHS, _REGRESSION_EPOCHS = 5, 10
_MANY_ROWS = 20_000  # from here on, one epoch fewer scores as well
_MOST_THREADS = 4  # each holds its own copy of the weights


def train_ngrams(
    examples: Examples,
    folds: NDArray[np.int64],
    settings: Settings,
    wanted: NDArray | None = None,
    *,
    by_sound: bool = False,
    threads: int | None = None,
) -> tuple[NgramScorer, NDArray[np.float32]]:
    """The model of all rows, and (rows, classes of all tasks): each row's scores with its fold left out.

    With `wanted` scores of that shape it is a ridge regression on them, and the labels only weigh the features.
    """
    signs = _signs(examples)
    matrix = FeatureMatrix(examples.texts, settings, signs.shape[1], by_sound)
    values = matrix.values
    energies = csr_array((values.data**2, values.indices, values.indptr), shape=values.shape).sum(0)
    weights = np.zeros((values.shape[1], signs.shape[1]), np.float32)
    bias, held_out = np.zeros(signs.shape[1], np.float32), np.zeros_like(signs)
    epochs = _EPOCHS - (len(signs) >= _MANY_ROWS) if wanted is None else _REGRESSION_EPOCHS

    def fit(problems: Sequence[tuple[int, int]]) -> None:
        lanes = np.column_stack([signs[:, column] * (folds != fold) for fold, column in problems])
        emphasis = _emphasis(count_by_sign(values, lanes, examples.weights), energies, settings)
        own = None if wanted is None else wanted[:, [at for _, at in problems]]
        fitted = fit_svms(
            values,
            lanes,
            emphasis,
            cost=settings.cost,
            epochs=epochs,
            seed=settings.seed,
            wanted=own,
            row_weights=examples.weights,
        )
        for lane, (fold, column) in enumerate(problems):
            if fold == _NO_FOLD:
                weights[:, column], bias[column] = fitted.weights[:, lane], fitted.bias[lane]
            else:
                held_out[folds == fold, column] = fitted.scores[folds == fold, lane]

    problems = [(fold, column) for fold in [_NO_FOLD, *np.unique(folds)] for column in range(signs.shape[1])]
    with ThreadPoolExecutor(min(threads or most_threads(), _MOST_THREADS)) as pool:
        list(pool.map(fit, [problems[at : at + LANES] for at in range(0, len(problems), LANES)]))
    return matrix.scorer(weights, bias), held_out


def _signs(examples: Examples) -> NDArray[np.float32]:
    """(rows, classes of all tasks): 1 for the row's class, -1 for its task's others, 0 if it has no label."""
    blocks = [
        np.where(targets[:, None] == np.arange(len(task.labels)), 1, -1) * (targets[:, None] != NO_LABEL)
        for task, targets in zip(examples.tasks, examples.targets.T, strict=True)
    ]
    return np.hstack(blocks, dtype=np.float32)


def _emphasis(counts: NDArray, energies: NDArray, settings: Settings) -> NDArray[np.float32]:
    """(features, lanes): squared log-count ratios, scaled so that the texts keep their mean length.

    counts: (features, 2, lanes), as `count_by_sign` gives them. They are overwritten.
    """
    counts += settings.smoothing
    members, others = counts.sum(0, dtype=np.float64)
    ratios = counts[:, 0] / counts[:, 1]
    ratios *= (others / members).astype(np.float32)
    np.log(ratios, out=ratios)
    ratios **= 2
    ratios *= settings.bayes_share * energies.sum() / np.maximum(energies @ ratios, 1e-9)
    ratios += 1 - settings.bayes_share
    return ratios
