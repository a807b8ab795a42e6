"""GloVe's steps in plain NumPy."""

import numpy as np
from numpy.typing import NDArray


def descend(table: NDArray, squares: NDArray, pairs: NDArray, rate: float) -> float:
    loss = 0.0
    for row, column, target, weight in pairs:
        word, context = table[[row, column]]
        error = word[:-1] @ context[:-1] + word[-1] + context[-1] - target
        loss += weight * error**2 / 2
        gradients = weight * error * np.array([[*context[:-1], 1], [*word[:-1], 1]])
        squares[[row, column]] += gradients**2
        table[[row, column]] -= rate * gradients / np.sqrt(squares[[row, column]])
    return loss
