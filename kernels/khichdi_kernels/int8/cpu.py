"""The linear layer on bytes, in Numba: one pass over the rows before the product, and one after it."""

import math

import numpy as np
from numpy.typing import NDArray

from khichdi_kernels import simd
from khichdi_kernels.compiling import helper
from khichdi_kernels.int8.operands import HIGHEST_LEVEL, LEAST_RANGE, Activation, Floats, Norm, Weights
from khichdi_kernels.simd import LANES, Vector, load, splat, store
from khichdi_kernels.threads import parallel_kernel

# Both GELUs are x * sigmoid(a x + b x**3 + c x**5). The tanh form is so by definition, and the other within 3e-5.
_GELU_SERIES = {
    "gelu": (1.59501577, 0.07401129, -0.00070303),
    "gelu-tanh": (math.sqrt(8 / math.pi), math.sqrt(8 / math.pi) * 0.044715, 0.0),
}
_GELU_REACH = 7.0  # past it the sigmoid is 0 or 1, and the series turns back
_NO_SERIES = 0.0, 0.0, 0.0
_NO_NORM = Norm(np.empty((0, 0), np.float32), np.empty(0, np.float32), np.empty(0, np.float32), epsilon=0.0)


def linear(states: Floats, weights: Weights, activation: Activation | None, norm: Norm | None) -> Floats:
    """See `int8_linear`."""
    tokens, inputs = states.shape
    spare_rows = -tokens % weights.product.ROWS
    levels = np.empty((tokens + spare_rows, inputs), np.uint8)
    lowest, steps = np.empty(tokens, np.float32), np.empty(tokens, np.float32)
    _round_rows(states, weights.input_gains, levels, lowest, steps)

    outputs = weights.product(levels)[:tokens]

    restoring = lowest, steps, weights.scales, weights.row_sums, weights.bias
    activating = activation == "relu", *_GELU_SERIES.get(activation or "", _NO_SERIES)
    _finish_rows(outputs, *restoring, *activating, *(norm or _NO_NORM))
    return outputs


@parallel_kernel(_nrt=False, error_model="numpy")
def _round_rows(
    states: NDArray, gains: NDArray, levels: NDArray, lowest: NDArray, steps: NDArray, worker: int, workers: int
) -> None:
    """Fills the last three, so that states * gains is about lowest + steps * levels."""
    for token in range(len(states) * worker // workers, len(states) * (worker + 1) // workers):
        row, row_levels = states[token], levels[token]
        lows = highs = load(row, 0) * load(gains, 0)
        for at in range(LANES, len(row), LANES):
            values = load(row, at) * load(gains, at)
            lows, highs = simd.minimum(lows, values), simd.maximum(highs, values)
        low = simd.smallest(lows)
        step = max(simd.largest(highs) - low, np.float32(LEAST_RANGE)) / np.float32(HIGHEST_LEVEL)
        levels_a_unit = np.float32(1) / step
        for at in range(len(row)):
            row_levels[at] = np.int32((row[at] * gains[at] - low) * levels_a_unit + np.float32(0.5))
        lowest[token], steps[token] = low, step


@parallel_kernel(_nrt=False, error_model="numpy")
def _finish_rows(
    sums: NDArray, lowest: NDArray, steps: NDArray, scales: NDArray, row_sums: NDArray, bias: NDArray,
    has_relu: bool, linear_term: float, cubic_term: float, quintic_term: float,
    shortcut: NDArray, scale: NDArray, shift: NDArray, epsilon: float, worker: int, workers: int,
) -> None:  # fmt: skip
    """In place. With no linear term there is no GELU, and with no rows in `shortcut` no norm."""
    for token in range(len(sums) * worker // workers, len(sums) * (worker + 1) // workers):
        row, low, step = sums[token], splat(lowest[token]), splat(steps[token])
        for at in range(0, len(row), LANES):
            values = load(row, at) * load(scales, at) * step + (low * load(row_sums, at) + load(bias, at))
            store(row, at, simd.maximum(splat(0.0), values) if has_relu else values)
        if linear_term:
            for at in range(0, len(row), LANES):
                store(row, at, _gelu(load(row, at), linear_term, cubic_term, quintic_term))
        if len(shortcut):
            _add_and_normalise(row, shortcut[token], scale, shift, epsilon)


@helper
def _gelu(values: Vector, linear_term: float, cubic_term: float, quintic_term: float) -> Vector:
    near = simd.minimum(splat(_GELU_REACH), simd.maximum(splat(-_GELU_REACH), values))
    squares = near * near
    minus_log_odds = near * (splat(-linear_term) - squares * (splat(cubic_term) + squares * splat(quintic_term)))
    return values / (splat(1.0) + simd.exp(minus_log_odds))


@helper
def _add_and_normalise(row: NDArray, shortcut: NDArray, scale: NDArray, shift: NDArray, epsilon: float) -> None:
    width = np.float32(len(row))
    sums = squares = splat(0.0)
    for at in range(0, len(row), LANES):
        values = load(row, at) + load(shortcut, at)
        store(row, at, values)
        sums += values
    mean = splat(simd.total(sums) / width)
    for at in range(0, len(row), LANES):
        centred = load(row, at) - mean
        squares += centred * centred
    share = splat(np.float32(1) / np.sqrt(simd.total(squares) / width + np.float32(epsilon)))
    for at in range(0, len(row), LANES):
        store(row, at, (load(row, at) - mean) * share * load(scale, at) + load(shift, at))
