"""The losses in Triton. As on a CPU, one pass gives the loss and its gradient.

Cross-entropy is the focal loss with a gamma of zero, whose branch the compiler drops. REDUCTION is "none", or "sum" or
"mean" for a batch of one tile, or "by tile", which leaves each tile's sums of losses and of weights to `finish_kernel`.
"""

import triton
import triton.language as tl

from khichdi_kernels.launching import kernel
from khichdi_kernels.losses.reduction import LEAST_MISS, LEAST_WEIGHT

_LEAST_MISS, _LEAST_WEIGHT = tl.constexpr(LEAST_MISS), tl.constexpr(LEAST_WEIGHT)


@kernel
def focal_kernel(
    logits: tl.tensor, targets: tl.tensor, losses: tl.tensor, gradient: tl.tensor, class_weights: tl.tensor,
    count: tl.int64, ignore_index: tl.int64, GAMMA: tl.constexpr, WEIGHTED: tl.constexpr,
    REDUCTION: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _program_rows(count, ROWS)
    target, counts, weight = _targets(targets, rows, real, ignore_index, CLASSES)
    if WEIGHTED:
        weight *= tl.load(class_weights + target, weight == 1, 0.0).to(tl.float32)
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    loss = high - _true_logit(logits, rows, counts, target, CLASSES) + tl.log(total)
    scale = weight
    if GAMMA > 0:
        miss = _miss(loss)
        focus = tl.exp(GAMMA * tl.log(miss))
        scale *= focus * (1 + GAMMA * (1 - miss) * loss / miss)
        loss *= focus
    scale *= _reduce(losses, weight * loss, weight, rows, real, REDUCTION)
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        chances = tl.exp(_part(logits, rows, counts, lanes, CLASSES) - high[:, None]) / total[:, None]
        error = chances - tl.where(lanes == target[:, None], 1.0, 0.0)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@kernel
def hinge_kernel(
    logits: tl.tensor, targets: tl.tensor, losses: tl.tensor, gradient: tl.tensor,
    count: tl.int64, ignore_index: tl.int64,
    REDUCTION: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _program_rows(count, ROWS)
    target, counts, weight = _targets(targets, rows, real, ignore_index, CLASSES)
    loss, within = tl.zeros([ROWS], tl.float32), tl.zeros([ROWS], tl.float32)
    for first in range(0, CLASSES, LANES):
        margins = _margins(logits, rows, counts, target, (first + tl.arange(0, LANES))[None, :], CLASSES)
        loss += tl.sum(margins, 1)
        within += tl.sum(tl.where(margins != 0, 1.0, 0.0), 1)
    scale = weight * _reduce(losses, weight * loss, weight, rows, real, REDUCTION)
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        wrong = tl.where(_margins(logits, rows, counts, target, lanes, CLASSES) != 0, 1.0, 0.0)
        error = tl.where(lanes == target[:, None], -within[:, None], wrong)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@kernel
def kl_kernel(
    logits: tl.tensor, targets: tl.tensor, losses: tl.tensor, gradient: tl.tensor,
    count: tl.int64, ignore_index: tl.int64, SMOOTHING: tl.constexpr, SOFT: tl.constexpr,
    REDUCTION: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _program_rows(count, ROWS)
    mass = _mass(targets, rows, real, ignore_index, SOFT, CLASSES, LANES, ROWS)
    counts = mass != 0
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    loss = 0 * mass  # NaN for a target that is no class
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        wanted = _wanted(targets, rows, counts, lanes, SMOOTHING, SOFT, CLASSES)
        surprise = high[:, None] - _part(logits, rows, counts, lanes, CLASSES) + tl.log(total)[:, None]
        loss += tl.sum(wanted * tl.where(wanted != 0, tl.log(tl.maximum(wanted, 1e-37)) + surprise, 0.0), 1)
    weight = tl.where(counts, 1.0, 0.0)
    scale = weight * _reduce(losses, loss, weight, rows, real, REDUCTION)
    share = (mass * (1 - SMOOTHING) + SMOOTHING) / total
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        given = tl.exp(_part(logits, rows, counts, lanes, CLASSES) - high[:, None]) * share[:, None]
        error = given - _wanted(targets, rows, counts, lanes, SMOOTHING, SOFT, CLASSES)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@kernel
def binary_kernel(
    logits: tl.tensor, targets: tl.tensor, losses: tl.tensor, gradient: tl.tensor,
    count: tl.int64, ignore_index: tl.int64,
    REDUCTION: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _program_rows(count, ROWS)
    target = tl.load(targets + rows, real, 0).to(tl.float32)
    counts = real & (target != ignore_index)
    logit, weight = tl.load(logits + rows, counts, 0.0).to(tl.float32), tl.where(counts, 1.0, 0.0)
    odds = tl.exp(-tl.abs(logit))  # of the less likely side, so it cannot overflow
    loss = tl.maximum(logit, 0.0) - logit * target + tl.log(1 + odds)
    scale = weight * _reduce(losses, weight * loss, weight, rows, real, REDUCTION)
    tl.store(gradient + rows, (tl.where(logit > 0, 1.0, odds) / (1 + odds) - target) * scale, real)


@kernel
def finish_kernel(
    sums: tl.tensor, loss: tl.tensor, gradient: tl.tensor, tiles: tl.int64, cells: tl.int64,
    MEAN: tl.constexpr, CELLS: tl.constexpr,
) -> None:  # fmt: skip
    """sums: (2, tiles). Every program adds them up, and for a mean divides its own share of the gradient."""
    places = tl.arange(0, CELLS).to(tl.int64)
    losses, weights = tl.zeros([CELLS], tl.float32), tl.zeros([CELLS], tl.float32)
    for first in range(0, tiles, CELLS):
        losses += tl.load(sums + (first + places), first + places < tiles, 0.0)
        weights += tl.load(sums + (tiles + first + places), first + places < tiles, 0.0)
    share = 1.0
    if MEAN:
        share = _share(weights)
        for first in range(tl.program_id(0).to(tl.int64) * CELLS, cells, tl.num_programs(0) * CELLS):
            pointers, real = gradient + (first + places), first + places < cells
            tl.store(pointers, tl.load(pointers, real) * share, real)
    tl.store(loss, tl.sum(losses) * share, tl.program_id(0) == 0)


@triton.jit
def _reduce(
    losses: tl.tensor, loss: tl.tensor, weight: tl.tensor, rows: tl.tensor, real: tl.tensor, REDUCTION: tl.constexpr
) -> tl.tensor:
    """Store this tile's losses, and return what its gradient is multiplied by."""
    share = 1.0
    if REDUCTION == "none":
        tl.store(losses + rows, loss, real)
    else:
        if REDUCTION == "mean":
            share = _share(weight)
        if REDUCTION == "by tile":
            tl.store(losses + tl.num_programs(0) + tl.program_id(0), tl.sum(weight))
        tl.store(losses + tl.program_id(0), tl.sum(loss) * share)
    return share


@triton.jit
def _share(weights: tl.tensor) -> tl.tensor:
    return 1 / tl.maximum(tl.sum(weights), _LEAST_WEIGHT)


@triton.jit
def _program_rows(count: int, ROWS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """This program's rows, 64-bit so that every address is, and which of them exist."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    return rows, rows < count


@triton.jit
def _targets(
    targets: tl.tensor, rows: tl.tensor, real: tl.tensor, ignore_index: int, CLASSES: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Each row's target, whether it counts, and its weight: zero if ignored, NaN if it is no class."""
    target = tl.load(targets + rows, real, 0)
    counts = real & (target != ignore_index)
    weight = tl.where((target >= 0) & (target < CLASSES), 1.0, float("nan"))
    return target, counts, tl.where(counts, weight, 0.0)


@triton.jit
def _part(logits: tl.tensor, rows: tl.tensor, counts: tl.tensor, lanes: tl.tensor, CLASSES: tl.constexpr) -> tl.tensor:
    """A tile of logits. Lanes past the last class are -inf, which keeps them out of the sums."""
    part = tl.load(logits + (rows[:, None] * CLASSES + lanes), counts[:, None] & (lanes < CLASSES), 0.0)
    return tl.where(lanes < CLASSES, part.to(tl.float32), float("-inf"))


@triton.jit
def _store_part(
    gradient: tl.tensor, part: tl.tensor, rows: tl.tensor, real: tl.tensor, lanes: tl.tensor, CLASSES: tl.constexpr
) -> None:
    tl.store(gradient + (rows[:, None] * CLASSES + lanes), part, real[:, None] & (lanes < CLASSES))


@triton.jit
def _true_logit(
    logits: tl.tensor, rows: tl.tensor, counts: tl.tensor, target: tl.tensor, CLASSES: tl.constexpr
) -> tl.tensor:
    is_class = counts & (target >= 0) & (target < CLASSES)
    return tl.load(logits + rows * CLASSES + target, is_class, 0.0).to(tl.float32)


@triton.jit
def _miss(surprise: tl.tensor) -> tl.tensor:
    """1 - p"""
    return tl.maximum(1 - tl.exp(-surprise), _LEAST_MISS)


@triton.jit
def _margins(
    logits: tl.tensor, rows: tl.tensor, counts: tl.tensor, target: tl.tensor, lanes: tl.tensor, CLASSES: tl.constexpr
) -> tl.tensor:
    """How far each wrong class is within the margin."""
    true_logit = _true_logit(logits, rows, counts, target, CLASSES)
    margins = 1 + (_part(logits, rows, counts, lanes, CLASSES) - true_logit[:, None])
    return tl.where((lanes == target[:, None]) | (margins <= 0), 0.0, margins)


@triton.jit
def _mass(
    targets: tl.tensor, rows: tl.tensor, real: tl.tensor, ignore_index: int,
    SOFT: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """The sum of each row's target distribution: zero if it is ignored."""
    if SOFT:
        mass = tl.zeros([ROWS], tl.float32)
        for first in range(0, CLASSES, LANES):
            mass += tl.sum(_wanted(targets, rows, real, (first + tl.arange(0, LANES))[None, :], 0.0, SOFT, CLASSES), 1)
    else:
        _, _, mass = _targets(targets, rows, real, ignore_index, CLASSES)
    return mass


@triton.jit
def _wanted(
    targets: tl.tensor, rows: tl.tensor, counts: tl.tensor, lanes: tl.tensor, smoothing: float,
    SOFT: tl.constexpr, CLASSES: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """A tile of the smoothed target distribution."""
    cells = counts[:, None] & (lanes < CLASSES)
    if SOFT:
        given = tl.load(targets + (rows[:, None] * CLASSES + lanes), cells, 0.0).to(tl.float32)
    else:
        given = tl.where(lanes == tl.load(targets + rows, counts, 0)[:, None], 1.0, 0.0)
    return tl.where(cells, given * (1 - smoothing) + smoothing / CLASSES, 0.0)


@triton.jit
def _softmax_sums(
    logits: tl.tensor, rows: tl.tensor, counts: tl.tensor,
    CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """Each row's largest logit, and its sum of exp(logit - largest)."""
    high = tl.full([ROWS], -3e38, tl.float32)  # finite, as a whole part may be -inf
    total = tl.zeros([ROWS], tl.float32)
    for first in range(0, CLASSES, LANES):
        part = _part(logits, rows, counts, (first + tl.arange(0, LANES))[None, :], CLASSES)
        new_high = tl.maximum(high, tl.max(part, 1))
        total = total * tl.exp(high - new_high) + tl.sum(tl.exp(part - new_high[:, None]), 1)
        high = new_high
    return high, total
