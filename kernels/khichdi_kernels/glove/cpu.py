"""GloVe's steps in Numba. Threads update the table without locks."""

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.compiling import compiled


@compiled(nogil=True, fastmath=True, error_model="numpy")
def descend(table: NDArray, squares: NDArray, pairs: NDArray, rate: np.float32) -> float:
    dim, loss = table.shape[1] - 1, 0.0
    for pair in pairs:
        word, context = table[pair.row], table[pair.column]
        word_squares, context_squares = squares[pair.row], squares[pair.column]
        error = word[dim] + context[dim] - pair.target
        for at in range(dim):
            error += word[at] * context[at]
        loss += pair.weight * error**2 / 2
        slope = pair.weight * error
        for at in range(dim):
            of_word, of_context = slope * context[at], slope * word[at]
            word_squares[at] += of_word * of_word
            context_squares[at] += of_context * of_context
            word[at] -= rate * of_word / np.sqrt(word_squares[at])
            context[at] -= rate * of_context / np.sqrt(context_squares[at])
        for row in (pair.row, pair.column):
            squares[row, dim] += slope * slope
            table[row, dim] -= rate * slope / np.sqrt(squares[row, dim])
    return loss
