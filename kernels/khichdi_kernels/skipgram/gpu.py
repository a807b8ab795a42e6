"""Skip-gram with negative sampling, in Triton. As on a CPU, a window is three small matrix products.

A program takes a run of consecutive centre words in turn, as neighbours would overwrite each other's context rows.
Programs store their rows without locks. Atomic sums would give a frequent word hundreds of stale steps at once.
"""

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.launching import OPTIONS

_LANES = 64
_RUN = 128
# Programs that hold one row at the same time lose each other's steps, so a small vocabulary gets fewer.
_MOST_PROGRAMS, _ROWS_PER_PROGRAM = 512, 256


def train_pass(
    matrices: tuple[NDArray, NDArray], words: NDArray, offsets: NDArray, keep: NDArray, noise: NDArray,
    window: int, negatives: int, rates: tuple[float, float], seed: int, device: str,
) -> None:  # fmt: skip
    """See `NegativeSampler.train`. torch draws the random numbers."""
    bounds = np.cumsum(noise / noise.sum(dtype=np.float64))[:-1]
    arrays = *matrices, keep, bounds, offsets
    inputs, outputs, chances, edges, ends = (torch.from_numpy(array).to(device) for array in arrays)
    generator = torch.Generator(device).manual_seed(seed)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape, generator=generator, device=device, dtype=torch.float64)

    per_launch = _RUN * min(triton.cdiv(len(inputs), _ROWS_PER_PROGRAM), _MOST_PROGRAMS)
    for first in range(0, len(words), per_launch):
        some = torch.tensor(words[first : first + per_launch], dtype=torch.int64, device=device)
        kept = torch.nonzero(uniform(len(some)) < chances[some])[:, 0]
        noises = torch.searchsorted(edges, uniform(len(kept), negatives), right=True)
        targets = torch.cat([some[kept, None], noises], dim=1)
        sentences = torch.searchsorted(ends, first + kept, right=True)
        reaches, rate = 1 + (uniform(len(kept)) * window).long(), float(np.interp(first, (0, len(words)), rates))
        train_windows(inputs, outputs, targets=targets, sentences=sentences, reaches=reaches, window=window, rate=rate)
    for matrix, trained in zip(matrices, (inputs, outputs), strict=True):
        matrix[:] = trained.cpu().numpy()


def train_windows(
    inputs: Tensor, outputs: Tensor, *, targets: Tensor, sentences: Tensor, reaches: Tensor, window: int, rate: float
) -> None:
    """targets: (centres, 1 + negatives), each centre word and its negatives. sentences, reaches: (centres,)."""
    sizes = constants(inputs.shape[1], window, targets.shape[1] - 1)
    with torch.cuda.device_of(inputs):
        # No pipelining: a window must read the rows that the one before it stored.
        windows_kernel[(triton.cdiv(len(targets), _RUN),)](
            inputs, outputs, targets, sentences, reaches, len(targets), rate, **sizes, **OPTIONS, num_stages=1
        )


def constants(width: int, window: int, negatives: int) -> dict[str, int]:
    """What the kernel is compiled for. A dot needs a power of two, and at least 16."""
    tile = max(16, triton.next_power_of_2(max(2 * window, 1 + negatives)))
    return {"WIDTH": width, "TARGETS": 1 + negatives, "TILE": tile, "LANES": _LANES, "RUN": _RUN}


@triton.jit(do_not_specialize=["count"])
def windows_kernel(
    inputs: tl.tensor, outputs: tl.tensor, targets: tl.tensor, sentences: tl.tensor, reaches: tl.tensor,
    count: int, rate: float,
    WIDTH: tl.constexpr, TARGETS: tl.constexpr, TILE: tl.constexpr, LANES: tl.constexpr, RUN: tl.constexpr,
) -> None:  # fmt: skip
    places, lanes = tl.arange(0, TILE).to(tl.int64), tl.arange(0, LANES)[None, :]
    shifts = places - TILE // 2 + tl.where(places < TILE // 2, 0, 1)
    is_target = places < TARGETS
    for centre in range(tl.program_id(0) * RUN, tl.minimum((tl.program_id(0) + 1) * RUN, count)):
        near = centre + shifts
        is_context = (near >= 0) & (near < count) & (tl.abs(shifts) <= tl.load(reaches + centre))
        is_context &= tl.load(sentences + near, is_context, -1) == tl.load(sentences + centre)
        contexts = tl.load(targets + near * TARGETS, is_context, -1)
        wanted = tl.load(targets + (centre * TARGETS + places), is_target, -1)
        context_rows, target_rows = contexts[:, None] * WIDTH + lanes, wanted[:, None] * WIDTH + lanes

        scores = tl.zeros([TILE, TILE], tl.float32)
        for at in range(0, WIDTH, LANES):
            context_part = tl.load(inputs + (context_rows + at), is_context[:, None], 0.0)
            scores += tl.dot(context_part, tl.trans(tl.load(outputs + (target_rows + at), is_target[:, None], 0.0)))
        counts = is_target & ((places == 0) | (wanted != tl.load(targets + centre * TARGETS)))
        errors = tl.where(places == 0, 1.0, 0.0)[None, :] - 1 / (1 + tl.exp(-tl.maximum(scores, -20.0)))
        steps = tl.where(is_context[:, None] & counts[None, :], rate * errors, 0.0)

        context_steps, target_steps = _pooled(contexts, steps), _pooled(wanted, tl.trans(steps))
        for at in range(0, WIDTH, LANES):
            context_part = tl.load(inputs + (context_rows + at), is_context[:, None], 0.0)
            target_part = tl.load(outputs + (target_rows + at), is_target[:, None], 0.0)
            moved_contexts = context_part + tl.dot(context_steps, target_part)
            moved_targets = target_part + tl.dot(target_steps, context_part)
            tl.debug_barrier()  # every thread has read a word's row before any stores it
            tl.store(inputs + (context_rows + at), moved_contexts, is_context[:, None])
            tl.store(outputs + (target_rows + at), moved_targets, is_target[:, None])
        tl.debug_barrier()


@triton.jit
def _pooled(words: tl.tensor, steps: tl.tensor) -> tl.tensor:
    """A word that is in the window twice gets both its rows of steps in each, so that both store the same."""
    return tl.dot(tl.where(words[:, None] == words[None, :], 1.0, 0.0), steps)
