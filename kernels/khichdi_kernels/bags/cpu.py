"""Sums of bags on a CPU, in Numba.

torch's gradient has a row for every piece. Words share most of their n-grams, so this one, with a row for each distinct
piece, is a fraction of that.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.compiling import compiled
from khichdi_kernels.rows import add_row, prefetch_row

_AHEAD = 16  # pieces between a row's prefetch and its use


def sum_bags(table: Tensor, pieces: Tensor, offsets: Tensor, words: int, gain: float) -> Tensor:
    rows = pieces.numpy()
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(table):
        raise IndexError("a piece's number lies outside the table")
    return _Sums.apply(table, (rows, offsets.numpy(), words, np.float32(gain)))


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, bags: tuple) -> Tensor:
        ctx.bags, ctx.shape = bags, table.shape
        sums = table.new_zeros(len(bags[1]) - 1, table.shape[1])
        _forward(table.detach().contiguous().numpy(), sums.numpy(), *bags)
        return sums

    @staticmethod
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor, None]:
        rows, values = map(torch.from_numpy, _backward(d_sums.contiguous().numpy(), ctx.shape[0], *ctx.bags))
        return torch.sparse_coo_tensor(rows[None], values, ctx.shape, check_invariants=False), None


@compiled(nogil=True, error_model="numpy", _nrt=False)
def _forward(table: NDArray, sums: NDArray, pieces: NDArray, offsets: NDArray, words: int, gain: float) -> None:
    for bag in range(len(sums)):
        share = gain / np.sqrt(np.float32(offsets[bag + 1] - offsets[bag]))
        for at in range(offsets[bag], offsets[bag + 1]):
            prefetch_row(table, pieces[min(at + _AHEAD, len(pieces) - 1)])
            add_row(sums[bag], table[pieces[at]], np.float32(1) if pieces[at] < words else share)


@compiled(nogil=True, error_model="numpy")
def _backward(
    d_sums: NDArray, table_rows: int, pieces: NDArray, offsets: NDArray, words: int, gain: float
) -> tuple[NDArray, NDArray]:
    """The distinct pieces, and each one's gradient."""
    places, distinct, count = np.full(table_rows, -1, np.int32), np.empty_like(pieces), 0
    for piece in pieces:
        if places[piece] < 0:
            places[piece], distinct[count] = count, piece
            count += 1
    values = np.zeros((count, d_sums.shape[1]), np.float32)
    for bag in range(len(d_sums)):
        share = gain / np.sqrt(np.float32(offsets[bag + 1] - offsets[bag]))
        for piece in pieces[offsets[bag] : offsets[bag + 1]]:
            add_row(values[places[piece]], d_sums[bag], np.float32(1) if piece < words else share)
    return distinct[:count], values
