"""Lazy Adam on a CPU, in Numba: each row's gradients are summed and applied in one visit."""

import numpy as np
from numba import prange
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.compiling import compiled
from khichdi_kernels.threads import run_parallel


def step(
    table: Tensor, gradient: Tensor, moments: Tensor, betas: tuple[float, float], rate: float, epsilon: float
) -> None:
    rows, values = gradient._indices()[0].numpy(), gradient._values().contiguous().numpy()
    order = np.sort(rows << 32 | np.arange(len(rows))) & 0xFFFFFFFF  # a stable argsort, several times as quick
    edges = np.flatnonzero(np.diff(rows[order], prepend=-1, append=-1))
    numbers = np.array([*betas, rate, epsilon], np.float32)
    run_parallel(_step, table.detach().numpy(), moments.numpy(), rows, values, order, edges, numbers)


@compiled(nogil=True, parallel=True)
def _step(
    table: NDArray, moments: NDArray, rows: NDArray, values: NDArray,
    order: NDArray, edges: NDArray, numbers: NDArray, workers: int,
) -> None:  # fmt: skip
    """order[edges[i] : edges[i + 1]] are the gradient's entries for one row."""
    for worker in prange(workers):
        _step_share(table, moments, rows, values, order, edges, numbers, np.intp(worker), workers)


@compiled(error_model="numpy", fastmath={"contract", "arcp", "afn"})
def _step_share(
    table: NDArray, moments: NDArray, rows: NDArray, values: NDArray,
    order: NDArray, edges: NDArray, numbers: NDArray, worker: int, workers: int,
) -> None:  # fmt: skip
    mean_beta, square_beta, rate, epsilon = numbers
    total = np.empty(table.shape[1], np.float32)
    for group in range(worker, len(edges) - 1, workers):
        total[:] = 0
        for entry in order[edges[group] : edges[group + 1]]:
            for at in range(len(total)):
                total[at] += values[entry, at]
        row = rows[order[edges[group]]]
        weights, mean, square = table[row], moments[row, 0], moments[row, 1]
        for at in range(len(total)):
            mean[at] = total[at] + mean_beta * (mean[at] - total[at])
            square[at] = square_beta * square[at] + (np.float32(1) - square_beta) * total[at] * total[at]
            weights[at] -= rate * mean[at] / (np.sqrt(square[at]) + epsilon)
