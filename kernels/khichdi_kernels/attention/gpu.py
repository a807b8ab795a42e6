"""Attention over packed sequences in Triton, after FlashAttention (Dao et al. 2022).

A program takes one head of a tile of consecutive tokens, so several short comments share a tile and none is padded.
It visits the tokens of the sequences that its tile touches, and masks the pairs from different ones.

Forward keeps a running softmax and stores one number per query, from which backward rebuilds the weights. Backward
treats its tile as queries and as keys in one visit, so it is one launch, needs no atomics and is repeatable.
"""

from functools import cache
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from khichdi_kernels.attention import reference
from khichdi_kernels.dropout import draws
from khichdi_kernels.launching import Launcher, kernel

TILE = 32
LARGEST_HEAD_BYTES = 512  # a wider one would not fit a card's shared memory
_MOST_FLOATS_FOR_FOUR_WARPS = 32  # in a float32 head. With more, their registers spill

_FIRST_MULTIPLIER = tl.constexpr(draws.FIRST_MULTIPLIER)
_SECOND_MULTIPLIER = tl.constexpr(draws.SECOND_MULTIPLIER)
_SPARE_BITS = tl.constexpr(32 - draws.DRAW_BITS)


def attend(
    query: Tensor, key: Tensor, value: Tensor, offsets: Tensor, longest: int | None, dropout: float, seed: int
) -> Tensor:
    """See `packed_attention`."""
    tokens, heads, size = query.shape
    if size * query.element_size() > LARGEST_HEAD_BYTES:
        return reference.attend(query, key, value, offsets, longest or int(offsets.diff().max()), dropout, seed)
    # Slices of one projection are read where they lie.
    if not query.stride() == key.stride() == value.stride() == (query.stride(0), size, 1):
        query, key, value = (tensor.clone(memory_format=torch.contiguous_format) for tensor in (query, key, value))
    sequences = offsets.shape[0] - 1
    numbers = tokens, sequences, sequences.bit_length(), seed, draws.threshold(dropout), 1 / (1 - dropout)
    launchers = _launchers(heads, size, query.stride(0), dropout > 0, query.dtype)
    return _Attention.apply(query, key, value, (launchers, (-(-tokens // TILE), heads, 1), offsets, numbers))


def constants(heads: int, size: int, stride: int, drop: bool) -> dict[str, Any]:
    """What the kernels are compiled for."""
    # A dot needs a power of two, and at least 16.
    width = max(16, triton.next_power_of_2(size))
    return {"STRIDE": stride, "HEADS": heads, "SIZE": size, "WIDTH": width, "TILE": TILE, "DROP": drop}


def options(size: int, dtype: torch.dtype) -> dict[str, int]:
    """Triton's. The loops run too few times to gain from more stages, and each takes shared memory."""
    is_wide = dtype == torch.float32 and size > _MOST_FLOATS_FOR_FOUR_WARPS
    return {"num_stages": 1, "num_warps": 8 if is_wide else 4}


@cache
def _launchers(heads: int, size: int, stride: int, drop: bool, dtype: torch.dtype) -> list[Launcher]:
    shared = constants(heads, size, stride, drop) | options(size, dtype)
    return [Launcher(function, **shared) for function in (forward_kernel, backward_kernel)]


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, job: tuple) -> Tensor:
        (launch, _), grid, offsets, numbers = ctx.job = job
        out = query.new_empty(query.shape)
        log_sums = query.new_empty(query.shape[:2], dtype=torch.float32)
        launch(grid, (query, key, value, out, log_sums, offsets), *numbers)
        ctx.save_for_backward(query, key, value, out, log_sums)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        (_, launch), grid, offsets, numbers = ctx.job
        gradients = d_out.new_empty(3, *d_out.shape).unbind()
        launch(grid, (*ctx.saved_tensors, d_out.contiguous(), *gradients, offsets), *numbers)
        return *gradients, None


@kernel
def forward_kernel(
    query: tl.tensor, key: tl.tensor, value: tl.tensor, out: tl.tensor, log_sums: tl.tensor, offsets: tl.tensor,
    tokens: tl.int64, sequences: tl.int32, halvings: tl.int32, seed: tl.int32, least: tl.int32, factor: tl.float32,
    STRIDE: tl.constexpr, HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr,
    DROP: tl.constexpr,
) -> None:  # fmt: skip
    positions, real, starts, ends = _program_tile(offsets, tokens, sequences, halvings, TILE)
    q = _load(query, positions, real, STRIDE, SIZE, WIDTH)
    high = tl.full([TILE], -3e38, tl.float32)  # finite, as a query may have no key in a tile
    total = tl.zeros([TILE], tl.float32)
    mixed = tl.zeros([TILE, WIDTH], tl.float32)
    earliest, last = tl.min(starts), tl.max(ends)
    for skipped in range(0, (last - earliest).to(tl.int32), TILE):
        others = earliest + skipped + tl.arange(0, TILE)
        k = _load(key, others, others < last, STRIDE, SIZE, WIDTH)
        scores = _scores(q, k, _together(starts, ends, others), SIZE)
        new_high = tl.maximum(high, tl.max(scores, 1))
        shrink = tl.exp(high - new_high)
        weights = tl.exp(scores - new_high[:, None])
        total = total * shrink + tl.sum(weights, 1)
        if DROP:
            weights *= _mask(_rows(positions, HEADS)[:, None], others[None, :] - starts[:, None], seed, least, factor)
        mixed = mixed * shrink[:, None] + _dot(weights, _load(value, others, others < last, STRIDE, SIZE, WIDTH))
        high = new_high
    _store(out, positions, real, mixed / total[:, None], HEADS, SIZE, WIDTH)
    tl.store(log_sums + _rows(positions, HEADS), high + tl.log(total), real)


@kernel
def backward_kernel(
    query: tl.tensor, key: tl.tensor, value: tl.tensor, out: tl.tensor, log_sums: tl.tensor,
    d_out: tl.tensor, d_query: tl.tensor, d_key: tl.tensor, d_value: tl.tensor, offsets: tl.tensor,
    tokens: tl.int64, sequences: tl.int32, halvings: tl.int32, seed: tl.int32, least: tl.int32, factor: tl.float32,
    STRIDE: tl.constexpr, HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr,
    DROP: tl.constexpr,
) -> None:  # fmt: skip
    """Every tile of weights has this program's tokens as its rows."""
    positions, real, starts, ends = _program_tile(offsets, tokens, sequences, halvings, TILE)
    earliest, last = tl.min(starts), tl.max(ends)

    q = _load(query, positions, real, STRIDE, SIZE, WIDTH)
    d_o, log_sum, mean = _upstream(d_out, out, log_sums, positions, real, HEADS, SIZE, WIDTH)
    d_q = tl.zeros([TILE, WIDTH], tl.float32)
    for skipped in range(0, (last - earliest).to(tl.int32), TILE):
        others = earliest + skipped + tl.arange(0, TILE)
        k = _load(key, others, others < last, STRIDE, SIZE, WIDTH)
        weights = tl.exp(_scores(q, k, _together(starts, ends, others), SIZE) - log_sum[:, None])
        d_weights = _dot(d_o, tl.trans(_load(value, others, others < last, STRIDE, SIZE, WIDTH)))
        if DROP:
            d_weights *= _mask(_rows(positions, HEADS)[:, None], others[None, :] - starts[:, None], seed, least, factor)
        d_q += _dot(weights * (d_weights - mean[:, None]), k)
    _store(d_query, positions, real, d_q * SIZE**-0.5, HEADS, SIZE, WIDTH)

    k, v = _load(key, positions, real, STRIDE, SIZE, WIDTH), _load(value, positions, real, STRIDE, SIZE, WIDTH)
    d_k = tl.zeros([TILE, WIDTH], tl.float32)
    d_v = tl.zeros([TILE, WIDTH], tl.float32)
    for skipped in range(0, (last - earliest).to(tl.int32), TILE):
        others = earliest + skipped + tl.arange(0, TILE)
        q = _load(query, others, others < last, STRIDE, SIZE, WIDTH)
        d_o, log_sum, mean = _upstream(d_out, out, log_sums, others, others < last, HEADS, SIZE, WIDTH)
        weights = tl.exp(_scores(k, q, _together(starts, ends, others) & real[:, None], SIZE) - log_sum[None, :])
        dropped, d_weights = weights, _dot(v, tl.trans(d_o))
        if DROP:
            mask = _mask(_rows(others, HEADS)[None, :], (positions - starts)[:, None], seed, least, factor)
            dropped *= mask
            d_weights *= mask
        d_v += _dot(dropped, d_o)
        d_k += _dot(weights * (d_weights - mean[None, :]), q)
    _store(d_key, positions, real, d_k * SIZE**-0.5, HEADS, SIZE, WIDTH)
    _store(d_value, positions, real, d_v, HEADS, SIZE, WIDTH)


@triton.jit
def _program_tile(
    offsets: tl.tensor, tokens: int, sequences: int, halvings: int, TILE: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """This program's tokens, 64-bit so that every address is; which exist; and their sequences' starts and ends.

    A binary search here spares the host a launch. It puts the tokens that do not exist in the last one's sequence.
    """
    positions = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    low = tl.zeros([TILE], tl.int64)
    high = low + sequences
    for _ in range(halvings):
        middle = (low + high) >> 1
        has_started = tl.load(offsets + middle) <= tl.minimum(positions, tokens - 1)
        low, high = tl.where(has_started, middle, low), tl.where(has_started, high, middle)
    return positions, positions < tokens, tl.load(offsets + low), tl.load(offsets + high)


@triton.jit
def _together(starts: tl.tensor, ends: tl.tensor, others: tl.tensor) -> tl.tensor:
    """(the tile's tokens, others): whether they are of one sequence."""
    return (others[None, :] >= starts[:, None]) & (others[None, :] < ends[:, None])


@triton.jit
def _rows(tokens: tl.tensor, HEADS: tl.constexpr) -> tl.tensor:
    """Their places, for this program's head, in a flat (tokens, heads)."""
    return tokens * HEADS + tl.program_id(1)


@triton.jit
def _load(
    packed: tl.tensor, tokens: tl.tensor, real: tl.tensor, stride: int, SIZE: tl.constexpr, WIDTH: tl.constexpr
) -> tl.tensor:
    lanes = tl.arange(0, WIDTH)[None, :]
    firsts = tokens * stride + tl.program_id(1) * SIZE
    return tl.load(packed + (firsts[:, None] + lanes), real[:, None] & (lanes < SIZE), 0.0)


@triton.jit
def _store(
    packed: tl.tensor, tokens: tl.tensor, real: tl.tensor, tile: tl.tensor,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    lanes = tl.arange(0, WIDTH)[None, :]
    tl.store(packed + (_rows(tokens, HEADS)[:, None] * SIZE + lanes), tile, real[:, None] & (lanes < SIZE))


@triton.jit
def _upstream(
    d_out: tl.tensor, out: tl.tensor, log_sums: tl.tensor, tokens: tl.tensor, real: tl.tensor,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:  # fmt: skip
    """For some queries: the output's gradient, the softmax's log sum, and the weights' weighted mean gradient."""
    d_o = _load(d_out, tokens, real, HEADS * SIZE, SIZE, WIDTH)
    mean = tl.sum(d_o.to(tl.float32) * _load(out, tokens, real, HEADS * SIZE, SIZE, WIDTH).to(tl.float32), 1)
    return d_o, tl.load(log_sums + _rows(tokens, HEADS), real, 0.0), mean


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor) -> tl.tensor:
    """In the precision of `right`. Not TF32, so that float32 scores agree with a CPU's."""
    return tl.dot(left.to(right.dtype), right, input_precision="ieee")


@triton.jit
def _scores(tile: tl.tensor, others: tl.tensor, together: tl.tensor, SIZE: tl.constexpr) -> tl.tensor:
    return tl.where(together, _dot(tile, tl.trans(others)) * SIZE**-0.5, float("-inf"))


@triton.jit
def _mask(rows: tl.tensor, columns: tl.tensor, seed: int, least: int, factor: float) -> tl.tensor:
    """`factor` where a weight is kept, else zero. Rows and columns broadcast. See `dropout`."""
    bits = _mix(_mix((rows ^ seed).to(tl.uint32)) + columns.to(tl.uint32))
    return tl.where((bits >> _SPARE_BITS).to(tl.int32) >= least, factor, 0.0)


@triton.jit
def _mix(bits: tl.tensor) -> tl.tensor:
    bits = (bits ^ bits >> 16) * tl.full([], _FIRST_MULTIPLIER, tl.uint32)
    bits = (bits ^ bits >> 15) * tl.full([], _SECOND_MULTIPLIER, tl.uint32)
    return bits ^ bits >> 16
