"""One window of skip-gram with negative sampling, in plain NumPy."""

import numpy as np
from numpy.typing import NDArray


def train_window(inputs: NDArray, outputs: NDArray, contexts: NDArray, targets: NDArray, rate: float) -> None:
    """One gradient step in place: each context word should predict `targets[0]`, and no other.

    inputs, outputs: (words, dim). A negative that is the true word is skipped.
    """
    context_rows, target_rows = inputs[contexts], outputs[targets]
    is_first = np.arange(len(targets)) == 0
    errors = is_first - 1 / (1 + np.exp(-context_rows @ target_rows.T))
    errors[:, (targets == targets[0]) & ~is_first] = 0
    np.add.at(inputs, contexts, rate * errors @ target_rows)
    np.add.at(outputs, targets, rate * errors.T @ context_rows)
