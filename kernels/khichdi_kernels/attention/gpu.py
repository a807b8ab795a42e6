"""Attention over packed sequences in Triton, after FlashAttention (Dao et al. 2022).

A program takes one tile of one head of one sequence. Forward keeps a running softmax and stores
one number per query, from which backward rebuilds the weights, so the scores never reach memory.
Backward is two kernels, by queries and by keys, so that it needs no atomics and is repeatable.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from khichdi_kernels.attention import dropout as dropout_rule

# Most comments fit one tile of this size.
TILE = 32
LARGEST_HEAD = 256

_FIRST_MULTIPLIER = tl.constexpr(dropout_rule.FIRST_MULTIPLIER)
_SECOND_MULTIPLIER = tl.constexpr(dropout_rule.SECOND_MULTIPLIER)
_SPARE_BITS = tl.constexpr(32 - dropout_rule.DRAW_BITS)
_kernel = triton.jit(do_not_specialize=["seed", "least"])


def attend(
    query: Tensor, key: Tensor, value: Tensor, offsets: Tensor, longest: int, dropout: float, seed: int
) -> Tensor:
    """See `packed_attention`."""
    _, heads, size = query.shape
    if size > LARGEST_HEAD:
        raise ValueError(f"on a GPU the head size may be at most {LARGEST_HEAD}, not {size}")
    grid = (len(offsets) - 1, triton.cdiv(longest, TILE), heads)
    shared = {"offsets": offsets, "seed": seed, "least": dropout_rule.threshold(dropout), "factor": 1 / (1 - dropout)}
    dense = (tensor.contiguous() for tensor in (query, key, value))
    return _Attention.apply(*dense, grid, shared | constants(heads, size, dropout))


def constants(heads: int, size: int, dropout: float) -> dict[str, Any]:
    """What the kernels are compiled for."""
    # A dot needs a power of two, and at least 16.
    width = max(16, triton.next_power_of_2(size))
    return {"HEADS": heads, "SIZE": size, "WIDTH": width, "TILE": TILE, "DROP": dropout > 0}


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, grid: tuple, shared: dict) -> Tensor:
        out = torch.empty_like(query)
        log_sums = query.new_empty(query.shape[:2], dtype=torch.float32)
        with torch.cuda.device_of(query):
            forward_kernel[grid](query, key, value, out, log_sums, **shared)
        ctx.save_for_backward(query, key, value, out, log_sums)
        ctx.launch = grid, shared
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, out, log_sums = ctx.saved_tensors
        grid, shared = ctx.launch
        d_query, d_key, d_value = (torch.empty_like(query) for _ in range(3))
        # The first kernel fills `means`, each query's weighted mean gradient, and the second reads it.
        known = query, key, value, d_out.contiguous(), log_sums, torch.empty_like(log_sums)
        query_backward_kernel[grid](*known, out, d_query, **shared)
        key_backward_kernel[grid](*known, d_key, d_value, **shared)
        return d_query, d_key, d_value, None, None


@_kernel
def forward_kernel(
    query: tl.tensor, key: tl.tensor, value: tl.tensor, out: tl.tensor, log_sums: tl.tensor,
    offsets: tl.tensor, seed: int, least: int, factor: float,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr, DROP: tl.constexpr,
) -> None:  # fmt: skip
    start, length = _own_sequence(offsets)
    if tl.program_id(1) * TILE >= length:
        return
    _, q_rows, q_real = _tile_at(start, length, tl.program_id(1) * TILE, HEADS, TILE)
    q = _load(query, q_rows, q_real, SIZE, WIDTH)
    high = tl.full([TILE], float("-inf"), tl.float32)
    total = tl.zeros([TILE], tl.float32)
    mixed = tl.zeros([TILE, WIDTH], tl.float32)
    for first in range(0, length, TILE):
        columns, k_rows, k_real = _tile_at(start, length, first, HEADS, TILE)
        scores = _scores(q, _load(key, k_rows, k_real, SIZE, WIDTH), k_real, SIZE)
        new_high = tl.maximum(high, tl.max(scores, 1))
        shrink = tl.exp(high - new_high)
        weights = tl.exp(scores - new_high[:, None])
        total = total * shrink + tl.sum(weights, 1)
        if DROP:
            weights *= _mask(q_rows, columns, seed, least, factor)
        mixed = mixed * shrink[:, None] + _dot(weights, _load(value, k_rows, k_real, SIZE, WIDTH))
        high = new_high
    _store(out, q_rows, q_real, mixed / total[:, None], SIZE, WIDTH)
    tl.store(log_sums + q_rows, high + tl.log(total), q_real)


@_kernel
def query_backward_kernel(
    query: tl.tensor, key: tl.tensor, value: tl.tensor, d_out: tl.tensor, log_sums: tl.tensor,
    means: tl.tensor, out: tl.tensor, d_query: tl.tensor,
    offsets: tl.tensor, seed: int, least: int, factor: float,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr, DROP: tl.constexpr,
) -> None:  # fmt: skip
    start, length = _own_sequence(offsets)
    if tl.program_id(1) * TILE >= length:
        return
    _, q_rows, q_real = _tile_at(start, length, tl.program_id(1) * TILE, HEADS, TILE)
    q, d_o = _load(query, q_rows, q_real, SIZE, WIDTH), _load(d_out, q_rows, q_real, SIZE, WIDTH)
    log_sum = tl.load(log_sums + q_rows, q_real, 0.0)
    mean = tl.sum(d_o.to(tl.float32) * _load(out, q_rows, q_real, SIZE, WIDTH).to(tl.float32), 1)
    tl.store(means + q_rows, mean, q_real)
    d_q = tl.zeros([TILE, WIDTH], tl.float32)
    for first in range(0, length, TILE):
        columns, k_rows, k_real = _tile_at(start, length, first, HEADS, TILE)
        k, v = _load(key, k_rows, k_real, SIZE, WIDTH), _load(value, k_rows, k_real, SIZE, WIDTH)
        weights = tl.exp(_scores(q, k, k_real, SIZE) - log_sum[:, None])
        d_weights = _dot(d_o, tl.trans(v))
        if DROP:
            d_weights *= _mask(q_rows, columns, seed, least, factor)
        d_q += _dot(weights * (d_weights - mean[:, None]), k)
    _store(d_query, q_rows, q_real, d_q * SIZE**-0.5, SIZE, WIDTH)


@_kernel
def key_backward_kernel(
    query: tl.tensor, key: tl.tensor, value: tl.tensor, d_out: tl.tensor, log_sums: tl.tensor,
    means: tl.tensor, d_key: tl.tensor, d_value: tl.tensor,
    offsets: tl.tensor, seed: int, least: int, factor: float,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr, DROP: tl.constexpr,
) -> None:  # fmt: skip
    start, length = _own_sequence(offsets)
    if tl.program_id(1) * TILE >= length:
        return
    columns, k_rows, k_real = _tile_at(start, length, tl.program_id(1) * TILE, HEADS, TILE)
    k, v = _load(key, k_rows, k_real, SIZE, WIDTH), _load(value, k_rows, k_real, SIZE, WIDTH)
    d_k = tl.zeros([TILE, WIDTH], tl.float32)
    d_v = tl.zeros([TILE, WIDTH], tl.float32)
    for first in range(0, length, TILE):
        # Rows past the end load as zeros, gradient too, so they add nothing.
        _, q_rows, q_real = _tile_at(start, length, first, HEADS, TILE)
        q, d_o = _load(query, q_rows, q_real, SIZE, WIDTH), _load(d_out, q_rows, q_real, SIZE, WIDTH)
        weights = tl.exp(_scores(q, k, k_real, SIZE) - tl.load(log_sums + q_rows, q_real, 0.0)[:, None])
        dropped, d_weights = weights, _dot(d_o, tl.trans(v))
        if DROP:
            mask = _mask(q_rows, columns, seed, least, factor)
            dropped *= mask
            d_weights *= mask
        d_v += _dot(tl.trans(dropped), d_o)
        d_k += _dot(tl.trans(weights * (d_weights - tl.load(means + q_rows, q_real, 0.0)[:, None])), q)
    _store(d_key, k_rows, k_real, d_k * SIZE**-0.5, SIZE, WIDTH)
    _store(d_value, k_rows, k_real, d_v, SIZE, WIDTH)


@triton.jit
def _own_sequence(offsets: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """This program's first token and length. The offsets are 64-bit, and so is every address."""
    start = tl.load(offsets + tl.program_id(0))
    return start, (tl.load(offsets + tl.program_id(0) + 1) - start).to(tl.int32)


@triton.jit
def _tile_at(
    start: tl.tensor, length: tl.tensor, first: tl.tensor, HEADS: tl.constexpr, TILE: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """A tile's places in the sequence, its rows in a (tokens * heads, size) matrix, and which exist."""
    places = first + tl.arange(0, TILE)
    return places, (start + places) * HEADS + tl.program_id(2), places < length


@triton.jit
def _load(matrix: tl.tensor, rows: tl.tensor, real: tl.tensor, SIZE: tl.constexpr, WIDTH: tl.constexpr) -> tl.tensor:
    lanes = tl.arange(0, WIDTH)[None, :]
    return tl.load(matrix + (rows[:, None] * SIZE + lanes), real[:, None] & (lanes < SIZE), 0.0)


@triton.jit
def _store(
    matrix: tl.tensor, rows: tl.tensor, real: tl.tensor, tile: tl.tensor, SIZE: tl.constexpr, WIDTH: tl.constexpr
) -> None:
    lanes = tl.arange(0, WIDTH)[None, :]
    tl.store(matrix + (rows[:, None] * SIZE + lanes), tile, real[:, None] & (lanes < SIZE))


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor) -> tl.tensor:
    """In the precision of `right`. Not TF32, so that float32 scores agree with a CPU's."""
    return tl.dot(left.to(right.dtype), right, input_precision="ieee")


@triton.jit
def _scores(q: tl.tensor, k: tl.tensor, k_real: tl.tensor, SIZE: tl.constexpr) -> tl.tensor:
    return tl.where(k_real[None, :], _dot(q, tl.trans(k)) * SIZE**-0.5, float("-inf"))


@triton.jit
def _mask(rows: tl.tensor, columns: tl.tensor, seed: int, least: int, factor: float) -> tl.tensor:
    """(rows, columns): `factor` where a weight is kept, else zero. See `dropout`."""
    bits = _mix(_mix((rows ^ seed).to(tl.uint32))[:, None] + columns.to(tl.uint32)[None, :])
    return tl.where((bits >> _SPARE_BITS).to(tl.int32) >= least, factor, 0.0)


@triton.jit
def _mix(bits: tl.tensor) -> tl.tensor:
    bits = (bits ^ bits >> 16) * tl.full([], _FIRST_MULTIPLIER, tl.uint32)
    bits = (bits ^ bits >> 15) * tl.full([], _SECOND_MULTIPLIER, tl.uint32)
    return bits ^ bits >> 16
