"""Lazy Adam on a CPU, in Numba: each row's gradients are summed and applied in one visit."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.rows import add_row, prefetch_row
from khichdi_kernels.threads import parallel_kernel

_AHEAD = 4  # entries between a row's prefetch and its use


def step(
    table: Tensor, gradient: Tensor, moments: Tensor, betas: tuple[float, float], rate: float, epsilon: float
) -> None:
    rows, values = gradient._indices().numpy()[0], gradient._values().contiguous().numpy()
    entries = np.sort(rows << 32 | np.arange(len(rows)))  # a stable argsort, several times as quick
    numbers = np.array([*betas, rate, epsilon], np.float32)
    _step(table.detach().numpy(), moments.flatten(1).numpy(), entries, values, numbers)


@parallel_kernel(error_model="numpy", fastmath={"contract", "arcp", "afn"})
def _step(
    table: NDArray, moments: NDArray, entries: NDArray, values: NDArray, numbers: NDArray, worker: int, workers: int
) -> None:
    """The rows whose first entry lies in this worker's share.

    An entry holds a row of the table in its high half, and a row of the values in its low half.
    """
    mean_beta, square_beta, rate, epsilon = numbers
    dim, count = table.shape[1], len(entries)
    total = np.empty(dim, np.float32)
    for first in range(count * worker // workers, count * (worker + 1) // workers):
        row = entries[first] >> 32
        if first and entries[first - 1] >> 32 == row:
            continue
        upcoming = entries[min(first + _AHEAD, count - 1)]
        prefetch_row(table, upcoming >> 32)
        prefetch_row(moments, upcoming >> 32)
        prefetch_row(values, upcoming & 0xFFFFFFFF)
        total[:] = 0
        for entry in entries[first:]:
            if entry >> 32 != row:
                break
            add_row(total, values[entry & 0xFFFFFFFF], np.float32(1))
        weights, mean, square = table[row], moments[row, :dim], moments[row, dim:]
        for at in range(dim):
            mean[at] = total[at] + mean_beta * (mean[at] - total[at])
            square[at] = square_beta * square[at] + (np.float32(1) - square_beta) * total[at] * total[at]
            weights[at] -= rate * mean[at] / (np.sqrt(square[at]) + epsilon)
