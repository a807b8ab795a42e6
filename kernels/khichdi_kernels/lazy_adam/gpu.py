"""Lazy Adam in Triton. To count the distinct rows would make the host wait, so every entry gets a program.

The entries are sorted by row. The first of each row sums them and takes the step, and the others do nothing.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from khichdi_kernels.launching import OPTIONS

LANES = 256


def step(
    table: Tensor, gradient: Tensor, moments: Tensor, betas: tuple[float, float], rate: float, epsilon: float
) -> None:
    rows, order = gradient._indices()[0].sort(stable=True)
    ends, values, dim = torch.searchsorted(rows, rows, right=True), gradient._values().contiguous(), table.shape[1]
    with torch.cuda.device_of(table):
        step_kernel[len(rows), triton.cdiv(dim, LANES)](
            table.detach(), moments, values, rows, order, ends, *betas, rate, epsilon, dim, LANES, **OPTIONS
        )


@triton.jit
def step_kernel(
    table: tl.tensor, moments: tl.tensor, values: tl.tensor, rows: tl.tensor, order: tl.tensor, ends: tl.tensor,
    mean_beta: float, square_beta: float, rate: float, epsilon: float, DIM: tl.constexpr, LANES: tl.constexpr,
) -> None:  # fmt: skip
    entry = tl.program_id(0)
    row = tl.load(rows + entry)
    if tl.load(rows + entry - 1, entry > 0, -1) == row:
        return
    lanes = tl.program_id(1).to(tl.int64) * LANES + tl.arange(0, LANES)
    real = lanes < DIM
    total = tl.zeros([LANES], tl.float32)
    for at in range(entry, tl.load(ends + entry).to(tl.int32)):
        total += tl.load(values + (tl.load(order + at) * DIM + lanes), real, 0.0)
    weights, means = table + (row * DIM + lanes), moments + (2 * row * DIM + lanes)
    squares = moments + ((2 * row + 1) * DIM + lanes)
    mean = total + mean_beta * (tl.load(means, real, 0.0) - total)
    square = square_beta * tl.load(squares, real, 0.0) + (1 - square_beta) * total * total
    tl.store(means, mean, real)
    tl.store(squares, square, real)
    tl.store(weights, tl.load(weights, real, 0.0) - rate * mean / (tl.sqrt(square) + epsilon), real)
