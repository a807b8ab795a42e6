"""Exact products of unsigned bytes with weights that are packed once, in the quickest way that the processor has."""

import platform
from abc import ABC, abstractmethod
from functools import cache
from typing import Any, ClassVar

import numpy as np
import torch
from numba.core.registry import cpu_target
from numpy.typing import NDArray
from torch import Tensor

from khichdi_kernels.int8 import avx2, tile, vnni


class Product(ABC):
    ROWS: ClassVar[int] = 1  # it takes a whole number of times so many

    def __init__(self, weights: Tensor) -> None:
        """weights: (outputs, inputs), int8, from -63 to 63 or as `avx2.least_scales` allows.

        Without VNNI, a processor adds two products in 16 bits, which larger ones would overflow.
        """
        self.shape = weights.shape

    @abstractmethod
    def __call__(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(rows, inputs) to (rows, outputs)"""

    @abstractmethod
    def unpacked(self) -> Tensor: ...

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle may go to another processor."""
        return packed, (self.unpacked().contiguous(),)


class Avx2Product(Product):
    """With AVX2 alone, ours is half as quick again as oneDNN's."""

    ROWS = avx2.ROWS

    def __init__(self, weights: Tensor) -> None:
        super().__init__(weights)
        self._panels = tile.panels_of(weights, avx2.OUTPUTS)
        self._has_room = avx2.has_room(self._panels)

    def __call__(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        sums = np.empty((len(levels), self.shape[0]), np.float32)
        avx2.multiply(levels, self._panels, self._has_room, sums)
        return sums

    def unpacked(self) -> Tensor:
        return tile.weights_of(self._panels)


class VnniProduct(Product):
    """Level with oneDNN's on a batch, and nearly twice as quick on one short text."""

    ROWS = vnni.ROWS

    def __init__(self, weights: Tensor) -> None:
        super().__init__(weights)
        self._panels = tile.panels_of(weights, vnni.OUTPUTS)

    def __call__(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        sums = np.empty((len(levels), self.shape[0]), np.float32)
        vnni.multiply(levels, self._panels, sums)
        return sums

    def unpacked(self) -> Tensor:
        return tile.weights_of(self._panels)


class OneDnnProduct(Product):
    """It also uses AMX, and VNNI without AVX-512."""

    ROWS = 16  # it compiles, and keeps, a product for each number of rows

    def __init__(self, weights: Tensor) -> None:
        super().__init__(weights)
        self._packed = torch.ops.onednn.qlinear_prepack(weights, None)
        self._scales = torch.ones(len(weights), dtype=torch.float32)
        self._zero_points = torch.zeros(len(weights), dtype=torch.int64)

    def __call__(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        inputs, weights = (torch.from_numpy(levels), 1.0, 0), (self._packed, self._scales, self._zero_points)
        sums = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, None, 1.0, 0, torch.float32, "none", [], "")
        return sums.numpy()

    def unpacked(self) -> Tensor:
        return self._packed.to_dense().T


class FloatProduct(Product):
    """For any processor. It saves only memory."""

    def __init__(self, weights: Tensor) -> None:
        super().__init__(weights)
        self._weights = weights

    def __call__(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        return (torch.from_numpy(levels).float() @ self._weights.float().T).numpy()

    def unpacked(self) -> Tensor:
        return self._weights


def packed(weights: Tensor) -> Product:
    if _has_only_avx2() and avx2.fits(*weights.shape):
        return Avx2Product(weights)
    if "avx512vnni" in _features() and "amx-int8" not in _features() and vnni.fits(*weights.shape):
        return VnniProduct(weights)
    return OneDnnProduct(weights) if _has_onednn() else FloatProduct(weights)


def beats_float32() -> bool:
    """Whether products of bytes are at least twice as quick here. With AVX-512 but no VNNI, they are not."""
    return _has_only_avx2() or (_has_vnni() and _has_onednn())


def _has_only_avx2() -> bool:
    return "avx2" in _features() and "avx512f" not in _features() and not _has_vnni()


def _has_vnni() -> bool:
    return "avx512vnni" in _features() or "avxvnni" in _features()


def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


@cache
def _features() -> set[str]:
    """Of the processor that Numba compiles for, which a user may have set to a plainer one than this."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return {feature[1:] for feature in features.split(",") if feature.startswith("+")}
