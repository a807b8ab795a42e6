"""The fused losses on a GPU: tiling and launching. A batch that fits one tile is one launch, and a larger one two."""

from functools import cache
from typing import Any

import torch
import triton
from torch import Tensor

from khichdi_kernels.launching import Launcher
from khichdi_kernels.losses import gpu_kernels
from khichdi_kernels.losses.fused import with_gradient
from khichdi_kernels.losses.reduction import Reduction

TILE_CELLS = 1024
_MOST_FINISHERS = 256  # each adds up every tile's sums


def focal_loss(
    logits: Tensor, targets: Tensor, weight: Tensor | None, gamma: float, ignore_index: int, reduction: Reduction
) -> Tensor:
    loss = _loss("focal_kernel", logits.shape[1], reduction, GAMMA=gamma, WEIGHTED=weight is not None)
    return loss(logits, targets, ignore_index, targets if weight is None else weight.contiguous())


def hinge_loss(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    return _loss("hinge_kernel", logits.shape[1], reduction)(logits, targets, ignore_index)


def kl_divergence(logits: Tensor, targets: Tensor, smoothing: float, ignore_index: int, reduction: Reduction) -> Tensor:
    loss = _loss("kl_kernel", logits.shape[1], reduction, SMOOTHING=smoothing, SOFT=targets.ndim == 2)
    return loss(logits, targets, ignore_index)


def binary_cross_entropy(logits: Tensor, targets: Tensor, ignore_index: int, reduction: Reduction) -> Tensor:
    return _loss("binary_kernel", 1, reduction)(logits, targets, ignore_index)


def tiling(classes: int) -> dict[str, int]:
    """Classes are few, so a tile holds many rows. A row wider than a tile is read in parts."""
    lanes = min(triton.next_power_of_2(classes), TILE_CELLS)
    return {"CLASSES": classes, "LANES": lanes, "ROWS": TILE_CELLS // lanes}


class _Loss:
    def __init__(self, name: str, classes: int, reduction: Reduction, **options: Any) -> None:
        kernel, constants = getattr(gpu_kernels, name), tiling(classes) | options
        self._tile_rows, self._is_reduced = constants["ROWS"], reduction != "none"
        self._at_once = Launcher(kernel, **constants, REDUCTION=reduction)
        self._by_tile = Launcher(kernel, **constants, REDUCTION="by tile")
        self._finish = Launcher(gpu_kernels.finish_kernel, MEAN=reduction == "mean", CELLS=TILE_CELLS)

    def __call__(self, logits: Tensor, targets: Tensor, ignore_index: int, *weight: Tensor) -> Tensor:
        rows, logits, targets = logits.shape[0], logits.contiguous(), targets.contiguous()
        tiles = -(-rows // self._tile_rows)
        gradient = torch.empty_like(logits, dtype=torch.float32)
        loss = gradient.new_empty(() if self._is_reduced else rows)
        if tiles == 1 or not self._is_reduced:
            self._at_once((tiles, 1, 1), (logits, targets, loss, gradient, *weight), rows, ignore_index)
        else:
            sums = gradient.new_empty(2 * tiles)
            self._by_tile((tiles, 1, 1), (logits, targets, sums, gradient, *weight), rows, ignore_index)
            self._finish((min(tiles, _MOST_FINISHERS), 1, 1), (sums, loss, gradient), tiles, gradient.numel())
        return with_gradient(logits, loss, gradient)


_loss = cache(_Loss)
