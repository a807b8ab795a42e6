"""Cache lines: arrays that start on one, and asking for one early. Nothing here imports Numba before it compiles."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64


def aligned_zeros(rows: int, width: int) -> NDArray[np.float32]:
    """A matrix that starts on a cache line."""
    spare = np.zeros(rows * width + CACHE_LINE // 4, np.float32)
    skip = -spare.ctypes.data % CACHE_LINE // 4
    return spare[skip : skip + rows * width].reshape(rows, width)


class _Prefetch:
    def __call__(self, array: NDArray, at: Any) -> None:
        """Start to bring this element's cache line from memory. Plain Python has nothing to gain."""

    @cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        from khichdi_kernels.simd import prefetch

        cpu_target.typing_context.refresh()  # which may be older than that import
        return cpu_target.typing_context.resolve_value_type(prefetch)


prefetch = _Prefetch()
