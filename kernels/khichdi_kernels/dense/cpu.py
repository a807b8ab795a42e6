"""The layer on a CPU, in Numba. A block of rows goes through all of it while it is in the first-level cache."""

import numpy as np
import torch
from numba import prange
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi_kernels import simd
from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.simd import LANES, load, splat, store
from khichdi_kernels.threads import run_parallel

_BLOCK, _ROWS = 48, 4  # rows that stay in the cache, and rows whose sums stay in registers


def dense(inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool, then: tuple[Tensor, nn.LayerNorm] | None) -> Tensor:
    outputs, floor = inputs.new_empty(len(inputs), len(weight)), 0.0 if relu else -np.inf
    panels = torch.empty(len(weight) // LANES, weight.shape[1], LANES).copy_(weight.unflatten(0, (-1, LANES)).mT)
    after = (then[0], then[1].weight, then[1].bias) if then else (inputs[:0], bias, bias)
    arrays = (tensor.detach().contiguous().numpy() for tensor in (inputs, panels, bias, outputs, *after))
    run_parallel(_dense, *arrays, floor, then[1].eps if then else 0.0)
    return outputs


@compiled(nogil=True, parallel=True)
def _dense(
    inputs: NDArray, panels: NDArray, bias: NDArray, outputs: NDArray,
    shortcut: NDArray, scale: NDArray, shift: NDArray, floor: float, epsilon: float, workers: int,
) -> None:  # fmt: skip
    for worker in prange(workers):
        _dense_share(inputs, panels, bias, outputs, shortcut, scale, shift, floor, epsilon, np.intp(worker), workers)


@compiled(_nrt=False, error_model="numpy")
def _dense_share(
    inputs: NDArray, panels: NDArray, bias: NDArray, outputs: NDArray,
    shortcut: NDArray, scale: NDArray, shift: NDArray, floor: float, epsilon: float, worker: int, workers: int,
) -> None:  # fmt: skip
    """panels: (outputs / LANES, inputs, LANES). With no rows in `shortcut`, there is no norm either."""
    for first in range(worker * _BLOCK, len(inputs), workers * _BLOCK):
        end = min(first + _BLOCK, len(inputs))
        for at in range(len(panels)):
            _multiply(
                inputs[first:end], panels[at], load(bias, at * LANES), splat(floor), outputs[first:end], at * LANES
            )
        for row in range(first, min(end, len(shortcut))):
            _add_and_norm(outputs[row], shortcut[row], scale, shift, epsilon)


@helper
def _multiply(
    inputs: NDArray, panel: NDArray, bias: simd.Vector, floor: simd.Vector, outputs: NDArray, at: int
) -> None:
    last, width = len(inputs) - 1, outputs.shape[1]
    for a in range(0, len(inputs), _ROWS):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)  # at the ragged end, a row is computed again
        row_a, row_b, row_c, row_d = inputs[a], inputs[b], inputs[c], inputs[d]
        sum_a = sum_b = sum_c = sum_d = bias
        for step in range(len(panel)):
            part = load(panel, step * LANES)
            sum_a += splat(row_a[step]) * part
            sum_b += splat(row_b[step]) * part
            sum_c += splat(row_c[step]) * part
            sum_d += splat(row_d[step]) * part
        store(outputs, a * width + at, simd.maximum(floor, sum_a))
        store(outputs, b * width + at, simd.maximum(floor, sum_b))
        store(outputs, c * width + at, simd.maximum(floor, sum_c))
        store(outputs, d * width + at, simd.maximum(floor, sum_d))


@helper
def _add_and_norm(row: NDArray, shortcut: NDArray, scale: NDArray, shift: NDArray, epsilon: float) -> None:
    sums = squares = splat(0.0)
    for at in range(0, len(row), LANES):
        store(row, at, load(row, at) + load(shortcut, at))
        sums += load(row, at)
    mean = splat(simd.total(sums) / np.float32(len(row)))
    for at in range(0, len(row), LANES):
        squares += (load(row, at) - mean) * (load(row, at) - mean)
    share = splat(np.float32(1) / np.sqrt(simd.total(squares) / np.float32(len(row)) + np.float32(epsilon)))
    for at in range(0, len(row), LANES):
        store(row, at, (load(row, at) - mean) * share * load(scale, at) + load(shift, at))
