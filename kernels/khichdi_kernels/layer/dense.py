"""A narrow linear layer with what follows it. A block of rows goes through all of it while in the first-level cache."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from khichdi_kernels import simd, tiles
from khichdi_kernels.compiling import helper
from khichdi_kernels.rows import add_row
from khichdi_kernels.simd import LANES, load, splat, store
from khichdi_kernels.threads import parallel_kernel

NOTHING = np.empty((0, 0), np.float32)
_BLOCK, _ROWS = 48, 4  # rows that stay in the cache, and rows whose sums stay in registers


def aligned(*shape: int) -> NDArray:
    """Empty. Unlike NumPy's arrays it starts on a cache line, so that no vector straddles two."""
    return torch.empty(shape, dtype=torch.float32).numpy()


class Norm(NamedTuple):
    """Dropout, a shortcut and layer norm."""

    mask: NDArray  # (rows, outputs), or NOTHING
    shortcut: NDArray  # (rows, outputs)
    scale: NDArray
    shift: NDArray
    epsilon: float


class Dense:
    """One forward pass, which gives `outputs`, with all that its backward pass needs."""

    def __init__(
        self, inputs: NDArray, weight: NDArray, bias: NDArray,
        *, relu: bool = False, norm: Norm | None = None, outputs: NDArray | None = None,
    ) -> None:  # fmt: skip
        """inputs: (rows, width). weight: (outputs, width). Both sizes are whole numbers of vectors."""
        self.outputs = aligned(len(inputs), len(weight)) if outputs is None else outputs
        self._inputs, self._weight, self._floor = inputs, weight, 0.0 if relu else -np.inf
        self._norm = norm = norm or Norm(NOTHING, NOTHING, bias, bias, 0.0)
        self._kept = np.empty_like(norm.shortcut), np.empty(len(norm.shortcut), np.float32)
        panels = aligned(len(weight) // LANES, weight.shape[1], LANES)
        panels.transpose(0, 2, 1)[:] = weight.reshape(-1, LANES, weight.shape[1])
        _forward(inputs, panels, bias, self._floor, *norm, *self._kept, self.outputs)

    def backward(self, d_outputs: NDArray, d_inputs: NDArray | None = None) -> tuple[NDArray, NDArray, list[NDArray]]:
        """The gradients of the inputs, added to any that is given; of the shortcut; and of all weights."""
        weight, norm, workers = self._weight, self._norm, torch.get_num_threads()
        d_inputs = np.zeros_like(self._inputs) if d_inputs is None else d_inputs
        d_shortcut = np.empty_like(norm.shortcut)
        d_weight, sums = np.zeros((workers, *weight.shape), np.float32), np.zeros((workers, 3, len(weight)), np.float32)
        given = self._inputs, weight, self.outputs, self._floor, norm.mask, norm.scale, *self._kept, d_outputs
        _backward(*given, d_inputs, d_shortcut, d_weight, sums)
        return d_inputs, d_shortcut, [d_weight.sum(0), *sums.sum(0)[: 3 if len(d_shortcut) else 1]]


@parallel_kernel(_nrt=False, error_model="numpy")
def _forward(
    inputs: NDArray, panels: NDArray, bias: NDArray, floor: float, mask: NDArray,
    shortcut: NDArray, scale: NDArray, shift: NDArray, epsilon: float,
    normed: NDArray, shares: NDArray, outputs: NDArray, worker: int, workers: int,
) -> None:  # fmt: skip
    """panels: (outputs / LANES, inputs, LANES). With no rows in `shortcut`, there is no norm either.

    Backward needs `normed`, the rows before their scale and shift, and `shares`, one over their deviations.
    """
    last = len(inputs) * (worker + 1) // workers
    for first in range(len(inputs) * worker // workers, last, _BLOCK):
        end = min(first + _BLOCK, last)
        for at in range(len(panels)):
            _multiply(
                inputs[first:end], panels[at], load(bias, at * LANES), splat(floor), outputs[first:end], at * LANES
            )
        for row in range(first, min(end, len(shortcut))):
            own = outputs[row]
            for at in range(0, len(own), LANES):
                kept = load(mask[row], at) if len(mask) else splat(1.0)
                store(own, at, load(own, at) * kept + load(shortcut[row], at))
            shares[row] = _standardise(own, epsilon, normed[row])
            for at in range(0, len(own), LANES):
                store(own, at, load(normed[row], at) * load(scale, at) + load(shift, at))


@parallel_kernel(error_model="numpy")
def _backward(
    inputs: NDArray, weight: NDArray, outputs: NDArray, floor: float, mask: NDArray,
    scale: NDArray, normed: NDArray, shares: NDArray,
    d_outputs: NDArray, d_inputs: NDArray, d_shortcut: NDArray, d_weight: NDArray, sums: NDArray,
    worker: int, workers: int,
) -> None:  # fmt: skip
    """Each worker has its own `d_weight`, and its own `sums`: the gradients of the bias, the scale and the shift."""
    block, last = np.empty((_BLOCK, len(weight)), np.float32), len(inputs) * (worker + 1) // workers
    for first in range(len(inputs) * worker // workers, last, _BLOCK):
        end = min(first + _BLOCK, last)
        for row in range(first, end):
            own, upstream, output = block[row - first], d_outputs[row], outputs[row]
            if len(shares):
                _norm_backward(upstream, normed[row], scale, shares[row], d_shortcut[row], sums[worker])
                for at in range(0, len(own), LANES):
                    store(own, at, load(d_shortcut[row], at) * (load(mask[row], at) if len(mask) else splat(1.0)))
            else:
                for at in range(len(own)):
                    own[at] = np.float32(0) if output[at] <= np.float32(floor) else upstream[at]
            add_row(sums[worker, 0], own, np.float32(1))
        tiles.multiply(d_inputs[first:end], block[: end - first, :], weight, weight.shape[1], True)
        tiles.multiply(d_weight[worker], block[: end - first, :].T, inputs[first:end], weight.shape[1], True)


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
def _standardise(row: NDArray, epsilon: float, normed: NDArray) -> np.float32:
    """Returns one over the row's deviation."""
    sums = squares = splat(0.0)
    for at in range(0, len(row), LANES):
        sums += load(row, at)
    mean = splat(simd.total(sums) / np.float32(len(row)))
    for at in range(0, len(row), LANES):
        squares += (load(row, at) - mean) * (load(row, at) - mean)
    share = np.float32(1) / np.sqrt(simd.total(squares) / np.float32(len(row)) + np.float32(epsilon))
    for at in range(0, len(row), LANES):
        store(normed, at, (load(row, at) - mean) * splat(share))
    return share


@helper
def _norm_backward(
    upstream: NDArray, normed: NDArray, scale: NDArray, share: np.float32, d_row: NDArray, sums: NDArray
) -> None:
    plain = weighted = splat(0.0)
    for at in range(0, len(d_row), LANES):
        part = load(upstream, at)
        store(sums[1], at, load(sums[1], at) + part * load(normed, at))
        store(sums[2], at, load(sums[2], at) + part)
        plain, weighted = plain + part * load(scale, at), weighted + part * load(scale, at) * load(normed, at)
    mean, slope = (
        splat(simd.total(plain) / np.float32(len(d_row))),
        splat(simd.total(weighted) / np.float32(len(d_row))),
    )
    for at in range(0, len(d_row), LANES):
        store(d_row, at, (load(upstream, at) * load(scale, at) - mean - load(normed, at) * slope) * splat(share))
