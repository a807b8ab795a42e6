"""Attention over packed sequences on a CPU, in Numba.

One head of one comment fits the first-level cache, so each is computed whole. Queries go in blocks,
which keeps memory linear in the length. Backward computes the weights again.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels import simd, tiles
from khichdi_kernels.compiling import compiled, helper
from khichdi_kernels.dropout.cpu import Draws, draw_row, draws_of
from khichdi_kernels.simd import LANES, load, splat, store, whole_vectors
from khichdi_kernels.threads import parallel_kernel

_QUERY_BLOCK = 64


def attend(
    query: Tensor, key: Tensor, value: Tensor, offsets: Tensor, longest: int, dropout: float, seed: int
) -> Tensor:
    """See `packed_attention`."""
    dense = (tensor.float().contiguous() for tensor in (query, key, value))
    return _Attention.apply(*dense, (offsets.numpy(), longest, draws_of(dropout, seed))).to(query.dtype)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, layout: tuple) -> Tensor:
        out = torch.empty_like(query)
        attend_forward(*_arrays(query, key, value, out), *layout)
        ctx.save_for_backward(query, key, value)
        ctx.layout = layout
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        gradients = [torch.empty_like(tensor) for tensor in inputs]
        attend_backward(*_arrays(*inputs, d_out.contiguous(), *gradients), *ctx.layout)
        return *gradients, None


def _arrays(*tensors: Tensor) -> list[NDArray]:
    return [tensor.detach().numpy() for tensor in tensors]


@parallel_kernel()
def attend_forward(
    query: NDArray, key: NDArray, value: NDArray, out: NDArray,
    offsets: NDArray, longest: int, dropout: Draws, worker: int, workers: int,
) -> None:  # fmt: skip
    """One worker's share of the (sequence, head) pairs. Query, key and value may have spare heads."""
    _, heads, size = out.shape
    keys_across, values = _tile(size, longest), _tile(longest, size)
    weights, mask, mixed = _tile(_QUERY_BLOCK, longest), _tile(1, longest), _tile(_QUERY_BLOCK, size)
    for pair in range(worker, (len(offsets) - 1) * heads, workers):
        start, end, head = offsets[pair // heads], offsets[pair // heads + 1], pair % heads
        length = end - start
        tiles.read_transposed(keys_across, key, start, end, head)
        tiles.read(values, value, start, end, head)
        for first in range(start, end, _QUERY_BLOCK):
            last = min(first + _QUERY_BLOCK, end)
            tiles.multiply(weights, query[first:last, head], keys_across, length, False)
            for row in range(last - first):
                softmax(weights[row], length, size**-0.5)
                if dropout[1]:
                    draw_row(mask[0], (first + row) * heads + head, whole_vectors(length), dropout)
                    for at in range(0, length, LANES):
                        store(weights[row], at, load(weights[row], at) * load(mask, at))
            tiles.multiply(mixed, weights[: last - first, :length], values, size, False)
            tiles.write(mixed, out, first, last, head)


@parallel_kernel()
def attend_backward(
    query: NDArray, key: NDArray, value: NDArray, d_out: NDArray,
    d_query: NDArray, d_key: NDArray, d_value: NDArray,
    offsets: NDArray, longest: int, dropout: Draws, worker: int, workers: int,
) -> None:  # fmt: skip
    _, heads, size = d_out.shape
    keys_across, values_across = _tile(size, longest), _tile(size, longest)
    keys, d_keys, d_values = _tile(longest, size), _tile(longest, size), _tile(longest, size)
    weights, d_scores = _tile(_QUERY_BLOCK, longest), _tile(_QUERY_BLOCK, longest)
    block, mask = _tile(_QUERY_BLOCK, size), np.ones(whole_vectors(longest), np.float32)
    for pair in range(worker, (len(offsets) - 1) * heads, workers):
        start, end, head = offsets[pair // heads], offsets[pair // heads + 1], pair % heads
        length = end - start
        tiles.read(keys, key, start, end, head)
        tiles.read_transposed(keys_across, key, start, end, head)
        tiles.read_transposed(values_across, value, start, end, head)
        for first in range(start, end, _QUERY_BLOCK):
            last = min(first + _QUERY_BLOCK, end)
            rows = last - first
            tiles.multiply(weights, query[first:last, head], keys_across, length, False)
            tiles.multiply(d_scores, d_out[first:last, head], values_across, length, False)
            for row in range(rows):
                softmax(weights[row], length, size**-0.5)
                if dropout[1]:
                    draw_row(mask, (first + row) * heads + head, whole_vectors(length), dropout)
                _softmax_backward(weights[row], d_scores[row], mask, length, size**-0.5)
            tiles.multiply(block, d_scores[:rows, :length], keys, size, False)
            tiles.write(block, d_query, first, last, head)
            tiles.read(block, query, first, last, head)
            tiles.multiply(d_keys, d_scores[:rows, :length].T, block, size, first > start)
            tiles.read(block, d_out, first, last, head)
            tiles.multiply(d_values, weights[:rows, :length].T, block, size, first > start)
        tiles.write(d_keys, d_key, start, end, head)
        tiles.write(d_values, d_value, start, end, head)


@compiled()
def _tile(rows: int, columns: int) -> NDArray:
    return np.zeros((rows, whole_vectors(columns)), np.float32)


@helper
def softmax(scores: NDArray, length: int, scale: float) -> None:
    """In place. The lanes past `length` become zero."""
    scores[length : whole_vectors(length)] = -np.inf
    highs = load(scores, 0)
    for at in range(LANES, length, LANES):
        highs = simd.maximum(highs, load(scores, at))
    high, sums = splat(simd.largest(highs)), splat(0.0)
    for at in range(0, length, LANES):
        part = simd.exp((load(scores, at) - high) * splat(scale))
        store(scores, at, part)
        sums += part
    share = splat(np.float32(1) / simd.total(sums))
    for at in range(0, length, LANES):
        store(scores, at, load(scores, at) * share)


@helper
def _softmax_backward(weights: NDArray, gradient: NDArray, mask: NDArray, length: int, scale: float) -> None:
    """Turn the dropped weights' gradient into the scores', and the weights into the dropped ones."""
    gradient[length : whole_vectors(length)] = 0
    sums = splat(0.0)
    for at in range(0, length, LANES):
        sums += load(weights, at) * load(mask, at) * load(gradient, at)
    mean = splat(simd.total(sums))
    for at in range(0, length, LANES):
        weight, kept = load(weights, at), load(mask, at)
        store(gradient, at, weight * (kept * load(gradient, at) - mean) * splat(scale))
        store(weights, at, weight * kept)
