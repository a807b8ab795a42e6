"""The losses in Triton: one kernel forward, for every row's loss and weight, and one backward.

Backward rebuilds the probabilities from the logits, so no second copy of them is stored.
Cross-entropy is the focal loss with a gamma of zero, whose branch the compiler drops.
"""

import triton
import triton.language as tl

from khichdi_kernels.losses.reduction import LEAST_MISS

_LEAST_MISS = tl.constexpr(LEAST_MISS)


@triton.jit
def focal_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, class_weights: tl.tensor, ignore_index: int,
    GAMMA: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, class_weights, rows, real, ignore_index, CLASSES)
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    loss = high - _own_logit(logits, rows, counts, target, CLASSES) + tl.log(total)
    if GAMMA > 0:
        loss *= tl.exp(GAMMA * tl.log(_miss(loss)))
    tl.store(losses + rows, weight * loss, real)
    tl.store(weights + rows, weight, real)


@triton.jit
def focal_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, class_weights: tl.tensor, ignore_index: int,
    GAMMA: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, class_weights, rows, real, ignore_index, CLASSES)
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    scale = weight * tl.load(upstream + rows * upstream_stride, counts, 0.0)
    if GAMMA > 0:
        surprise = high - _own_logit(logits, rows, counts, target, CLASSES) + tl.log(total)
        miss = _miss(surprise)
        scale *= tl.exp(GAMMA * tl.log(miss)) * (1 + GAMMA * (1 - miss) * surprise / miss)
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        chances = tl.exp(_part(logits, rows, counts, lanes, CLASSES) - high[:, None]) / total[:, None]
        error = chances - tl.where(lanes == target[:, None], 1.0, 0.0)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@triton.jit
def hinge_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, ignore_index: int, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, None, rows, real, ignore_index, CLASSES)
    loss = tl.zeros([ROWS], tl.float32)
    for first in range(0, CLASSES, LANES):
        loss += tl.sum(_margins(logits, rows, counts, target, (first + tl.arange(0, LANES))[None, :], CLASSES), 1)
    tl.store(losses + rows, weight * loss, real)
    tl.store(weights + rows, weight, real)


@triton.jit
def hinge_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, ignore_index: int, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    target, counts, weight = _targets(targets, None, rows, real, ignore_index, CLASSES)
    scale = weight * tl.load(upstream + rows * upstream_stride, counts, 0.0)
    within = tl.zeros([ROWS], tl.float32)
    for first in range(0, CLASSES, LANES):
        margins = _margins(logits, rows, counts, target, (first + tl.arange(0, LANES))[None, :], CLASSES)
        within += tl.sum(tl.where(margins != 0, 1.0, 0.0), 1)
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        wrong = tl.where(_margins(logits, rows, counts, target, lanes, CLASSES) != 0, 1.0, 0.0)
        error = tl.where(lanes == target[:, None], -within[:, None], wrong)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@triton.jit
def kl_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, smoothing: float, ignore_index: int,
    SOFT: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    mass = _mass(targets, rows, real, ignore_index, SOFT, CLASSES, LANES, ROWS)
    counts = mass != 0
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    loss = 0 * mass  # NaN for a target that is no class
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        wanted = _wanted(targets, rows, counts, lanes, smoothing, SOFT, CLASSES)
        surprise = high[:, None] - _part(logits, rows, counts, lanes, CLASSES) + tl.log(total)[:, None]
        loss += tl.sum(wanted * tl.where(wanted != 0, tl.log(tl.maximum(wanted, 1e-37)) + surprise, 0.0), 1)
    tl.store(losses + rows, loss, real)
    tl.store(weights + rows, tl.where(counts, 1.0, 0.0), real)


@triton.jit
def kl_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, smoothing: float, ignore_index: int,
    SOFT: tl.constexpr, CLASSES: tl.constexpr, LANES: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    mass = _mass(targets, rows, real, ignore_index, SOFT, CLASSES, LANES, ROWS)
    counts = mass != 0
    high, total = _softmax_sums(logits, rows, counts, CLASSES, LANES, ROWS)
    scale = tl.load(upstream + rows * upstream_stride, counts, 0.0)
    share = (mass * (1 - smoothing) + smoothing) / total
    for first in range(0, CLASSES, LANES):
        lanes = (first + tl.arange(0, LANES))[None, :]
        given = tl.exp(_part(logits, rows, counts, lanes, CLASSES) - high[:, None]) * share[:, None]
        error = given - _wanted(targets, rows, counts, lanes, smoothing, SOFT, CLASSES)
        _store_part(gradient, error * scale[:, None], rows, real, lanes, CLASSES)


@triton.jit
def binary_forward_kernel(
    logits: tl.tensor, losses: tl.tensor, weights: tl.tensor, count: int,
    targets: tl.tensor, ignore_index: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    logit, target, counts = _binary_inputs(logits, targets, rows, real, ignore_index)
    loss = tl.maximum(logit, 0.0) - logit * target + tl.log(1 + tl.exp(-tl.abs(logit)))
    tl.store(losses + rows, tl.where(counts, loss, 0.0), real)
    tl.store(weights + rows, tl.where(counts, 1.0, 0.0), real)


@triton.jit
def binary_backward_kernel(
    logits: tl.tensor, upstream: tl.tensor, gradient: tl.tensor, upstream_stride: int, count: int,
    targets: tl.tensor, ignore_index: int, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real = _own_rows(count, ROWS)
    logit, target, counts = _binary_inputs(logits, targets, rows, real, ignore_index)
    odds = tl.exp(-tl.abs(logit))  # of the less likely side, so it cannot overflow
    error = tl.where(logit > 0, 1.0, odds) / (1 + odds) - target
    tl.store(gradient + rows, error * tl.load(upstream + rows * upstream_stride, counts, 0.0), real)


@triton.jit
def _own_rows(count: int, ROWS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """This program's rows, 64-bit so that every address is, and which of them exist."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    return rows, rows < count


@triton.jit
def _targets(
    targets: tl.tensor, class_weights: tl.tensor, rows: tl.tensor, real: tl.tensor,
    ignore_index: int, CLASSES: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:  # fmt: skip
    """Each row's target, whether it counts, and its weight: zero if ignored, NaN if it is no class."""
    target = tl.load(targets + rows, real, 0)
    counts = real & (target != ignore_index)
    is_class = (target >= 0) & (target < CLASSES)
    weight = tl.where(is_class, 1.0, float("nan"))
    if class_weights is not None:
        weight *= tl.load(class_weights + target, is_class, 0.0).to(tl.float32)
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
def _own_logit(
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
    own = _own_logit(logits, rows, counts, target, CLASSES)
    margins = 1 + (_part(logits, rows, counts, lanes, CLASSES) - own[:, None])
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
        _, _, mass = _targets(targets, None, rows, real, ignore_index, CLASSES)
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


@triton.jit
def _binary_inputs(
    logits: tl.tensor, targets: tl.tensor, rows: tl.tensor, real: tl.tensor, ignore_index: int
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    target = tl.load(targets + rows, real, 0).to(tl.float32)
    counts = real & (target != ignore_index)
    return tl.load(logits + rows, counts, 0.0).to(tl.float32), target, counts


FOCAL = focal_forward_kernel, focal_backward_kernel
HINGE = hinge_forward_kernel, hinge_backward_kernel
KL = kl_forward_kernel, kl_backward_kernel
BINARY = binary_forward_kernel, binary_backward_kernel
