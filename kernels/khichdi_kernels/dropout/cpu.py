"""Dropout's masks on a CPU, in Numba. torch draws one number at a time; a hash fills whole vectors."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.dropout.draws import DRAW_BITS, FIRST_MULTIPLIER, SECOND_MULTIPLIER, threshold

Draws = tuple[int, int, float]  # seed, threshold, and the factor for a value that is kept


def draws_of(share: float, seed: int) -> Draws:
    return seed, threshold(share), 1 / (1 - share)


def new_mask(shape: tuple[int, ...], share: float) -> Tensor:
    """It follows torch's seed."""
    mask = torch.empty(shape, dtype=torch.float32)
    _fill(mask.numpy().reshape(-1), draws_of(share, int(torch.randint(2**31, ()))))
    return mask


@compiled(nogil=True)
def _fill(mask: NDArray, draws: Draws) -> None:
    draw_row(mask, 0, len(mask), draws)


@helper
def draw_row(mask: NDArray, row: int, columns: int, draws: Draws) -> None:
    seed, least, factor = draws
    row_bits = _mix(row ^ seed)
    for column in range(columns):
        draw = np.int32(_mix(row_bits + column) >> 32 - DRAW_BITS)
        mask[column] = np.float32(factor) if draw >= np.int32(least) else np.float32(0)


@helper
def _mix(number: Any) -> np.uint32:
    bits = np.uint32(number)
    bits = np.uint32((bits ^ bits >> 16) * FIRST_MULTIPLIER)
    bits = np.uint32((bits ^ bits >> 15) * SECOND_MULTIPLIER)
    return np.uint32(bits ^ bits >> 16)
