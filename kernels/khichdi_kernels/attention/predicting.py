"""Attention for prediction on a CPU. With no gradient and no dropout, it reads a projection where that lies."""

import numpy as np
import torch
from numpy.typing import NDArray

from khichdi_kernels.attention import packed_attention
from khichdi_kernels.attention.cpu import softmax
from khichdi_kernels.compiling import helper
from khichdi_kernels.simd import LANES, load, splat, store
from khichdi_kernels.threads import parallel_kernel

_CACHE_LINE = 16  # floats


def self_attention(projected: NDArray[np.float32], offsets: NDArray[np.int64], *, heads: int) -> NDArray[np.float32]:
    """(tokens, 3 × dim) of queries, keys and values to (tokens, dim). See `packed_attention` for the offsets."""
    tokens, dim = len(projected), projected.shape[1] // 3
    parts = np.ascontiguousarray(projected).reshape(tokens, 3, heads, dim // heads)
    lengths = offsets[1:] - offsets[:-1]
    is_sound = tokens and offsets[0] == 0 and offsets[-1] == tokens and lengths.min() >= 0
    if not is_sound or dim // heads % LANES:
        query, key, value = torch.from_numpy(parts).unbind(1)
        return packed_attention(query, key, value, torch.from_numpy(offsets)).flatten(1).numpy()
    mixed = np.empty((tokens, heads, dim // heads), np.float32)
    _attend(parts, offsets, int(lengths.max()), mixed)
    return mixed.reshape(tokens, dim)


@parallel_kernel(error_model="numpy")
def _attend(parts: NDArray, offsets: NDArray, longest: int, mixed: NDArray, worker: int, workers: int) -> None:
    """Each worker has its own heads of every sequence. parts: (tokens, 3, heads, head size)."""
    _, heads, size = mixed.shape
    width = -(-longest // LANES) * LANES + _CACHE_LINE  # an odd number of lines, so that rows share no set of the cache
    keys_across = np.zeros((size, width), np.float32)
    weights = np.zeros((2, width), np.float32)
    values = np.zeros((longest, size), np.float32)
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        for head in range(heads * worker // workers, heads * (worker + 1) // workers):
            for token in range(start, end):
                key = parts[token, 1, head]
                for at in range(size):
                    keys_across[at, token - start] = key[at]
                for at in range(0, size, LANES):
                    store(values[token - start], at, load(parts[token, 2, head], at))
            for first in range(start, end, 2):
                second = min(first + 1, end - 1)  # at the ragged end, a row is computed again
                queries = parts[first, 0, head], parts[second, 0, head]
                _multiply_two(queries, keys_across, size, end - start, (weights[0], weights[1]))
                for row in range(2):
                    softmax(weights[row], end - start, size**-0.5)
                results = mixed[first, head], mixed[second, head]
                _multiply_two((weights[0], weights[1]), values, end - start, size, results)


@helper
def _multiply_two(
    rows: tuple[NDArray, NDArray], matrix: NDArray, inner: int, columns: int, results: tuple[NDArray, NDArray]
) -> None:
    """Each row times matrix[:inner, :columns]. The sums of two rows fill half of AVX2's registers."""
    for at in range(0, columns, LANES):
        first_sums = second_sums = splat(0.0)
        for step in range(inner):
            part = load(matrix, step * matrix.shape[1] + at)
            first_sums += splat(rows[0][np.uintp(step)]) * part
            second_sums += splat(rows[1][np.uintp(step)]) * part
        store(results[0], at, first_sums)
        store(results[1], at, second_sums)
