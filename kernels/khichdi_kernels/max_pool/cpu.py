"""Max pooling on a CPU, in Numba."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.compiling import compiled


def max_pool(states: Tensor, offsets: Tensor) -> Tensor:
    return _Maxima.apply(states, offsets.numpy())


class _Maxima(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, offsets: NDArray) -> Tensor:
        values, maxima = states.detach().contiguous().numpy(), np.zeros((len(offsets) - 1, states.shape[1]), np.float32)
        ctx.winners, ctx.shape = np.full(maxima.shape, -1, np.int32), values.shape
        _forward(values, offsets, maxima, ctx.winners)
        return torch.from_numpy(maxima)

    @staticmethod
    def backward(ctx: Any, d_maxima: Tensor) -> tuple[Tensor, None]:
        d_states = np.zeros(ctx.shape, np.float32)
        _backward(d_maxima.contiguous().numpy(), ctx.winners, d_states)
        return torch.from_numpy(d_states), None


@compiled(nogil=True, _nrt=False)
def _forward(states: NDArray, offsets: NDArray, maxima: NDArray, winners: NDArray) -> None:
    for sequence in range(len(maxima)):
        best, winner, first = maxima[sequence], winners[sequence], offsets[sequence]
        for token in range(first, offsets[sequence + 1]):
            row = states[token]
            for at in range(len(best)):
                wins = (token == first) | (row[at] > best[at])
                best[at], winner[at] = row[at] if wins else best[at], np.int32(token) if wins else winner[at]


@compiled(nogil=True, _nrt=False)
def _backward(d_maxima: NDArray, winners: NDArray, d_states: NDArray) -> None:
    for sequence in range(len(winners)):
        for at, token in enumerate(winners[sequence]):
            if token >= 0:
                d_states[token, at] = d_maxima[sequence, at]
