"""GloVe's weighted least squares, by AdaGrad (Pennington et al. 2014): the entry point."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels.glove.cpu import descend

PAIR = np.dtype([("row", np.int32), ("column", np.int32), ("target", np.float32), ("weight", np.float32)])


def glove_pass(table: NDArray, squares: NDArray, pairs: NDArray, *, rate: float, threads: int) -> float:
    """One step for each pair, in place and in order; repeatable with one thread. Gives the sum of the losses.

    table: (rows, dim + 1), a vector and then its bias. A pair's two rows should give its target.
    squares: the same shape, AdaGrad's sums. pairs: of type PAIR.
    """
    if any(((pairs[side] < 0) | (pairs[side] >= len(table))).any() for side in ("row", "column")):
        raise IndexError("a pair's row lies outside the table")
    with ThreadPoolExecutor(threads) as pool:
        shares = np.array_split(pairs, threads)
        return sum(pool.map(lambda share: descend(table, squares, share, np.float32(rate)), shares))
